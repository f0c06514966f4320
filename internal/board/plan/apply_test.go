package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/board/task"
	"muster/internal/testkit/gitrepo"
	"muster/worktree"
)

func TestMain(m *testing.M) {
	gitrepo.Isolate()
	m.Run()
}

type project struct {
	t     testing.TB
	git   *gitrepo.Repo
	board *board.Board
}

func newProject(t testing.TB) project {
	git := gitrepo.New(t)
	b := must(board.Open(t.Context(), must(worktree.Open(t.Context(), git.Dir)), board.Options{}))
	t.Cleanup(func() { must(0, b.Close()) })
	return project{t, git, b}
}

func (p project) apply(name, content string) Result {
	p.git.Write(name, content)
	return must(Apply(p.board, must(Read(p.git.Path(name))), false))
}

func (p project) set(id string, change func(*task.Task)) {
	must(p.board.Update(id, func(t *task.Task) error { change(t); return nil }))
}

func (p project) has(want string) {
	p.t.Helper()
	tasks := must(p.board.Tasks())
	for i := range tasks {
		tasks[i].Title, tasks[i].Wave = tasks[i].ID+" "+tasks[i].Title, 0
	}
	equal(p.t, want, strings.Join(outlineOf(Plan{Tasks: tasks}), " | "))
}

func TestImportingAgainChangesNothing(t *testing.T) {
	p, total := newProject(t), 0
	for name, want := range samples {
		plan := must(Read(filepath.Join("testdata", name)))
		dry := must(Apply(p.board, plan, true))
		equal(t, total, len(must(p.board.Tasks())))
		first := must(Apply(p.board, plan, false))
		equal(t, outlineOf(Plan{Tasks: dry.Tasks}), outlineOf(Plan{Tasks: first.Tasks}))
		equal(t, len(want.tasks), len(first.Tasks))
		for i, stored := range first.Tasks {
			equal(t, plan.Tasks[i].Description, stored.Description)
		}
		must(0, p.board.Flush(t.Context()))
		tip := p.git.Git("rev-parse", "muster-board")
		equal(t, first, must(Apply(p.board, plan, false)))
		must(0, p.board.Flush(t.Context()))
		equal(t, tip, p.git.Git("rev-parse", "muster-board"))
		total += len(first.Tasks)
	}
	equal(t, len(samples)+1, strings.Count(p.git.Git("log", "--oneline", "muster-board"), "\n")+1)
}

func TestAnEditedPlanUpdatesItsTasksAndKeepsTheirRunState(t *testing.T) {
	p := newProject(t)
	p.apply("plan.md", "# P\n## Task 1: Query\n## Task 2: Encode\nBlocked by: 1\n## Task 3: Document\n## Task 4: Dropped")
	must(p.board.Add(task.Task{Title: "Mine"}))
	p.set("t1", func(t *task.Task) { t.Status, t.Branch, t.Hold = task.Review, "muster/t1", task.Failed })
	p.set("t2", func(t *task.Task) { t.After, t.Agent = append(t.After, "t5"), "pi" })
	result := p.apply("plan.md", "# Renamed\n## Task 0: Schema\n## Task 1: Query faster\n## Task 3: Publish\n## Task 7: Encode\nBlocked by: 0\n## Task 8: Document ✅")
	p.has("t1 Query faster [review failed] | t2 Encode <- t5; t6 | t3 Document [done] | t4 Dropped | t5 Mine | t6 Schema | t7 Publish")
	equal(t, []string{"t4 (Dropped) is no longer in the plan, and stays on the board"}, result.Warnings)
	equal(t, "muster/t1 pi", result.Tasks[1].Branch+" "+result.Tasks[3].Agent)
	equal(t, 1, len(must(p.board.Epics())))
}

func TestAPersonsChoiceStandsUntilThePlanChanges(t *testing.T) {
	p := newProject(t)
	const refused = "## Planned\n### A\n**Refused:** no.\n### B\n**Refused:** no.\n### C\n"
	p.apply("plan.md", refused)
	p.set("t1", func(t *task.Task) { t.Hold = "" })
	p.set("t3", func(t *task.Task) { t.Status = task.Cancelled })
	p.apply("plan.md", refused)
	p.has("t1 A | t2 B [refused] | t3 C [cancelled]")
	p.apply("plan.md", "## Planned\n### B\n## Done\n### A\n### C")
	p.has("t1 A [done] | t2 B | t3 C [cancelled]")
}

func TestANewPlanInTheSameFileIsNotTakenForDone(t *testing.T) {
	for _, title := range []string{"Export", "Login"} {
		p := newProject(t)
		p.apply("plan.md", "# Export\n## Task 1: Add the query\n## Task 2: Add the encoder\n## Task 3: Verify")
		for _, id := range []string{"t1", "t2", "t3"} {
			p.set(id, func(t *task.Task) { t.Status = task.Done })
		}
		for range 2 {
			p.apply("plan.md", "# "+title+"\n## Task 1: Add the form\n## Task 2: Add the session\n## Task 3: Verify")
		}
		p.has("t1 Add the query [done] | t2 Add the encoder [done] | t3 Verify [done] | t4 Add the form | t5 Add the session | t6 Verify")
	}
}

func TestATaskThatLeftThePlanHoldsNoWave(t *testing.T) {
	p := newProject(t)
	p.apply("plan.md", "## Task 1: Query\n## Task 2: Encode\n## Task 3: Document")
	p.apply("plan.md", "## Task 3: Document\n## Task 4: Publish")
	p.set("t3", func(t *task.Task) { t.Status = task.Done })
	start, _ := task.Startable(must(p.board.Tasks()), func(t task.Task) bool { return t.ID == "t4" })
	equal(t, 1, len(start))
}

func TestAMovedPlanIsRecognised(t *testing.T) {
	p := newProject(t)
	p.apply("todo.md", "- [ ] Index bodies\n- [ ] Search box")
	must(0, os.Remove(p.git.Path("todo.md")))
	result := p.apply("docs/later.md", "- [ ] Index bodies\n- [ ] Search box")
	p.apply("docs/later.md", "- [ ] Index note bodies\n- [ ] Search box")
	p.has("t1 Index note bodies | t2 Search box")
	equal(t, "docs/later.md", result.Tasks[0].Source.Plan)
}

func BenchmarkImport(b *testing.B) {
	var text strings.Builder
	for i := 1; i <= 5000; i++ {
		fmt.Fprintf(&text, "## Task %d: Step %[1]d\n\n**Files:** `pkg/%[1]d.go`\n\n%s\n\n- [ ] Write it\n\n", i, strings.Repeat("Say what it is for. ", 12))
	}
	for b.Loop() {
		b.StopTimer()
		p := newProject(b)
		b.StartTimer()
		p.apply("plan.md", text.String())
	}
}
