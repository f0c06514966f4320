package question

import "testing"

func TestStakes(t *testing.T) {
	for text, high := range map[string]bool{
		"May I drop the legacy users table?":            true,
		"Should I force-push the branch?":               true,
		"Is the paid plan of the mail service fine?":    true,
		"Store the API key in the repository?":          true,
		"Can I rename a field of the public HTTP API?":  true,
		"This can't be undone. Go ahead?":               true,
		"Tabs or spaces?":                               false,
		"Should the lexer emit one token for a fence?":  false,
		"Show the author's name, or remove that label?": false,
	} {
		if got := Stakes(text); (got != "") != high {
			t.Errorf("%q: %q", text, got)
		}
	}
}

func TestAnswersFind(t *testing.T) {
	answers, err := ParseAnswers("a", "port: 80\nadmin port: 81\nt2: by task\n'*': any\n")
	if err != nil {
		t.Fatal(err)
	}
	for q, want := range map[Question]string{
		{Text: "Which PORT?", Task: "t2"}: "80",
		{Text: "Which admin port?"}:       "81",
		{Text: "Export it?", Task: "t2"}:  "by task",
		{Text: "Export it?"}:              "any",
		{Text: "Log the password?"}:       "",
	} {
		if got, _ := answers.Find(q); got != want {
			t.Errorf("%q gets %q, not %q", q.Text, got, want)
		}
	}
}

func TestParseOpinion(t *testing.T) {
	got, usable := ParseOpinion("Answer: a; b; smallest: c; confidence: High.; stakes: low; because: the answer: it is so")
	if want := (Opinion{"a; b", "c", High, false, "the answer: it is so"}); !usable || got != want {
		t.Errorf("got %+v", got)
	}
	for _, text := range []string{"", "Wrote a file", "answer: a", "answer: ; confidence: high", "answer: a; confidence: low|medium|high"} {
		if _, usable := ParseOpinion(text); usable {
			t.Errorf("%q is usable", text)
		}
	}
}

func TestDecide(t *testing.T) {
	sure, unsure := Opinion{Answer: "C++", Smallest: "neither", Confidence: High}, Opinion{Answer: "c++.", Confidence: Low}
	for name, c := range map[string]struct {
		opinions   []Opinion
		answer     string
		by         Source
		confidence Confidence
	}{
		"agreement is as sure as the less sure": {[]Opinion{sure, unsure}, "C++", ByProbes, Low},
		"disagreement":                          {[]Opinion{sure, {Answer: "C#", Confidence: High}}, "neither", Assumption, Low},
		"one alone is no agreement":             {[]Opinion{sure}, "neither", Assumption, Low},
		"no smallest option":                    {opinions: []Opinion{unsure}},
		"high stakes":                           {opinions: []Opinion{sure, {Answer: "C++", Confidence: High, HighStakes: true}}},
		"nothing":                               {},
	} {
		if q := Decide(Question{}, c.opinions); q.Answer != c.answer || q.By != c.by || q.Confidence != c.confidence || q.Holds != (c.by == "") {
			t.Errorf("%s: %+v", name, q)
		}
	}
}

func TestOneTaskGetsOnlySoManyProbes(t *testing.T) {
	var earlier []Question
	for _, text := range []string{"One?", "Two?", "Three?", "Four?"} {
		q, settled := Triage(Question{Task: "t1", Text: text}, nil, earlier)
		if want := len(earlier) == MaxPerTask; settled != want || q.Holds != want {
			t.Errorf("%s: %+v", text, q)
		}
		q.By = ByProbes
		earlier = append(earlier, q)
	}
	if _, settled := Triage(Question{Task: "t2", Text: "One?"}, nil, earlier); settled {
		t.Error("another task's questions count")
	}
}
