package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"muster/internal/api"
	"muster/internal/spend/seats"
	"muster/internal/store/record"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
)

const tieredCoder = `
[seats.coder]
low = { model = "small" }
medium = { model = "middling" }
high = { model = "large", fallback = "coder.medium" }
[presets.cheap.coder]
model = "tiny"
`

func TestSeatsResolveByRung(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings(tieredCoder))
	for args, want := range map[string]string{
		"coder --tier high --seat coder.high=codex:a --seat coder=pi": "codex:a high 1",
		"coder --seat coder.high=codex:a --seat coder=pi":             "pi medium 2",
		"coder --tier high":                  "scripted:large high 3",
		"coder --tier high --preset cheap":   "scripted:tiny high 4",
		"coder --tier high --agent scripted": "scripted:large high 3",
		"coder --tier high --agent codex":    "codex high 2",
		"coder --model mine":                 "scripted:mine medium 2",
		"planner":                            "scripted:middling medium 4",
	} {
		b := sandbox.Result[api.Seat](s.JSON(strings.Fields("seats resolve " + args)...).OK()).Binding
		if got := fmt.Sprint(b.Occupant, " ", b.Tier, " ", b.Rung); got != want {
			t.Errorf("%s gives %s, not %s", args, got, want)
		}
	}
	for _, args := range []string{"seats resolve pilot", "seats resolve coder --tier huge", "run x --preset dear", "run x --seat coder", "run x --seat coder.huge=pi"} {
		s.JSON(strings.Fields(args)...).Exits(2)
	}
	s.JSON("seats", "lint").OK()
	wantText(t, "the list", s.Muster("seats", "list").OK().Stdout, "scripted:large", "presets: cheap")

	run, _ := soleRun(t, s.JSON("run", "Greet", "--preset", "cheap").OK())
	overridden, _ := soleRun(t, s.JSON("run", "Greet", "--tier", "low", "--seat", "coder.low=scripted:mine").OK())
	if run.Model != "tiny" || overridden.Model != "mine" || overridden.Rung != 1 {
		t.Errorf("the runs are %+v and %+v", run, overridden)
	}

	s.Muster("trust").OK()
	s.Write(".muster/config.toml", "[seats.fixer.low]\nmodel = 'a'\n[seats.reviewer]\nfallback = 'planner'\n[seats.planner]\nfallback = 'reviewer'\n")
	wantText(t, "the problems", s.JSON("seats", "lint").Fails(seats.Invalid).Message, "lacks medium and high", "cycle: planner → reviewer → planner")
	s.Write(".muster/config.toml", "[seats.fixer.huge]\nmodel = 'a'\n")
	wantText(t, "the problem", s.JSON("seats", "lint").Exits(1).Stderr, "seats.fixer.huge")
}

// storm is a provider that answers every request with 429.
func storm(t *testing.T) (url string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusTooManyRequests)
		fmt.Fprint(w, `{"type":"error","error":{"type":"rate_limit_error","message":"rate limit reached"}}`)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

// stormyClaude declares the kind "stormy": the real claude, with such a provider.
func stormyClaude(url string) sandbox.Option {
	return sandbox.WithSettings(fmt.Sprintf("[agents.stormy]\nlike = 'claude'\ncommand = ['env', 'ANTHROPIC_BASE_URL=%s', 'CLAUDE_CODE_MAX_RETRIES=0', 'claude']", url))
}

func TestFallbackServesAfterThreeErrorsUntilTheCooldownEnds(t *testing.T) {
	t.Parallel()
	url, requests := storm(t)
	s := sandbox.New(t, sandbox.WithCLI(clis.Codex), sandbox.WithCLI(clis.Claude), stormyClaude(url),
		sandbox.WithSettings("[seats.coder]\nagent = 'stormy'\nfallback = 'codex'\n[providers]\nbackoff = '10ms'"))
	runs := sandbox.Result[api.Report](s.JSON("run", "First").OK()).Runs
	if len(runs) != 2 || runs[0].Delivered != 3 || runs[0].Outcome != record.Errored || runs[1].Agent != "codex" || runs[1].StandsInFor != "stormy" {
		t.Fatalf("the runs are %+v", runs)
	}
	for _, view := range []string{"history", "history r2", "task show t1", "collect r2", "wait r1"} {
		wantText(t, view, s.Muster(strings.Fields(view)...).OK().Stdout, "codex (fallback for stormy)")
	}
	wantText(t, "the seats", s.Muster("seats", "resolve", "coder").OK().Stdout, "codex (serving now)")

	before := requests.Load()
	if run, _ := soleRun(t, s.JSON("run", "Second").OK()); run.Agent != "codex" || requests.Load() != before {
		t.Errorf("during the cool-down, %s was used", run.Agent)
	}
	if err := s.AddSettings("[providers]\ncooldown = '1ms'\n[agents.stormy]\ncommand = ['claude']"); err != nil {
		t.Fatal(err)
	}
	if run, _ := soleRun(t, s.JSON("run", "Third").OK()); run.Agent != "stormy" || run.StandsInFor != "" {
		t.Errorf("after the cool-down, %s was used", run.By())
	}
	report := reportOf(s)
	wantServed(t, s, report.Total.Usage)
	if len(report.Failures) != 1 || report.Failures[0].Count != 3 || report.Failures[0].Reason != "rate_limit" {
		t.Errorf("the failures are %+v", report.Failures)
	}
	if found := downgradesOf(s); len(found) != 2 || found[0].Cause != record.OnFallback || found[0].Got.Agent != "codex" {
		t.Errorf("the downgrades are %+v", found)
	}
}

