package work

import (
	"context"
	"fmt"

	"muster/dispatch"
	"muster/fault"
	"muster/internal/store/record"
)

// maxRevivals is how many times one run's agent is resumed unasked. Whatever
// keeps killing it, such as a lack of memory, is then a person's to mend.
const maxRevivals = 3

// persevere is converse, taken up again when the agent is lost through no fault of its own.
func (s *session) persevere(ctx context.Context, earlier record.Run) error {
	for revivals := 0; ; revivals++ {
		err := s.converse(ctx, earlier)
		switch {
		case err == nil, ctx.Err() != nil, revivals == maxRevivals:
			return err
		case fault.Is(err, dispatch.InDoubt):
			// Its composer may hold part of a prompt. A new process has none, and the branch shows what was done.
			s.tell(record.EventWarning, "%s may not have all of its prompt, so it is started again", s.run.Agent)
			s.noteSession()
			s.trees.dismiss(s.run)
		case s.killed(err):
			s.tell(record.EventWarning, "%s was killed, so it is resumed (%d of %d)", s.run.Agent, revivals+1, maxRevivals)
		default:
			return err
		}
		s.call("", "")
		s.run.Outcome = record.Running
		earlier = s.run
	}
}

// killed reports whether a step failed because a signal ended the agent.
func (s *session) killed(err error) bool {
	return (fault.Is(err, dispatch.NotRunning) || fault.Is(err, dispatch.Stalled)) && s.member != nil && s.member.Killed()
}

// promptID names the prompt of the run's latest turn.
func (s *session) promptID() string { return fmt.Sprintf("%s/%d", s.run.ID, s.run.Turn) }

// briefed reports whether an agent that was cut off had any briefing. The last may have
// reached it with nobody left to note that.
func (s *session) briefed() bool {
	if m := s.Roster.OfRun(s.run.ID); m != nil && m.History().Received(s.promptID()) {
		s.run.Delivered = s.run.Turn
	}
	return s.run.Delivered > 0
}
