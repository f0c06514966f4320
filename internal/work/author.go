package work

import (
	"cmp"
	"context"

	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/work/charter"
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

// authorSession continues the author's run, unless the task is now another agent's.
func (w *worker) authorSession() (*session, error) {
	role := charter.AuthorOf(w.task)
	run, err := w.runs.latest(w.task.ID, role)
	if err != nil {
		return nil, err
	}
	defined, err := w.Briefs.Role(role)
	if err != nil {
		return nil, err
	}
	seat, err := w.chart().Author(w.task, defined)
	if err != nil {
		return nil, err
	}
	if chosen := w.task.Agent; run.StandsInFor == "" && run.Outcome.Final() && run.ID != "" && chosen != "" && chosen != run.Agent {
		w.trees.dismiss(run)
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
	run, err := w.runs.author(w.task)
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
