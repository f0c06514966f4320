// Package agents is the server's list of agents by name: those that muster
// started and those that a person started in a shell. It launches them, puts
// parked ones to sleep, and resumes their conversations.
package agents

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"muster/detect"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/changes"
	"muster/internal/base/environ"
	"muster/internal/config"
	"muster/internal/session/mux"
	"muster/internal/site"
	"muster/internal/store"
	"muster/panes"
	"muster/worktree"
)

// Codes of this package's errors.
const (
	NotFound  fault.Code = "agent_not_found"
	NameTaken fault.Code = "agent_name_taken"
)

// Config is what a Roster needs from its server.
type Config struct {
	Mux     *mux.Mux
	Store   *store.Store
	Changes *changes.Signal
	Site    *site.Site
	// Settings reads the settings that a client with the environment would have.
	Settings func(environ.Env) (config.Settings, error)
	// TrustedRoot is the repository if the user trusts it, and otherwise empty.
	TrustedRoot func() string
	Binary      string
	// Temp holds a private folder for each agent.
	Temp string
	// Env serves agents whose own was lost in a reboot.
	Env environ.Env
}

// Roster is safe for concurrent use.
type Roster struct {
	config   Config
	profiles store.Documents[Profile]
	ledgers  store.Documents[[]byte]

	mu      sync.Mutex
	members []*Member // oldest first
}

// New returns an empty roster.
func New(config Config) *Roster {
	return &Roster{
		config:   config,
		profiles: store.DocumentsOf[Profile](config.Store, "agent"),
		ledgers:  store.DocumentsOf[[]byte](config.Store, "turns"),
	}
}

// Find returns the agent with a name, in a pane, of a run, or newest on a task.
func (r *Roster) Find(name string) (*Member, error) {
	members := r.Members()
	slices.Reverse(members)
	for _, matches := range []func(Profile) bool{
		func(p Profile) bool { return p.Name == name },
		func(p Profile) bool { return name != "" && (p.Pane == name || p.Run == name || p.Task == name) },
	} {
		if at := slices.IndexFunc(members, func(m *Member) bool { return matches(m.Profile()) }); at >= 0 {
			return members[at], nil
		}
	}
	return nil, fault.New(NotFound, "there is no agent %q", name).WithHint("`muster agent list` shows them")
}

// InPane returns a pane's agent, or nil.
func (r *Roster) InPane(id string) *Member {
	return r.first(func(p Profile) bool { return id != "" && p.Pane == id })
}

// Type sends a person's keys to a pane. Where it has an agent, they wait for a
// prompt that is being submitted, and count as a draft.
func (r *Roster) Type(term *panes.Pane, keys []byte) error {
	if m := r.InPane(term.ID()); m != nil {
		if agent, err := m.Agent(); err == nil {
			return agent.Type(keys)
		}
	}
	return term.Type(keys)
}

// OfRun returns a run's agent, or nil.
func (r *Roster) OfRun(id string) *Member {
	return r.first(func(p Profile) bool { return p.Run == id })
}

// OfTask returns the agents of a task's runs.
func (r *Roster) OfTask(id string) []*Member {
	return r.where(func(p Profile) bool { return p.Task == id })
}

func (r *Roster) first(matches func(Profile) bool) *Member {
	if found := r.where(matches); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (r *Roster) where(matches func(Profile) bool) []*Member {
	return slices.DeleteFunc(r.Members(), func(m *Member) bool { return !matches(m.Profile()) })
}

// Members lists the agents, oldest first.
func (r *Roster) Members() []*Member {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.members)
}

// List describes the agents, oldest first.
func (r *Roster) List() []api.Agent {
	agents := []api.Agent{}
	for _, m := range r.Members() {
		agents = append(agents, m.Describe())
	}
	return agents
}

// enrol reserves a profile's name. With numbered, a name in use gets a number;
// without, it is an error.
func (r *Roster) enrol(profile Profile, env environ.Env, numbered bool) (*Member, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wanted := profile.Name
	for n := 2; slices.ContainsFunc(r.members, func(m *Member) bool { return m.name == profile.Name }); n++ {
		if !numbered {
			return nil, fault.New(NameTaken, "an agent named %s is already here", wanted).
				WithHint("choose another name, or run `muster agent stop %s`", wanted)
		}
		profile.Name = fmt.Sprintf("%s-%d", wanted, n)
	}
	if profile.Started.IsZero() {
		profile.Started = time.Now()
	}
	m := &Member{roster: r, name: profile.Name, profile: profile, env: env}
	r.members = append(r.members, m)
	return m, nil
}

// drop forgets an agent whose process is gone, or is about to be.
func (r *Roster) drop(m *Member) {
	if !m.leave() {
		return
	}
	if err := cmp.Or(r.profiles.Delete(m.name), r.ledgers.Delete(m.name), r.config.Site.Release(m.name), worktree.Purge(m.tempDir())); err != nil {
		slog.Warn("cannot clean up after an agent", "agent", m.name, "error", err)
	}
	r.mu.Lock()
	r.members = slices.DeleteFunc(r.members, func(other *Member) bool { return other == m })
	r.mu.Unlock()
	m.changed()
}

// dropExited frees a name or a pane that only an exited agent has.
func (r *Roster) dropExited(name, pane string) {
	for _, m := range r.where(func(p Profile) bool { return p.Run == "" && (p.Name == name || pane != "" && p.Pane == pane) }) {
		if m.Describe().Status == detect.Exited {
			r.drop(m)
		}
	}
}

// PaneClosed implements mux.Listener.
func (r *Roster) PaneClosed(id string) {
	if m := r.InPane(id); m != nil {
		r.drop(m)
	}
}

// Close stops following every agent, and leaves them running for the next server.
func (r *Roster) Close() {
	for _, m := range r.Members() {
		m.leave()
	}
}
