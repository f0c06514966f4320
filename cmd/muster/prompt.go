package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/hours"
	"muster/internal/store/record"
)

// words is textFrom for a command whose text need not be quoted.
// A file's name alone is a forgotten flag, one of those given, rather than the text.
func (c *cli) words(args []string, file, flags string) (string, error) {
	if len(args) == 1 && file == "" && !strings.ContainsAny(args[0], " \n") {
		if info, err := os.Stat(c.abs(args[0])); err == nil && (!info.IsDir() || strings.Contains(args[0], "/")) {
			return "", fault.New(fault.Usage, "%s is a path, and says nothing of what to do", args[0]).WithHint("to use what is in it, put %s before it", flags)
		}
	}
	if len(args) > 1 {
		args = []string{strings.Join(args, " ")}
	}
	return textFrom(args, file)
}

func (c *cli) promptCommand() *cobra.Command {
	var req api.NewRequest
	var file, at, edit, cancel string
	var list bool
	cmd := verb("prompt [TEXT…]", "Queue a request for the fleet's director, or for a role", func(ctx context.Context, args []string) (err error) {
		switch {
		case (list || cancel != "") && len(args) > 0:
			return fault.New(fault.Usage, "unexpected argument %q", args[0]).WithHint("--list and --cancel take no text")
		case edit == "" && looksLikeVerb(args):
			return fault.New(fault.Usage, "%q looks like a command, and would make a poor prompt", strings.Join(args, " ")).
				WithHint("use `muster prompt --list`, `--edit ID TEXT` or `--cancel ID`")
		case list:
			return c.listPrompts(ctx, req.Role)
		case cancel != "":
			result, err := inRepo(ctx, c, api.RequestCancel, api.ID{ID: cancel})
			return show(c, result, err, func(api.RequestResult) { c.say("Cancelled %s.", result.Request.ID) })
		}
		if req.Text, err = c.words(args, file, "--file"); err != nil {
			return err
		}
		if edit != "" {
			result, err := inRepo(ctx, c, api.RequestEdit, api.RequestEditRequest{ID: edit, Text: req.Text})
			return show(c, result, err, func(api.RequestResult) { c.say("Changed %s.", result.Request.ID) })
		}
		if at != "" {
			if req.At, err = hours.When(at, time.Now()); err != nil {
				return fault.New(fault.Usage, "--at %w", err).WithHint(`give a delay such as 2h, a time such as 07:30, or "YYYY-MM-DD 07:30"`)
			}
		}
		for i, path := range req.Attach {
			req.Attach[i] = c.abs(path)
		}
		result, err := inRepo(ctx, c, api.RequestAdd, req)
		return show(c, result, err, func(api.RequestResult) {
			c.say("Queued %s for %s.%s", result.Request.ID, result.Request.Role, untilFleetRuns(result.Fleet))
		})
	})
	cmd.Example = "  muster prompt \"support tables, and never add a dependency\"\n  muster prompt --at 07:30 --attach mock.png \"match this design\"\n  muster prompt --edit p3 \"support tables only\""
	flags := cmd.Flags()
	flags.StringVar(&req.Role, "role", "", "the `name` of the role to ask (default director)")
	flags.StringVar(&file, "file", "", "read the text from this `file`, or - for standard input")
	flags.StringVar(&at, "at", "", "not before this `time`: 2h, 07:30, or a date and time")
	flags.StringArrayVar(&req.Attach, "attach", nil, "a `file` that goes with it; may be repeated")
	flags.BoolVar(&list, "list", false, "list the queue")
	flags.StringVar(&edit, "edit", "", "replace the text of the prompt with this `id`")
	flags.StringVar(&cancel, "cancel", "", "take the prompt with this `id` out of the queue")
	cmd.MarkFlagsMutuallyExclusive("list", "edit", "cancel", "at")
	cmd.MarkFlagsMutuallyExclusive("list", "edit", "cancel", "attach")
	cmd.MarkFlagsMutuallyExclusive("edit", "cancel", "role")
	cmd.MarkFlagsMutuallyExclusive("list", "cancel", "file")
	return cmd
}

// looksLikeVerb tells "list" and "cancel p3", typed as other commands take them, from a request.
func looksLikeVerb(args []string) bool {
	return regexp.MustCompile(`^(?:(?:list|ls|show|status|help|cancel|rm|edit)$|(?:show|cancel|rm|edit) p\d+\b)`).MatchString(strings.Join(args, " "))
}

