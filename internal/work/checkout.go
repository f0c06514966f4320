package work

import (
	"cmp"
	"context"
	"log/slog"

	"muster/fault"
	"muster/internal/board/backlog"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/site"
	"muster/internal/site/shell"
	"muster/worktree"
)

// SetupFailed means that the project's setup command failed in a worktree.
const SetupFailed fault.Code = "setup_failed"

// checkOut makes the task's worktree ready to work in: created, merged with
// what it must start from, and set up.
func (w *worker) checkOut(ctx context.Context) error {
	if tree := w.trees.of(w.task); !tree.Exists() || w.task.Branch == "" {
		w.doing("making its worktree")
		// An agent that outlived its folder would not be in the new one.
		if err := w.trees.stopAgents(ctx, w.task); err != nil {
			return err
		}
		if err := w.create(ctx, tree); err != nil {
			return err
		}
	}
	if err := w.setUp(ctx); err != nil {
		return err
	}
	if err := w.catchUp(ctx); err != nil {
		return err
	}
	return w.setUp(ctx) // again after a merge, which may bring new dependencies
}

func (w *worker) create(ctx context.Context, tree worktree.Worktree) error {
	ctx, cancel := context.WithTimeout(ctx, w.commandBound())
	defer cancel()
	o := w.job.get()
	spec := worktree.Spec{Path: tree.Path, Branch: tree.Branch, Start: w.task.Base, WithChanges: o.Options.WithChanges, Personal: instructions(w.settings)}
	if _, err := worktree.Top(o.Dir); err == nil {
		spec.From = o.Dir
	}
	var err error
	if w.task.Branch == "" && len(o.Merges) == 0 {
		if o.BuiltOn, spec.Also, err = w.unlanded(ctx); err != nil {
			return err
		}
	}
	if err := w.job.set(func(stored *order) { stored.SetUp, stored.BuiltOn = false, o.BuiltOn }); err != nil {
		return err
	}
	_, start, err := w.repo.Create(ctx, spec)
	if fault.Is(err, worktree.Conflict) && len(spec.Also) > 0 {
		// The prerequisites conflict, so they are merged one by one, with an agent's help.
		if err := w.job.set(func(o *order) { o.Merges = spec.Also }); err != nil {
			return err
		}
		return w.create(ctx, tree)
	}
	if err != nil {
		return err
	}
	return w.update(func(t *task.Task) { t.Branch, t.Start = tree.Branch, cmp.Or(t.Start, start) })
}

// unlanded returns the prerequisites whose work the base lacks, and their tips.
func (w *worker) unlanded(ctx context.Context) (ids, tips []string, _ error) {
	prerequisites, err := backlog.Prerequisites(w.Board, w.task)
	if err != nil {
		return nil, nil, err
	}
	for _, p := range prerequisites {
		// A pull request is merged on the remote, and the local base may not have it yet.
		if p.Branch == "" || p.Status == task.Done && p.PR == "" && p.Base == w.task.Base {
			continue
		}
		tip, err := w.repo.Tip(ctx, p.Branch)
		if err != nil {
			return nil, nil, err
		}
		if tip == "" && p.Status == task.Done {
			continue
		}
		landed, err := w.repo.Landed(ctx, p.Branch, w.task.Base)
		if err != nil {
			return nil, nil, err
		}
		if !landed {
			ids, tips = append(ids, p.ID), append(tips, tip)
		}
	}
	return ids, tips, nil
}

func (w *worker) setUp(ctx context.Context) error {
	if w.job.get().SetUp {
		return nil
	}
	if w.settings.Setup != "" {
		if err := w.repo.RestoreDependencies(ctx, w.trees.of(w.task), w.trees.spare()); err != nil {
			slog.Warn("cannot reuse dependencies", "task", w.task.ID, "error", err)
		}
		w.doing("running setup: %s", w.settings.Setup)
		if err := runSetup(ctx, w.Site, w.command(w.settings.Setup, w.trees.of(w.task).Path), w.settings); err != nil {
			return err
		}
	}
	return w.job.set(func(o *order) { o.SetUp = true })
}

func runSetup(ctx context.Context, at *site.Site, setup shell.Command, settings config.Settings) error {
	result, err := at.Run(ctx, setup, settings)
	if err != nil || result.Exit == 0 {
		return err
	}
	if result.Refusal != "" {
		return fault.New(SetupFailed, "the setup `%s` failed: %s", setup.Line, result.Refusal).WithHint("change that setting or the `setup`, then try again")
	}
	return fault.New(SetupFailed, "the setup `%s` failed with status %d: %s", setup.Line, result.Exit, shell.LastLines(result.Output, 10)).
		WithHint("mend the `setup` setting, then try again")
}

func (w *worker) command(line, dir string) shell.Command {
	return carried(shell.Command{Line: line, Dir: dir, Env: w.batch.env.With("PWD="+dir, "MUSTER_TASK="+w.task.ID), Bound: w.commandBound()}, w.moveInto(dir))
}
