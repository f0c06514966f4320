package work

import (
	"context"
	"log/slog"
	"slices"

	"muster/fault"
	"muster/internal/board/backlog"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/session/agents"
	"muster/internal/store/record"
	"muster/worktree"
)

// land does with a ready task what the user chose. Each part looks first at whether it has been done.
func (w *worker) land(ctx context.Context) error {
	t, o := w.task, w.job.get()
	if t.Branch == "" {
		return w.finish(ctx, "") // a person took it through the gates, with no work of muster's
	}
	changed, err := w.repo.CodeChanged(ctx, t.Start, t.Branch)
	if err == nil {
		err = w.takeProposals(ctx, changed)
	}
	if err != nil {
		return err
	}
	if !changed {
		return w.finish(ctx, "")
	}
	commit, err := w.landedAs(ctx, t, o.Merge)
	if err != nil {
		return err
	}
	if commit != "" {
		return w.finish(ctx, commit)
	}
	reason, err := w.keptForPerson(ctx, o)
	if err != nil {
		return err
	}
	if reason != "" {
		w.tell(record.EventReady, "ready on %s: %s", t.Branch, reason)
		return pause{note: reason}
	}
	if err := w.awaitPrerequisites(o); err != nil {
		return err
	}
	if err := w.awaitQuiet(ctx, o); err != nil {
		return err
	}
	if tip, err := w.testedTip(ctx); err != nil || tip == "" {
		return err
	}
	if o.landing() == config.LandPR {
		return w.openPullRequest(ctx)
	}
	if o.Options.Push {
		if err := w.push(ctx); err != nil {
			return err
		}
	}
	return w.mergeIntoBase(ctx)
}

// awaitPrerequisites pauses a task until those that it follows have landed. Its
// branch would bring along any that it is built on, whatever the board now says.
func (w *worker) awaitPrerequisites(o order) error {
	prerequisites, err := backlog.Prerequisites(w.Board, w.task)
	if err != nil {
		return err
	}
	for _, id := range o.BuiltOn {
		switch p, err := w.Board.Task(id); {
		case o.Asked != "":
		case fault.Is(err, task.NotFound):
			prerequisites = append(prerequisites, task.Task{ID: id, Status: task.Cancelled})
		case err != nil:
			return err
		default:
			prerequisites = append(prerequisites, p)
		}
	}
	for _, p := range prerequisites {
		if p.Status == task.Cancelled {
			return held(task.NeedsReplan, "it is built on %s, which was given up, and landing it would land the work of both", p.ID)
		}
		if !cleared(&p, o) {
			return pause{after: p.ID, note: "lands after " + p.ID}
		}
	}
	return nil
}

// testedTip returns the commit to land. If the change is no longer the one that
// passed the gates, and no person asked for it, it goes through them again and the commit is "".
func (w *worker) testedTip(ctx context.Context) (string, error) {
	tip, err := w.repo.Resolve(ctx, w.task.Branch)
	o := w.job.get()
	if err != nil || o.Asked != "" {
		return tip, err
	}
	patch, err := w.patchKey(ctx, tip)
	switch {
	case err != nil:
		return "", err
	case patch != o.Tested:
		w.tell(record.EventProgress, "its branch is not one that was tested")
	case patch != o.Approved[string(task.Review)] && w.settings.Reviews(o.Options.Land):
		w.tell(record.EventProgress, "it has not been reviewed")
	default:
		return tip, nil
	}
	first, _ := w.settings.Flow.After(task.Active)
	return "", w.moveTo(first.Status)
}

// awaitQuiet waits until nobody is at work in the worktree, and requires it to be clean.
func (w *worker) awaitQuiet(ctx context.Context, o order) error {
	w.doing("waits for its agent to be at rest")
	bounded, cancel := context.WithTimeoutCause(ctx, w.settings.Limits.Run.Or(0), held(task.Failed, "its agent is still at work, so it cannot land"))
	defer cancel()
	if err := w.Changes.Until(bounded, func() bool {
		return !slices.ContainsFunc(w.Roster.OfTask(w.task.ID), func(m *agents.Member) bool {
			agent := m.Describe()
			return replying(agent) || agent.Held && o.Asked == ""
		})
	}); err != nil {
		return context.Cause(bounded)
	}
	tree := w.trees.of(w.task)
	if !tree.Exists() {
		return nil
	}
	dirty, err := w.repo.Dirty(ctx, tree.Path)
	if len(dirty) > 0 {
		return held(task.Failed, "its worktree has uncommitted work (%s); commit or remove that in %s, then run `muster land %s`",
			worktree.Name(dirty), tree.Path, w.task.ID)
	}
	return err
}

// landedAs returns the base's commit that has a task's work, or "".
func (w *worker) landedAs(ctx context.Context, t task.Task, merge string) (string, error) {
	if t.PR != "" {
		if commit, err := w.pullRequestOutcome(ctx); err != nil || commit != "" {
			return commit, err
		}
	}
	landed, err := w.repo.Landed(ctx, t.Branch, t.Base)
	if err != nil || !landed {
		return "", err
	}
	if merge != "" {
		if ours, err := w.repo.IsAncestor(ctx, merge, t.Base); err == nil && ours {
			return merge, nil
		}
	}
	return w.repo.Resolve(ctx, t.Base)
}

// finish tears down after a landing, or after work that left nothing to land.
// The branch always stays, and so does a worktree with anything unsaved in it.
func (w *worker) finish(ctx context.Context, commit string) error {
	ctx = context.WithoutCancel(ctx)
	w.doing("tearing down")
	if tree := w.trees.of(w.task); tree.Exists() && w.settings.Setup != "" {
		if err := w.repo.SaveDependencies(ctx, tree, w.trees.spare()); err != nil {
			slog.Warn("cannot keep a worktree's dependencies", "task", w.task.ID, "error", err)
		}
	}
	if err := w.trees.tearDown(ctx, w.repo, w.task); err != nil {
		w.tell(record.EventWarning, "its worktree stays: %s", describe(err))
	}
	_ = w.Site.Forget(w.task.ID) // a few lines of notes
	if commit == "" {
		w.tell(record.EventLanded, "done, with nothing to land")
	} else {
		w.tell(record.EventLanded, "landed on %s as %s", w.task.Base, short(commit))
	}
	return w.update(func(t *task.Task) {
		if t.Status != task.Cancelled {
			t.Status, t.Landed, t.Hold, t.HoldReason = task.Done, commit, "", ""
		}
	})
}
