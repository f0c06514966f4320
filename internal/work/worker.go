package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/spend/seats"
	"muster/internal/store/record"
	"muster/internal/work/charter"
	"muster/worktree"
)

// worker takes one task as far as it can go.
type worker struct {
	*workshop
	job     *job
	batch   *batch
	repo    *worktree.Repo
	hasSlot bool
	// probingFor is set for a probe, to the role of the task that has the question.
	probingFor string
	// signingErr is why the commits of the latest result are still unsigned.
	signingErr error

	// These are read afresh before each step.
	task     task.Task
	settings config.Settings
	warned   bool
}

// pause ends a worker without a failure: its task is finished, or waits for something.
type pause struct {
	note string
	// hold is put on the task, with the note as its reason.
	hold task.Hold
	// gate lets the job go on by itself once a person moves or releases the task.
	gate bool
	// after is a task that must land first.
	after string
}

func (p pause) Error() string { return p.note }

func held(hold task.Hold, format string, args ...any) pause {
	return pause{hold: hold, note: fmt.Sprintf(format, args...)}
}

func (w *worker) work(ctx context.Context) {
	defer w.releaseSlot()
	if o := w.job.get(); !o.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, o.Deadline, timedOut("timeout", fmt.Sprintf("the time given with --timeout (%s) ran out", o.Options.Timeout)))
		defer cancel()
	}
	err := w.advance(ctx)
	if _, paused := errors.AsType[pause](err); !paused && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if !errors.Is(err, errHandover) {
		w.rest(err)
	}
}

// advance performs steps until one of them ends the work. It never returns nil.
func (w *worker) advance(ctx context.Context) (err error) {
	if bug := fault.Contain("the work on "+w.job.task, func() {
		for err == nil {
			if err = cmp.Or(context.Cause(ctx), w.refresh()); err == nil {
				err = w.watchedStep(ctx)
			}
		}
	}); bug != nil {
		return bug
	}
	return err
}

func (w *worker) refresh() error {
	settings, usable, err := w.batch.settings(w.workshop)
	if !usable {
		return err
	}
	if err != nil && !w.warned {
		w.tell(record.EventWarning, "going on with the last good settings: %v", err)
	}
	w.warned = err != nil
	options := w.job.get().Options
	if w.settings, err = settings.Seated(options.Preset, options.Seats); err != nil {
		return err
	}
	w.task, err = w.Board.Task(w.job.task)
	return err
}

func (w *worker) step(ctx context.Context) error {
	switch t := w.task; {
	case t.Status.Closed(), t.Status == task.Icebox:
		return pause{}
	case t.Hold != "":
		if own := w.job.get().Holding; own != nil && own.Reason == t.HoldReason {
			return pause{note: own.Reason, gate: own.Gate}
		}
		return pause{gate: true}
	case t.Status == task.Planned:
		return w.pass()
	case t.Status == task.Active:
		return w.author(ctx)
	case t.Status == task.Ready && t.PR != "":
		// What was pushed is signed, and the forge knows it by its id.
	default:
		if err := w.requireSigned(ctx); err != nil {
			return err
		}
	}
	if w.task.Status == task.Ready {
		w.releaseSlot()
		return w.land(ctx)
	}
	if !w.runs.underWay(w.task.ID) {
		w.releaseSlot()
	}
	return w.gate(ctx)
}

// rest records why the worker ended.
func (w *worker) rest(why error) {
	p, ok := errors.AsType[pause](why)
	h, halted := errors.AsType[halt](why)
	switch {
	case halted:
		p = pause{hold: h.hold, note: h.detail}
	case fault.Is(why, board.Corrupt):
		p = pause{after: w.job.task, note: why.Error()} // the scheduler takes it up once the file is mended
	case !ok:
		p = held(task.Failed, "%s", describe(why))
	}
	p.note = w.batch.env.Mask(p.note)
	if p.hold != "" {
		w.job.record(func(o *order) { o.Holding = &holding{p.note, p.gate} })
		theirs, err := w.hold(p.hold, p.note)
		if err != nil {
			slog.Error("cannot hold a task", "task", w.job.task, "reason", p.note, "error", err)
		}
		if theirs {
			// Once they release it, the same step is taken again.
			w.tell(record.EventWarning, "%s; it keeps the hold that it has (%s)", p.note, w.task.Hold)
			p = pause{gate: true}
		} else {
			w.tell(record.EventHeld, "held (%s): %s", p.hold, p.note)
		}
	}
	switch {
	case halted:
		w.job.park(h)
	case p.after != "":
		w.job.explain(p.note, p.after)
		w.job.enter(api.Queued, p.note, nil)
	case p.gate:
		w.job.enter(api.Parked, p.note, positionOf(w.task))
	default:
		w.job.enter(api.Parked, p.note, nil)
	}
}

// describe gives an error with its next step, as one line.
func describe(err error) string {
	if f := fault.From(err); f.Code != fault.Internal && f.Hint != "" {
		return f.Message + "; " + f.Hint
	}
	return err.Error()
}

// update changes the worker's task on the board.
func (w *worker) update(change func(*task.Task)) error {
	t, err := w.Board.Update(w.job.task, func(t *task.Task) error {
		change(t)
		return nil
	})
	if err == nil {
		w.task = t
	}
	return err
}

// hold puts a hold on the task, unless a person has put theirs on it during the step. muster
// lifts its own holds, as when the fleet tries again, so it must never make theirs its own.
func (w *worker) hold(kind task.Hold, reason string) (theirs bool, _ error) {
	err := w.update(func(t *task.Task) {
		if theirs = t.Hold != ""; !theirs && !t.Status.Closed() {
			t.Hold, t.HoldReason = kind, reason
		}
	})
	return theirs, err
}

// moveTo sets the status, unless a person has moved the task during the step.
func (w *worker) moveTo(status task.Status) error {
	from := w.task.Status
	return w.update(func(t *task.Task) {
		if t.Status == from {
			t.Status = status
		}
	})
}

// pass moves the task on by one gate.
func (w *worker) pass() error {
	// Others may build on a task that has passed. But one that is retried while active gets another turn.
	if w.signingErr != nil && w.task.Status != task.Active {
		return w.signingErr
	}
	next, _ := w.settings.Flow.After(w.task.Status)
	return w.moveTo(next.Status)
}

// takeSlot waits until the batch has room for one more agent at work. Gates'
// agents wait here, ahead of tasks that have not started.
func (w *worker) takeSlot(ctx context.Context) error {
	if w.hasSlot = w.hasSlot || w.batch.slots.TryAcquire(1); w.hasSlot {
		return nil
	}
	w.doing(slotNote)
	err := w.batch.slots.Acquire(ctx, 1)
	w.hasSlot = err == nil
	w.doing("starting")
	return err
}

func (w *worker) releaseSlot() {
	if w.hasSlot {
		w.hasSlot = false
		w.batch.slots.Release(1)
		w.scheduler.kick()
	}
}

// doing says what the worker is at, for live views.
func (w *worker) doing(format string, args ...any) {
	w.job.explain(fmt.Sprintf(format, args...), "")
	w.Changes.Fire()
}

func (w *worker) tell(kind record.EventType, format string, args ...any) {
	w.Trail.Tell(record.Event{Type: kind, Task: w.job.task, Role: charter.AuthorOf(w.task)}, format, args...)
}

func (w *worker) commandBound() time.Duration { return time.Duration(w.settings.Limits.Command) }

func short(commit string) string { return commit[:min(len(commit), 10)] }

func (w *worker) chart() seats.Chart { return seats.Chart{Settings: w.settings, Env: w.batch.env} }