func untilFleetRuns(state api.FleetState) string {
	switch state {
	case api.FleetRunning:
		return ""
	case api.FleetPaused:
		return " It waits for `muster fleet resume`."
	}
	return " It waits for `muster fleet start`."
}

func (c *cli) listPrompts(ctx context.Context, role string) error {
	type result struct {
		Prompts []api.Request `json:"prompts"`
	}
	fleet, err := inRepo(ctx, c, api.FleetStatus, api.None{})
	found, rows := result{[]api.Request{}}, [][]string{{"ID", "ROLE", "STATE", "TEXT"}}
	for _, r := range fleet.Requests {
		if role != "" && r.Role != role {
			continue
		}
		state := "queued"
		if r.Task != "" {
			state = "begun as " + r.Task
		} else if r.At.After(time.Now()) {
			state = "at " + hours.Brief(r.At, time.Now())
		}
		found.Prompts, rows = append(found.Prompts, r), append(rows, []string{r.ID, r.Role, state, fmt.Sprintf("%.80s", oneLine(r.Text))})
	}
	return show(c, found, err, func(result) {
		if len(found.Prompts) == 0 {
			c.say("No prompt is queued.")
		} else {
			c.table(rows)
		}
	})
}

// fileCommand files a task for one role.
func (c *cli) fileCommand(name, role, short string) *cobra.Command {
	var file string
	cmd := verb(name+" [TEXT…]", short, func(ctx context.Context, args []string) error {
		text, err := c.words(args, file, "--file")
		if err != nil {
			return err
		}
		filed, err := inRepo(ctx, c, api.FileTask, api.FileTaskRequest{Role: role, Text: text})
		return show(c, filed, err, func(api.FiledTask) { c.say("Filed %s for %s.%s", filed.Task.ID, role, untilFleetRuns(filed.Fleet)) })
	})
	cmd.Flags().StringVar(&file, "file", "", "read the text from this `file`, or - for standard input")
	return cmd
}

func (c *cli) triageCommand() *cobra.Command {
	var options api.Options
	cmd := verb("triage", "Turn the notes in the board's TODO.md into tasks", func(ctx context.Context, _ []string) error {
		done, err := inRepo(ctx, c, api.Triage, options)
		if err := show(c, done, err, c.printTriaged); err != nil || done.Run == nil || len(done.Tasks) > 0 || done.Run.Outcome == record.Nothing {
			return err
		}
		switch done.Run.Outcome {
		case record.Blocked, record.Question, record.Refused:
			return statusNeedsPerson
		case record.TimedOut:
			return statusTimedOut
		}
		return statusFailed
	})
	cmd.Flags().StringVar(&options.Agent, "agent", "", "the `kind` of agent (default: the planner's seat, at the low tier)")
	cmd.Flags().StringVar(&options.Model, "model", "", "its model, as the agent names it")
	return cmd
}

func (c *cli) printTriaged(done api.Triaged) {
	switch {
	case done.Run == nil:
		c.say("The inbox is empty. Write notes in %s.", done.Inbox)
	case len(done.Tasks) == 0:
		c.say("No task was made, so the inbox is as it was. Run %s is %s: %s", done.Run.ID, done.Run.Outcome, cmp.Or(done.Run.Detail, done.Run.Summary))
	}
	var rows [][]string
	for _, t := range done.Tasks {
		rows = append(rows, []string{t.ID, t.Role, t.Title})
	}
	c.table(rows)
}

func (c *cli) reclaimCommand() *cobra.Command {
	var req api.ReclaimRequest
	cmd := verb("reclaim", "Free disk space: drop the ignored build output of idle worktrees", func(ctx context.Context, _ []string) error {
		done, err := inRepo(ctx, c, api.Reclaim, req)
		return show(c, done, err, func(api.Reclaimed) {
			var rows [][]string
			for _, share := range done.Worktrees {
				rows = append(rows, []string{cmp.Or(share.Task, "spare"), humanize.Bytes(uint64(share.Bytes)), share.Path})
			}
			if c.table(rows); req.DryRun {
				c.say("This would free %s.", humanize.Bytes(uint64(done.Bytes)))
			} else {
				c.say("Freed %s.", humanize.Bytes(uint64(done.Bytes)))
			}
		})
	})
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "say what would go, and delete nothing")
	return cmd
}
