package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"muster/internal/api"
	"muster/internal/store/record"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
)

func reportOf(s *sandbox.Sandbox, flags ...string) api.Audit {
	return sandbox.Result[api.Audit](s.JSON(append([]string{"report"}, flags...)...).OK())
}

func runsOf(s *sandbox.Sandbox, flags ...string) []record.Run {
	return sandbox.Result[api.Runs](s.JSON(append([]string{"history"}, flags...)...).OK()).Runs
}

func wantServed(t *testing.T, s *sandbox.Sandbox, got record.Usage) {
	t.Helper()
	if input, output := s.Model.Record().Tokens(); input == 0 || got.Input != int64(input) || got.Output != int64(output) || got.Tokens() != int64(input+output) {
		t.Errorf("the usage is %+v, and the model served %d in and %d out", got, input, output)
	}
}

// dollarACall makes each of the mock model's responses to claude cost one dollar.
const dollarACall = "[seats.coder]\nmodel = 'mock-1'\n[prices.mock-1]\ninput = 1000\noutput = 0\n"

func TestReportedUsageIsWhatTheModelServed(t *testing.T) {
	t.Parallel()
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		s := sandbox.New(t, sandbox.WithCLI(cli), sandbox.WithSettings("review = true"))
		first := sandbox.Result[api.Report](s.JSON("run", "Greet").OK())
		if len(first.Runs) != 2 {
			t.Fatalf("the runs are %+v; want an author and a reviewer", first.Runs)
		}
		wantServed(t, s, first.Runs[0].Usage.Plus(first.Runs[1].Usage))

		// A resumed conversation is read again from its start, by another server.
		s.Muster("agent", "stop", "r1").OK()
		s.Muster("server", "restart").OK()
		s.JSON("retry", "t1", "--message", "Once more", "--wait").OK()
		total := reportOf(s).Total.Usage
		wantServed(t, s, total)
		if cost := s.JSON("report").Field("total.usage.cost_usd"); cli.Kind == "pi" {
			// The mock's model has no price, and pi records that as a cost of 0.
			if total.Unpriced != total.Tokens() || cost != "null" {
				t.Errorf("the cost is %s, of %+v", cost, total)
			}
			wantText(t, "the report", s.Muster("report").OK().Stdout, "unknown")
		} else if !total.Known() || total.USD <= 0 {
			t.Errorf("the cost is %s, of %+v", cost, total)
		}
	})
}

func TestDailyCapWarnsThenHoldsUntilItIsRaised(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithCLI(clis.Claude), sandbox.WithSettings(`notify = 'echo "$MUSTER_EVENT/$MUSTER_ROLE/$MUSTER_MESSAGE" >> "$HOME/told"'`),
		sandbox.WithSettings(dollarACall+"[budget]\ndaily = 3.5"))
	verify := "Verify" + sandbox.Script("", "finish nothing Fine")
	wantText(t, "the progress", s.Muster("run", verify).OK().Stderr, "85% of the daily cap of $3.50")
	s.Muster("run", verify).OK()
	if spent := reportOf(s).Today.Daily.Spent.USD; math.Abs(spent-6) > 1e-9 {
		t.Fatalf("$%v is spent", spent)
	}

	run, _ := soleRun(t, s.JSON("run", verify).Exits(4))
	wantOutcome(t, run, record.Blocked, "daily_cap")
	if prompts := len(s.Model.Record().Prompts); prompts != 2 || run.Until.Local().Hour() != 0 {
		t.Errorf("the model has had %d prompts, and the run waits until %v", prompts, run.Until)
	}
	s.Muster("report", "--reset").OK()
	s.Muster("server", "restart").OK()
	s.JSON("wait", "r3").Exits(4)
	for _, view := range []string{"wait r3", "history", "task show t3", "logs"} {
		wantText(t, view, s.Muster(strings.Fields(view)...).Stdout, "the daily cap")
	}
	s.Eventually("both notifications", func() bool { return s.Exists(s.Dir+"/told") && strings.Count(s.Read(s.Dir+"/told"), "\n") == 2 })
	wantText(t, "the notifications", s.Read(s.Dir+"/told"), "budget_warning/coder/85%", "cap_reached/coder/the daily cap")

	if err := s.AddSettings("[budget]\ndaily = 100"); err != nil {
		t.Fatal(err)
	}
	s.Muster("task", "add", "Anything that stirs the server").OK()
	s.Eventually("the run goes on", func() bool { return s.JSON("task", "show", "t3").Field("task.status") == "done" })
}

