package main

import (
	"cmp"
	"context"
	"errors"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/duration"
)

const (
	// defaultRunTime bounds a headless run as a whole.
	defaultRunTime = 24 * time.Hour
	// stopMargin is how long past its own deadline the server has to stop the work.
	stopMargin = time.Minute
)

func (c *cli) runCommand() *cobra.Command {
	cmd := c.workCommand("run", "Take tasks through their agents and gates, and wait for the end", false)
	cmd.Long = "Each task gets a worktree, a branch and an agent. The exit status is 0 only if every task is ready or done;\n" +
		"it is 3 after a timeout, and 4 if a person is needed. Ctrl-C stops the agents and loses nothing."
	cmd.Example = "  muster run \"add a --version flag\"\n  muster run --task t3 t4 --agent codex\n  muster run --plan plan.md --land merge"
	return cmd
}

func (c *cli) dispatchCommand() *cobra.Command {
	return c.workCommand("dispatch", "Like run, but return once the first agents have their briefings", true)
}

func (c *cli) workCommand(name, short string, detach bool) *cobra.Command {
	var req api.WorkRequest
	var file string
	var dry, schema bool
	cmd := verb(name+" [TEXT…]", short, func(ctx context.Context, args []string) (err error) {
		switch {
		case len(req.Tasks) > 0:
			req.Tasks = append(req.Tasks, args...)
		case (req.All || req.Plan != "") && len(args) > 0:
			return fault.New(fault.Usage, "unexpected argument %q", args[0]).WithHint("give only one of TEXT, --file, --task, --plan and --all")
		case req.Plan != "":
			req.Plan = c.abs(req.Plan)
		case req.All, schema && len(args) == 0 && file == "":
		case len(args) == 0 && file == "":
			return fault.New(fault.Usage, "there is nothing to %s", name).WithHint("give TEXT, --file, --task, --plan or --all")
		default:
			if req.Text, err = c.words(args, file, "--plan (for many tasks) or --file (for one)"); err != nil {
				return err
			}
		}
		if schema {
			return c.printAnswerSchema(ctx, req)
		}
		if !dry && file != "-" {
			if err := c.offerSettings(ctx); err != nil {
				return err
			}
		}
		if !detach {
			req.Timeout = cmp.Or(req.Timeout, duration.Duration(defaultRunTime))
		}
		return c.work(ctx, req, dry, detach)
	})
	flags := cmd.Flags()
	flags.StringVar(&file, "file", "", "read the task from this `file`, or - for standard input")
	flags.StringSliceVar(&req.Tasks, "task", nil, "work on the tasks with these `ids`")
	flags.StringVar(&req.Plan, "plan", "", "import this `file` or folder, and work through it")
	flags.BoolVar(&req.All, "all", false, "work through every open task on the board")
	cmd.MarkFlagsMutuallyExclusive("file", "task", "plan", "all")
	optionFlags(cmd, &req.Options)
	flags.StringVar(&req.Base, "base", "", "the `branch` to start from and land on (default: the setting, or the one checked out)")
	flags.IntVar(&req.Parallel, "parallel", 0, "at most `N` agents at work at once (default: the setting, or 3)")
	flags.BoolVar(&req.WithChanges, "with-changes", false, "take a copy of your uncommitted changes along")
	flags.BoolVar(&req.Push, "push", false, "push each task's branch before it lands")
	flags.BoolVar(&dry, "dry-run", false, "print the order of work, and change nothing")
	flags.BoolVar(&schema, "print-answer-schema", false, "print the JSON Schema of an --answers file for this work, and change nothing")
	return cmd
}

// optionFlags are the choices that a retry can make too.
func optionFlags(cmd *cobra.Command, options *api.Options) {
	flags := cmd.Flags()
	flags.StringVar(&options.Agent, "agent", "", "claude, codex, pi, or a `kind` from the settings (default: the setting, or the first on PATH)")
	flags.StringVar(&options.Model, "model", "", "the model, as the agent names it")
	flags.StringVar((*string)(&options.Tier), "tier", "", "low, medium or high: which of the seat's models to use")
	seatFlags(cmd, options)
	unattendedFlags(cmd, options)
	permissionsFlag(cmd, &options.Permissions, dispatch.Work)
	flags.Var(choiceOf(&options.Land, "ask|merge|pr"), "land", "what to do with finished work (default: the setting, or ask)")
	flags.Var(&options.Timeout, "timeout", "stop whatever is still going after this long (run's default is 1d)")
}

func (c *cli) abs(path string) string { return api.Caller{Dir: c.dir}.Abs(path) }

func (c *cli) work(ctx context.Context, req api.WorkRequest, dry, detach bool) error {
	client, err := c.repoClient()
	if err != nil {
		return err
	}
	if dry {
		preview, err := api.WorkPreview.Call(ctx, client, req)
		c.warn(preview.Warnings)
		return show(c, preview, err, c.printPreview)
	}
	req.Previewed = true
	report, err := c.see(ctx, client, req.Timeout, detach, func() (api.Cursor, error) { return api.WorkStart.Call(ctx, client, req) })
	return c.conclude(report, err, detach)
}

func (c *cli) conclude(report api.Report, err error, detach bool) error {
	if err := show(c, report, err, c.printReport); err != nil {
		return err
	}
	return reportStatus(report, detach)
}

// see starts some work and shows its progress until it can go no further or,
// with detach, until it is under way. A signal stops the work.
func (c *cli) see(ctx context.Context, client *api.Client, timeout duration.Duration, detach bool, start func() (api.Cursor, error)) (api.Report, error) {
	following, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	cursor, err := start()
	if err != nil {
		return api.Report{}, err
	}
	c.warn(cursor.Warnings)
	cursor.Warnings = nil
	following, cancel := context.WithTimeout(following, timeout.Or(defaultRunTime)+stopMargin)
	defer cancel()
	tasks := api.TaskIDs{Tasks: cursor.Tasks}
	err = c.follow(following, client, api.FollowRequest{Cursor: cursor, Delivered: detach})
	if following.Err() == nil && err != nil {
		return api.Report{}, err
	}
	if err == nil {
		return api.WorkReport.Call(ctx, client, tasks)
	}
	stop() // a second signal ends us at once
	if errors.Is(err, context.Canceled) {
		c.note("Stopping. The work so far is kept.")
	}
	return api.WorkStop.Call(ctx, client, tasks)
}

func (c *cli) follow(ctx context.Context, client *api.Client, req api.FollowRequest) error {
	display := c.newProgress()
	defer display.close()
	return api.Follow(ctx, client, req, func(progress api.Progress) bool {
		display.update(progress)
		return false
	})
}
