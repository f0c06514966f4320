package e2e

import (
	"testing"

	"muster/internal/board/task"
	"muster/internal/testkit/sandbox"
)

// keepBriefing is a step that copies an agent's briefing to where the test can read it.
const keepBriefing = `sh cp "$MUSTER_BRIEF" $MARKS/briefing`

func TestGatesSendAFailureBackWithItsOutput(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", p.commits("turn=1", "write bug.red x")+p.commits("turn=2", keepBriefing, "rm bug.red", "write ok.txt x"), "--check", "test -e ok.txt")
	p.runAll(0)
	d := p.landed("t1")
	p.same("evidence", p.evidence("t1"), "testing:fail testing:fail base:pass testing:pass testing:pass landing:pass")
	first := d.Evidence[0]
	p.same("the failure", []any{first.Command, first.Exit, first.Output}, []any{"sh ~/check", 1, "bug.red"})
	p.Git("cat-file", "-e", first.Commit+":bug.red")
	p.same("the commit last checked", d.Evidence[5].Commit, p.Git("rev-parse", "main"))
	p.same("runs", len(d.Runs), 1)
	p.has(p.Read(p.Mark("briefing")), "exited with status 1")
}

func TestGatesAllowTwoRoundsAndThenHold(t *testing.T) {
	p := newPlanBox(t, "review = true")
	p.add("Always red", p.commits("", "sh echo more >> bug.red"))
	p.add("Always rejected", sandbox.Script("role=reviewer", "reject It has no tests"))
	p.add("Stubborn", p.commits("", "write same.red x"))
	p.add("Follows", "", "--after", "t1")
	p.add("Unrelated", "")
	p.runAll(1)
	p.same("turns", p.is("t1", task.Active, task.Failed, "after 2 rounds").Runs[0].Turn, 3)
	p.same("turns", p.is("t2", task.Active, task.Failed, "rejected it, after 2 rounds").Runs[0].Turn, 3)
	p.same("turns", p.is("t3", task.Active, task.Failed, "changed nothing").Runs[0].Turn, 2)
	p.is("t4", task.Planned, "", "waits for t1")
	p.landed("t5")
	p.same("next", p.JSON("task", "next").Field("command"), "muster retry t1")

	p.JSON("task", "edit", "t1", "--body", p.commits("", "rm bug.red", "write ok.txt x")).OK()
	p.Muster("retry", "t1", "--wait").OK()
	p.reaches("t4", task.Done, "")
}

func TestGatesRunAFlakyCheckAgain(t *testing.T) {
	p := newPlanBox(t, "")
	p.setCheck(`test -e $MARKS/tried || { touch $MARKS/tried; exit 1; }`)
	p.add("Work", "")
	p.runAll(0)
	p.same("turns", p.landed("t1").Runs[0].Turn, 1)
	p.same("evidence", p.evidence("t1"), "testing:fail testing:pass landing:pass")
}

func TestGatesNeitherPassNorBlameOnAnUnknownVerdict(t *testing.T) {
	for name, c := range map[string]struct {
		check  string
		status task.Status
		again  []string
	}{
		"missing tool": {"no-such-tool", task.Testing, []string{"retry", "t1", "--wait"}},
		"killed":       {"if git rev-parse -q --verify HEAD^2; then kill -9 $$; fi", task.Ready, []string{"land", "t1"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlanBox(t, "")
			p.setCheck(c.check)
			p.add("Work", "")
			p.runAll(1)
			p.is("t1", c.status, task.Failed, "no verdict")
			p.same("commits on the base", len(p.history()), 1)
			p.setCheck("true")
			p.Muster(c.again...).OK()
			p.same("turns", p.landed("t1").Runs[0].Turn, 1)
		})
	}
}

func TestGatesDoNotLandACheckThatTimesOut(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", "")
	p.Muster("run", "--all").OK()
	p.setCheck("sleep 600")
	p.same("settings", p.AddSettings("limits.command = '200ms'"), nil)
	p.Muster("land", "t1").Exits(1)
	p.is("t1", task.Ready, task.Failed, "stopped after")
	p.same("commits on the base", len(p.history()), 1)
}

