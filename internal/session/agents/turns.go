package agents

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"muster/detect"
	"muster/dispatch"
	"muster/fault"
)

// exitBound is how long a pane that takes no more input may take to report its exit.
const exitBound = time.Second

// History returns what is stored of the agent's turns, whether or not it is running.
func (m *Member) History() dispatch.History { return dispatch.Recall(m.savedLedger()) }

func (m *Member) savedLedger() []byte {
	saved, err := m.roster.ledgers.Get(m.name)
	if err != nil {
		slog.Error("cannot read an agent's turns", "agent", m.name, "error", err)
	}
	return saved
}

func (m *Member) saveLedger(ledger []byte) error {
	err := m.roster.ledgers.Put(m.name, ledger)
	if err != nil {
		slog.Error("cannot store an agent's turns", "agent", m.name, "error", err)
	}
	return err
}

// Killed reports whether a signal that muster did not send ended the agent. So it
// does for an exit whose status went with a dead keeper.
func (m *Member) Killed() bool {
	m.mu.Lock()
	term, ours := m.term, m.gone || m.profile.Asleep
	m.mu.Unlock()
	if term == nil || ours {
		return false
	}
	select {
	case <-term.Done():
	case <-time.After(exitBound):
	}
	exit, done := term.Exit()
	const signalled = 128 // as shells, and the launchers of CLIs, report it
	return done && (exit.Code > signalled || exit.Code < 0)
}

// Prompt rouses the agent and delivers a prompt, even if it is just falling asleep.
func (m *Member) Prompt(ctx context.Context, prompt dispatch.Prompt) (*dispatch.Agent, dispatch.Turn, error) {
	for {
		agent, err := m.Rouse(ctx)
		if err != nil {
			return nil, dispatch.Turn{}, err
		}
		turn, err := agent.Prompt(ctx, prompt)
		if !m.fellAsleep(err) {
			return agent, turn, err
		}
	}
}

// fellAsleep reports whether sleep is why a call on the agent failed.
func (m *Member) fellAsleep(err error) bool {
	if !fault.Is(err, dispatch.NotRunning) {
		return false
	}
	m.launching.Lock()
	defer m.launching.Unlock()
	return m.Describe().Status == detect.Sleeping
}

// Wait is the agent's own Wait, across its sleeps. It wakes nothing.
func (m *Member) Wait(ctx context.Context, until dispatch.Until) (dispatch.Snapshot, error) {
	for {
		changed, now := m.Changed(), m.Describe()
		at := dispatch.Snapshot{State: detect.State{Status: now.Status}, SessionID: now.Session}
		agent, err := m.Agent()
		switch {
		case now.Status == detect.Sleeping:
			if over, err := m.waitAsleep(&at, until); over {
				return at, err
			}
		case err == nil:
			if at, err := agent.Wait(ctx, until); !m.fellAsleep(err) {
				return at, err
			}
			continue
		case now.Status == detect.Exited:
			return at, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return at, fault.From(ctx.Err())
			}
			return at, fault.New(fault.Timeout, "timed out; the agent is %s", now.Status).WithHint("a prompt wakes a sleeping agent").Temporary()
		}
	}
}

// waitAsleep reports whether a wait is over for a sleeping agent, which counts as idle.
func (m *Member) waitAsleep(at *dispatch.Snapshot, until dispatch.Until) (over bool, _ error) {
	m.mu.Lock()
	resuming := m.resuming
	m.mu.Unlock()
	if resuming {
		return false, nil
	}
	if until.Turn != "" {
		var err error
		if at.LastTurn, err = m.History().Turn(until.Turn); err != nil {
			return true, err
		}
	}
	if len(until.Statuses) == 0 {
		return until.Turn == "" || at.LastTurn.Outcome != "", nil
	}
	return slices.Contains(until.Statuses, detect.Sleeping) || slices.Contains(until.Statuses, detect.Idle), nil
}
