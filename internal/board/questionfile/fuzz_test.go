package questionfile

import (
	"strings"
	"testing"

	"muster/internal/work/question"
	"muster/markdown"
)

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"---\nversion: 1\nstatus: answered\ntask: t1\nanswer: tabs\nasked: 2027-01-02T10:00:00Z\n---\n# Tabs or spaces?\n\nBoth are in use.\n",
		"\tindented\nanswer", "\n  so\n---\nis this", " a\nb\n\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if q, err := parse(text); err == nil && q.Status == "" {
			t.Fatalf("%+v", q)
		}
		if plain, err := markdown.Decode([]byte(text)); err != nil || plain != text {
			return // the board cleans such text
		}
		holding := func(text string) question.Question {
			return question.Question{Text: "Which?", Details: text, Status: question.Answered, Answer: text, Why: text}
		}
		want := holding(strings.TrimSpace(text))
		file, err := format(holding(text))
		if err == nil {
			file, err = markdown.Decode([]byte(file))
		}
		if got, readErr := parse(file); err != nil || readErr != nil || got != want {
			t.Fatalf("%q reads back as %+v (%v, %v)", file, got, err, readErr)
		}
	})
}
