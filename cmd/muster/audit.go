package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"muster/internal/api"
	"muster/internal/base/duration"
	"muster/internal/spend/audit"
	"muster/internal/spend/budget"
	"muster/roles"
)

func (c *cli) reportCommand() *cobra.Command {
	var req api.AuditRequest
	var failures, reset bool
	cmd := verb("report", "Add up cost and landings by role and day", func(ctx context.Context, _ []string) (err error) {
		var report api.Audit
		if reset {
			report, err = inRepo(ctx, c, api.AuditReset, api.None{})
		} else {
			report, err = inRepo(ctx, c, api.AuditReport, req)
		}
		return show(c, report, err, func(report api.Audit) {
			if !report.Since.IsZero() {
				c.say("Since %s\n", report.Since.Local().Format(time.DateTime))
			}
			if failures {
				c.printFailures(report)
			} else {
				c.printAudit(report)
			}
			if reset {
				c.say("\nThe next report starts from now. Today's spending still counts against its caps.")
			}
		})
	})
	sinceFlag(cmd, &req.Since)
	cmd.Flags().BoolVar(&failures, "failures", false, "rank what went wrong by the agent-hours that it cost")
	cmd.Flags().BoolVar(&reset, "reset", false, "print the report, and start a new window")
	cmd.MarkFlagsMutuallyExclusive("since", "reset")
	return cmd
}

func hoursText(hours float64) string {
	return duration.Elapsed(time.Duration(hours * float64(time.Hour)))
}

func (c *cli) printAudit(report api.Audit) {
	rows := [][]string{{"", "RUNS", "LANDED", "TIME", "TOKENS", "COST"}}
	add := func(name string, l audit.Line) {
		tokens := strconv.FormatInt(l.Usage.Tokens(), 10)
		if l.Usage.Unmetered > 0 {
			tokens = strings.TrimPrefix(tokens+" + unknown", "0 + ")
		}
		rows = append(rows, []string{name, strconv.Itoa(l.Runs), strconv.Itoa(l.Landings), hoursText(l.Hours), tokens, l.Usage.Cost()})
	}
	for _, lines := range [][]audit.Line{report.Roles, report.Days} {
		for _, line := range lines {
			add(line.Role+line.Day, line)
		}
		rows = append(rows, make([]string, len(rows[0])))
	}
	add("work", report.Work)
	add("upkeep", report.Upkeep)
	add("total", report.Total)
	if len(report.Lines) == 0 {
		c.say("Nothing has run.")
	} else {
		c.table(rows)
	}
	c.say("")
	for _, gauge := range append([]budget.Gauge{report.Today.Daily}, report.Today.Roles...) {
		c.say("Today, %s", gauge)
	}
	for _, o := range report.Today.Outages {
		c.say("%s is not used until %s: %s", roles.Occupant{Agent: o.Agent, Model: o.Model}, o.Until.Local().Format(time.DateTime), o.Detail)
	}
	if len(report.Failures) > 0 {
		c.say("Some runs went wrong: see `muster report --failures`.")
	}
}

func (c *cli) printFailures(report api.Audit) {
	if len(report.Failures) == 0 {
		c.say("Nothing went wrong.")
		return
	}
	rows := [][]string{{"LOST", "TIMES", "ROLE", "OUTCOME", "LATEST"}}
	for _, f := range report.Failures {
		rows = append(rows, []string{hoursText(f.Hours), strconv.Itoa(f.Count), f.Role, strings.TrimSpace(fmt.Sprint(f.Outcome, " ", f.Reason)), f.Run + ": " + ansi.Truncate(oneLine(f.Detail), 100, "…")})
	}
	c.table(rows)
}