func TestGatesDoNotBlameAChangeForARedBase(t *testing.T) {
	for name, second := range map[string]string{"tries": "finish done Tried", "gives up": "finish failed The base is broken"} {
		t.Run(name, func(t *testing.T) {
			p := newPlanBox(t, "", sandbox.WithFiles(map[string]string{"old.red": ""}))
			p.add("Work", p.commits("", "write ok.txt x")+sandbox.Script("turn=2", keepBriefing, second))
			p.runAll(1)
			p.same("hold", p.show("t1").Task.Hold, task.Failed)
			p.has(p.evidence("t1"), "base:fail")
			p.has(p.Read(p.Mark("briefing")), "fails without your change too")

			p.Git("rm", "old.red")
			p.Commit("Mend the base")
			p.Muster("retry", "t1", "--wait").OK()
			p.landed("t1")
		})
	}
}

func TestGatesCapChecksAtOnce(t *testing.T) {
	p := newPlanBox(t, "limits.checks = 1")
	p.setCheck(`mkdir $MARKS/checking || touch $MARKS/overlap; sleep 0.2; rmdir $MARKS/checking`)
	for _, title := range []string{"A", "B", "C"} {
		p.add(title, "")
	}
	p.runAll(0)
	p.same("checks overlapped", p.Exists(p.Mark("overlap")), false)
}

func TestGatesCheckWhatIsCommittedWithWhatAWorktreeNeeds(t *testing.T) {
	p := newPlanBox(t, "setup = 'cat lib/README.md > deps'",
		sandbox.WithFiles(map[string]string{".gitignore": ".env\nscrap\ndeps\n", ".worktreeinclude": ".env\n"}))
	p.Git("config", "--global", "protocol.file.allow", "always")
	p.Git("clone", "-q", p.Repo, p.Root+"/lib")
	p.Git("submodule", "add", p.Root+"/lib", "lib")
	p.Commit("Add a submodule")
	p.Write(".env", "first\n")
	p.setCheck(`set -e; cmp .env ` + p.Repo + `/.env; test -s deps; test ! -e scrap; test ! -e .muster/results; git diff --quiet HEAD`)
	p.add("One", p.commits("", "write scrap x", "write one.txt x"))
	p.runAll(0)
	p.Write(".env", "second\n")
	p.add("Two", "")
	p.runAll(0)
	p.same("its worktree is left", p.Exists(p.landed("t2").Runs[0].Worktree), false)
}

func TestGatesLeaveLooseChecksToAReviewer(t *testing.T) {
	p := newPlanBox(t, "")
	p.Write("plan.md", "# Plan\n\n### Task 1: Work\n\n**Acceptance:**\n\n"+
		"- `echo searched | tr a-z A-Z; exit 1` → no matches\n- `touch $MARKS/ran; curl <your-url>` → 200\n"+
		sandbox.Script("role=reviewer", keepBriefing, "approve"))
	p.Muster("run", "--plan", "plan.md", "--land", "merge").OK()
	p.landed("t1")
	p.same("evidence", p.evidence("t1"), "testing:pass testing:noted review:pass landing:pass")
	p.has(p.Read(p.Mark("briefing")), "exited with status 1. The task expects: no matches", "SEARCHED", "has a placeholder")
	p.same("the placeholder was run", p.Exists(p.Mark("ran")), false)
}

func TestGatesWaitForAManualCheck(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", p.commits("", "write ok.txt x"), "--manual-check", "the button is blue")
	p.runAll(4)
	p.is("t1", task.Review, task.NeedsReview, "the button is blue")
	p.same("next", p.JSON("task", "next").Field("command"), "muster task release t1")

	// The author changes nothing, which must not pass for the person's approval.
	p.Muster("retry", "t1", "--wait", "-m", "It is red").Exits(4)
	p.is("t1", task.Review, task.NeedsReview, "the button is blue")
	p.Muster("task", "release", "t1").OK()
	p.reaches("t1", task.Done, "")
}