func TestFallbackToAnotherModelKeepsTheConversation(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithCLI(clis.Claude), sandbox.WithSettings(tieredCoder+"[providers]\nerrors = 1"))
	run, _ := soleRun(t, s.JSON("run", "--tier", "high", "Greet"+sandbox.Script("turn=1", "error request")+sandbox.Script("turn=2", "finish nothing Fine")).OK())
	if models := s.Model.Record().Models; run.StandsInFor != "claude:large" || models[0] != "large" || models[len(models)-1] != "middling" {
		t.Errorf("the run is %+v, with the models %v", run, models)
	}
}

func TestPauseAsAFallbackWaitsAndAHeadlessRunStillEnds(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings("[seats.coder]\nfallback = 'pause'\n[providers]\nbackoff = '10ms'"))
	running := s.Start("--json", "run", "Greet"+sandbox.Script("", "error server"))
	s.Eventually("the pause", func() bool {
		runs := runsOf(s)
		return len(runs) == 1 && runs[0].Delivered == 3 && runs[0].Reason == "provider_outage"
	})
	wantText(t, "the task", s.Muster("task", "show", "t1").OK().Stdout, "waits until")
	run, _ := soleRun(t, s.JSON("run", "Another", "--timeout", "5s").Exits(3))
	if run.Delivered != 0 {
		t.Errorf("a run started during the pause: %+v", run)
	}
	s.Muster("cancel", "r1").OK()
	running.Wait().Exits(1)
}

func downgradesOf(s *sandbox.Sandbox, flags ...string) []record.Downgrade {
	return sandbox.Result[api.Downgrades](s.JSON(append([]string{"downgrades", "list"}, flags...)...).OK()).Downgrades
}

func TestDowngrades(t *testing.T) {
	t.Parallel()
	p := openPlanBox(t, "")
	p.Write("plans/a.md", "# Plan\n\n### Task 1: Hard\n\n**Tier:** high\n\n### Task 2: Plain\n")
	p.JSON("run", "--plan", "plans/a.md", "--land", "ask").OK()
	p.JSON("retry", "t1", "--message", "Again", "--wait").OK()
	found := downgradesOf(p.Sandbox, "--plan", "plans/a.md")
	if len(found) != 1 || found[0].Task != "t1" || found[0].Asked != "high" || found[0].Got.Rung != 4 || found[0].Status != record.Open {
		t.Fatalf("the downgrades are %+v", found)
	}
	p.same("those of another plan", len(downgradesOf(p.Sandbox, "--plan", "b.md")), 0)

	p.same("the flag", p.JSON("downgrades", "flag", "t2", "--note", "Sloppy").OK().Field("downgrade.id"), "d2")
	p.JSON("downgrades", "set", "d2", "--priority", "high").OK()
	p.same("the first by priority", downgradesOf(p.Sandbox)[0].Note, "Sloppy")
	p.JSON("downgrades", "set", "d2", "--status", "dismissed").OK()
	p.same("the open ones", len(downgradesOf(p.Sandbox, "--status", "open")), 1)
	p.JSON("downgrades", "set", "d9", "--status", "open").Fails("downgrade_not_found")
	p.JSON("downgrades", "rerun", "d1", "--tier", "huge").Exits(2)
	p.same("tasks after a refused rerun", len(p.list()), 2)

	again, _ := soleRun(t, p.JSON("downgrades", "rerun", "d1", "--tier", "high", "--seat", "coder.high=scripted:large", "--land", "ask").OK())
	p.same("the rerun's model", again.Model, "large")
	p.same("the rerun", downgradesOf(p.Sandbox, "--status", "requeued")[0].Rerun, again.Task)

	other := p.In(p.Root + "/other")
	other.Git("init", "-q")
	other.Git("commit", "-q", "--allow-empty", "-m", "Begin")
	p.same("another project's", len(downgradesOf(other)), 0)
	p.same("all projects'", len(downgradesOf(other, "--all-projects")), 2)
	p.same("the named project's", len(downgradesOf(other, "--project", "repo")), 2)
}
