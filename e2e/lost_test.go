package e2e

import (
	"testing"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/testkit/sandbox"
)

// onlyOnce is an author who works the first time, and does nothing ever after.
func (planBox) onlyOnce() string {
	return sandbox.Script("", `sh mkdir $MARKS/worked && echo a >a.txt && git add a.txt && git commit -qm Work && muster finish --status done --summary Worked; true`)
}

// lose stops the server, and then runs a script in the repository.
func (p planBox) lose(script string) {
	p.Muster("server", "stop", "--force").OK()
	p.Exec("sh", "-ec", script).OK()
}

// runAgain asks for another turn on a ready task, in which its agent does nothing.
func (p planBox) runAgain(id string) api.TaskDetail {
	p.Muster("task", "move", id, "planned").OK()
	p.Muster("run", "--task", id).Exits(1)
	return p.is(id, task.Active, task.Failed, "")
}

func TestALostDatabaseReusesNoRunID(t *testing.T) {
	for name, script := range map[string]string{
		"moved away":             "mv .git/muster/muster.db* ~",
		"with its folder":        "rm -r .git/muster",
		"with the runs' ref too": "rm -r .git/muster; git update-ref -d refs/muster/runs/r1",
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlanBox(t, "")
			p.add("Work", p.onlyOnce())
			p.Muster("run", "--all").OK()
			p.lose(script)
			pins := p.Git("for-each-ref", "refs/muster/runs")
			p.same("the new run", p.runAgain("t1").Runs[0].ID, "r2")
			p.same("the runs' refs", p.Git("for-each-ref", "refs/muster/runs"), pins)
		})
	}
}

func TestAResultFromElsewhereDoesNotCountForARunWithItsID(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", p.onlyOnce())
	p.Muster("run", "--all").OK()
	// The branch arrives after the server has started, as from another clone.
	tip := p.Git("rev-parse", "muster/t1")
	p.Git("worktree", "remove", "--force", p.show("t1").Runs[0].Worktree)
	p.lose("rm -r .git/muster; git update-ref -d refs/muster/runs/r1; git branch -D muster/t1")
	p.show("t1")
	p.Git("branch", "muster/t1", tip)
	p.same("the new run", p.runAgain("t1").Runs[0].ID, "r1")
}

func TestALostBoardReusesNoTaskID(t *testing.T) {
	for name, also := range map[string]string{
		"with no branch":   "git branch -D muster/t1",
		"with no database": "rm -r .git/muster",
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlanBox(t, "")
			p.add("Work", p.onlyOnce())
			p.Muster("run", "--all").OK()
			p.Muster("discard", "t1").OK()
			p.lose("rm -r .muster/board; git worktree prune; git branch -D muster-board; " + also)
			p.same("the next task", p.add("Other", ""), "t2")
		})
	}
}
