package work

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"muster/collect"
	"muster/dispatch"
	"muster/fault"
	"muster/internal/session/agents"
	"muster/internal/site"
	"muster/internal/store/record"
	"muster/internal/work/charter"
	"muster/roles"
	"muster/worktree"
)

const carryOn = "You were stopped before this task was finished. The worktree is as you left it: see `git status` and `git log`, then carry on from there."

// session is a run in progress: spawn, dispatch, wait and collect, for any role.
type session struct {
	*worker
	run  record.Run
	seat roles.Binding
	// message is what the next turn is told, and context what every turn is.
	message, context string
	needsVerdict     bool
	// dispensable ends the run at a dialog that comes before its briefing, as another agent can take its place.
	dispensable bool

	member *agents.Member
	agent  *dispatch.Agent
	limits clock
	tab    tab
	// providerErrors counts the turns that were refused.
	providerErrors int
}

// openSession continues a run, or starts one if it is the zero Run.
func (w *worker) openSession(run record.Run, role string, seat roles.Binding) (*session, error) {
	if run.ID == "" {
		tree := w.trees.of(w.task)
		run = record.Run{
			Task: w.task.ID, Role: role, Agent: seat.Agent, Model: seat.Model, Tier: seat.Tier, Rung: seat.Rung,
			Branch: tree.Branch, Worktree: tree.Path, Outcome: record.Running, Started: time.Now(),
		}
		if err := w.Store.AddRun(&run); err != nil {
			return nil, err
		}
	}
	return &session{worker: w, run: run, seat: seat}, nil
}

// perform takes the run to an outcome, after prepare if there is one. A run
// that fails is no error: that is for what stops the worker too.
func (s *session) perform(ctx context.Context, prepare func(context.Context) error) error {
	earlier := s.run
	s.run.Outcome, s.run.Reason, s.run.Detail, s.run.Hint = record.Running, "", "", ""
	s.run.Ended, s.run.Until, s.run.Seen = time.Time{}, time.Time{}, false
	// An ended run is stored as running only with its new turn, so that a crash cannot make its old result count again.
	s.show()
	err := s.takeSlot(ctx)
	if err == nil && prepare != nil {
		err = prepare(ctx)
		s.show()
	}
	if err == nil {
		err = s.persevere(ctx, earlier)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return s.conclude(err)
}

func (s *session) converse(ctx context.Context, earlier record.Run) error {
	s.run.Start = s.task.Start
	underWay := !earlier.Outcome.Final() && s.run.Turn > 0
	// A run that was waiting had no turn going, and must be admitted again.
	if !underWay || !earlier.Until.IsZero() || !s.reattach() {
		// An agent that was cut off may have finished first, or since.
		if underWay || s.run.Turn > 0 && s.message == "" && !reported(earlier.Outcome) {
			if report, err := s.collect(ctx); err != nil || report.Reason == "" && s.run.Outcome != record.Question {
				return err
			}
			s.run.Outcome = record.Running
		}
		if s.briefed() && (underWay || s.message == "") && !strings.HasPrefix(s.message, carryOn) {
			s.message = strings.TrimSpace(carryOn + "\n\n" + s.message)
		}
		if earlier.Outcome == record.Errored {
			s.trees.dismiss(s.run) // it may be stuck, or have the key that was refused
		}
		s.run.Reminders = 0
		if err := s.nextTurn(ctx, s.message); err != nil {
			return err
		}
		if err := s.engage(ctx, earlier.Outcome == record.Errored); err != nil {
			return err
		}
	}
	for {
		turn, err := s.deliver(ctx)
		if err != nil {
			return err
		}
		more, err := s.settle(ctx, turn)
		if err != nil || more == "" {
			return err
		}
		if err := s.nextTurn(ctx, strings.TrimSpace(more+"\n\n"+s.message)); err != nil {
			return err
		}
		if err := s.engage(ctx, false); err != nil {
			return err
		}
	}
}

// reported tells the outcomes that come from an agent's result.
func reported(outcome record.Outcome) bool {
	switch outcome {
	case record.Done, record.Nothing, record.Refused, record.Question, record.Failed:
		return true
	}
	return false
}

// collect reads this turn's result from the branch, and takes it as the run's outcome if it counts.
func (s *session) collect(ctx context.Context) (collect.Report, error) {
	if err := site.Recover(s.trees.of(s.task)); err != nil {
		return collect.Report{}, err
	}
	report, err := readResult(ctx, s.repo, &s.run, s.needsVerdict)
	if err != nil || report.Reason != "" {
		return report, err
	}
	if s.signingErr = s.sign(ctx); ctx.Err() != nil {
		return report, context.Cause(ctx)
	}
	if fault.Is(s.signingErr, worktree.RefMoved) {
		s.signingErr = nil // the next step signs the newer commit too
	}
	if report.Commit, err = s.repo.SignedCopy(ctx, s.run.Branch, report.Commit, collect.Path(s.run.ID)); err != nil {
		return report, err
	}
	s.run.Commit = report.Commit
	return report, s.pin(ctx, s.run.ID, report.Commit)
}

// pin keeps a run's result, whatever becomes of its branch.
func (w *worker) pin(ctx context.Context, run, commit string) error {
	return w.repo.Pin(ctx, collect.RunRefs+run, commit)
}

func (s *session) incomplete(report collect.Report, why string) {
	s.run.Outcome, s.run.Reason, s.run.Detail = record.Incomplete, string(report.Reason), why+"; "+report.Detail
}

// conclude stores the run's end. It returns the error again if that stops the worker as well.
func (s *session) conclude(err error) error {
	if errors.Is(err, errHandover) {
		return err
	}
	stopped, halted := errors.AsType[halt](err)
	_, paused := errors.AsType[pause](err)
	switch {
	case halted:
		s.run.Outcome, s.run.Reason, s.run.Detail, s.run.Hint = stopped.outcome, stopped.reason, stopped.detail, ""
	case err != nil:
		f := fault.From(err)
		s.run.Outcome, s.run.Reason, s.run.Detail, s.run.Hint = record.Errored, string(f.Code), f.Message, f.Hint
	}
	s.run.Detail = s.batch.env.Mask(s.run.Detail) // it may quote a screen, or a git hook
	s.run.Ended, s.run.Until = time.Now(), time.Time{}
	s.noteSession()
	s.lookBack()
	if halted {
		s.trees.dismiss(s.run)
		s.meterTurn(context.Background())
	} else if s.member != nil {
		s.member.Park()
	}
	s.book(s.run.Outcome, s.run.Reason, cmp.Or(s.run.Detail, s.run.Summary))
	if err := s.save(); err != nil {
		return err
	}
	s.tell(record.EventRunEnded, "%s %s: %s", s.run.Role, cmp.Or(s.run.Verdict, string(s.run.Outcome)), cmp.Or(s.run.Detail, s.run.Summary))
	if paused || halted && (s.run.Role == charter.AuthorOf(s.task) || stopped.reason != silent) {
		return err
	}
	return nil
}

func (s *session) save() error {
	err := s.Store.SaveRun(s.run)
	s.show()
	return err
}

// show makes the run the one that views of its job see.
func (s *session) show() {
	s.job.mu.Lock()
	s.job.run = new(s.run)
	s.job.mu.Unlock()
	s.Changes.Fire()
}

func (s *session) tell(kind record.EventType, format string, args ...any) {
	s.Trail.Tell(record.Event{Type: kind, Task: s.run.Task, Run: s.run.ID, Role: s.run.Role}, format, args...)
}
