package dispatch

import (
	"context"
	"time"

	"muster/detect"
	"muster/fault"
	"muster/panes/screen"
)

// The least time between two readings of a screen that keeps changing. Reports
// and hooks are never held back.
const (
	lookInterval  = 25 * time.Millisecond
	watchInterval = 2 * time.Millisecond // while a caller waits on the screen
)

// follow refreshes the agent whenever there may be something new.
func (a *Agent) follow() {
	var painted <-chan struct{} = a.inbox.painted
	var rested <-chan time.Time
	for {
		a.mu.Lock()
		due, interval, exited := a.nextDeadline(), lookInterval, a.state.Status == detect.Exited
		if a.watchers > 0 {
			interval = watchInterval
		}
		looked := a.looked
		a.mu.Unlock()
		if exited {
			return
		}
		select {
		case <-a.ctx.Done():
			return
		case <-a.pane.Done():
			a.Ended()
			return
		case <-looked: // someone else refreshed, which may move the deadline or need the screen
			painted, rested = a.inbox.painted, nil
			continue
		case <-rested:
			painted, rested = a.inbox.painted, nil
			continue
		case <-painted:
			painted, rested = nil, time.After(interval)
		case <-a.inbox.reported:
		case <-due:
		}
		a.mu.Lock()
		a.refresh()
		a.mu.Unlock()
	}
}

// nextDeadline returns nil unless the mere passing of time can change something.
func (a *Agent) nextDeadline() <-chan time.Time {
	due := a.tracker.Deadline()
	if echoed := a.keyboard.echoDue; !echoed.IsZero() && (due.IsZero() || echoed.Before(due)) {
		due = echoed
	}
	if due.IsZero() {
		return nil
	}
	return time.After(time.Until(due))
}

// refresh brings everything up to date with the pane. Like every unexported
// method that does not say otherwise, it needs a.mu.
func (a *Agent) refresh() {
	if a.ctx.Err() != nil {
		return
	}
	a.contain(a.update)
	close(a.looked)
	a.looked = make(chan struct{})
}

func (a *Agent) update() {
	now := time.Now()
	a.look(now)
	a.keyboard.tick(now, a.atRest() && a.tracker.Reading().Composer && a.tracker.Reading().Draft == "")
	if a.state.Status != detect.Exited {
		var edges []detect.Edge
		a.state, edges = a.tracker.Update(now)
		a.ledger.remember(a.tracker.Memory(), a.pane)
		a.apply(a.attribute(edges))
	}
	a.advanceQueue()
	if a.sending == nil || len(a.sending.edges) == 0 || a.state.Status == detect.Exited { // else it is not yet known whose turn this is
		a.publish(a.state)
	}
}

// look hands the tracker the new reports, and the screen if it matters.
func (a *Agent) look(now time.Time) {
	var wanted bool
	a.pane.View(func(s *screen.Screen) {
		reports := a.inbox.take(s, a.reseed)
		a.reseed, a.tally = false, a.pane.Tally()
		for _, report := range reports {
			a.tracker.Report(report, now)
		}
		wanted = a.watchers > 0 || a.tracker.NeedsScreen()
		a.inbox.wanted.Store(wanted)
		if wanted {
			a.view = detect.Capture(s)
		}
	})
	if wanted {
		a.tracker.See(a.view, now)
	}
}

// apply opens and settles turns, and publishes each step.
func (a *Agent) apply(edges []detect.Edge) {
	for i, edge := range edges {
		if edge.Outcome == "" {
			a.ledger.begin()
		} else {
			a.ledger.settle(edge.Outcome, edge.Message)
		}
		if edge.Outcome == detect.Interrupted {
			a.keyboard.echoDue = time.Now().Add(echoTime) // the CLI may be about to paint the prompt back
		}
		if i < len(edges)-1 || edge.State.Status != a.state.Status && edge.Outcome == "" {
			a.publish(edge.State)
		}
	}
}

func (a *Agent) publish(state detect.State) {
	s := a.ledger.snapshot()
	s.State, s.Since = state, a.latest.Since
	if state.Status != a.latest.State.Status {
		s.Since = time.Now()
	}
	if s == a.latest.Snapshot && !a.ledger.unannounced {
		return
	}
	a.ledger.unannounced = false
	previous := a.latest
	a.latest = &change{Snapshot: s, done: make(chan struct{})}
	previous.next = a.latest
	close(previous.done)
}

// announce saves and reports each change, away from every lock.
func (a *Agent) announce(c *change) {
	for {
		select {
		case <-a.ctx.Done():
			return
		case <-c.done:
		}
		changed := c.next.Snapshot != c.Snapshot
		c = c.next
		if changed && a.options.OnChange != nil && a.ctx.Err() == nil {
			_ = fault.Contain("announcing an agent's change", func() { a.options.OnChange(c.Snapshot) })
		}
		_ = a.save() // the next change tries again, and no prompt is sent without it
	}
}

// save stores the ledger if it changed. It takes a.mu itself.
func (a *Agent) save() *fault.Error {
	if a.options.Save == nil {
		return nil
	}
	a.saveMu.Lock()
	defer a.saveMu.Unlock()
	a.mu.Lock()
	blob := a.ledger.unsavedBlob()
	a.mu.Unlock()
	if blob == nil {
		return nil
	}
	err := fault.Try("saving an agent's turns", func() error { return a.options.Save(blob) })
	if err == nil {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.ledger.unsaved = true
	return errNotSaved(err)
}

// commit is save for a prompt's record, which must outlast even the machine.
func (a *Agent) commit() *fault.Error {
	if unsaved := a.save(); unsaved != nil || a.options.Sync == nil {
		return unsaved
	}
	if err := a.options.Sync(); err != nil {
		return errNotSaved(err)
	}
	return nil
}

func errNotSaved(cause error) *fault.Error {
	return fault.New(NotSaved, "the prompt was not sent, because its record cannot be stored: %w", cause).
		WithHint("free some disk space, or run `muster doctor`, and send it again").Temporary()
}

// watch reports whether ready came true within the limit. It is called, and calls
// ready, with a.mu held, and releases it while it waits.
func (a *Agent) watch(ctx context.Context, limit time.Duration, ready func() bool) bool {
	a.watchers++
	defer func() { a.watchers-- }()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for a.refresh(); !ready(); {
		if a.pause(ctx, a.looked) != nil {
			a.refresh() // a starved process may wake to the limit and the evidence together
			return ready()
		}
	}
	return true
}

// pause releases a.mu until the event, or fails when ctx or the Agent ends.
func (a *Agent) pause(ctx context.Context, event <-chan struct{}) error {
	a.mu.Unlock()
	defer a.mu.Lock()
	select {
	case <-event:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-a.ctx.Done():
		return errClosed()
	}
}

func errClosed() *fault.Error {
	return fault.New(NotRunning, "this server no longer follows the agent").WithHint("see `muster agent list`").Temporary()
}
