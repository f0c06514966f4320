package work

import (
	"cmp"
	"context"
	"errors"

	"muster/internal/board/task"
	"muster/internal/site"
	"muster/internal/store/record"
	"muster/panes/screen"
	"muster/roles"
)

// screenLines is how much of an agent's output is searched for refusals.
const screenLines = 500

// watchedStep is a step that gives way to a hold if an agent has changed something of the user's,
// whether in this step or, as after a crash, before it.
func (w *worker) watchedStep(ctx context.Context) error {
	if err := w.holdForTrespass(ctx); err != nil {
		return err
	}
	err := w.step(ctx)
	if _, paused := errors.AsType[pause](err); paused {
		return cmp.Or(w.holdForTrespass(ctx), err)
	}
	return err
}

func (w *worker) holdForTrespass(ctx context.Context) error {
	if w.task.Status.Closed() || w.task.Hold != "" {
		return nil
	}
	changed, err := w.Site.Trespass(ctx, w.task.ID)
	// A run that is under way is seen to its end first, or its agent would go on with nobody following it.
	if err != nil || changed == "" || w.runs.underWay(w.task.ID) {
		return err
	}
	note := "its agent touched what is yours, outside the task: " + changed + "; look at that, then run `muster task release " + w.task.ID + "`"
	if theirs, err := w.hold(task.NeedsReview, note); err != nil || theirs {
		return err
	}
	w.tell(record.EventHeld, "held (%s): %s", task.NeedsReview, note)
	return cmp.Or[error](w.Site.Forgive(w.task.ID), pause{note: note, gate: true})
}

// lookBack tells the user what muster has refused the run's agent, and notes what it could not refuse.
func (s *session) lookBack() {
	if err := s.Site.CompareRefs(context.Background(), s.run.Name, s.task.ID, s.task.Start); err != nil {
		s.tell(record.EventWarning, "cannot tell whether it moved a branch of yours: %s", describe(err))
	}
	if s.member != nil && len(s.settings.Kinds[s.run.Agent].Hooks.Tools) == 0 {
		if term, err := s.Mux.Terminal(s.member.Profile().Pane); err == nil {
			var text string
			term.View(func(shown *screen.Screen) { text = shown.Recent(screenLines, true) })
			s.Site.NoteScreen(s.run.Name, s.run.Worktree, text)
		}
	}
	for _, refusal := range s.Site.NewRefusals(s.task.ID) {
		s.tell(record.EventWarning, "%s", s.batch.env.Mask(refusal))
	}
}

// confinedHint is for a check that fails with or without the change. Confinement may break one that does not say so.
func (w *worker) confinedHint() string {
	if w.Site.ModeFor(w.settings.Confine.Commands, w.batch.env) != site.Confined {
		return ""
	}
	return ". If it passes in your own shell, it may write outside its worktree: see the settings `writable` and `confine.commands`"
}

func limitsOf(mode site.Mode) roles.Limits {
	switch mode {
	case site.Confined:
		return roles.Confined
	case site.Fallback:
		return roles.Listed
	}
	return roles.Unlimited
}
