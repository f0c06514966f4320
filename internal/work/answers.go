package work

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/questionfile"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/work/question"
)

// ListQuestions lists the open questions, or all.
func (e *Engine) ListQuestions(_ context.Context, _ api.Caller, filter api.QuestionFilter) (list api.Questions, _ error) {
	all, problem := questionfile.List(e.Board)
	if problem != nil {
		list.Warnings = []string{describe(problem)}
	}
	for i, q := range all {
		t, _ := e.Board.Task(q.Task)
		all[i].Holds = q.Holds && t.Hold == task.Question
	}
	list.Questions = slices.DeleteFunc(all, func(q question.Question) bool { return !filter.All && q.Status != question.Open })
	return list, nil
}

// AnswerQuestion takes a person's answer to the agent that waits for it. Work that
// went on under another answer is sent back or, if it is too late for that, followed by a new task.
func (e *Engine) AnswerQuestion(ctx context.Context, caller api.Caller, req api.AnswerRequest) (result api.Answered, _ error) {
	text := strings.TrimSpace(req.Text)
	if text == "" {
		return result, fault.New(fault.Usage, "the answer is empty").WithHint("give it as in `muster questions answer %d \"Use tabs\"`", req.ID)
	}
	q, err := questionfile.Get(e.Board, req.ID)
	if err != nil {
		return result, err
	}
	t, _ := e.Board.Task(q.Task) // it may have none, or none any more
	correction := fmt.Sprintf("The work went on with the answer %q to the question %q. A person has now answered:\n\n%s\n\nChange it to match.", q.Answer, q.Text, text)
	if q.Answer == "" {
		correction = fmt.Sprintf("A person has answered the question %q:\n\n%s\n\nSee that the work matches.", q.Text, text)
	}
	j, retry := e.jobs.get(t.ID), api.RetryRequest{Task: t.ID, Message: text}
	retry.Attended = j != nil && j.get().Options.Attended
	switch atRest := !t.Status.Closed() && (j == nil || !j.hasWorker()); {
	case q.Holds && t.Hold == task.Question:
		result.Task, result.Effect = t.ID, "task "+t.ID+" goes on with it"
		_, err = e.Retry(ctx, caller, retry)
	case question.Same(q.Answer, text):
		result.Effect = "the work already follows it"
	case t.ID == "" || t.Hidden || t.Status == task.Cancelled:
		result.Effect = "it is on the board"
	case atRest && t.Branch != "":
		result.Task, result.Effect = t.ID, "task "+t.ID+" goes back to its author with it"
		retry.Message = correction
		_, err = e.Retry(ctx, caller, retry)
	default:
		var added []task.Task
		follow := task.Task{Title: fmt.Sprintf("Apply the answer to question %d", q.ID), Description: "This follows " + t.ID + ", " + t.Title + ". " + correction, After: task.IDs{t.ID}, Role: t.Role, Epic: t.Epic}
		if added, err = e.Board.Add(follow); err == nil {
			result.Task, result.Effect = added[0].ID, "the new task "+added[0].ID+" applies it; start that with `muster run --task "+added[0].ID+"`"
		}
	}
	if err != nil {
		return result, err
	}
	result.Question, err = questionfile.Answer(e.Board, q.ID, text)
	e.Trail.Tell(record.Event{Type: record.EventDecision, Task: q.Task, Role: q.Role}, "a person answered question %d: %s", q.ID, text)
	return result, err
}
