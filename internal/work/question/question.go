// Package question keeps agents' questions as documents on the board, and holds
// the rules by which one is settled with no person: an answers file, then
// probes' opinions. The rules are pure.
package question

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"muster/fault"
	"muster/internal/board"
)

// Codes of this package's errors.
const (
	NotFound fault.Code = "question_not_found"
	Invalid  fault.Code = "invalid_question"
)

const folder = "questions"

// Status says whether a question still wants a person.
type Status string

// The statuses.
const (
	Open     Status = "open" // work may have gone on under an assumption
	Answered Status = "answered"
)

// Source says where an answer came from.
type Source string

// The sources.
const (
	ByPerson   Source = "person"
	ByFile     Source = "answers_file"
	ByProbes   Source = "probes"
	Assumption Source = "smallest_scope"
)

// Question is one thing that an agent asked. Only Text is required.
type Question struct {
	ID int `json:"id" yaml:"-"`
	// Text is one line, and Details any Markdown that came with it.
	Text    string `json:"text" yaml:"-"`
	Details string `json:"details,omitempty" yaml:"-"`

	Status Status `json:"status" yaml:"status"`
	Task   string `json:"task,omitempty" yaml:"task,omitempty"`
	Run    string `json:"run,omitempty" yaml:"run,omitempty"`
	Role   string `json:"role,omitempty" yaml:"role,omitempty"`
	// Stakes says why only a person may answer. Holds is set while its task waits for that answer.
	Stakes string `json:"stakes,omitempty" yaml:"stakes,omitempty"`
	Holds  bool   `json:"holds,omitempty" yaml:"holds,omitempty"`

	Answer     string     `json:"answer,omitempty" yaml:"answer,omitempty"`
	By         Source     `json:"answered_by,omitempty" yaml:"answered_by,omitempty"`
	Confidence Confidence `json:"confidence,omitempty" yaml:"confidence,omitempty"`
	// Why has the reasons for an answer that no person gave, or for there being none.
	Why   string    `json:"why,omitempty" yaml:"why,omitempty"`
	Asked time.Time `json:"asked,omitzero" yaml:"asked,omitempty"`
}

func docName(id int) string { return fmt.Sprintf("%s/%d.md", folder, id) }

func idOf(name string) int {
	id, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, folder+"/"), ".md"))
	if docName(id) != name {
		return 0
	}
	return id
}

// File puts a question on the board, under the next number. One that is open there already, for the same task, is replaced.
func File(b *board.Board, q Question) (Question, error) {
	q.Text = strings.Join(strings.Fields(q.Text), " ")
	if q.Text == "" {
		return q, fault.New(Invalid, "a question needs some text").WithHint("say what is being asked")
	}
	q.ID, q.Status, q.Asked = 0, cmp.Or(q.Status, Open), cmp.Or(q.Asked, time.Now()).Truncate(time.Second)
	last := 0
	for _, name := range b.Docs(folder) {
		last = max(last, idOf(name))
	}
	known, _ := List(b) // a damaged file must not cost a new question
	for _, other := range known {
		if other.Status == Open && other.Task == q.Task && Same(other.Text, q.Text) {
			q.ID = other.ID
		}
	}
	err := b.Batch(func(tx *board.Tx) error {
		for q.ID == 0 {
			last++
			if text, err := tx.Doc(docName(last)); text == "" && err == nil {
				q.ID = last
			}
		}
		return write(tx, q)
	})
	return q, err
}

// List returns the questions, oldest first. With an error about one file, it still returns the rest.
func List(b *board.Board) (questions []Question, problem error) {
	questions = []Question{}
	for _, name := range b.Docs(folder) {
		if id := idOf(name); id > 0 {
			if q, err := read(b.Doc, id); err != nil {
				problem = err
			} else {
				questions = append(questions, q)
			}
		}
	}
	return questions, problem
}

// Get returns one question.
func Get(b *board.Board, id int) (Question, error) { return read(b.Doc, id) }

// Answer records a person's answer.
func Answer(b *board.Board, id int, answer string) (q Question, _ error) {
	err := b.Batch(func(tx *board.Tx) (err error) {
		if q, err = read(tx.Doc, id); err != nil {
			return err
		}
		q.Status, q.Holds, q.Answer, q.By, q.Confidence, q.Why = Answered, false, answer, ByPerson, "", ""
		return write(tx, q)
	})
	return q, err
}

func write(tx *board.Tx, q Question) error {
	text, err := format(q)
	if err != nil {
		return err
	}
	return tx.SetDoc(docName(q.ID), text)
}

func read(doc func(string) (string, error), id int) (Question, error) {
	text, err := doc(docName(id))
	if err != nil {
		return Question{}, err
	}
	if text == "" {
		return Question{}, fault.New(NotFound, "there is no question %d", id).WithHint("`muster questions --all` lists them")
	}
	q, err := parse(text)
	if err != nil {
		return Question{}, fault.New(Invalid, "%s on the board: %w", docName(id), err).WithHint("mend that file, or delete it")
	}
	q.ID = id
	return q, nil
}
