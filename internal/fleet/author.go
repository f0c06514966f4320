package fleet

import (
	"cmp"
	"context"
	"slices"

	"muster/internal/record"
	"muster/internal/task"
	"muster/roles"
)

// maxRounds is how many times a change goes back to its author before it goes to a person.
const maxRounds = 2

// author has the task's own role work on it, and acts on the outcome.
func (w *worker) author(ctx context.Context) error {
	s, err := w.authorSession()
	if err != nil {
		return err
	}
	if w.job.get().BaseWasRed {
		if _, err := w.leaveRedBase(ctx); err != nil {
			return err
		}
	}
	o := w.job.get()
	if o.Judging != nil {
		w.job.record(func(o *order) { o.Judging = nil })
	}
	switch unanswered := s.run.Turn > o.Answered; {
	case unanswered && delivers(s.run.Outcome):
		// The result stands: the task is here for a merge, or the last server died just after the run.
		err = w.checkOut(ctx)
	case unanswered && reported(s.run.Outcome):
		// The last server died before it could hold the task.
	default:
		// A person who sends work back has not passed its manual checks.
		if err := w.approve(byHand, ""); err != nil {
			return err
		}
		s.message = o.Message
		err = s.perform(ctx, w.checkOut)
	}
	if err != nil {
		return err
	}
	switch run := s.run; run.Outcome {
	case record.Done, record.Nothing:
		if err := w.job.set(func(o *order) { o.Message = "" }); err != nil {
			return err
		}
		return w.pass()
	case record.Refused:
		return held(task.Refused, "%s", run.Summary)
	case record.Question:
		return held(task.Question, "%s", run.Summary)
	default:
		return held(task.Failed, "%s", account(run))
	}
}

// delivers tells the outcomes that take a task on to its gates.
func delivers(outcome record.Outcome) bool {
	return outcome == record.Done || outcome == record.Nothing
}

// account says in one line why a run gave no work.
func account(run record.Run) string {
	return "run " + run.ID + " ended " + string(run.Outcome) + ": " + cmp.Or(run.Detail, run.Summary)
}

func authorRole(t task.Task) string { return cmp.Or(t.Role, roles.Coder) }

// authorRun returns the latest run of a task's own role, or the zero Run.
func (f *Fleet) authorRun(t task.Task) (record.Run, error) {
	return f.latestRun(t.ID, authorRole(t))
}

func (f *Fleet) latestRun(task, role string) (record.Run, error) {
	runs, err := f.Store.RunsOf(task)
	for _, run := range slices.Backward(runs) {
		if run.Role == role {
			return run, nil
		}
	}
	return record.Run{}, err
}

// lastRun returns a task's latest run of any role, or the zero Run.
func (f *Fleet) lastRun(task string) record.Run {
	runs, _ := f.Store.RunsOf(task) // a store that fails does so louder elsewhere
	if len(runs) == 0 {
		return record.Run{}
	}
	return runs[len(runs)-1]
}

// midRun reports whether a task's latest run has yet to end.
func (f *Fleet) midRun(task string) bool {
	run := f.lastRun(task)
	return run.ID != "" && !run.Outcome.Final()
}

// authorSession continues the author's run, unless the task is now another agent's.
func (w *worker) authorSession() (*session, error) {
	role := authorRole(w.task)
	run, err := w.latestRun(w.task.ID, role)
	if err != nil {
		return nil, err
	}
	seat, err := w.authorSeat(w.settings, w.batch.env, w.task)
	if err != nil {
		return nil, err
	}
	if chosen := w.task.Agent; run.StandsInFor == "" && run.Outcome.Final() && run.ID != "" && chosen != "" && chosen != run.Agent {
		w.dismiss(run)
		if err := w.job.set(func(o *order) { o.Answered = 0 }); err != nil {
			return nil, err
		}
		run = record.Run{}
	}
	return w.openSession(run, role, seat)
}

// sendBack returns the change to its author with a gate's findings, or to a
// person once the author has had its rounds.
func (w *worker) sendBack(ctx context.Context, problem, findings string, counts bool) error {
	run, err := w.authorRun(w.task)
	if err != nil {
		return err
	}
	patch, err := w.repo.PatchID(ctx, w.task.Start, w.task.Branch)
	if err != nil {
		return err
	}
	before := w.job.get()
	err = w.job.set(func(o *order) {
		o.Answered, o.Message, o.Rejected = run.Turn, findings, patch+problem
		// A person asked for the change that they saw to land, and not for the next one.
		o.Asked, o.Checked = "", false
		if counts && before.Answered != run.Turn {
			o.Rounds++
		}
	})
	if err != nil {
		return err
	}
	if err := w.moveTo(task.Active); err != nil {
		return err
	}
	switch {
	case w.job.get().Rounds > maxRounds:
		return held(task.Failed, "%s, after %d rounds of correction", problem, maxRounds)
	case before.Rejected == patch+problem && before.Answered != run.Turn:
		return held(task.Failed, "%s again, and its author changed nothing", problem)
	}
	w.tell(record.EventProgress, "%s; back to its author", problem)
	return nil
}
