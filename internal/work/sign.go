package work

import (
	"context"
	"slices"

	"muster/collect"
	"muster/fault"
	"muster/internal/store"
	"muster/worktree"
)

// Agents have no key, so where commit.gpgSign is on, muster signs for them as it
// collects a result. A failure to sign must not void that result, or another turn
// would be paid for. So it holds the task at its next step, which signs what is left when it is retried.

// sign signs the commits that are the task's own, and has its runs name the signed ones.
func (w *worker) sign(ctx context.Context) error {
	t := w.task
	if on, err := w.repo.Signs(ctx); err != nil || !on || t.Branch == "" {
		return err
	}
	// Results alone never land, and a rebase cannot end on a branch that has moved.
	if changed, err := w.repo.CodeChanged(ctx, t.Start, t.Branch); err != nil || !changed || w.trees.of(t).Unfinished() == "rebase" {
		return err
	}
	tasks, err := w.Board.Outlines()
	if err != nil {
		return err
	}
	theirs := slices.Concat([]string{t.Start, t.Base}, w.job.get().Merges)
	for _, other := range tasks { // its prerequisites, and any that are built on it
		if other.ID != t.ID {
			theirs = append(theirs, other.Branch)
		}
	}
	unsigned, err := w.repo.Unsigned(ctx, t.Branch, theirs...)
	if err == nil && unsigned.Count() > 0 {
		w.doing("signing its commits")
		err = w.repo.Sign(ctx, unsigned)
	}
	if fault.Is(err, worktree.SigningFailed) {
		f := fault.From(err)
		return fault.New(f.Code, "%s", f.Message).WithHint("%s; then run `muster retry %s`", f.Hint, t.ID)
	}
	if err != nil {
		return err
	}
	return w.followSigned(ctx) // even with nothing signed now, as the last server may have died just here
}

// requireSigned stops a task that has unsigned commits, and cannot have them signed.
func (w *worker) requireSigned(ctx context.Context) error {
	if w.signingErr != nil {
		return w.signingErr // trying again at once could ask for a passphrase that was just refused
	}
	return w.sign(ctx)
}

// followSigned moves all that names a result's commit to its signed copy.
func (w *worker) followSigned(ctx context.Context) error {
	runs, err := w.Store.RunsOf(w.task.ID)
	if err != nil {
		return err
	}
	for _, run := range runs {
		if run.Commit == "" {
			continue
		}
		signed, err := w.repo.SignedCopy(ctx, w.task.Branch, run.Commit, collect.Path(run.ID))
		if err != nil {
			return err
		}
		if signed == run.Commit {
			continue
		}
		if err := followTaken(w.Store, run.ID, run.Commit, signed); err != nil {
			return err
		}
		if err := w.pin(ctx, run.ID, signed); err != nil {
			return err
		}
		run.Commit = signed
		if err := w.Store.SaveRun(run); err != nil {
			return err
		}
		w.job.mu.Lock()
		if w.job.run != nil && w.job.run.ID == run.ID {
			w.job.run = &run
		}
		w.job.mu.Unlock()
	}
	return nil
}

// followTaken keeps a run's proposals from being taken again for their new commit.
func followTaken(db *store.Store, run, from, to string) error {
	taken := takenProposals(db)
	if commit, err := taken.Get(run); err != nil || commit != from {
		return err
	}
	return taken.Put(run, to)
}
