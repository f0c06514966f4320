package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"muster/fault"
	"muster/internal/record"
	"muster/internal/task"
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
		"` is being merged into it, and these files conflict:\n\n" + roles.Quote(strings.Join(conflicts, "\n"))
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

// undoHalfMerge puts back the files that a killed merge had changed, and keeps them
// under a ref. If any other file has changed, a person has been at work, and it does nothing.
func (w *worker) undoHalfMerge(ctx context.Context, tree worktree.Worktree, commit string) (bool, error) {
	fork, err := w.repo.MergeBase(ctx, tree.Branch, commit)
	if err != nil {
		return false, err
	}
	git := w.repo.Git().In(tree.Path).WithoutHooks()
	incoming, pathsErr := w.repo.ChangedPaths(ctx, fork, commit)
	dirty, dirtyErr := w.repo.Dirty(ctx, tree.Path)
	lock, err := git.Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index.lock")
	if err := cmp.Or(pathsErr, dirtyErr, err); err != nil {
		return false, err
	}
	slices.Sort(incoming)
	if slices.ContainsFunc(dirty, func(path string) bool {
		_, merged := slices.BinarySearch(incoming, path)
		return !merged && !strings.HasPrefix(path, ".merge_file_") // which git writes for a merge driver
	}) {
		return false, nil
	}
	if err := os.Remove(lock); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if len(dirty) == 0 {
		return true, nil
	}
	_, addErr := git.Run(ctx, "add", "--all", "--sparse")
	// Unlike `stash push`, this leaves the user's own list of stashes alone.
	kept, err := git.Run(ctx, "stash", "create")
	if err := cmp.Or(addErr, err); err != nil {
		return false, err
	}
	ref := "refs/muster/interrupted/" + w.task.ID + "-" + short(kept)
	if err := w.repo.Pin(ctx, ref, kept); err != nil {
		return false, err
	}
	w.tell(record.EventWarning, "its merge was cut off, and begins again; the files as it left them are in %s", ref)
	_, err = git.Run(ctx, "reset", "-q", "--hard")
	return err == nil, err
}
