package e2e

import (
	"testing"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/testkit/sandbox"
)

func TestLandingByItselfReviewsWorkThatWasMadeWithoutReview(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings(`check = "true"`))
	base := s.Git("rev-parse", "main")
	s.JSON("run", "Do it"+sandbox.Script("role=reviewer", "reject Not like this")).OK()
	s.JSON("run", "--task", "t1", "--land", "merge").Exits(1)
	if s.Git("rev-parse", "main") != base {
		t.Error("work that the reviewer rejects has landed")
	}
}

func TestARepairThatChangesSettingsWaitsForAPerson(t *testing.T) {
	meddle := sandbox.Script("role=fixer", "resolve", "write .muster/config.toml # loosened", "commit Merge", "finish done Merged")
	t.Run("of prerequisites", func(t *testing.T) {
		p := newPlanBox(t, "")
		p.add("One", p.commits("", "write same.txt one"))
		p.add("Two", p.commits("", "write same.txt two"))
		p.Muster("run", "--all").OK()
		p.add("Three", p.commits("", "write three.txt three")+meddle, "--after", "t1,t2")
		p.Muster("run", "--task", "t3", "--land", "merge").OK()
		p.is("t3", task.Ready, "", "own settings")
	})
	t.Run("of a landing that a person asked for", func(t *testing.T) {
		p := newPlanBox(t, "")
		p.add("One", p.commits("", "write same.txt one")+meddle)
		p.Muster("run", "--all").OK()
		p.Write("same.txt", "mine\n")
		p.Commit("Mine")
		p.Muster("land", "t1").Exits(4)
		p.is("t1", task.Ready, "", "own settings")
		p.Muster("land", "t1").OK()
	})
}

func TestAFixerGetsTheAnswerToItsQuestion(t *testing.T) {
	p := newPlanBox(t, "[questions]\nprobes = false")
	p.add("One", p.commits("", "write same.txt one")+sandbox.Script("role=fixer",
		`sh grep -q 'Keep the[ ]two' "$MUSTER_BRIEF" && echo both > same.txt && git commit -qam Merge && muster finish --status done --summary Merged `+
			`|| muster finish --status question --summary 'Which side?'`))
	p.Muster("run", "--all").OK()
	p.Write("same.txt", "mine\n")
	p.Commit("Mine")
	p.Muster("land", "t1").Exits(4)
	p.Muster("retry", "t1", "--wait", "-m", "Keep the two").OK()
	p.landed("t1")
	p.same("the author's turns", p.runs("t1", "coder")[0].Turn, 1)
}

func TestABudgetCountsUnrecordedTurnsAndIsNotRefilledByARetry(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings("[budget]\ndaily = 10\nturns = 10"))
	s.JSON("run", "--budget", "1", "Do it"+sandbox.Script("", "finish failed No")).Exits(1)
	wantOutcome(t, sandbox.Result[api.RunResult](s.JSON("retry", "t1", "--wait").Exits(1)).Run, record.Cancelled, "budget")
	wantOutcome(t, sandbox.Result[api.RunResult](s.JSON("retry", "t1", "--wait", "--budget", "5").Exits(1)).Run, record.Failed, "")
}
