package work

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"muster/detect"
	"muster/dispatch"
	"muster/fault"
	"muster/internal/base/duration"
	"muster/internal/store/record"
	"muster/panes/screen"
)

// silent is the reason of a run whose agent printed nothing for too long.
const silent = "silence"

// draft is the reason of a run that waits for a person to send or clear what they typed.
const draft detect.Reason = "draft"

// draftLook is how often a composer with a person's unsent text is looked at,
// since clearing it changes no state.
const draftLook = time.Second

// clock is the time that counts against a run's limits. It stands still while a
// person holds the pane, and, being monotonic, while the machine sleeps.
type clock struct {
	total, quiet time.Duration
	output       uint64
	// look, if it is set, is the longest that the state goes unexamined.
	look time.Duration
	// need is what muster, rather than a dialog, needs of a person.
	need detect.State
}

// await returns when done accepts the agent's state, or the agent has exited.
// Meanwhile it shows whether the run is blocked, and enforces the run's limits
// and, unless it is 0, a bound on the time that the agent itself may take.
func (s *session) await(ctx context.Context, bound time.Duration, done func(dispatch.Snapshot) bool) (dispatch.Snapshot, error) {
	limits := s.settings.Limits
	var waited time.Duration
	for {
		changed, began := s.member.Changed(), time.Now()
		now := s.agent.Snapshot()
		if s.member.Describe().Status == detect.Exited {
			now.State.Status = detect.Exited // its pane was closed
		}
		if now.State.Status == detect.Exited || done(now) {
			s.showBlocked(detect.State{})
			return now, nil
		}
		blocked, held := s.showBlocked(now.State), s.member.Held()
		switch {
		case s.limits.total >= time.Duration(limits.Run):
			return now, timedOut("run_limit", fmt.Sprintf("it reached the limit of %s for one run (limits.run)", limits.Run))
		case s.limits.quiet >= time.Duration(limits.Silence):
			return now, timedOut(silent, fmt.Sprintf("%s printed nothing for %s (limits.silence)", s.run.Agent, limits.Silence))
		case bound > 0 && waited >= bound:
			return now, fault.New(dispatch.NotReady, "%s gave no sign of being ready within %s", s.run.Agent, duration.Duration(bound)).
				WithHint("see its screen with `muster agent read %s`", s.run.Name)
		}

		nap := min(time.Duration(limits.Run)-s.limits.total, time.Duration(limits.Silence)/10)
		if bound > 0 && !blocked {
			nap = min(nap, bound-waited)
		}
		if s.limits.look > 0 && !blocked {
			nap = min(nap, s.limits.look)
		}
		if s.limits.need.Reason == draft {
			nap = min(nap, draftLook)
		}
		if err := sleep(ctx, changed, nap, held); err != nil {
			return now, err
		}
		// Any time beyond the nap is time in which nothing ran, as on a paused virtual machine.
		if spent := min(time.Since(began), nap); !held {
			s.limits.total += spent
			if s.limits.quiet += spent; blocked || s.printed() {
				s.limits.quiet = 0
			}
			if !blocked {
				waited += spent
			}
		}
	}
}

// sleep waits for a change or, unless the clock is paused, for some time.
func sleep(ctx context.Context, changed <-chan struct{}, nap time.Duration, paused bool) error {
	timer := time.NewTimer(nap)
	defer timer.Stop()
	if paused {
		timer.Stop()
	}
	select {
	case <-changed:
	case <-timer.C:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// printed reports whether the agent's screen has changed since it was last asked.
func (s *session) printed() bool {
	before := s.limits.output
	if term, err := s.Mux.Terminal(s.member.Profile().Pane); err == nil {
		term.View(func(shown *screen.Screen) { s.limits.output = shown.Version() })
	}
	return s.limits.output != before
}

// call says that the run needs a person for something that is not a dialog. An empty reason takes that back.
func (s *session) call(reason detect.Reason, detail string) {
	if s.limits.need = (detect.State{}); reason != "" {
		s.limits.need = detect.State{Status: detect.Blocked, Reason: reason, Detail: detail}
	}
}

// showBlocked keeps the run's outcome in step with whether it needs a person, and reports that.
func (s *session) showBlocked(state detect.State) bool {
	if state.Status != detect.Blocked && state.Status != "" {
		state = s.limits.need
	}
	blocked := state.Status == detect.Blocked
	if blocked == (s.run.Outcome == record.Blocked) && (!blocked || s.run.Reason == string(state.Reason)) {
		return blocked
	}
	patience := time.Time{}
	s.run.Outcome, s.run.Reason, s.run.Detail, s.run.Hint = record.Running, "", "", ""
	if blocked {
		patience = time.Now().Add(time.Duration(s.settings.Limits.Grace))
		s.run.Outcome, s.run.Reason, s.run.Detail, s.run.Hint = record.Blocked, string(state.Reason), state.Detail, s.remedy(state)
	}
	s.job.mu.Lock()
	s.job.patience = patience
	s.job.mu.Unlock()
	if err := s.save(); err != nil {
		slog.Error("cannot store a run", "run", s.run.ID, "error", err)
	}
	if blocked {
		s.doing("%s needs a person", s.run.Agent)
		s.tell(record.EventNeedsPerson, "%s is %s; %s", s.run.Agent, state, s.run.Hint)
	} else {
		s.doing("%s is working", s.run.By())
	}
	return blocked
}

func (s *session) remedy(state detect.State) string {
	attach := "`muster attach " + s.run.Name + "`"
	switch {
	case state.Reason == detect.Auth:
		return "log in with " + attach + ", or set its key and run `muster retry " + s.run.Task + "`"
	case state.Reason == detect.Dialog && s.run.Delivered == 0 && len(s.settings.Kinds[s.run.Agent].Trust) > 0 && !s.Project.Trusted():
		return "answer it with " + attach + ", or run `muster trust` and `muster retry " + s.run.Task + "`"
	}
	return "answer it with " + attach
}
