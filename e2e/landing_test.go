package e2e

import (
	"os"
	"strings"
	"testing"

	"muster/internal/board/task"
	"muster/internal/testkit/sandbox"
)

func TestLandingMergesTearsDownAndRecords(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", "")
	p.Muster("run", "--all").OK()
	p.Muster("land", "t1", "--mode", "leave").OK()
	tree := p.is("t1", task.Ready, "", "waits to be landed").Runs[0].Worktree
	p.same("commits on the base", len(p.history()), 1)
	p.has(p.JSON("task", "move", "t1", "done").Fails(task.InvalidMove).Message, "has landed")

	p.Muster("land", "t1").OK()
	landed := p.landed("t1").Task
	p.same("the record", []string{landed.Base, landed.Landed}, []string{"main", p.Git("rev-parse", "main")})
	p.same("the second parent", p.Git("rev-parse", "main^2"), p.Git("rev-parse", landed.Branch))
	p.same("files", p.Git("ls-files"), "README.md\nwork.txt")
	p.same("status", p.Git("status", "--porcelain"), "")
	p.same("its worktree is left", p.Exists(tree), false)
	p.same("agents", p.JSON("agent", "list").Field("agents.length"), 0)
	p.Muster("land", "t1").OK()
	p.same("commits on the base", len(p.history()), 2)
}

func TestLandingChecksTheMergeAndNotTheBranch(t *testing.T) {
	p := newPlanBox(t, "")
	p.setCheck(`! { test -e mine.txt && test -e theirs.txt; }`)
	p.add("Work", p.commits("turn=1", "write mine.txt x")+p.commits("turn=2", "sh test -e theirs.txt && git mv mine.txt other.txt"))
	p.Muster("run", "--all").OK()
	p.Write("theirs.txt", "")
	p.Commit("Meanwhile")
	p.runAll(0)
	p.has(p.evidence("t1"), "testing:pass landing:fail landing:fail base:pass testing:pass landing:pass")
	p.neverRed()
}

func TestLandingHoldsOnARedBase(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", "")
	p.Muster("run", "--all").OK()
	p.Write("theirs.red", "")
	p.Commit("Break it")
	p.Muster("land", "t1").Exits(1)
	p.is("t1", task.Ready, task.Failed, "fails on main as it is")
	p.Git("revert", "--no-edit", "HEAD")
	p.Muster("land", "t1").OK()
	p.same("turns", p.landed("t1").Runs[0].Turn, 1)
}

func TestLandingGoesAgainIfTheBaseMoves(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", "")
	run := p.runPaused()
	p.Write("theirs.txt", "")
	p.Commit("Meanwhile")
	theirs := p.Git("rev-parse", "main")
	p.unpause()
	run.Wait().OK()
	d := p.landed("t1")
	p.same("the first parent", p.Git("rev-parse", "main^"), theirs)
	p.same("the commit last checked", d.Evidence[len(d.Evidence)-1].Commit, d.Task.Landed)
}

func TestLandingPutsLateCommitsThroughTheGates(t *testing.T) {
	p := newPlanBox(t, "review = true")
	p.add("Work", "")
	run := p.runPaused()
	tree := p.tree("t1")
	tree.Write("late.txt", "x")
	tree.Commit("One more thing")
	p.unpause()
	run.Wait().OK()
	p.same("the late file", p.Read("late.txt"), "x")
	p.same("reviews", len(p.runs("t1", "reviewer")), 2)
}

func TestLandingStopsForACancellation(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", "")
	run := p.runPaused()
	p.Muster("task", "move", "t1", "cancelled").OK()
	run.Wait().Exits(1)
	p.same("commits on the base", len(p.history()), 1)
	p.same("the work is kept", p.Git("ls-tree", "--name-only", "muster/t1", "work.txt"), "work.txt")
	p.JSON("retry", "t1").Fails(task.InvalidMove)
}

func TestLandingThatIsCutShortIsNoSuccess(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", "")
	run := p.runPaused()
	run.Signal(os.Interrupt)
	if out := run.Wait(); out.Status == 0 {
		t.Fatal(out)
	}
	p.Muster("run", "--all", "--land", "merge", "--timeout", "1s").Exits(3)
	p.same("commits on the base", len(p.history()), 1)
	p.unpause()
	p.Muster("land", "t1").OK()
	p.landed("t1")
}

