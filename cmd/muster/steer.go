package main

import (
	"context"

	"github.com/spf13/cobra"

	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/project"
	"muster/internal/store/record"
	"muster/internal/work"
)

// runStatus tells a run's outcome and, if it delivered, how its task fared at the gates.
func runStatus(r api.RunResult, gates bool) exitStatus {
	switch outcome := r.Run.Outcome; {
	case r.TimedOut, outcome == record.TimedOut:
		return statusTimedOut
	case outcome == record.Blocked, outcome == record.Question, outcome == record.Refused:
		return statusNeedsPerson
	case outcome != record.Done && outcome != record.Nothing:
		return statusFailed
	case gates && r.Task.ID != "":
		return workStatus(r.Work)
	}
	return statusOK
}

func (c *cli) printRunResult(r api.RunResult) {
	if r.Task.ID == "" {
		c.say("%s", r.Run.Task)
		c.printRun(r.Run)
		c.field("branch", r.Run.Branch)
	} else {
		r.Work.Run = &r.Run
		c.printWork(r.Task, r.Work)
	}
	if r.Run.Body != "" {
		c.say("\n%s", r.Run.Body)
	}
}

func (c *cli) waitCommand() *cobra.Command {
	var req api.RunWaitRequest
	cmd := verb("wait RUN", "Wait for a run to end and its task to go through the gates", func(ctx context.Context, args []string) error {
		req.Run = args[0]
		result, err := inRepo(ctx, c, api.RunWait, req)
		if err := show(c, result, err, c.printRunResult); err != nil {
			return err
		}
		if result.TimedOut && !c.json {
			c.note("The wait timed out. The run goes on.")
		}
		return runStatus(result, true)
	})
	cmd.Flags().Var(&req.Timeout, "timeout", "how long to wait (default 4h)")
	return cmd
}

func (c *cli) collectCommand() *cobra.Command {
	return verb("collect RUN", "Read a run's result from its branch; needs no server", func(ctx context.Context, args []string) error {
		client, err := c.repoClient()
		if err != nil {
			return err
		}
		client.Dial = c.project().Reach
		result, err := api.RunCollect.Call(ctx, client, api.ID{ID: args[0]})
		if fault.Is(err, project.NotRunning) {
			result.Run, err = work.CollectAlone(ctx, c.project(), args[0])
		}
		if err := show(c, result, err, c.printRunResult); err != nil {
			return err
		}
		return runStatus(result, false)
	})
}

func (c *cli) cancelCommand() *cobra.Command {
	return verb("cancel RUN", "Stop a run; its work is kept, and can be retried", func(ctx context.Context, args []string) error {
		result, err := inRepo(ctx, c, api.RunCancel, api.ID{ID: args[0]})
		return show(c, result, err, c.printRunResult)
	})
}

func (c *cli) retryCommand() *cobra.Command {
	var req api.RetryRequest
	var file string
	var wait bool
	cmd := verb("retry TASK", "Take a stopped task up again, in its worktree and conversation", func(ctx context.Context, args []string) error {
		client, err := c.repoClient()
		if req.Task = args[0]; err == nil && file != "" {
			req.Message, err = readText(file, dispatch.MaxPrompt)
		}
		if err != nil {
			return err
		}
		report, err := c.see(ctx, client, req.Timeout, !wait, func() (api.Cursor, error) { return api.WorkRetry.Call(ctx, client, req) })
		var result api.RunResult
		for i, work := range report.Work {
			if result.Task, result.Work = report.Tasks[i], work; work.Run != nil {
				result.Run = *work.Run
			}
		}
		if err := show(c, result, err, func(api.RunResult) { c.printReport(report) }); err != nil {
			return err
		}
		return reportStatus(report, !wait)
	})
	cmd.Flags().StringVarP(&req.Message, "message", "m", "", "feedback, or an answer, for the task's author")
	cmd.Flags().StringVar(&file, "file", "", "read the message from this `file`, or - for standard input")
	cmd.Flags().BoolVar(&wait, "wait", false, "wait for the end, as run does")
	cmd.MarkFlagsMutuallyExclusive("message", "file")
	optionFlags(cmd, &req.Options)
	return cmd
}

func (c *cli) discardCommand() *cobra.Command {
	return verb("discard TASK", "Give a task up: remove its worktree and pane, and keep its branch", func(ctx context.Context, args []string) error {
		result, err := inRepo(ctx, c, api.WorkDiscard, api.ID{ID: args[0]})
		return show(c, result, err, func(r api.TaskResult) {
			switch t := r.Task; {
			case t.Landed != "":
				c.say("%s has landed on %s, and stays there. `git revert` undoes its commit, %.10s.", t.ID, t.Base, t.Landed)
			case t.Status == task.Done:
				c.say("%s is done, and stays so.", t.ID)
			case t.Branch != "":
				c.say("Discarded %s.\nAll of its work is on the branch %s.", t.ID, t.Branch)
			default:
				c.say("Discarded %s.", t.ID)
			}
			c.warn(r.Warnings)
		})
	})
}

func (c *cli) landCommand() *cobra.Command {
	var req api.LandRequest
	var mode string
	cmd := verb("land [TASK…]", "Merge ready tasks into their base, or open pull requests", func(ctx context.Context, args []string) error {
		var known bool
		if req.Mode, known = map[string]config.Land{"merge": config.LandMerge, "pr": config.LandPR, "leave": config.LandAsk}[mode]; !known {
			return fault.New(fault.Usage, "unknown mode %q", mode).WithHint("use merge, pr or leave")
		}
		if req.Tasks = args; req.All == (len(args) > 0) {
			return fault.New(fault.Usage, "give either TASK or --all").WithHint("`muster task list --status ready` shows what can land")
		}
		client, err := c.repoClient()
		if err != nil {
			return err
		}
		report, err := c.see(ctx, client, 0, false, func() (api.Cursor, error) { return api.WorkLand.Call(ctx, client, req) })
		if status := c.conclude(report, err, false); status != statusOK { //nolint:errorlint // it is never wrapped
			return status
		}
		for _, t := range report.Tasks {
			if t.Status != task.Done && (req.Mode == config.LandMerge || req.Mode == config.LandPR && t.PR == "") {
				return statusNeedsPerson
			}
		}
		return nil
	})
	cmd.Flags().BoolVar(&req.All, "all", false, "land every task that is ready")
	cmd.Flags().StringVar(&mode, "mode", "merge", "merge, pr, or leave the branch as it is")
	cmd.Flags().BoolVar(&req.Push, "push", false, "push each task's branch first")
	return cmd
}
