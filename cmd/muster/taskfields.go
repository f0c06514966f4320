package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board"
	"muster/internal/board/task"
)

// taskFields are the flags that `task add` and `task edit` share.
type taskFields struct {
	task.Task
	file, priority        string
	checks, manual, steps []string
}

func (f *taskFields) define(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Description, "body", "", "what to do, in Markdown")
	flags.StringVar(&f.file, "body-file", "", "read the body from this `file`, or - for standard input")
	flags.StringSliceVar((*[]string)(&f.After), "after", nil, "a `task` that it follows; may be repeated")
	flags.StringVar(&f.Epic, "epic", "", "its epic, by id or title")
	flags.StringVar(&f.Role, "role", "", "the role that does it (default coder)")
	flags.StringVar(&f.Tier, "tier", "", "low, medium or high")
	flags.StringVar(&f.Agent, "agent", "", "the agent that does it, in place of its role's seat")
	flags.StringVar(&f.Model, "model", "", "that agent's model")
	flags.StringVar(&f.Base, "base", "", "the `branch` that it starts from and lands on")
	flags.StringVar(&f.priority, "priority", "", "urgent, high, normal, low or a number; higher starts first")
	flags.StringVar(&f.Specs, "specs", "", "its technical specification")
	flags.StringVar(&f.Notes, "notes", "", "notes")
	flags.StringArrayVar(&f.InScope, "in-scope", nil, "something that is part of it; may be repeated")
	flags.StringArrayVar(&f.OutOfScope, "out-of-scope", nil, "something that is not; may be repeated")
	flags.StringArrayVar(&f.Criteria, "criterion", nil, "an acceptance criterion; may be repeated")
	flags.StringArrayVar(&f.checks, "check", nil, "an acceptance `command` that must succeed; may be repeated")
	flags.StringArrayVar(&f.manual, "manual-check", nil, "something that a person must check; may be repeated")
	flags.StringArrayVar(&f.steps, "step", nil, "a step; may be repeated")
	flags.StringSliceVar(&f.Files, "files", nil, "the `paths` that it changes; tasks that share one never run together")
	cmd.MarkFlagsMutuallyExclusive("body", "body-file")
}

// resolve fills in the fields that flags only stand for.
func (f *taskFields) resolve() (err error) {
	if f.file != "" {
		if f.Description, err = readText(f.file, board.MaxFileSize); err != nil {
			return err
		}
	}
	for _, command := range f.checks {
		f.Checks = append(f.Checks, task.Check{Run: command})
	}
	for _, what := range f.manual {
		f.Checks = append(f.Checks, task.Check{Expect: what, Manual: true})
	}
	for _, text := range f.steps {
		f.Steps = append(f.Steps, task.Step{Text: text})
	}
	f.Priority, err = task.ParsePriority(f.priority)
	return err
}

func (c *cli) taskAddVerb() *cobra.Command {
	var fields taskFields
	var icebox bool
	cmd := verb("add TITLE", "Put a task on the board", func(ctx context.Context, args []string) error {
		if err := fields.resolve(); err != nil {
			return err
		}
		if fields.Title = args[0]; icebox {
			fields.Status = task.Icebox
		}
		result, err := inRepo(ctx, c, api.TaskAdd, fields.Task)
		return show(c, result, err, func(r api.TaskResult) {
			c.printTasks([]task.Task{r.Task}, false)
			for _, warning := range r.Warnings {
				c.note("warning: %s %s", r.Task.ID, warning)
			}
		})
	})
	fields.define(cmd)
	cmd.Flags().BoolVar(&icebox, "icebox", false, "keep it out of the backlog for now")
	return cmd
}

func (c *cli) taskEditVerb() *cobra.Command {
	var f taskFields
	var edit api.TaskEditRequest
	var cmd *cobra.Command
	cmd = verb("edit TASK", "Replace the fields that are given; a list is replaced whole", func(ctx context.Context, args []string) error {
		flags := cmd.Flags()
		if flags.NFlag() == 0 || flags.NFlag() == 1 && flags.Changed("json") {
			return fault.New(fault.Usage, "no field was given").WithHint("see `muster task edit --help`, or edit the file that `muster task show %s` names", args[0])
		}
		if err := f.resolve(); err != nil {
			return err
		}
		edit.ID, edit.Title = args[0], given(flags, &f.Title, "title")
		edit.Description, edit.Specs = given(flags, &f.Description, "body", "body-file"), given(flags, &f.Specs, "specs")
		edit.Notes, edit.Epic = given(flags, &f.Notes, "notes"), given(flags, &f.Epic, "epic")
		edit.Role, edit.Tier = given(flags, &f.Role, "role"), given(flags, &f.Tier, "tier")
		edit.Agent, edit.Model, edit.Base = given(flags, &f.Agent, "agent"), given(flags, &f.Model, "model"), given(flags, &f.Base, "base")
		edit.Priority, edit.After = given(flags, &f.Priority, "priority"), given(flags, &f.After, "after")
		edit.InScope, edit.OutOfScope = given(flags, &f.InScope, "in-scope"), given(flags, &f.OutOfScope, "out-of-scope")
		edit.Criteria, edit.Files = given(flags, &f.Criteria, "criterion"), given(flags, &f.Files, "files")
		edit.Checks, edit.Steps = given(flags, &f.Checks, "check", "manual-check"), given(flags, &f.Steps, "step")
		result, err := inRepo(ctx, c, api.TaskEdit, edit)
		return show(c, result, err, func(r api.TaskResult) { c.printTasks([]task.Task{r.Task}, false) })
	})
	f.define(cmd)
	cmd.Flags().StringVar(&f.Title, "title", "", "its title")
	cmd.Flags().IntSliceVar(&edit.Tick, "tick", nil, "mark the step with this `number` as done")
	cmd.Flags().IntSliceVar(&edit.Untick, "untick", nil, "mark the step with this `number` as not done")
	return cmd
}

// given returns the value if one of the flags was given, and otherwise nil.
func given[T any](flags *pflag.FlagSet, value *T, names ...string) *T {
	if slices.ContainsFunc(names, flags.Changed) {
		return value
	}
	return nil
}
