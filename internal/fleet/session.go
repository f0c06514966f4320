package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"muster/collect"
	"muster/detect"
	"muster/dispatch"
	"muster/fault"
	"muster/internal/record"
	"muster/internal/roster"
	"muster/roles"
)

// maxReminders is how many times an agent is asked for a missing result.
const maxReminders = 2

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

	member *roster.Member
	agent  *dispatch.Agent
	limits clock
}

// openSession continues a run, or starts one if it is the zero Run.
func (w *worker) openSession(run record.Run, role string, seat roles.Binding) (*session, error) {
	if run.ID == "" {
		tree := w.treeOf(w.task)
		run = record.Run{
			Task: w.task.ID, Role: role, Agent: seat.Agent, Model: seat.Model,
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
	s.run.Ended, s.run.Seen = time.Time{}, false
	// An ended run is stored as running only with its new turn, so that a crash cannot make its old result count again.
	s.show()
	err := s.takeSlot(ctx)
	if err == nil && prepare != nil {
		err = prepare(ctx)
		s.show()
	}
	if err == nil {
		err = s.converse(ctx, earlier)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return s.conclude(err)
}

func (s *session) converse(ctx context.Context, earlier record.Run) error {
	s.run.Start = s.task.Start
	underWay := !earlier.Outcome.Final() && s.run.Turn > 0
	if !underWay || !s.reattach() {
		// An agent that was cut off may have finished first, or since.
		if underWay || s.run.Turn > 0 && s.message == "" && !reported(earlier.Outcome) {
			if report, err := s.collect(ctx); err != nil || report.Reason == "" {
				return err
			}
		}
		if s.run.Delivered > 0 && (underWay || s.message == "") {
			s.message = strings.TrimSpace("You were stopped before this task was finished. The worktree is as you left it: " +
				"see `git status` and `git log`, then carry on from there.\n\n" + s.message)
		}
		if earlier.Outcome == record.Errored {
			s.dismiss(s.run) // it may be stuck, or have the key that was refused
		}
		s.run.Reminders = 0
		if err := s.nextTurn(s.message); err != nil {
			return err
		}
		if err := s.spawn(ctx); err != nil {
			return err
		}
	}
	for {
		turn, err := s.deliver(ctx)
		if err != nil {
			return err
		}
		reminder, err := s.settle(ctx, turn)
		if err != nil || reminder == "" {
			return err
		}
		s.run.Reminders++
		if err := s.nextTurn(strings.TrimSpace(reminder + "\n\n" + s.message)); err != nil {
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

// settle waits for a turn to end and reads the result. If the agent should be
// asked for one, it returns what to say.
func (s *session) settle(ctx context.Context, turn string) (reminder string, _ error) {
	for {
		at, err := s.await(ctx, 0, func(now dispatch.Snapshot) bool {
			delivered, known := s.agent.Turn(turn)
			return (!known || delivered.Outcome != "") && atRest(now)
		})
		if err != nil {
			return "", err
		}
		report, err := s.collect(ctx)
		if err != nil || report.Reason == "" {
			return "", err
		}
		interrupted := at.LastTurn.Outcome == detect.Interrupted
		switch attended := s.job.get().Options.Attended; {
		case at.State.Status == detect.Exited:
			return "", s.exited(ctx)
		case s.member.Held():
			s.call("", "")
		case at.State.Status == detect.Error:
			return "", providerError(s.run, at.State)
		case attended && interrupted:
			s.call(detect.Reason(detect.Interrupted), "it was interrupted, and waits to be told what to do")
		case attended && strings.HasSuffix(at.Message, "?"):
			s.call(detect.Question, at.Message)
		case interrupted:
			s.incomplete(report, "a person interrupted it")
			return "", nil
		case s.run.Reminders < maxReminders:
			s.tell(record.EventProgress, "%s has no result that counts (%s); asking for it", s.run.Agent, report.Reason)
			return "Your turn ended without a result that counts: " + report.Detail +
				"\n\nIf work is left, do it now. Then follow \"How to finish\" below.", nil
		default:
			s.incomplete(report, fmt.Sprintf("it was asked %d more times", maxReminders))
			return "", nil
		}
		// It is a person's move: look again after their next turn, or when they let go.
		wasHeld := s.member.Held()
		if _, err := s.await(ctx, 0, func(now dispatch.Snapshot) bool {
			return now.LastTurn.ID != at.LastTurn.ID || wasHeld != s.member.Held()
		}); err != nil {
			return "", err
		}
		s.call("", "")
	}
}

func atRest(now dispatch.Snapshot) bool {
	switch now.State.Status {
	case detect.Starting, detect.Working, detect.Blocked:
		return false
	}
	return now.Queued == 0 || now.State.Status == detect.Error
}

// collect reads this turn's result from the branch, and takes it as the run's outcome if it counts.
func (s *session) collect(ctx context.Context) (collect.Report, error) {
	report, err := readResult(ctx, s.repo, &s.run, s.needsVerdict)
	if err != nil || report.Reason != "" {
		return report, err
	}
	return report, s.repo.Pin(ctx, "refs/muster/runs/"+s.run.ID, report.Commit)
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
	s.run.Ended = time.Now()
	s.noteSession()
	if halted {
		s.dismiss(s.run)
	} else if s.member != nil {
		s.member.Park()
	}
	if err := s.save(); err != nil {
		return err
	}
	s.tell(record.EventRunEnded, "%s %s: %s", s.run.Role, cmp.Or(s.run.Verdict, string(s.run.Outcome)), cmp.Or(s.run.Detail, s.run.Summary))
	if paused || halted && (s.run.Role == authorRole(s.task) || stopped.reason != silent) {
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
	s.Tell(record.Event{Type: kind, Task: s.run.Task, Run: s.run.ID, Role: s.run.Role}, format, args...)
}

// dismiss closes a run's pane. Its conversation can still be resumed.
func (f *Fleet) dismiss(run record.Run) {
	if m := f.Roster.OfRun(run.ID); m != nil {
		if err := m.Stop(context.Background()); err != nil {
			slog.Warn("cannot close a run's pane", "run", run.ID, "error", err)
		}
	}
}
