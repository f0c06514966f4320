package dispatch

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"muster/detect"
	"muster/fault"
)

// wholeWrite is the most text that every pty takes in one piece, with its tag and brackets.
const wholeWrite = 950

// History is what a saved value says of an agent that need not be running.
type History struct{ ledger ledger }

// Recall reads a value that was given to Options.Save. One that cannot be read is an empty history.
func Recall(saved []byte) History {
	var l ledger
	if json.Unmarshal(saved, &l) != nil || l.Version != ledgerVersion || slices.Contains(l.Records, nil) {
		l = ledger{Version: ledgerVersion}
	}
	return History{l}
}

// Conversation returns the newest session id, or "" while there is nothing to resume.
func (h History) Conversation() string {
	if r := h.ledger.first(sending); h.ledger.Last == "" && (r == nil || h.ledger.transcribed(r) != arrived) {
		return ""
	}
	return h.ledger.SessionID
}

// Received reports whether the prompt with a Prompt.ID is known to have reached the agent.
func (h History) Received(id string) bool {
	r := h.ledger.byKey(id)
	return r != nil && (r.Phase == running || r.Phase == settled || h.ledger.transcribed(r) == arrived)
}

// Turn returns the turn with that id.
func (h History) Turn(id string) (Turn, error) {
	if r := h.ledger.byID(id); r != nil {
		return r.turn(), nil
	}
	return Turn{}, errNoTurn(id)
}

// restore continues a saved ledger. If the agent is now another process, its turn is over.
func restore(saved []byte, pane Pane) ledger {
	l := Recall(saved).ledger
	r := l.first(sending)
	switch {
	case l.Group != pane.ForegroundGroup():
		l.Group, l.Memory, l.Draft = 0, detect.Memory{}, false
		if r != nil {
			l.judgeByTranscript(r)
		}
		l.settle(detect.Interrupted, l.Message)
	case r != nil && r.Before.Sends == pane.Tally().Sends:
		l.takeBack(r, errNotSent(r))
	}
	l.Memory.InTurn = l.first(running) != nil
	return l
}

// judgeByTranscript decides a prompt that was on its way to a process that is gone.
func (l *ledger) judgeByTranscript(r *record) {
	switch l.transcribed(r) {
	case arrived:
		l.move(r, running)
		l.Last = r.ID
	case absent:
		l.takeBack(r, errNotSent(r))
	case unknown:
		l.fail(r, errInFlight(r))
	}
}

// recoverSubmission takes over a prompt that the last server had begun to paste.
// It never pastes: the turn has begun, or the text gets its Enter, or the prompt has failed.
func (a *Agent) recoverSubmission(r *record) {
	a.submitWith(&submission{record: r, entered: true}, func(s *submission) {
		if a.catchUp(s); s.confirmed() {
			return
		}
		if a.pastedWhole(s) && a.enter(s, s.Raw && isCommand(s.Text)) == nil {
			return
		}
		if a.catchUp(s); !s.confirmed() && a.ctx.Err() == nil {
			a.ledger.fail(r, errInFlight(r))
		}
	})
}

// catchUp looks for a turn that began while no server followed the agent.
func (a *Agent) catchUp(s *submission) {
	if a.refresh(); s.confirmed() {
		return
	}
	if !a.tracker.Reporting() && a.ledger.transcribed(s.record) == arrived {
		s.hooked = true
	}
	if s.hooked && !a.tracker.Reporting() || a.tally.Turns > s.Before.Turns && len(s.edges) == 0 {
		a.tracker.Missed(time.Now())
		a.refresh()
	}
}

// pastedWhole reports whether Enter would submit all of the text, and not a part.
func (a *Agent) pastedWhole(s *submission) bool {
	if a.tally.Sends > s.Before.Sends+1 {
		return true
	}
	shown := func() bool {
		return a.tracker.Reading().Draft != "" || strings.Contains(unspaced(strings.Join(a.view.Rows, "")), unspaced(tag(s.ID)))
	}
	return len(s.Text) <= wholeWrite && a.watch(a.ctx, recoveryLimit, shown)
}

func errNotSent(r *record) *fault.Error {
	return fault.New(NotReady, "the server stopped before prompt %s arrived", r.ID).WithHint("send it again").Temporary()
}

func errInFlight(r *record) *fault.Error {
	return fault.New(InDoubt, "the server stopped while it was sending prompt %s, which may or may not have arrived", r.ID).
		WithHint("look with `muster agent read` before you send it again")
}

// contain runs work with a.mu held. A panic in it fails the turn under way, and
// the agent is read afresh.
func (a *Agent) contain(work func()) {
	bug := fault.Contain("following "+a.options.Kind.Name, work)
	if bug == nil {
		return
	}
	failure := detect.State{Status: detect.Error, Detail: bug.Message}
	if s := a.sending; s != nil && !s.confirmed() {
		s.edges = nil
		a.ledger.fail(s.record, fault.New(Stalled, "prompt %s was not confirmed: %w", s.ID, bug))
	}
	a.ledger.settle(detect.Failed, bug.Message)
	a.tracker = a.options.tracker(detect.Memory{Started: a.ledger.Memory.Started, Failure: failure}, time.Now())
	a.reseed = true
	if a.state.Status != detect.Exited {
		a.state = failure
	}
	a.publish(a.state)
}

// unlocked runs work without a.mu.
func (a *Agent) unlocked(work func()) {
	a.mu.Unlock()
	defer a.mu.Lock()
	work()
}
