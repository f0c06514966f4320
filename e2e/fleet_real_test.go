package e2e

import (
	"testing"

	"muster/internal/api"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
)

func TestFleetKeepsWithinItsCapAndItsBudget(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithCLI(clis.Claude), sandbox.WithSettings("check = 'true'\n"+dollarACall+"[budget]\ndaily = 3"))
	for range 3 {
		s.Muster("task", "add", "Verify", "--body", sandbox.Script("", "finish nothing Fine")).OK()
	}
	s.Muster("fleet", "start", "--land", "ask", "--budget", "6").OK()
	awaitRole(s, "feature", api.RoleWaiting, "daily cap")
	if runs := runsOf(s); len(runs) != 1 {
		t.Errorf("a run started over the cap: %+v", runs)
	}
	s.Muster("config", "set", "--user", "budget.daily", "100").OK()
	wantText(t, "the summary", s.Muster("fleet", "watch").OK().Stdout, "its budget was spent", "1 still planned", "$6.00")
}

func TestRealFleetStartAtTheTrustDialog(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithUntrustingCLI(clis.Claude))
	s = s.In(s.Root + "/fresh")
	s.Muster("init", "Build a CLI").OK()
	out := s.Muster("fleet", "start", "--for", "2m", "--land", "merge", "--agent", "claude").Exits(4)
	wantText(t, "the start", out.Stdout, "fleet: running", "claude is blocked", "Trust this repository?", "muster attach r1")
}
