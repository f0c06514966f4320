package question

import (
	"slices"
	"strings"
	"testing"
)

// The same text is tried as each thing that this package reads.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"answer: tabs; smallest: spaces; confidence: high; stakes: low; because: the code has them",
		`{"which database": "sqlite", "t1": "yes", "*": "the smallest"}`,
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
	})
}
