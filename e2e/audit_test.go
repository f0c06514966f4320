package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"muster/internal/store/record"
	"muster/internal/testkit/sandbox"
)

func TestHistoryLogsAndReport(t *testing.T) {
	t.Parallel()
	p := openPlanBox(t, "check = 'true'\nland = 'merge'\nreview = true")
	p.has(p.Muster("report").OK().Stdout, "Nothing has run")
	following := p.Start("--json", "logs", "-f", "--grep", "landed")
	p.JSON("run", "Greet").OK()
	p.JSON("run", "Stumble"+sandbox.Script("turn=1", "sleep 300ms", "finish failed 100% \x1b[2Jbroken")+sandbox.Script("turn=2", "finish nothing Fine")).Exits(1)

	ids := func(flags ...string) (ids string) {
		for _, run := range runsOf(p.Sandbox, flags...) {
			ids += run.ID
		}
		return ids
	}
	p.same("all", ids("--since", "1h"), "r1r2r3")
	p.same("by role", ids("--role", "reviewer"), "r2")
	p.same("by title", ids("--grep", "STUMBLE"), "r3")
	p.same("by summary", ids("--grep", "%"), "r3")
	p.same("the newest", ids("-n", "2"), "r2r3")
	p.same("to come", ids("--since", "2999-01-01"), "")
	p.JSON("history", "--since", "yesterweek").Exits(2)
	p.JSON("history", "r9").Fails("run_not_found")
	p.has(p.Muster("history", "r1").OK().Stdout, "has its briefing", "`true`", "landed on main", "unknown")

	p.Eventually("the landing in the followed log", func() bool { return strings.Contains(following.Output().Stdout, "landed on main") })
	following.Signal(os.Interrupt)
	p.same("followed lines", strings.Count(following.Wait().OK().Stdout, "\n"), 1)
	var last record.Event
	for line := range strings.Lines(p.JSON("logs", "--task", "t2").OK().Stdout) {
		if err := json.Unmarshal([]byte(line), &last); err != nil || last.Task != "t2" {
			t.Fatalf("the line %q: %v", line, err)
		}
	}
	p.same("the last event", last.Type, record.EventHeld)

	// A retry writes over the run's outcome, but not over what its failure cost.
	p.JSON("retry", "t2", "--wait").OK()
	report := reportOf(p.Sandbox, "--reset")
	var lines []string
	for _, line := range report.Roles {
		lines = append(lines, fmt.Sprint(line.Role, " ", line.Runs, " ", line.Landings, " ", line.Usage.Cost()))
	}
	p.same("the roles", strings.Join(lines, ", "), "coder 2 1 unknown, reviewer 1 0 unknown")
	if len(report.Failures) != 1 || report.Failures[0].Run != "r3" || report.Failures[0].Hours <= 0 {
		t.Errorf("the failures are %+v", report.Failures)
	}
	p.same("runs in the new window", reportOf(p.Sandbox).Total.Runs, 0)
	p.has(p.Muster("report", "--failures", "--since", "1h").OK().Stdout, "r3: 100%")

	p.JSON("run", "--task", p.add("Tidy", "", "--role", "clean")).OK()
	report = reportOf(p.Sandbox)
	p.same("upkeep, with its review", fmt.Sprint(report.Upkeep.Runs, report.Upkeep.Landings, report.Work.Runs), "2 1 0")
}
