package dispatch

import (
	"context"
	"slices"
	"strings"
	"time"

	"muster/detect"
	"muster/fault"
	"muster/panes/keys"
	"muster/panes/screen"
)

const (
	// stepLimit bounds each step of a submit: the write, its arrival, the turn's start.
	stepLimit = 10 * time.Second
	// enterInterval is how long an Enter is given to take effect.
	enterInterval = 300 * time.Millisecond
	// silenceLimit is how long a program with no composer rules gets to show a paste.
	silenceLimit = 3 * time.Second
	// recoveryLimit is how long a prompt in flight is given by a server that is
	// leaving, and by the next.
	recoveryLimit = 2 * time.Second
)

// submission is the delivery of one prompt. It has the pane's input to itself.
type submission struct {
	*record
	entered bool          // Enter was pressed
	hooked  bool          // the submit hook named this prompt
	edges   []detect.Edge // since Enter, until it is known whose they are
}

func (s *submission) confirmed() bool { return s.Phase != sending }

// startSubmission delivers in the background, so that no caller's fate affects it.
func (a *Agent) startSubmission(r *record) {
	a.ledger.move(r, sending)
	r.Before = a.pane.Tally()
	a.submitWith(&submission{record: r}, func(s *submission) {
		var unsaved *fault.Error
		if a.unlocked(func() { unsaved = a.commit() }); unsaved != nil {
			a.ledger.withdraw(r, unsaved) // only its record keeps a crash from leading to a second paste
			return
		}
		a.watch(a.ctx, 2*echoTime, func() bool { return !a.tracker.Trailing() })
		a.eraseLeftover()
		obstacle := a.obstacle()
		if a.ctx.Err() != nil {
			obstacle = errClosed()
		}
		switch {
		case r.Phase != sending:
		case obstacle == nil:
			if err := a.submit(s, r.Text); err != nil && a.ctx.Err() == nil {
				a.ledger.fail(r, err)
			}
		case a.state.Status == detect.Exited:
			a.ledger.withdraw(r, obstacle)
		default:
			a.ledger.takeBack(r, obstacle)
		}
	})
}

func (a *Agent) submitWith(s *submission, steps func(*submission)) {
	a.sending = s
	a.watchers++
	a.workers.Go(func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.contain(func() { steps(s) })
		a.watchers--
		a.contain(func() { a.release(s) })
		a.refresh()
	})
}

// release gives the pane's input back.
func (a *Agent) release(s *submission) {
	if a.sending == s {
		a.sending = nil
		a.disown(s)
		a.flushKeys()
	}
}

// submit pastes, sees the text arrive, presses Enter and sees the turn begin.
func (a *Agent) submit(s *submission, text string) *fault.Error {
	if !s.Raw {
		text = shape(text, s.ID)
	}
	before, lastTurn := a.view.Rows, a.ledger.Last
	ctx, cancel := context.WithTimeout(a.ctx, stepLimit)
	defer cancel()
	var err error
	a.unlocked(func() { err = a.pane.Send(ctx, keys.Paste(text, screen.Modes{BracketedPaste: true})) })
	if err != nil {
		return a.stalled(s, "it did not read the paste: "+err.Error())
	}
	if !a.awaitArrival(text, before, lastTurn) {
		return a.stalled(s, "the paste never showed in its composer")
	}
	a.ledger.setDraft(true)
	return a.enter(s, isCommand(text))
}

// enter presses Enter until the turn begins, for as long as that is safe.
func (a *Agent) enter(s *submission, command bool) *fault.Error {
	for deadline := time.Now().Add(stepLimit); time.Now().Before(deadline) && a.ctx.Err() == nil; {
		if a.enterIsSafe(s) {
			a.disown(s)
			s.entered = true
			_ = a.pane.Type([]byte{'\r'}) // fails only for a pane that has exited, which is seen below
		}
		if a.watch(a.ctx, enterInterval, s.confirmed) {
			return nil
		}
		if s.entered && command && a.tracker.Reading().Draft == "" {
			// The CLI took it and ran it itself.
			a.ledger.move(s.record, settled)
			a.ledger.setDraft(false)
			s.Outcome, a.ledger.Last = detect.Finished, s.ID
			return nil
		}
		if a.state.Status == detect.Exited || a.derailed() && len(s.edges) == 0 {
			break
		}
	}
	return a.stalled(s, "no turn began")
}

