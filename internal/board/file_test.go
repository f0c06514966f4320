package board

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"muster/internal/board/task"
)

func roundTrip(in task.Task) (*task.Task, []byte, error) {
	raw, err := rewrite(nil, taskContent(&task.Task{}), taskContent(&in))
	if err != nil {
		return nil, nil, err
	}
	out, err := parseTask(in.ID, raw)
	return out, raw, err
}

func TestEveryFieldIsStored(t *testing.T) {
	in := task.Task{
		ID: "t1", Title: "Export: CSV #2", Status: task.Review, Hold: task.Question, HoldReason: "which\n---\nseparator?",
		After: task.IDs{"t2", "007"}, Epic: "null", Role: "coder", Tier: "high", Branch: "muster/t1",
		Description: "Text.\n\n### Detail", Specs: "RFC 4180", InScope: []string{"a"}, OutOfScope: []string{"b"}, Criteria: []string{"c"},
		Checks: []task.Check{{Run: "go test ./..."}, {Run: "a\n\tb", Expect: "true"}, {Expect: "look", Manual: true}},
		Steps:  []task.Step{{Text: "x", Done: true}, {Text: "y"}}, Files: []string{"*.go"}, Notes: "n", Sections: []task.Section{{Title: "Why", Text: "z"}},
		Priority: -1, Wave: 2, Source: task.Source{Plan: "p.md", Key: "1.10", State: "done"}, Hidden: true, Created: time.Unix(1e9, 0),
		Agent: "pi", Model: "m", Base: "main", Start: "1e10", Landed: "0123", PR: "https://example.com/1",
	}
	out, raw, err := roundTrip(in)
	if diff := cmp.Diff(&in, out); err != nil || diff != "" {
		t.Fatalf("%v\n%s\n%s", err, diff, raw)
	}
}

func TestAnyTextRoundTrips(t *testing.T) {
	pieces := []string{
		"\n", "\n", "\n\n", "## Steps", "## ", "# ", "```", "````", "~~~", "```" + verbatim, "---", "===", "<!--", "<script>", "<?", "- ", "> ",
		"    ", " ", "\t", "word", "[x]", "é", ": ", "\"", "\u2028", "[a]: b",
	}
	text := rapid.Custom(func(t *rapid.T) string {
		return clean(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(t, "pieces"), ""))
	})
	rapid.Check(t, func(t *rapid.T) {
		in := task.Task{
			ID: "t1", Title: oneLine("a" + text.Draw(t, "title")), Status: task.Planned, Hold: task.Failed, HoldReason: text.Draw(t, "reason"),
			Description: text.Draw(t, "description"), Specs: text.Draw(t, "specs"), Notes: text.Draw(t, "notes"),
			Checks:   []task.Check{{Run: text.Draw(t, "run") + "x"}},
			Criteria: []string{oneLine(text.Draw(t, "criterion") + "x"), "last"},
			Steps:    []task.Step{{Text: oneLine(text.Draw(t, "step"))}},
			Sections: []task.Section{{Title: "Other", Text: text.Draw(t, "other")}},
		}
		out, raw, err := roundTrip(in)
		if diff := cmp.Diff(&in, out, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatalf("%v\n%s\n%s", err, diff, raw)
		}
	})
}

func TestARewriteKeepsWhatPeopleWrote(t *testing.T) {
	const written = "---\n# triaged\nowner: {team: web}\nstatus: planned # for now\npriority: high\n---\n" +
		"# Title\n\n## Background\n\nWhy.\n\n## steps\n\n* [X] first\n  part\n1. second\n"
	old := parseFile(taskName("t1"), []byte(written))
	changed := old.task.Clone()
	changed.Status = task.Active
	raw, err := rewrite(old, taskContent(old.task), taskContent(&changed))
	if want := strings.NewReplacer("planned", "active", "high\n", "high\nversion: 1\n").Replace(written); err != nil || string(raw) != want {
		t.Fatalf("%v\n%s", err, cmp.Diff(want, string(raw)))
	}
	changed.Notes = "new"
	raw, err = rewrite(old, taskContent(old.task), taskContent(&changed))
	for _, want := range []string{"owner: {team: web}", "## Background\n\nWhy.", "- [x] first part\n- [ ] second", "## Notes\n\nnew"} {
		if err != nil || !strings.Contains(string(raw), want) {
			t.Errorf("%v: no %q in\n%s", err, want, raw)
		}
	}
}

func TestATitleAloneIsATask(t *testing.T) {
	for _, content := range []string{"Hi", "# Hi", "\n\n## Hi\n", "---\ntitle: Hi\n---", "---\n---\nHi", "\xff\xfeH\x00i\x00\r\x00\n\x00"} {
		got, err := parseTask("a", []byte(content))
		if diff := cmp.Diff(&task.Task{ID: "a", Title: "Hi", Status: task.Planned}, got); err != nil || diff != "" {
			t.Errorf("%q: %v %s", content, err, diff)
		}
	}
}

func TestCorruptionNamesItsLine(t *testing.T) {
	for content, want := range map[string]string{
		"":                                 "1: there is no title",
		"---\nwave: 1\n---\n":              "4: there is no title",
		"---\nwave: 1\n# x":                "1: the front matter has no closing",
		"---\nwave: 1\nrole: a: b\n---\nx": "3: the front matter is not YAML",
		"---\nwave: 1\nwave: 2\n---\nx":    "3: wave is given twice",
		"---\n- a\n---\nx":                 "2: the front matter must be",
		"---\nhold: later\n---\nx":         `2: hold: "later" is not one of`,
		"---\nversion: 2\n---\nx":          "2: version: 2 is newer",
		"---\nchecks: [{cmd: ls}]\n---\nx": "2: checks: each is a command",
		"---\ncreated: yesterday\n---\nx":  "2: created:",
		"# Title\n\nna\xefve\n":            "3: this is not UTF-8",
	} {
		if _, err := parseTask("a", []byte(content)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func FuzzAFileSurvivesAMove(f *testing.F) {
	f.Add("---\nstatus: planned\nafter: [t2]\nchecks:\n  - run: ls\n---\n# Title\n\ntext\n\n## Steps\n- [ ] a\n")
	f.Fuzz(func(t *testing.T, content string) {
		old := parseFile(taskName("t1"), []byte(content))
		if old.err != nil {
			return
		}
		moved := old.task.Clone()
		moved.Status = task.Active
		raw, err := rewrite(old, taskContent(old.task), taskContent(&moved))
		if err != nil {
			return // A refusal loses nothing.
		}
		if got, err := parseTask("t1", raw); err == nil && !cmp.Equal(&moved, got) {
			t.Fatal(cmp.Diff(&moved, got))
		}
	})
}
