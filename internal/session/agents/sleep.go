package agents

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"muster/detect"
	"muster/fault"
	"muster/internal/config"
	"muster/internal/session/mux"
)

// maxParked is how many parked agents stay awake. Each holds hundreds of
// megabytes, and a long plan parks one for every task.
const maxParked = 8

// resumeBound is how long prompts wait for an agent that is resumed after a reboot.
const resumeBound = 2 * time.Minute

// Park says that the agent's run has ended, so that it may be put to sleep.
func (m *Member) Park() {
	m.update(func(p *Profile) { p.Parked = time.Now() })
	m.napIn(m.sleepAfter())
	awake := m.roster.where(func(p Profile) bool { return !p.Parked.IsZero() && !p.Asleep })
	slices.SortFunc(awake, func(a, b *Member) int { return a.Profile().Parked.Compare(b.Profile().Parked) })
	for _, oldest := range awake[:max(0, len(awake)-maxParked)] {
		fault.Go("putting an agent to sleep", func() { oldest.sleep(0) })
	}
}

// Unpark says that the agent has work again.
func (m *Member) Unpark() {
	m.launching.Lock()
	defer m.launching.Unlock()
	m.update(func(p *Profile) { p.Parked = time.Time{} })
}

func (m *Member) sleepAfter() time.Duration {
	settings, _ := m.roster.config.Settings(m.environment())
	return settings.Limits.Sleep.Or(config.DefaultSleep)
}

func (m *Member) napIn(wait time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.nap != nil {
		m.nap.Stop()
	}
	if !m.gone {
		m.nap = time.AfterFunc(wait, func() { fault.Go("putting an agent to sleep", func() { m.sleep(m.sleepAfter()) }) })
	}
}

// sleep ends a parked agent's process if it has been at rest for long enough,
// and otherwise tries again later. Its pane and conversation stay.
func (m *Member) sleep(rested time.Duration) {
	m.launching.Lock()
	defer m.launching.Unlock()
	agent, err := m.Agent()
	if err != nil || m.Profile().Parked.IsZero() {
		return
	}
	if !agent.CloseIfResting(rested) {
		m.napIn(m.sleepAfter())
		return
	}
	m.update(func(p *Profile) { p.Asleep = true })
	m.unfollow()
	if err := m.roster.config.Mux.Vacate(m.Profile().Pane); err != nil {
		slog.Warn("cannot put an agent to sleep", "agent", m.name, "error", err)
	}
}

// Restore finds the stored agents in their panes. Those that a reboot ended
// are resumed, apart from runs' agents, which their runs wake.
func (r *Roster) Restore(ctx context.Context) error {
	profiles, err := r.profiles.All()
	if err != nil {
		return err
	}
	slices.SortStableFunc(profiles, func(a, b Profile) int { return a.Started.Compare(b.Started) })
	for _, p := range profiles {
		m, err := r.enrol(p, r.config.Env, false)
		if err != nil {
			return err
		}
		term, err := r.config.Mux.Terminal(p.Pane)
		switch {
		case fault.Is(err, mux.PaneNotFound):
			r.drop(m)
		case err == nil && term.PID() == p.PanePID:
			settings, _ := r.config.Settings(term.Env())
			kind, known := settings.Kinds[p.Kind]
			if !known {
				kind = detect.Builtin()[p.Kind]
			}
			_ = fault.Contain("restoring an agent", func() { m.follow(term, kind, p.Session, true) })
			if !p.Parked.IsZero() {
				m.napIn(m.sleepAfter())
			}
		case p.Guest && p.Session == "" && m.History().Conversation() == "":
			r.drop(m)
		default:
			m.update(func(p *Profile) { p.Asleep = true })
			if p.Run == "" {
				m.setResuming(true)
				fault.Go("resuming an agent", func() { m.resume(ctx) })
			}
		}
	}
	r.closeStrays()
	return nil
}

// closeStrays ends the agents that the last server had started but not yet
// stored, or had dropped but not yet ended. Nothing would ever speak to them.
func (r *Roster) closeStrays() {
	for _, id := range r.config.Mux.AgentPanes() {
		if r.InPane(id) == nil {
			fault.Go("closing a stray agent", func() {
				if _, err := r.config.Mux.ClosePane(id); err != nil && !fault.Is(err, mux.PaneNotFound) {
					slog.Warn("cannot close a stray agent", "pane", id, "error", err)
				}
			})
		}
	}
}

func (m *Member) setResuming(resuming bool) {
	m.mu.Lock()
	m.resuming = resuming
	m.mu.Unlock()
	m.changed()
}

func (m *Member) resume(ctx context.Context) {
	defer m.setResuming(false)
	ctx, cancel := context.WithTimeout(ctx, resumeBound)
	defer cancel()
	if _, err := m.Rouse(ctx); err != nil {
		slog.Warn("cannot resume an agent", "agent", m.name, "error", err)
	}
}
