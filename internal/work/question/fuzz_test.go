package question

import (
	"slices"
	"strings"
	"testing"

	"muster/markdown"
)

// The same text is tried as each thing that this package reads.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"answer: tabs; smallest: spaces; confidence: high; stakes: low; because: the code has them",
		`{"which database": "sqlite", "t1": "yes", "*": "the smallest"}`,
		"---\nversion: 1\nstatus: answered\ntask: t1\nanswer: tabs\nasked: 2027-01-02T10:00:00Z\n---\n# Tabs or spaces?\n\nBoth are in use.\n",
		"\tindented\nanswer", "\n  so\n---\nis this", " a\nb\n\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if o, usable := ParseOpinion(text); usable && (!strings.Contains(text, o.Answer) || !slices.Contains(levels(), o.Confidence)) {
			t.Fatalf("%+v", o)
		}
		answers, _ := ParseAnswers("answers", text)
		for key := range answers {
			if _, found := answers.Find(Question{Text: key}); !found {
				t.Fatalf("the key %q does not answer itself", key)
			}
		}
		if q, err := parse(text); err == nil && q.Status == "" {
			t.Fatalf("%+v", q)
		}
		if plain, err := markdown.Decode([]byte(text)); err != nil || plain != text {
			return // the board cleans such text
		}
		holding := func(text string) Question {
			return Question{Text: "Which?", Details: text, Status: Answered, Answer: text, Why: text}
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
