package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/api"
	"muster/internal/board"
	"muster/internal/board/task"
)

func (c *cli) taskCommand() *cobra.Command {
	changed := func(result api.TaskResult, err error) error {
		return show(c, result, err, func(r api.TaskResult) {
			c.printTasks([]task.Task{r.Task}, false)
			c.warn(r.Warnings)
		})
	}
	detail := verb("show TASK", "Show a task with its runs and evidence", func(ctx context.Context, args []string) error {
		detail, err := inRepo(ctx, c, api.TaskShow, api.ID{ID: args[0]})
		return show(c, detail, err, c.printDetail)
	})
	next := verb("next", "Say the one next thing to do", func(ctx context.Context, _ []string) error {
		next, err := inRepo(ctx, c, api.TaskNext, api.None{})
		return show(c, next, err, func(next api.NextResult) {
			if next.Task == nil {
				c.say("There is nothing to do.")
				return
			}
			c.say("%s  %s\n  %s\n  next: %s", next.Task.ID, next.Task.Title, next.Reason, next.Command)
		})
	})
	move := verb("move TASK STATUS", "Move a task on by one gate, back for more work, or to cancelled", func(ctx context.Context, args []string) error {
		return changed(inRepo(ctx, c, api.TaskMove, api.TaskMoveRequest{ID: args[0], Status: task.Status(args[1])}))
	})
	var reason string
	hold := verb("hold TASK [HOLD]", "Stop a task: needs-review (the default), needs-replan, question, refused or failed", func(ctx context.Context, args []string) error {
		req := api.TaskHoldRequest{ID: args[0], Hold: task.NeedsReview, Reason: reason}
		if len(args) > 1 {
			req.Hold = task.Hold(args[1])
		}
		return changed(inRepo(ctx, c, api.TaskHold, req))
	})
	hold.Flags().StringVar(&reason, "reason", "", "why, for whoever comes next")
	release := verb("release TASK", "Lift a task's hold", func(ctx context.Context, args []string) error {
		return changed(inRepo(ctx, c, api.TaskRelease, api.ID{ID: args[0]}))
	})
	remove := verb("rm TASK", "Take a task off the board", func(ctx context.Context, args []string) error {
		result, err := inRepo(ctx, c, api.TaskRemove, api.ID{ID: args[0]})
		return show(c, result, err, func(r api.TaskResult) { c.say("Removed %s.", r.Task.ID) })
	})
	return group("task", "Add, list, edit and move tasks", c.taskAddVerb(), c.taskListVerb(), detail, next, c.taskEditVerb(), move, hold, release, remove)
}

func (c *cli) taskListVerb() *cobra.Command {
	var req api.TaskListRequest
	cmd := verb("list", "List the open tasks", func(ctx context.Context, _ []string) error {
		list, err := inRepo(ctx, c, api.TaskList, req)
		return show(c, list, err, func(list api.Tasks) {
			if len(list.Tasks) == 0 {
				none := "No open tasks; --all lists the others."
				if req.All || req.Status != "" {
					none = "No tasks."
				}
				c.say("%s Add one with `muster task add TITLE`, or a plan with `muster import FILE`.", none)
				return
			}
			c.printTasks(list.Tasks, true)
		})
	})
	cmd.Flags().BoolVar(&req.All, "all", false, "done and cancelled ones too")
	cmd.Flags().StringVar(&req.Epic, "epic", "", "only those of this epic")
	cmd.Flags().StringVar((*string)(&req.Status), "status", "", "only those with this status")
	return cmd
}

func (c *cli) printTasks(tasks []task.Task, heading bool) {
	var rows [][]string
	if heading {
		rows = append(rows, []string{"TASK", "STATUS", "TITLE", "AFTER", "EPIC"})
	}
	for _, t := range tasks {
		rows = append(rows, []string{t.ID, state(api.Work{Status: t.Status, Hold: t.Hold}), t.Title, strings.Join(t.After, ","), t.Epic})
	}
	c.table(rows)
}

func (c *cli) printDetail(d api.TaskDetail) {
	t := d.Task
	c.say("%s  %s", t.ID, t.Title)
	status := state(d.Work)
	if d.Work.Note != "" {
		status += ": " + d.Work.Note
	}
	var checks, runs, evidence []string
	for _, check := range t.Checks {
		checks = append(checks, strings.Trim(check.Run+" → "+check.Expect, " →"))
	}
	for _, run := range d.Runs {
		runs = append(runs, strings.TrimSpace(fmt.Sprintf("%s %s by %s: %s %s %s", run.ID, run.Role, run.By(), run.Outcome, run.Verdict, oneLine(run.Summary+run.Detail))))
	}
	for _, e := range d.Evidence {
		evidence = append(evidence, strings.TrimSpace(fmt.Sprintf("%s: %s on %.10s  %s", e.Gate, e.Verdict, e.Commit, e.Command)))
	}
	for _, field := range [][2]string{
		{"status", status}, {"after", strings.Join(t.After, ", ")}, {"epic", t.Epic}, {"role", t.Role}, {"tier", t.Tier},
		{"base", t.Base}, {"branch", t.Branch}, {"landed", t.Landed}, {"pr", t.PR}, {"files", strings.Join(t.Files, "\n")},
		{"checks", strings.Join(checks, "\n")}, {"runs", strings.Join(runs, "\n")}, {"evidence", strings.Join(evidence, "\n")},
		{"file", d.Path}, {"next", strings.Join(d.Work.Next, "\n")},
	} {
		c.field(field[0], field[1])
	}
	if _, body, _ := strings.Cut(board.Markdown(t), "\n"); strings.TrimSpace(body) != "" {
		c.say("\n%s", strings.TrimSpace(body))
	}
	if n := len(d.Evidence); n > 0 && t.Hold != "" && d.Evidence[n-1].Output != "" {
		c.say("\nThe last output:\n%s", indent(d.Evidence[n-1].Output, "  "))
	}
}

func (c *cli) importCommand() *cobra.Command {
	var req api.ImportRequest
	cmd := verb("import FILE", "Put a plan, or a folder of tasks, on the board", func(ctx context.Context, args []string) error {
		req.Path = c.abs(args[0])
		imported, err := inRepo(ctx, c, api.Import, req)
		return show(c, imported, err, func(imported api.Imported) {
			c.printTasks(imported.Tasks, true)
			c.warn(imported.Warnings)
			if !req.DryRun && slices.ContainsFunc(imported.Tasks, func(t task.Task) bool { return t.Status == task.Planned }) {
				c.note("next: muster run --all")
			}
		})
	})
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "show what it finds, and change nothing")
	return cmd
}