func TestGatesThatAProjectAdds(t *testing.T) {
	p := newPlanBox(t, `gates = [
		{name = "lint", after = "active", command = "test -e tidy.txt"},
		{name = "audit", role = "reviewer"},
		{name = "signoff"}]`)
	p.add("Work", p.commits("turn=1", "write ok.txt x")+p.commits("turn=2", "write tidy.txt x"))
	p.runAll(4)
	p.is("t1", "signoff", "", "a person's gate")
	p.same("evidence", p.evidence("t1"), "lint:fail lint:fail lint:pass testing:pass audit:pass")
	next := p.JSON("task", "next")
	p.same("next", next.Field("owner")+": "+next.Field("command"), "person: muster task move t1 ready")
	p.same("commits on the base", len(p.history()), 1)

	p.Muster("server", "restart").OK()
	p.Muster("task", "move", "t1", "ready").OK()
	p.reaches("t1", task.Done, "")
}

func TestGatesDoNotCountABrokenReviewer(t *testing.T) {
	p := newPlanBox(t, "review = true")
	p.add("Work", sandbox.Script("role=reviewer", "error server"))
	p.runAll(1)
	p.is("t1", task.Review, task.Failed, "no fault of the change")
	p.same("reviewers", len(p.runs("t1", "reviewer")), 2)
	p.JSON("task", "edit", "t1", "--body", "").OK()
	p.Muster("retry", "t1", "--wait").OK()
	p.same("turns", p.landed("t1").Runs[0].Turn, 1)
}

func TestGatesDoNotLetAReviewerChangeTheCode(t *testing.T) {
	p := newPlanBox(t, "review = true")
	p.add("Work", sandbox.Script("role=reviewer", "write extra.txt x", "commit Improve", "approve"))
	p.runAll(4)
	p.is("t1", task.Testing, task.NeedsReview, "the code changed")
}

func TestGatesKeepApprovalForTheSamePatch(t *testing.T) {
	p := newPlanBox(t, "review = true")
	p.add("Work", p.commits("", "write ok.txt x"))
	p.Muster("run", "--all").OK()
	p.Muster("retry", "t1", "--wait", "-m", "Are you sure?").OK()
	p.same("turns", p.is("t1", task.Ready, "", "").Runs[0].Turn, 2)
	p.same("reviews of one patch", len(p.runs("t1", "reviewer")), 1)

	p.JSON("task", "edit", "t1", "--body", p.commits("", "write ok.txt y")).OK()
	p.Muster("retry", "t1", "--wait", "-m", "Make it y").OK()
	p.same("reviews of two patches", len(p.runs("t1", "reviewer")), 2)
}

func TestGatesTakeResultsOnlyFromTheTypedCall(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Prose", sandbox.Script("", "write ok.txt x", "commit Work", "say refused: none", "finish done refused: none"))
	p.add("Claim", sandbox.Script("", "say I fixed it", "finish done Fixed it"))
	p.runAll(1)
	p.landed("t1")
	p.is("t2", task.Active, task.Failed, "")
}

func TestGatesKeepTimedOutWorkForARetry(t *testing.T) {
	p := newPlanBox(t, "limits.silence = '10s'")
	p.add("Work", sandbox.Script("", "write half.txt x", "sleep 1h"))
	p.runAll(3)
	p.is("t1", task.Active, task.Failed, "limits.silence")
	p.has(p.Muster("diff", "t1").OK().Stdout, "+++ b/half.txt")

	p.same("settings", p.AddSettings("limits.silence = '1h'"), nil)
	p.JSON("task", "edit", "t1", "--body", p.commits("", "write rest.txt x")).OK()
	p.Muster("retry", "t1", "--wait").OK()
	p.same("both halves", p.Read("half.txt")+p.Read("rest.txt"), "x\nx\n")
}
