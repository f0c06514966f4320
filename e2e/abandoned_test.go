package e2e

import (
	"strings"
	"testing"

	"muster/internal/board/task"
	"muster/internal/testkit/sandbox"
)

// cleared waits until t1 has neither worktree nor agent, and requires its uncommitted work on its branch.
func (p planBox) cleared() {
	p.tb.Helper()
	p.Eventually("the worktree and the agent to go", func() bool {
		return p.JSON("agent", "list").OK().Field("agents.length") == "0" && !strings.Contains(p.Git("worktree", "list"), "muster/t1")
	})
	p.same("the saved work", p.Git("show", "muster/t1:draft.txt"), "unsaved")
}

func TestAnAbandonedTaskIsClearedAway(t *testing.T) {
	for name, abandon := range map[string]func(p planBox, file string){
		"moved": func(p planBox, _ string) { p.Muster("task", "move", "t1", "cancelled").OK() },
		"edited": func(p planBox, file string) {
			p.Write(file, strings.NewReplacer("status: ready", "status: cancelled", "status: active", "status: cancelled").Replace(p.Read(file)))
		},
		"deleted": func(p planBox, file string) { p.Exec("rm", file).OK() },
	} {
		t.Run(name+" at rest", func(t *testing.T) {
			p := newPlanBox(t, "")
			p.add("Work", "")
			p.Muster("run", "--all").OK()
			p.tree("t1").Write("draft.txt", "unsaved")
			abandon(p, p.show("t1").Path)
			p.cleared()
		})
		t.Run(name+" at work", func(t *testing.T) {
			p := newPlanBox(t, "")
			p.add("Work", sandbox.Script("", append([]string{"write draft.txt unsaved"}, p.waitsForGo()...)...))
			p.Muster("dispatch", "--task", "t1").OK()
			awaitBegun(p.Sandbox, 1)
			abandon(p, p.show("t1").Path)
			p.cleared()
		})
	}
}

func TestATaskDeletedWithNoServerIsClearedAwayByTheNext(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", "")
	p.add("Other", "")
	p.Muster("run", "--task", "t1").OK()
	p.tree("t1").Write("draft.txt", "unsaved")
	p.lose("rm .muster/board/tasks/t1.md")
	p.show("t2")
	p.cleared()
}

func TestDiscardRemovesWhatADeletedTaskLeft(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", "")
	p.Muster("run", "--all").OK()
	tree := p.tree("t1")
	tree.Write("draft.txt", "unsaved")
	tree.Git("worktree", "lock", ".")
	p.Exec("rm", p.show("t1").Path).OK()
	p.Eventually("the warning", func() bool { return strings.Contains(p.Muster("logs").OK().Stdout, "muster discard t1") })
	tree.Git("worktree", "unlock", ".")
	p.has(p.Muster("discard", "r1").OK().Stdout, "muster/t1")
	p.cleared()
	p.JSON("discard", "t1").Fails(task.NotFound)
}

func TestOnlyDiscardDeletesIgnoredFiles(t *testing.T) {
	p := newPlanBox(t, "", sandbox.WithFiles(map[string]string{".gitignore": "reports/\n"}))
	p.add("Work", "")
	p.Muster("run", "--all").OK()
	tree := p.tree("t1")
	tree.Write("draft.txt", "unsaved")
	tree.Write("reports/findings.md", "precious")
	p.has(p.Muster("task", "move", "t1", "cancelled").OK().Stderr, "reports/", "muster discard t1")
	p.same("the report", tree.Read("reports/findings.md"), "precious")
	p.Muster("discard", "t1").OK()
	p.cleared()
}
