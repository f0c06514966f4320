// Package questionfile keeps agents' questions as documents on the board.
package questionfile

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"muster/fault"
	"muster/internal/board"
	"muster/internal/work/question"
)

const folder = "questions"

func docName(id int) string { return fmt.Sprintf("%s/%d.md", folder, id) }

func idOf(name string) int {
	id, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, folder+"/"), ".md"))
	if docName(id) != name {
		return 0
	}
	return id
}

// File puts a question on the board, under the next number. One that is open there already, for the same task, is replaced.
func File(b *board.Board, q question.Question) (question.Question, error) {
	q.Text = strings.Join(strings.Fields(q.Text), " ")
	if q.Text == "" {
		return q, fault.New(question.Invalid, "a question needs some text").WithHint("say what is being asked")
	}
	q.ID, q.Status, q.Asked = 0, cmp.Or(q.Status, question.Open), cmp.Or(q.Asked, time.Now()).Truncate(time.Second)
	last := 0
	for _, name := range b.Docs(folder) {
		last = max(last, idOf(name))
	}
	known, _ := List(b) // a damaged file must not cost a new question
	for _, other := range known {
		if other.Status == question.Open && other.Task == q.Task && question.Same(other.Text, q.Text) {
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
func List(b *board.Board) (questions []question.Question, problem error) {
	questions = []question.Question{}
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
func Get(b *board.Board, id int) (question.Question, error) { return read(b.Doc, id) }

// Answer records a person's answer.
func Answer(b *board.Board, id int, answer string) (q question.Question, _ error) {
	err := b.Batch(func(tx *board.Tx) (err error) {
		if q, err = read(tx.Doc, id); err != nil {
			return err
		}
		q.Status, q.Holds, q.Answer, q.By, q.Confidence, q.Why = question.Answered, false, answer, question.ByPerson, "", ""
		return write(tx, q)
	})
	return q, err
}

func write(tx *board.Tx, q question.Question) error {
	text, err := format(q)
	if err != nil {
		return err
	}
	return tx.SetDoc(docName(q.ID), text)
}

func read(doc func(string) (string, error), id int) (question.Question, error) {
	text, err := doc(docName(id))
	if err != nil {
		return question.Question{}, err
	}
	if text == "" {
		return question.Question{}, fault.New(question.NotFound, "there is no question %d", id).WithHint("`muster questions --all` lists them")
	}
	q, err := parse(text)
	if err != nil {
		return question.Question{}, fault.New(question.Invalid, "%s on the board: %w", docName(id), err).WithHint("mend that file, or delete it")
	}
	q.ID = id
	return q, nil
}
