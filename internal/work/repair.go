package work

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"muster/fault"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/roles"
	"muster/worktree"
)

// RepairFailed means that a fixer left a conflict unresolved.
const RepairFailed fault.Code = "repair_failed"

// catchUp merges the commits that the job owes its branch.
func (w *worker) catchUp(ctx context.Context) error {
	o := w.job.get()
	if len(o.Merges) == 0 {
		return nil
	}
	for _, commit := range o.Merges {
		if err := w.merge(ctx, commit); err != nil {
			return err
		}
	}
	if err := w.requireSigned(ctx); err != nil { // while the merges are not yet behind its start
		return err
	}
	start := o.Rebase
	if start == "" {
		var err error
		if start, err = w.repo.Resolve(ctx, w.task.Branch); err != nil {
			return err
		}
	}
	if err := w.update(func(t *task.Task) { t.Start = start }); err != nil {
		return err
	}
	return w.job.set(func(o *order) {
		if o.Rebase == "" {
			o.Mended = start
		}
		o.Merges, o.Rebase, o.Answer, o.SetUp = nil, "", "", false
	})
}

// merge merges a commit into the worktree. Conflicts go to a fixer.
func (w *worker) merge(ctx context.Context, commit string) error {
	tree := w.trees.of(w.task)
	run, err := w.runs.latest(w.task.ID, roles.Fixer)
	if err != nil {
		return err
	}
	var conflicts []string
	if run.ID == "" || run.Outcome.Final() {
		run = record.Run{}
		conflicts, err = w.startMerge(ctx, tree, commit)
		if err != nil || tree.Unfinished() == "" {
			return err
		}
		w.tell(record.EventProgress, "conflicts with %s in %s", short(commit), worktree.Name(conflicts))
	}
	seat, err := w.chart().Resolve(w.task, roles.Fixer)
	if err != nil {
		return err
	}
	s, err := w.openSession(run, roles.Fixer, seat)
	if err != nil {
		return err
	}
	s.message = w.job.get().Answer
	s.context = "## The merge\n\nThe task above is not yours to do: it is here to tell you what this branch is for. Commit `" + commit +
		"` is being merged into it."
	if len(conflicts) > 0 { // a run that is resumed has only `git status` to tell it
		s.context += " These files conflict:\n\n" + roles.Quote(strings.Join(conflicts, "\n"))
	}
	if err := s.perform(ctx, nil); err != nil {
		return err
	}
	merged, err := w.repo.IsAncestor(ctx, commit, tree.Branch)
	switch {
	case err != nil:
		return err
	case s.run.Outcome == record.Question:
		return held(task.Question, "%s", s.run.Summary)
	case !delivers(s.run.Outcome) || !merged:
		return fault.New(RepairFailed, "the conflict with %s is not resolved: %s", short(commit), account(s.run)).
			WithHint("complete the merge in %s, or run `muster retry %s`", tree.Path, w.task.ID)
	}
	w.trees.dismiss(s.run)
	return nil
}

// startMerge merges a commit into the worktree, and returns the files left in conflict.
// If git was cut off at that before, it begins again.
func (w *worker) startMerge(ctx context.Context, tree worktree.Worktree, commit string) ([]string, error) {
	cutOff := w.job.get().Merging == commit
	if !cutOff {
		dirty, err := w.repo.Dirty(ctx, tree.Path)
		if err == nil && len(dirty) == 0 {
			err = w.job.set(func(o *order) { o.Merging = commit })
		}
		if err != nil {
			return nil, err
		}
	}
	message := fmt.Sprintf("Merge %s into %s", short(commit), tree.Branch)
	conflicts, err := w.repo.StartMerge(ctx, tree, commit, message) // which waits for a git that has outlived its server
	if cutOff && err != nil && ctx.Err() == nil && tree.Unfinished() == "" {
		if undone, undoErr := w.undoHalfMerge(ctx, tree, commit); !undone {
			err = cmp.Or(undoErr, err)
		} else {
			conflicts, err = w.repo.StartMerge(ctx, tree, commit, message)
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return conflicts, cmp.Or(err, w.job.set(func(o *order) { o.Merging = "" }))
}

// undoHalfMerge reports false if a person has been at work since the merge was cut off.
func (w *worker) undoHalfMerge(ctx context.Context, tree worktree.Worktree, commit string) (bool, error) {
	kept, undone, err := w.repo.UndoHalfMerge(ctx, tree, commit, "refs/muster/interrupted/"+w.task.ID)
	if kept != "" {
		w.tell(record.EventWarning, "its merge was cut off, and begins again; the files as it left them are in %s", kept)
	}
	return undone, err
}
