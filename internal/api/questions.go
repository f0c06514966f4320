package api

import "muster/internal/work/question"

// Operations on agents' questions.
var (
	QuestionList = Op[QuestionFilter, Questions]{Name: "question.list", Repeatable: true, Access: Anyone}
	// QuestionAnswer records an answer, and takes it to the work that it bears on.
	QuestionAnswer = Op[AnswerRequest, Answered]{Name: "question.answer", Access: PersonOnly("answer a question that was put to a person")}
)

// QuestionFilter asks for the open questions or, with All, for those that are settled too.
type QuestionFilter struct {
	All bool `json:"all,omitempty"`
}

// Questions lists questions, oldest first.
type Questions struct {
	Questions []question.Question `json:"questions"`
	// Warnings name files that could not be read.
	Warnings []string `json:"warnings,omitempty"`
}

// AnswerRequest is a person's answer.
type AnswerRequest struct {
	ID   int    `json:"id"`
	Text string `json:"text"`
}

// Answered is a question, and what came of its answer.
type Answered struct {
	Question question.Question `json:"question"`
	// Effect says that in words. Task is the one that has the answer, if any.
	Effect string `json:"effect"`
	Task   string `json:"task,omitempty"`
}