func TestLandingSurvivesAKilledServer(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", "")
	p.add("More", "", "--after", "t1")
	p.runPaused()
	check := strings.TrimSpace(p.Read(p.Mark("paused")))
	p.killServer()
	p.Eventually("the dead server's check to end", func() bool {
		state := strings.TrimSpace(p.Exec("ps", "-o", "stat=", "-p", check).Stdout)
		return state == "" || state[0] == 'Z'
	})
	p.unpause()
	p.reaches("t2", task.Done, "")
	p.landed("t1")
	p.same("commits on the base", len(p.history()), 3)
}

func TestLandingFreesItsSlot(t *testing.T) {
	p := newPlanBox(t, "parallel = 1")
	p.add("First", "")
	p.add("Second", "")
	run := p.runPaused()
	p.Eventually("the second task to pass its gates", func() bool { return p.show("t2").Task.Status == task.Ready })
	p.unpause()
	run.Wait().OK()
}

func TestLandingHoldsForTheUsersEdits(t *testing.T) {
	p := newPlanBox(t, "", sandbox.WithFiles(map[string]string{"notes.txt": "old"}))
	p.add("Work", p.commits("", "write README.md Theirs"))
	p.Write("README.md", "Mine")
	p.Write("notes.txt", "new")
	p.runAll(4)
	p.is("t1", task.Ready, task.NeedsReview, "README.md")
	p.same("the edit", p.Read("README.md"), "Mine")

	p.Git("checkout", "README.md")
	p.Muster("land", "t1", "--mode", "leave").OK()
	p.is("t1", task.Ready, "", "waits to be landed")
	p.Muster("land", "t1").OK()
	p.same("the files", p.Read("README.md")+p.Read("notes.txt"), "Theirs\nnew")
}

func TestLandingOnABaseThatIsNotCheckedOut(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", "")
	p.Git("switch", "-c", "other")
	p.runAll(0)
	p.landed("t1")
	p.same("the checkout changed", p.Exists("work.txt"), false)
}

func TestLandingRepairsAConflict(t *testing.T) {
	p := newPlanBox(t, "setup = 'cp README.md $MARKS/set-up-$(basename $PWD)'")
	p.add("Work", p.commits("", "write README.md Mine"))
	p.Muster("run", "--all").OK()
	p.Write("README.md", "Theirs\n")
	p.Commit("Meanwhile")
	p.Muster("land", "t1").OK()
	p.has(p.Read("README.md"), "Mine", "Theirs")
	p.has(p.Read(p.Mark("set-up-t1")), "Theirs")
	p.same("fixers", len(p.runs("t1", "fixer")), 1)
	p.same("evidence", p.evidence("t1"), "testing:pass testing:pass landing:pass")
}

func TestLandingHoldsAConflictThatIsNotRepaired(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", p.commits("", "write README.md Mine")+sandbox.Script("role=fixer", "sh git merge --abort", "finish failed Too hard"))
	p.Muster("run", "--all").OK()
	p.Write("README.md", "Theirs\n")
	p.Commit("Meanwhile")
	p.Muster("land", "t1").Exits(1)
	p.is("t1", task.Active, task.Failed, "not resolved")
	p.JSON("task", "edit", "t1", "--body", "").OK()
	p.Muster("retry", "t1", "--wait").OK()
	p.landed("t1")
	p.has(p.Read("README.md"), "Mine", "Theirs")
}

func TestLandingLeavesSettingsChangesToAPerson(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Loosen", sandbox.Script("", "write .muster/config.toml parallel = 9", "sh git add -f .muster/config.toml", "commit Work", "finish done Worked"))
	p.add("Follows", "", "--after", "t1")
	p.runAll(0)
	p.is("t1", task.Ready, "", "muster's own settings")
	p.same("commits on the base", len(p.history()), 1)
	p.Muster("land", "t1").OK()
	p.reaches("t2", task.Done, "")
}

func TestLandingLeavesUncheckedWorkToAPerson(t *testing.T) {
	p := newPlanBox(t, "check = ''")
	p.add("Work", "")
	p.runAll(0)
	p.same("labelled", p.is("t1", task.Ready, "", "unchecked").Work.Unchecked, true)
	p.same("settings", p.AddSettings("check = 'none'"), nil)
	p.runAll(0)
	p.landed("t1")
}

