package detect

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/panes/screen"
)

// Report is one OSC 7501 report. An ID marks a record of its own, such as a
// background task; without one it is about the program as a whole.
type Report struct {
	State   screen.State `json:"state"`
	Kind    string       `json:"kind,omitempty"`
	ID      string       `json:"id,omitempty"`
	Message string       `json:"message,omitempty"`
}

// maxRecords bounds what a program can make a Tracker hold.
const maxRecords = 256

// Report takes in a report. Give every one, in order: a turn can begin and end
// within one read of the pty.
func (t *Tracker) Report(status screen.Status, now time.Time) {
	r := Report{State: status.State, Kind: status.Kind, ID: status.ID, Message: status.Message}
	if t.records[""].State == screen.StateError && t.memory.InTurn {
		t.end(Failed, failure(t.errorText()), now) // too late to wait for its text
	}
	t.reportedAt = now
	switch {
	case r.State == screen.StateClear:
		maps.DeleteFunc(t.records, func(id string, _ Report) bool {
			return r.ID == "" || id == r.ID || strings.HasPrefix(id, r.ID+"/")
		})
		t.forgetEnded()
	case r.ID != "" && r.State != screen.StateWorking && r.State != screen.StateBlocked:
		delete(t.records, r.ID)
		t.forgetEnded()
	case r.ID == "" && r.State == screen.StateWorking && t.memory.Left != "" && !t.awaitsBackground() && stillRunning().MatchString(r.Message):
		t.records[""] = Report{State: screen.StateDone}
	case r.ID == "" || len(t.records) < maxRecords || t.records[r.ID].ID != "":
		t.records[r.ID] = r
	}

	switch root := t.records[""]; root.State {
	case screen.StateWorking:
		t.begin(now)
	case screen.StateBlocked:
		if Reason(root.Kind) == Auth && t.memory.InTurn {
			t.end(Failed, t.blockedBy(root), now)
		}
	case screen.StateError:
		if root.Message != "" {
			t.end(Failed, failure(root.Message), now)
		}
	case screen.StateDone, screen.StateIdle:
		t.memory.SaysDone = t.memory.SaysDone || root.State == screen.StateDone
		outcome := t.outcomeOf(root)
		if t.memory.InTurn && (!t.awaitsBackground() || outcome == Interrupted && t.escaped) {
			t.message = cmp.Or(t.message, brief(root.Message))
			t.end(outcome, State{Status: Idle}, now)
		}
	}
}

// outcomeOf tells done from interrupted. The protocol has idle for the second,
// but a simple program may never say anything else.
func (t *Tracker) outcomeOf(root Report) Outcome {
	if root.State == screen.StateIdle && (t.escaped || t.moment != OnStop && (t.memory.SaysDone || t.HasComposer())) {
		return Interrupted
	}
	return Finished
}

// fromReports returns the state, if the agent's reports give one.
func (t *Tracker) fromReports(now time.Time) (State, bool) {
	t.source = "OSC 7501 report"
	for _, r := range t.reports() {
		if r.State == screen.StateBlocked {
			return t.blockedBy(r), true
		}
	}
	root, reported := t.records[""]
	switch {
	case !reported:
		return State{}, false
	case t.replying(root):
		return State{Status: Working, Detail: brief(root.Message)}, true
	case root.State == screen.StateError && t.memory.Failure.Status == "":
		// codex says only "error". Whether that was a rate limit is about to be painted.
		if t.errorText() == "" && t.HasComposer() && !t.passed(t.reportedAt, 2*repaintTime, now) {
			return State{Status: Working}, true
		}
		t.end(Failed, failure(t.errorText()), now)
	case root.State == screen.StateWorking || t.memory.InTurn:
		return State{Status: Working, Reason: Background, Detail: brief(root.Message)}, true
	}
	return t.reportedAtRest(now), true
}

// reportedAtRest checks a report of rest against the screen, since menus and
// some dialogs open without one.
func (t *Tracker) reportedAtRest(now time.Time) State {
	dialog := t.reading.State.Status == Blocked
	if !dialog && (t.reading.Composer || !t.HasComposer()) {
		t.memory.Started = true
		return t.atRest()
	}
	if t.memory.Started && t.state.Status != Unknown &&
		(!t.passed(t.reportedAt, repaintTime, now) || !t.passed(t.composerAt, repaintTime, now)) {
		return t.atRest()
	}
	if dialog {
		t.source = "screen rule"
		return t.reading.State
	}
	return t.unrecognised(now)
}

func (t *Tracker) blockedBy(r Report) State {
	s := State{Status: Blocked, Reason: Reason(r.Kind), Detail: brief(r.Message)}
	switch {
	case s.Reason == Auth:
	case !t.memory.Started, s.Reason != Permission && s.Reason != Question:
		s.Reason = Dialog // the CLIs report their trust dialogs as permissions
	}
	if shown := t.reading.State; shown.Status == Blocked && (s.Detail == "" || shown.Reason == Dialog) {
		s.Detail = shown.Detail
	}
	s.Detail = cmp.Or(s.Detail, brief(r.ID))
	return s
}

// errorText returns the message of a failed turn from the screen or a hook.
func (t *Tracker) errorText() string {
	if t.reading.State.Status == Error {
		return t.reading.State.Detail
	}
	if t.moment == OnFail {
		return t.message
	}
	return ""
}

// reports returns the live records, the program's own first.
func (t *Tracker) reports() []Report {
	return slices.SortedFunc(maps.Values(t.records), func(a, b Report) int { return strings.Compare(a.ID, b.ID) })
}
