package work

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"muster/detect"
	"muster/dispatch"
	"muster/fault"
	"muster/internal/store/record"
)

// maxReminders is how many times an agent is asked for a missing result.
const maxReminders = 2

// settle waits for a turn to end and reads the result. If the agent should have
// another turn, it returns what to say.
func (s *session) settle(ctx context.Context, turn string) (more string, _ error) {
	for {
		at, early, err := s.awaitTurn(ctx, turn)
		if err != nil {
			return "", err
		}
		if early {
			if more, again, err := s.stepIn(ctx, at); !again {
				return more, err
			}
			continue
		}
		s.tally(ctx, at)
		report, err := s.collect(ctx)
		if len(s.run.Denied) > 0 && s.probingFor == "" {
			s.tell(record.EventWarning, "%s was denied %s", s.run.Role, record.NameDenied(s.run.Denied))
		}
		if err == nil && s.run.Outcome == record.Question && s.probingFor == "" {
			return s.consult(ctx, s.run.Summary, s.run.Body)
		}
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
			return carryOn, s.outlast(at)
		case attended && interrupted:
			s.call(detect.Reason(detect.Interrupted), "it was interrupted, and waits to be told what to do")
		case attended && strings.HasSuffix(at.Message, "?"):
			s.call(detect.Question, at.Message)
		case attended && at.LastTurn.ID != turn:
			s.call("", "") // a person is talking to it, and says when it is to get on
		case interrupted:
			s.incomplete(report, "a person interrupted it")
			return "", nil
		case s.run.Reminders < maxReminders:
			s.run.Reminders++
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

// awaitTurn returns when a turn is over or, with early, when muster has to step in before that.
func (s *session) awaitTurn(ctx context.Context, turn string) (at dispatch.Snapshot, early bool, err error) {
	s.limits.look, s.tab.readAt = meterEvery, time.Now()
	if s.probingFor != "" {
		s.limits.look = time.Second
	}
	defer func() { s.limits.look = 0 }()
	if s.run.StandsInFor != "" {
		s.doing("%s is working", s.run.By())
	}
	attended := s.job.get().Options.Attended
	at, err = s.await(ctx, 0, func(now dispatch.Snapshot) bool {
		if delivered, known := s.agent.Turn(turn); (!known || delivered.Outcome != "") && atRest(now) {
			return true
		}
		if now.State.Reason == detect.Background && s.hasResult(ctx) {
			s.agent.LeaveBackground() // it may be a server, which never ends
			return false
		}
		stuck := now.State.Status == detect.Blocked && (s.probingFor != "" || now.State.Reason == detect.Question && !attended && !s.member.Held())
		early = stuck || s.overspent() && now.State.Status != detect.Blocked
		return early
	})
	return at, early, err
}

// hasResult reports whether the turn has a result that counts. If git fails, the wait only goes on.
func (s *session) hasResult(ctx context.Context) bool {
	report, err := readResult(ctx, s.repo, new(s.run), s.needsVerdict)
	return err == nil && report.Reason == ""
}

// stepIn deals with a turn that cannot be left to run: at a dialog, or over a cap.
// With again, that has passed by itself. Otherwise more is as for settle.
func (s *session) stepIn(ctx context.Context, at dispatch.Snapshot) (more string, again bool, err error) {
	s.meter()
	switch {
	case s.probingFor != "":
		return "", false, halt{outcome: record.Cancelled, reason: "probe_limit", detail: "a probe gets a few tool calls, and no person's help"}
	case at.State.Status != detect.Blocked:
		s.noteSession()
		s.trees.dismiss(s.run)
		s.meter()
		if report, err := s.collect(ctx); err != nil || report.Reason == "" && s.run.Outcome != record.Question {
			return "", false, err
		}
		s.run.Outcome = record.Running
		return carryOn, false, nil
	}
	// The dialog stays open meanwhile, so that a person, or the next server, still finds it.
	if more, err = s.consult(ctx, cmp.Or(at.State.Detail, "(the question is only on the agent's screen)"), ""); err != nil {
		return "", false, err
	}
	if err := s.agent.DismissQuestion(ctx); fault.Is(err, dispatch.NotReady) || fault.Is(err, dispatch.InputBusy) {
		s.run.Outcome, s.run.Hint = record.Running, ""
		return "", true, nil
	} else if err != nil {
		return "", false, err
	}
	s.meterTurn(ctx)
	return more, false, nil
}

// tally books a turn that is over, and warns of the caps that it has come near.
func (s *session) tally(ctx context.Context, at dispatch.Snapshot) {
	s.meterTurn(ctx)
	_, err := s.allowance()
	if err == nil && at.LastTurn.Outcome == detect.Finished {
		err = s.Books.ProviderServed(s.chain(false)[0].Occupant)
	}
	if err != nil {
		slog.Error("cannot keep the books", "run", s.run.ID, "error", err)
	}
}