// awaitArrival reports whether the paste may be submitted.
func (a *Agent) awaitArrival(text string, before []string, lastTurn string) bool {
	if a.tracker.HasComposer() {
		shown := func() bool { return a.tracker.Reading().Draft != "" }
		a.watch(a.ctx, stepLimit, func() bool { return shown() || a.derailed() })
		return shown()
	}
	if a.keyboard.neverEchoes {
		a.refresh()
		return a.ledger.Last == lastTurn && !a.derailed()
	}
	text = unspaced(text)
	const sample = 16
	marks := []string{text[:min(sample, len(text))], text[max(0, len(text)-sample):], "[Paste", "[paste"}
	old := unspaced(strings.Join(before, ""))
	shown := func() bool {
		now := unspaced(strings.Join(a.view.Rows, ""))
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Count(now, mark) > strings.Count(old, mark) })
	}
	a.watch(a.ctx, silenceLimit, func() bool { return shown() || a.derailed() })
	if shown() {
		a.keyboard.echoes = true
		return true
	}
	// Not every program shows its input. Enter is harmless if nothing else happened meanwhile.
	undisturbed := a.ledger.Last == lastTurn && !a.derailed()
	a.keyboard.neverEchoes = undisturbed && !a.keyboard.echoes && slices.Equal(before, a.view.Rows)
	return undisturbed
}

// derailed reports whether the agent has left both its composer and its work.
func (a *Agent) derailed() bool { return !a.atRest() && a.state.Status != detect.Working }

// enterIsSafe reports whether Enter would submit our text. At a dialog it would approve.
func (a *Agent) enterIsSafe(s *submission) bool {
	return a.atRest() && !a.tracker.Trailing() && !s.hooked && a.inForeground() && (!a.tracker.HasComposer() || a.tracker.Reading().Draft != "")
}

// attribute holds back the turn that follows our Enter until the evidence ties
// it to our prompt, and returns the edges that can be applied.
func (a *Agent) attribute(edges []detect.Edge) []detect.Edge {
	s := a.sending
	if s == nil || !s.entered {
		return edges
	}
	s.edges = append(s.edges, edges...)
	needsHook := a.tracker.Hooked() && !a.tracker.HasComposer()
	if len(s.edges) == 0 || !s.hooked && (needsHook || a.tracker.Reading().Draft != "") {
		return nil
	}
	edges, s.edges = s.edges, nil
	a.ledger.move(s.record, running)
	a.ledger.setDraft(false)
	a.keyboard.ownTurn = s.ID
	a.release(s)
	return edges
}

// disown records the turns that were held back as someone else's.
func (a *Agent) disown(s *submission) {
	edges := s.edges
	s.edges = nil
	a.apply(edges)
	if a.state.Status == detect.Exited {
		a.ledger.settle(detect.Failed, a.ledger.Message)
	}
}

// noteSubmitted takes in the beginning of a prompt that the CLI says it accepted.
func (a *Agent) noteSubmitted(prompt string) {
	id := taggedTurn(prompt)
	if s := a.sending; s != nil && s.entered && (s.ID == id || s.Raw) {
		s.hooked = true
	} else if r := a.ledger.byID(id); r != nil && r.Phase == undelivered {
		a.ledger.move(r, running) // it was left in the composer, and a person sent it
	}
}

func (a *Agent) stalled(s *submission, why string) *fault.Error {
	return fault.New(Stalled, "prompt %s was not confirmed: %s, and the agent is %s%s", s.ID, why, a.state, a.lastLines()).
		WithHint("the text may be in its composer; look with `muster agent read` before you send it again")
}
