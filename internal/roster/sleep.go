package roster

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"muster/detect"
	"muster/fault"
	"muster/internal/config"
	"muster/internal/mux"
)

// maxParked is how many parked agents stay awake. Each holds hundreds of
// megabytes, and a long plan parks one for every task.
const maxParked = 8

// Park says that the agent's run has ended, so that it may be put to sleep.
func (m *Member) Park() {
	m.update(func(p *Profile) { p.Parked = time.Now() })
	m.napIn(m.sleepAfter())
	awake := m.roster.where(func(p Profile) bool { return !p.Parked.IsZero() && !p.Asleep })
	slices.SortFunc(awake, func(a, b *Member) int { return a.Profile().Parked.Compare(b.Profile().Parked) })
	for _, oldest := range awake[:max(0, len(awake)-maxParked)] {
		go oldest.sleep(0)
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
		m.nap = time.AfterFunc(wait, func() { m.sleep(m.sleepAfter()) })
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
	now := agent.Snapshot()
	resting := slices.Contains([]detect.Status{detect.Idle, detect.Error, detect.Exited}, now.State.Status)
	if !resting || now.Queued > 0 || m.Held() || time.Since(now.Since) < rested {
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
			m.follow(term, kind, p.Session, true)
			if !p.Parked.IsZero() {
				m.napIn(m.sleepAfter())
			}
		case p.Guest && p.Session == "":
			r.drop(m)
		default:
			m.update(func(p *Profile) { p.Asleep = true })
			if p.Run == "" {
				go m.resume(ctx)
			}
		}
	}
	return nil
}

func (m *Member) resume(ctx context.Context) {
	if _, err := m.Wake(ctx, nil); err != nil {
		slog.Warn("cannot resume an agent", "agent", m.name, "error", err)
	}
}