func TestLandingLeavesOutDiscardedWork(t *testing.T) {
	p := newPlanBox(t, "")
	p.Write("plan.md", "# Plan\n\n## Wave 1\n\n### Task 1: Unwanted\n\n## Wave 2\n\n### Task 2: Wanted\n")
	p.Muster("run", "--plan", "plan.md").OK()
	p.Muster("discard", "t1").OK()
	p.runAll(4)
	p.is("t2", task.Ready, task.NeedsReplan, "built on t1")
	p.same("commits on the base", len(p.history()), 1)
}

func TestLandingKeepsAChangeThatUndoesItsPrerequisite(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Scaffold", "")
	p.add("Remove it", p.commits("", "rm scaffold.txt"), "--after", "t1")
	p.Muster("run", "--all").OK()
	p.is("t2", task.Ready, "", "")
	p.Muster("land", "t2").Exits(1)
	p.Muster("land", "--all").OK()
	p.same("files", p.Git("ls-files"), "README.md")
	p.same("commits on the base", len(p.history()), 3)
}

func TestLandingNoticesAPersonsOwnMerge(t *testing.T) {
	for _, how := range []string{"--no-ff", "--squash"} {
		t.Run(how, func(t *testing.T) {
			p := newPlanBox(t, "")
			p.add("Work", "")
			p.Muster("run", "--all").OK()
			d := p.is("t1", task.Ready, "", "")
			p.Git("merge", "--no-commit", how, d.Task.Branch)
			p.Commit("By hand")
			p.reaches("t1", task.Done, "")
			p.same("landed", p.landed("t1").Task.Landed, p.Git("rev-parse", "main"))
			p.same("its worktree is left", p.Exists(d.Runs[0].Worktree), false)
		})
	}
}

func TestLandingRemovesNothingUnsaved(t *testing.T) {
	p := newPlanBox(t, "")
	for _, title := range []string{"Untracked", "Detached", "Unmerged"} {
		p.add(title, "")
	}
	p.Muster("run", "--all").OK()

	p.tree("t1").Write("draft.txt", "x")
	p.Muster("land", "t1").Exits(1)
	p.is("t1", task.Ready, task.Failed, "draft.txt")
	p.Git("merge", "--no-edit", p.show("t1").Task.Branch)
	p.reaches("t1", task.Done, "")
	p.same("the draft", p.tree("t1").Read("draft.txt"), "x")

	detached := p.tree("t2")
	detached.Git("switch", "--detach")
	detached.Write("loose.txt", "x")
	detached.Commit("On no branch")
	p.has(p.Muster("land", "t2").OK().Stderr, "its worktree stays")
	p.same("the loose commit", detached.Git("log", "-1", "--format=%s"), "On no branch")

	p.Muster("task", "rm", "t3").Exits(1)
	p.tree("t3").Write("draft.txt", "saved")
	p.Muster("discard", "t3").OK()
	p.same("the draft", p.Git("show", p.show("t3").Task.Branch+":draft.txt"), "saved")
}

func TestLandingLeavesAWorkingAgentItsWorktree(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", "")
	p.Muster("run", "--all").OK()
	d := p.show("t1")
	p.Muster("agent", "prompt", d.Runs[0].Name, "[[sleep 1h]]").OK()
	p.Git("merge", "--no-edit", d.Task.Branch)
	p.reaches("t1", task.Done, "")
	p.same("its worktree is left", p.Exists(d.Runs[0].Worktree), true)
	p.same("its agent", p.JSON("agent", "get", d.Runs[0].Name).Field("agent.agent_status"), "working")
}

func TestLandingKeepsCommitsInsideASubmodule(t *testing.T) {
	p := newPlanBox(t, "")
	p.Git("config", "--global", "protocol.file.allow", "always")
	p.Git("clone", "-q", p.Repo, p.Root+"/lib")
	p.Git("submodule", "add", p.Root+"/lib", "lib")
	p.Commit("Add a submodule")
	p.add("Work", "")
	p.Muster("run", "--all").OK()
	lib := p.tree("t1").In("lib")
	lib.Git("switch", "-c", "side")
	lib.Git("commit", "--allow-empty", "-m", "Only here")
	lib.Git("switch", "--detach", "HEAD^")
	p.has(p.Muster("land", "t1").OK().Stderr, "its worktree stays")
	p.same("the commit", lib.Git("log", "-1", "--format=%s", "side"), "Only here")
}
