package dispatch

import (
	"context"
	"errors"
	"slices"

	"muster/detect"
	"muster/fault"
)

// Ready returns once the agent has started. It fails with Blocked if a dialog
// comes first, and with NotRunning if the agent exits.
func (a *Agent) Ready(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for {
		switch a.state.Status {
		case detect.Exited:
			return a.notRunning()
		case detect.Blocked:
			return a.blocked()
		case detect.Idle, detect.Working, detect.Error:
			return nil
		}
		if err := a.pause(ctx, a.looked); errors.Is(err, context.DeadlineExceeded) {
			return fault.New(fault.Timeout, "%s gave no sign of being ready in time%s", a.options.Kind.Name, a.lastLines()).
				WithHint("see `muster agent explain`, or allow more time with --timeout").Temporary()
		} else if err != nil {
			return fault.From(err)
		}
	}
}

// Until says what a Wait is for.
type Until struct {
	// Turn is the turn to wait on. The default is the latest, queued ones included.
	Turn string
	// Statuses, if any, end the wait in place of the turn's end. With Turn, only
	// those from its beginning on count.
	Statuses []detect.Status
}

// Wait returns once the turn has settled, or the agent is blocked or has exited.
// The Snapshot's LastTurn is the turn that was waited on, if it has begun. With
// Statuses it returns at the first of those, and an exit is an error. The
// Snapshot is valid with an error too.
func (a *Agent) Wait(ctx context.Context, until Until) (Snapshot, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.refresh()
	c, r := a.latest, a.ledger.byID(until.Turn)
	if r == nil && until.Turn != "" {
		return c.Snapshot, errNoTurn(until.Turn)
	}
	if len(until.Statuses) > 0 {
		return a.waitStatus(ctx, c, r, until.Statuses)
	}
	if a.keyboard.unechoed() { // keys may just have answered a dialog or begun a turn
		a.watch(ctx, echoTime, func() bool { return a.latest.State != c.State || !a.keyboard.unechoed() })
	}
	for {
		if r == nil {
			r = a.ledger.newest()
		}
		s := a.latest.Snapshot
		status := s.State.Status
		switch {
		case r != nil && r.Failure != nil && status != detect.Exited:
			return s, r.Failure
		case r != nil && r.over():
			if s.LastTurn.ID != r.ID {
				s.LastTurn, s.Message = r.turn(), r.message
			}
			return s, nil
		case status == detect.Blocked, status == detect.Exited,
			r == nil && status != detect.Starting && status != detect.Working:
			return s, nil
		}
		if err := a.pause(ctx, a.latest.done); err != nil {
			return a.latest.Snapshot, a.waitFailed(err)
		}
	}
}

// waitStatus follows every change from c on, so that it cannot miss a brief status.
func (a *Agent) waitStatus(ctx context.Context, c *change, r *record, statuses []detect.Status) (Snapshot, error) {
	begun := r == nil || !r.turn().Queued
	for ; ; c = c.next {
		begun = begun || c.LastTurn.ID == r.ID
		switch status := c.State.Status; {
		case (begun || status == detect.Exited) && slices.Contains(statuses, status):
			return c.Snapshot, nil
		case status == detect.Exited:
			return c.Snapshot, a.notRunning()
		case r != nil && r.Failure != nil:
			return c.Snapshot, r.Failure
		}
		if err := a.pause(ctx, c.done); err != nil {
			return a.latest.Snapshot, a.waitFailed(err)
		}
	}
}

func errNoTurn(id string) error {
	return fault.New(TurnNotFound, "the agent has no turn %q", id).WithHint("use the id that `muster agent prompt` gave")
}

func (a *Agent) waitFailed(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.New(fault.Timeout, "timed out; the agent is %s", a.state).WithHint("wait again, or allow more time with --timeout").Temporary()
	}
	return fault.From(err)
}
