package work

import (
	"cmp"
	"context"
	"fmt"

	"muster/fault"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/worktree"
)

const (
	// maxRepairs bounds how often a task that keeps meeting new conflicts is mended.
	maxRepairs = 8
	// maxRaces bounds how often a landing starts again because someone else moved the base.
	maxRaces = 10
)

// mergeIntoBase checks the commit that would become the base, and then makes it so.
func (w *worker) mergeIntoBase(ctx context.Context) error {
	commit, err := w.mergeInTurn(ctx)
	if fault.Is(err, worktree.EditsInTheWay) || fault.Is(err, worktree.BaseBusy) {
		p := held(task.NeedsReview, "%s", describe(err))
		p.gate = true
		return p
	}
	if err != nil || commit == "" {
		return err
	}
	return w.finish(ctx, commit)
}

func (w *worker) mergeInTurn(ctx context.Context) (commit string, err error) {
	w.doing("waits in the landing queue")
	select {
	case w.landing <- struct{}{}:
		defer func() { <-w.landing }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	for range maxRaces {
		if commit, err = w.tryMerge(ctx); !fault.Is(err, worktree.BaseMoved) {
			break
		}
	}
	return commit, err
}

// tryMerge returns the new base, or "" if the task has gone back for more work.
func (w *worker) tryMerge(ctx context.Context) (string, error) {
	t := w.task
	base, err := w.repo.Resolve(ctx, "refs/heads/"+t.Base)
	if err != nil {
		return "", fmt.Errorf("it can land only on a local branch: %w", err)
	}
	tip, err := w.testedTip(ctx)
	if err != nil || tip == "" {
		return "", err
	}
	if dropped, err := w.repo.Dropped(ctx, t.Base, tip); err != nil || dropped != "" {
		return "", cmp.Or(err, error(held(task.Failed,
			"%s was rewritten, and landing would bring back %s and whatever else it dropped; run `git rebase --onto %[1]s %[2]s` in %[3]s, then `muster land %[4]s`",
			t.Base, short(dropped), w.trees.of(t).Path, t.ID)))
	}
	w.doing("merging into %s", t.Base)
	merged, err := w.repo.Merge(ctx, base, tip, fmt.Sprintf("Merge %s: %s", t.Branch, t.Title))
	if fault.Is(err, worktree.Conflict) {
		if w.job.get().Repairs >= maxRepairs {
			return "", held(task.Failed, "it still conflicts with %s after %d repairs", t.Base, maxRepairs)
		}
		if err := w.job.set(func(o *order) { o.Merges, o.Rebase, o.Repairs = []string{base}, base, o.Repairs+1 }); err != nil {
			return "", err
		}
		return "", w.moveTo(task.Active)
	}
	if err != nil {
		return "", err
	}
	if passed, err := w.checkMerge(ctx, base, merged); err != nil || !passed {
		return "", err
	}
	// The check may have taken long enough for a person to change their mind.
	if now, err := w.Board.Task(t.ID); err != nil || now.Status != task.Ready || now.Hold != "" {
		return "", err
	}
	if now, err := w.repo.Resolve(ctx, t.Branch); err != nil || now != tip {
		return "", err
	}
	if err := w.job.set(func(o *order) { o.Merge = merged }); err != nil {
		return "", err
	}
	// Stopping git halfway through the user's checkout would be worse than landing.
	return merged, w.repo.Advance(context.WithoutCancel(ctx), t.Base, base, merged)
}

func (w *worker) checkMerge(ctx context.Context, base, merged string) (bool, error) {
	check := w.settings.CheckCommand()
	if check == "" {
		return true, nil
	}
	var failure *finding
	err := w.atBench(ctx, "landing", merged, func(b *bench) (err error) {
		failure, err = b.check(ctx, check, base)
		return err
	})
	if err != nil || failure == nil {
		return err == nil, err
	}
	if failure.Verdict == record.Fail && failure.baseFails {
		return false, held(task.Failed, "`%s` fails on %s as it is; once that is mended, run `muster land %s`", check, w.task.Base, w.task.ID)
	}
	if failure.Verdict == record.Fail {
		// The author can only mend what it can see.
		if err := w.job.set(func(o *order) { o.Merges, o.Rebase = []string{base}, base }); err != nil {
			return false, err
		}
	}
	return false, w.actOn(ctx, *failure)
}
