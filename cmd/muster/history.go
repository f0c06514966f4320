package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"muster/internal/api"
	"muster/internal/base/duration"
	"muster/internal/base/hours"
	"muster/internal/store/record"
)

func sinceFlag(cmd *cobra.Command, since *time.Time) {
	cmd.Flags().Func("since", "only from this `time` on: 8h, 2d, 2027-01-31 or \"2027-01-31 22:00\"", func(text string) error {
		var ok bool
		if *since, ok = hours.Since(text, time.Now()); !ok {
			return errors.New("it is a duration such as 8h, or a date such as 2027-01-31")
		}
		return nil
	})
}

func searchFlags(cmd *cobra.Command, search *api.Search) {
	flags := cmd.Flags()
	flags.StringVar(&search.Role, "role", "", "only those of this `role`")
	flags.StringVar(&search.Task, "task", "", "only those of the task with this `id`")
	flags.StringVar(&search.Grep, "grep", "", "only those that hold this `text`")
	flags.IntVarP(&search.Limit, "limit", "n", 0, "only the newest `N` (default 50)")
	sinceFlag(cmd, &search.Since)
}

func (c *cli) historyCommand() *cobra.Command {
	var search api.Search
	cmd := verb("history [RUN]", "List past runs, or show one's whole trail", func(ctx context.Context, args []string) error {
		if len(args) == 1 {
			trail, err := inRepo(ctx, c, api.HistoryShow, api.ID{ID: args[0]})
			return show(c, trail, err, c.printTrail)
		}
		runs, err := inRepo(ctx, c, api.History, search)
		return show(c, runs, err, c.printHistory)
	})
	searchFlags(cmd, &search)
	return cmd
}

func took(run record.Run) string {
	return duration.Elapsed(cmp.Or(run.Ended, time.Now()).Sub(run.Started))
}

// costOf leaves out the cost of a run that has yet to be read.
func costOf(run record.Run) string {
	if run.Usage == (record.Usage{}) {
		return "-"
	}
	return run.Usage.Cost()
}

func (c *cli) printHistory(list api.Runs) {
	if len(list.Runs) == 0 {
		c.say("No run matches.")
		return
	}
	rows := [][]string{{"RUN", "STARTED", "TOOK", "ROLE", "AGENT", "OUTCOME", "COST", "TASK", "SUMMARY"}}
	for _, run := range list.Runs {
		rows = append(rows, []string{
			run.ID, run.Started.Local().Format("Jan 02 15:04"), took(run), run.Role, run.By(), cmp.Or(run.Verdict, string(run.Outcome)), costOf(run),
			run.Task + " " + ansi.Truncate(list.Titles[run.Task], 30, "…"), ansi.Truncate(oneLine(cmp.Or(run.Detail, run.Summary)), 70, "…"),
		})
	}
	c.table(rows)
}

func (c *cli) printTrail(trail api.Trail) {
	run := trail.Run
	c.say("%s  %s", run.Task, trail.Task.Title)
	c.printRun(run)
	c.field("role", run.Role)
	c.field("model", run.Model)
	if run.Rung > 0 {
		c.field("seat", fmt.Sprintf("tier %s, rung %d", run.Tier, run.Rung))
	}
	c.field("started", run.Started.Local().Format(time.DateTime)+", for "+took(run))
	c.field("branch", run.Branch)
	c.field("commit", run.Commit)
	c.field("session", run.Session)
	c.field("body", run.Body)
	c.say("")
	for _, e := range trail.Events {
		c.printEvent(e)
	}
	for _, e := range trail.Evidence {
		if e.Verdict != record.Pass && e.Output != "" {
			c.say("\n%s: %s\n%s", strings.TrimSpace(e.Gate+" "+e.Command), e.Verdict, indent(e.Output, "    "))
		}
	}
}

func (c *cli) printEvent(e record.Event) {
	c.say("%s  %-4s %-9s %s", e.At.Local().Format(time.DateTime), e.Task, e.Role, oneLine(e.Message))
}

func (c *cli) logsCommand() *cobra.Command {
	var req api.LogsRequest
	var follow bool
	cmd := verb("logs", "Print the trail of events; with --json, one object a line", func(ctx context.Context, _ []string) error {
		ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
		defer stop()
		for {
			found, err := inRepo(ctx, c, api.Logs, req)
			for _, e := range found.Events {
				if c.json {
					writeJSON(c.out, e)
				} else {
					c.printEvent(e)
				}
			}
			if errors.Is(ctx.Err(), context.Canceled) {
				return statusOK
			}
			if err != nil || !follow {
				return err
			}
			req.Follow, req.After = true, found.Next
		}
	})
	searchFlags(cmd, &req.Search)
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing new events, until Ctrl-C")
	return cmd
}
