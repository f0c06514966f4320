package collect

import (
	"reflect"
	"strings"
	"testing"
)

func TestBadProposalsSayWhatToMend(t *testing.T) {
	for text, want := range map[string]string{
		`Here are my tasks`:                                                     "malformed",
		`{"tasks": [{"name": "x"}]}`:                                            `unknown field "name"`,
		`{"tasks": [{"title": " "}]}`:                                           "needs a title",
		`{"tasks": [{"title": "x", "role": "director"}]}`:                       "not feature, bugfix or plan",
		`{"tasks": [{"title": "x", "key": "a", "after": ["a"]}]}`:               "not listed before it",
		`{"changes": [{"task": "t1", "reason": "x"}]}`:                          "incomplete",
		`{"note": "` + strings.Repeat("x", MaxNote+1) + `"}`:                    "the limit is",
		`{"tasks": [` + strings.Repeat(`{"title": "x"},`, MaxProposed) + `{}]}`: "the limit is",
	} {
		p, err := ParseProposals(text)
		if err == nil {
			err = p.tidy().validate()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: %v", text, err)
		}
	}
}

func TestProposalsSurviveTheResultFile(t *testing.T) {
	p, err := ParseProposals("{\n\t\"tasks\": [{\"title\": \"A\\u001b\\nB \\ud83d\\ude00\", \"description\": \"a\\/b\\n---\\nstatus: failed\"}]\n}")
	if err != nil {
		t.Fatal(err)
	}
	result := Result{Run: "r1", Status: Done, Summary: "x", Proposals: p}.tidy()
	file, _ := record{Version: version, Result: result, Code: strings.Repeat("a", 40)}.encode()
	if read, err := decode(file); err != nil || !reflect.DeepEqual(read.Result, result) || result.Proposals.Tasks[0].Title != "A\ufffd B 😀" {
		t.Errorf("read %+v, %v from\n%s", read, err, file)
	}
}
