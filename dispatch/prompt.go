package dispatch

import (
	"context"
	"strings"

	"muster/detect"
	"muster/fault"
	"muster/panes/screen"
)

const (
	maxQueue = 100
	maxKey   = 200
)

// Prompt is text for an agent.
type Prompt struct {
	Text  string
	ID    string // a repeat sends nothing, and returns the first call's turn or failure
	Queue bool   // if the agent cannot take it now, deliver it later, in order
	Raw   bool   // add no tag, and let a slash or shell command through
}

// Prompt delivers text and returns once its turn is seen to begin, or at once if
// it is queued. A delivery that has started goes on even if ctx ends. Every error
// but Stalled, InDoubt and that of ctx means that nothing was sent.
func (a *Agent) Prompt(ctx context.Context, p Prompt) (Turn, error) {
	text, err := cleanText(p.Text)
	if err != nil {
		return Turn{}, err
	}
	if len(p.ID) > maxKey {
		return Turn{}, fault.New(fault.TooLarge, "the prompt's id is %d bytes; the limit is %d", len(p.ID), maxKey).WithHint("use a shorter --id")
	}
	p.Text = text
	turn, err := a.admit(ctx, p)
	if turn.Queued {
		if unsaved := a.commit(); unsaved != nil && a.unqueue(turn.ID, unsaved) {
			return Turn{}, unsaved
		}
	}
	return turn, err
}

// unqueue withdraws a prompt unless its delivery has begun. It takes a.mu itself.
func (a *Agent) unqueue(id string, why *fault.Error) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	r := a.ledger.byID(id)
	if r == nil || r.Phase != queued {
		return false
	}
	a.ledger.withdraw(r, why)
	a.refresh()
	return true
}

// admit takes a.mu itself.
func (a *Agent) admit(ctx context.Context, p Prompt) (Turn, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.refresh()
	if !p.Queue {
		a.watch(ctx, 2*echoTime, func() bool { return a.ledger.byKey(p.ID) != nil || !a.inFlux() })
	}
	if a.closing {
		return Turn{}, errClosed()
	}
	r := a.ledger.byKey(p.ID)
	if r == nil {
		if err := ctx.Err(); err != nil {
			return Turn{}, fault.From(err)
		}
		var refusal *fault.Error
		if r, refusal = a.accept(p); refusal != nil {
			return Turn{}, refusal
		}
	}
	for r.Phase == sending {
		if err := a.pause(ctx, a.looked); err != nil {
			return Turn{ID: r.ID}, fault.From(err).WithHint("the prompt may still arrive; see `muster agent wait --turn %s`", r.ID)
		}
	}
	if r.Failure != nil {
		return r.turn(), r.Failure
	}
	return r.turn(), nil
}

// accept starts to send a new prompt, queues it or refuses it.
func (a *Agent) accept(p Prompt) (*record, *fault.Error) {
	refusal := a.refusal()
	waiting := a.ledger.queueLength()
	switch {
	case refusal != nil && (!p.Queue || refusal.Code == NotRunning):
		return nil, refusal
	case p.Queue && waiting >= maxQueue:
		return nil, fault.New(Busy, "the agent's queue is full, at %d prompts", maxQueue).WithHint("wait for it with `muster agent wait`").Temporary()
	}
	r := a.ledger.add(&record{Key: p.ID, Phase: queued, Text: p.Text, Raw: p.Raw, Queue: p.Queue})
	if !p.Queue {
		a.startSubmission(r) // passes a held queue, which is how to try the provider again
	}
	a.refresh()
	return r, nil
}

// advanceQueue sends the oldest queued prompt if it can. After a turn that the
// provider rejected, the rest would only be rejected too.
func (a *Agent) advanceQueue() {
	r := a.ledger.first(queued)
	if r != nil && !a.closing && a.atRest() && a.state.Reason != detect.RateLimit && a.state.Reason != detect.Auth && a.refusal() == nil {
		a.startSubmission(r)
	}
}

// atRest reports whether the agent is between turns. claude calls a refused key
// blocked, but shows no dialog and waits for the next prompt.
func (a *Agent) atRest() bool {
	return a.state.Status == detect.Idle || a.state.Status == detect.Error ||
		a.state.Reason == detect.Auth && a.tracker.Reading().Composer
}

// inFlux reports whether a refusal now might only be a screen that lags behind.
func (a *Agent) inFlux() bool {
	reading := a.tracker.Reading()
	return a.keyboard.unechoed() || a.tracker.Trailing() ||
		a.sending == nil && a.atRest() && a.tracker.HasComposer() && (!reading.Composer || reading.Draft != "" && !a.leftover())
}

// refusal says why no prompt can start now, or returns nil.
func (a *Agent) refusal() *fault.Error {
	if a.sending != nil && a.state.Status != detect.Exited {
		return errBusy()
	}
	return a.obstacle()
}

// obstacle says why it is not safe to paste, or returns nil.
func (a *Agent) obstacle() *fault.Error {
	reading, hasComposer := a.tracker.Reading(), a.tracker.HasComposer()
	switch {
	case a.state.Status == detect.Exited:
		return a.notRunning()
	case a.keyboard.held:
		return fault.New(InputBusy, "a person has taken over the agent's pane").WithHint("use --queue, or wait until they leave it").Temporary()
	case a.state.Status == detect.Working, a.tracker.Trailing():
		return errBusy()
	case a.state.Status == detect.Blocked && !a.atRest():
		return a.blocked()
	case a.state.Status == detect.Starting:
		return fault.New(NotReady, "the agent is still starting").WithHint("use --queue, or wait with `muster agent wait`").Temporary()
	case !a.atRest(), hasComposer && !reading.Composer:
		return fault.New(NotReady, "the agent shows a screen that no rule knows%s", a.lastLines()).WithHint("see `muster agent explain`").Temporary()
	case !a.inForeground():
		return fault.New(NotReady, "another program has the agent's terminal").WithHint("see `muster pane process-info`").Temporary()
	case reading.Draft != "" && !a.leftover(), a.keyboard.unechoed(), !hasComposer && a.ledger.Draft:
		return fault.New(InputBusy, "there is unsent text in the agent's composer").
			WithHint("use --queue, or clear it with `muster agent send-keys NAME ctrl+u`").Temporary()
	}
	return nil
}

func (a *Agent) inForeground() bool { return a.pane.ForegroundGroup() == a.ledger.Group }

func errBusy() *fault.Error {
	return fault.New(Busy, "the agent is working").WithHint("use --queue, or wait with `muster agent wait`").Temporary()
}

func (a *Agent) blocked() *fault.Error {
	return fault.New(Blocked, "the agent is %s", a.state).WithHint("answer it in `muster attach`")
}

func (a *Agent) notRunning() *fault.Error {
	return fault.New(NotRunning, "%s has exited%s", a.options.Kind.Name, a.lastLines()).WithHint("start it again with `muster agent start`")
}

// lastLines returns the bottom of the screen, to end an error message with.
func (a *Agent) lastLines() string {
	var view detect.View
	a.pane.View(func(s *screen.Screen) { view = detect.Capture(s) })
	lines := view.Tail(10)
	if len(lines) == 0 {
		return ""
	}
	return "; its screen ends:\n  " + strings.Join(lines, "\n  ")
}