func TestBudgetStopsARequestBetweenTurns(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithCLI(clis.Claude), sandbox.WithSettings(dollarACall))
	// Its first turn has no result, so it would be reminded.
	out := s.JSON("run", "--budget", "2", "Dawdle"+sandbox.Script("turn=1", "say Hm")+sandbox.Script("turn=2", "finish nothing Fine")).Exits(1)
	run, _ := soleRun(t, out)
	wantOutcome(t, run, record.Cancelled, "budget")
	if prompts := len(s.Model.Record().Prompts); prompts != 1 {
		t.Errorf("the model had %d prompts", prompts)
	}
	s.JSON("run", "--task", "t1").OK()
	wantServed(t, s, reportOf(s).Total.Usage)
	for _, bad := range []string{"0", "-1", "NaN", "lots"} {
		s.JSON("run", "x", "--budget", bad).Exits(2)
	}
}

func TestBudgetStopsAnAgentInTheMiddleOfItsTurn(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithCLI(clis.Claude), sandbox.WithSettings(dollarACall))
	run, _ := soleRun(t, s.JSON("run", "--budget", "1.5", "Go on and on"+sandbox.Script("", "write kept.txt Kept", "sleep 10m")).Exits(1))
	wantOutcome(t, run, record.Cancelled, "budget")
	if !s.Exists(run.Worktree + "/kept.txt") {
		t.Error("its work is gone")
	}
}

func TestRoleCapAndTokenCeiling(t *testing.T) {
	t.Parallel()
	// 1,000 tokens of no known price count as a dollar, and the reviewer may have two.
	s := sandbox.New(t, sandbox.WithCLI(clis.Claude), sandbox.WithSettings("review = true\n[seats.coder]\nmodel = 'unheard-of'\n"+
		"[budget]\ndaily = 100\ntokens = 100_000\nroles = { reviewer = 2 }"))
	s.JSON("run", "First").OK()
	runs := sandbox.Result[api.Report](s.JSON("run", "Second").Exits(4)).Runs
	wantOutcome(t, runs[0], record.Done, "")
	wantOutcome(t, runs[1], record.Blocked, "role_cap")
	wantText(t, "the reason", runs[1].Detail, "unknown", "budget.tokens")
}

func TestSubscriptionLimitHoldsTheAgentThenResumesItsConversation(t *testing.T) {
	t.Parallel()
	text := "Greet" + sandbox.Script("turn=1", "error usage_limit") + sandbox.Script("turn=2", "finish nothing Fine")
	for name, options := range map[string][]sandbox.Option{"scripted": nil, "claude": {sandbox.WithCLI(clis.Claude)}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sandbox.New(t, options...)
			out := s.JSON("run", text).OK()
			run, _ := soleRun(t, out)
			wantText(t, "the progress", out.Stderr, "waits until", "has hit its usage limit")
			events := sandbox.Result[api.Trail](s.JSON("history", "r1").OK()).Events
			var briefed []record.Event
			for _, e := range events {
				if e.Type == record.EventRunStarted {
					briefed = append(briefed, e)
				}
			}
			if run.Turn != 2 || len(briefed) != 2 || briefed[1].At.Sub(briefed[0].At).Seconds() < 3 {
				t.Errorf("the run had %d turns: %+v", run.Turn, events)
			}
		})
	}
}

func TestRateLimitHoldsTheQueue(t *testing.T) {
	t.Parallel()
	p := openPlanBox(t, "[providers]\nbackoff = '50ms'")
	p.add("Only talks of it", sandbox.Script("", "sh echo 429 rate limit reached, usage limit", "finish nothing Fine"))
	for i := range 5 {
		p.add(fmt.Sprint("Refused ", i), sandbox.Script("", "error rate_limit"))
	}
	var got []string
	for _, run := range sandbox.Result[api.Report](p.JSON("run", "--all", "--parallel", "1").Exits(1)).Runs {
		got = append(got, fmt.Sprint(run.Outcome, " ", run.Reason, " ", run.Delivered))
	}
	p.same("the runs", strings.Join(got, ", "), "nothing  1, error rate_limit 1, error rate_limit 1, error rate_limit 1, error rate_limit 0, error rate_limit 0")
	p.same("the hold on a task that had no try", p.show("t6").Task.Hold, "")
	// Whoever asks anew is not kept waiting.
	p.JSON("run", "Another").OK()
}

func TestEachRunHasItsOwnPortsAndTempDirectory(t *testing.T) {
	t.Parallel()
	p := openPlanBox(t, "")
	for i := range 3 {
		p.add(fmt.Sprint("Serve ", i), p.commits("", `sh touch "$TMPDIR/mine" && echo "$MUSTER_PORT $MUSTER_PORTS $TMPDIR" >> "$MARKS/given"`, fmt.Sprintf("write %d.txt x", i)))
	}
	p.JSON("run", "--all", "--land", "ask").OK()
	given := map[string]bool{}
	for field := range strings.FieldsSeq(p.Read(p.Mark("given"))) {
		given[field] = true
	}
	p.same("different values in "+p.Read(p.Mark("given")), len(given), 9)
}
