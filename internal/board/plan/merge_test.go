package plan

import (
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/board/task"
)

// full is a plan that sets every field of its last task, to something that depends on the word.
func full(word string, n int) Plan {
	return Plan{
		Path:  "plan.md",
		Epics: []task.Epic{{ID: "e", Title: "Epic " + word, Description: word, Source: task.Source{Key: "e"}}},
		Tasks: []task.Task{
			{ID: "a", Title: "First", Status: task.Planned, Source: task.Source{Key: "1"}},
			{ID: "b", Title: "Second", Status: task.Planned, Source: task.Source{Key: "2"}},
			{
				ID: "c", Title: "Write the " + word, Status: task.Planned, Source: task.Source{Key: "3"}, Epic: "e", After: task.IDs{"a"},
				Description: word + "\r\n\n", Specs: word, Notes: word, Role: word, Tier: word, Priority: n, Wave: n,
				InScope: []string{"in  " + word + "\nand more"}, OutOfScope: []string{word}, Criteria: []string{word}, Files: []string{word},
				Checks: []task.Check{{Run: word}}, Steps: []task.Step{{Text: word, Done: true}, {Text: "test"}, {Text: "test"}},
			},
		},
	}
}

func (p project) last(plan Plan) (task.Task, []string) {
	result := must(Apply(p.board, plan, false))
	return result.Tasks[2], result.Warnings
}

func TestEveryEditOnTheBoardSurvivesAnImport(t *testing.T) {
	p := newProject(t)
	p.last(full("encoder", 1))
	p.set("t3", func(t *task.Task) {
		t.Title, t.Description, t.Specs, t.Notes, t.Role, t.Tier = "Mine", "mine", "mine", "", "mine", ""
		t.Priority, t.Wave, t.Epic, t.After, t.Status = 0, 7, "", task.IDs{"t2"}, task.Active
		t.InScope, t.OutOfScope, t.Criteria, t.Files = append(t.InScope, "mine"), nil, []string{"mine"}, append(t.Files, "mine")
		t.Checks = append(t.Checks, task.Check{Expect: "It looks right", Manual: true})
		t.Steps = []task.Step{{Text: "encoder"}, {Text: "test"}, {Text: "mine", Done: true}}
	})
	must(0, p.board.Batch(func(tx *board.Tx) error {
		return tx.UpdateEpic("epic-encoder", func(e *task.Epic) { e.Title, e.Description = "Mine", "mine" })
	}))
	edited, epics := must(p.board.Task("t3")), must(p.board.Epics())
	for range 2 {
		got, warnings := p.last(full("encoder", 1))
		equal(t, edited, got)
		equal(t, epics, must(p.board.Epics()))
		equal(t, 0, len(warnings))
	}

	changed := full("encoder", 1)
	changed.Tasks[2].Description, changed.Tasks[2].Checks = "theirs", []task.Check{{Run: "encoder"}, {Run: "new"}}
	got, warnings := p.last(changed)
	equal(t, "mine", got.Description)
	equal(t, append(edited.Checks, task.Check{Run: "new"}), got.Checks)
	equal(t, []string{"t3 keeps what the board has, which differs from the plan: description"}, warnings)
}

func TestWhatNobodyEditedFollowsThePlan(t *testing.T) {
	edited, fresh := newProject(t), newProject(t)
	edited.last(full("encoder", 1))
	plan := full("decoder", 2)
	plan.Tasks[2].After = task.IDs{"b"}
	got, warnings := edited.last(plan)
	want, _ := fresh.last(plan)
	got.Created, got.Epic, got.Source.Given = want.Created, want.Epic, want.Source.Given // an epic's id is from its first title
	equal(t, want, got)
	equal(t, 0, len(warnings))
	equal(t, "Epic decoder", must(edited.board.Epics())[0].Title)
}

func TestATaskThatWasImportedWithNoRecordLosesNothing(t *testing.T) {
	p := newProject(t)
	p.last(full("encoder", 1))
	manual := task.Check{Expect: "It looks right", Manual: true}
	p.set("t3", func(t *task.Task) { t.Source.Given, t.Specs, t.Checks = "", "mine", append(t.Checks, manual) })
	got, warnings := p.last(full("encoder", 1))
	equal(t, "mine", got.Specs)
	equal(t, []task.Check{{Run: "encoder"}, manual}, got.Checks)
	equal(t, []string{"t3 keeps what the board has, which differs from the plan: specs, checks"}, warnings)

	got, _ = p.last(full("decoder", 1))
	equal(t, []task.Check{manual, {Run: "decoder"}}, got.Checks)
	equal(t, "decoder", got.Description)
}

func TestATaskThatWasRetitledOnTheBoardIsStillThePlans(t *testing.T) {
	p := newProject(t)
	p.apply("todo.md", "- [ ] Index bodies\n- [ ] Search box")
	p.set("t1", func(t *task.Task) { t.Title, t.Status = "Something else", task.Active })
	p.apply("todo.md", "- [ ] Schema\n- [ ] Index bodies\n- [ ] Search box")
	p.has("t1 Something else [active] | t2 Search box | t3 Schema")
}

func TestThePlanLiftsOnlyItsOwnHold(t *testing.T) {
	p := newProject(t)
	const refused = "## Planned\n### A\n**Refused:** no.\n### B\n**Refused:** no.\n"
	p.apply("plan.md", refused)
	p.set("t1", func(t *task.Task) { t.Hold = task.NeedsReview })
	p.set("t2", func(t *task.Task) { t.Status = task.Icebox })
	p.apply("plan.md", strings.ReplaceAll(refused, "**Refused:** no.\n", ""))
	p.has("t1 A [needs-review] | t2 B [icebox]")
}

func TestATaskThatReturnsToThePlanHasItsWaveAgain(t *testing.T) {
	p := newProject(t)
	const both = "## Task 1: Query\n**Wave:** 1\n## Task 2: Encode\n**Wave:** 2\n"
	p.apply("plan.md", both)
	p.apply("plan.md", "## Task 1: Query\n**Wave:** 1\n")
	equal(t, 2, p.apply("plan.md", both).Tasks[1].Wave)
}
