package agents

import (
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"muster/detect"
	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/changes"
	"muster/internal/base/environ"
	"muster/internal/site"
	"muster/panes"
)

// Profile is how to start an agent, and how to start it again. It is stored,
// so it holds nothing from the user's environment.
type Profile struct {
	Name        string               `json:"name"`
	Kind        string               `json:"kind"`
	Dir         string               `json:"dir"`
	Model       string               `json:"model,omitempty"`
	Effort      string               `json:"effort,omitempty"`
	Permissions dispatch.Permissions `json:"permissions,omitempty"`
	Args        []string             `json:"args,omitempty"`
	// Branch is set if Dir is a worktree that muster made for it.
	Branch string `json:"branch,omitempty"`
	// Unattended is set if nobody is expected to answer it.
	Unattended bool `json:"unattended,omitempty"`
	// Restraint is what it was last started under.
	Restraint site.Mode `json:"restraint,omitempty"`
	// Answered is set while a hook answers its requests for permission.
	Answered bool `json:"answered,omitempty"`
	// Vars are muster's own additions to the environment.
	Vars []string `json:"vars,omitempty"`
	Run  string   `json:"run,omitempty"`
	Task string   `json:"task,omitempty"`
	// Checkout is set if Dir is a worktree that stands in for that checkout of the user's.
	Checkout string `json:"checkout,omitempty"`
	// Session is the conversation to resume. It is set once there is one, after the first turn.
	Session string `json:"session,omitempty"`

	Started time.Time `json:"started"`
	Pane    string    `json:"pane"`
	// PanePID tells the process that outlived a server from one started in its place.
	PanePID int `json:"pane_pid"`
	// Guest is set for an agent that is a job of the pane's shell; Group is that job.
	Guest bool `json:"guest,omitempty"`
	Group int  `json:"group,omitempty"`
	// Parked is when its run ended, if that has not been taken up again.
	Parked time.Time `json:"parked,omitzero"`
	Asleep bool      `json:"asleep,omitempty"`
}

// Member is one agent, across its sleeps and restarts.
type Member struct {
	roster  *Roster
	name    string
	changes changes.Signal
	// launching is held while the process is started or put to sleep.
	launching sync.Mutex

	mu      sync.Mutex
	profile Profile
	env     environ.Env
	agent   *dispatch.Agent // nil before the launch, and while asleep
	term    *panes.Pane
	holders int
	nap     *time.Timer
	gone    bool
	// resuming is set while the agent is brought back after a reboot.
	resuming bool
}

// Profile returns how the agent was started.
func (m *Member) Profile() Profile {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.profile
}

// Changed returns a channel that is closed at the agent's next change.
func (m *Member) Changed() <-chan struct{} { return m.changes.Next() }

// Agent returns the agent's tracker, which is replaced when the agent is woken.
func (m *Member) Agent() (*dispatch.Agent, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.agent == nil {
		return nil, fault.New(dispatch.NotRunning, "agent %s is not running", m.name).WithHint("a prompt or `muster attach %s` wakes a sleeping agent", m.name)
	}
	return m.agent, nil
}

// Describe returns the agent as users see it.
func (m *Member) Describe() api.Agent {
	m.mu.Lock()
	p, agent, term, gone := m.profile, m.agent, m.term, m.gone
	described := api.Agent{
		Name: p.Name, PaneID: p.Pane, Kind: p.Kind, Cwd: p.Dir, Session: p.Session,
		Run: p.Run, Task: p.Task, Held: m.holders > 0, Restraint: string(p.Restraint), Status: detect.Starting,
	}
	m.mu.Unlock()
	switch {
	case gone:
		described.Status = detect.Exited
	case p.Asleep:
		described.Status = detect.Sleeping
	case agent != nil:
		described = WithSnapshot(described, agent.Snapshot())
	}
	switch {
	case described.Status == detect.Exited, agent == nil:
	case !p.Guest:
		described.PID = p.PanePID
	case p.Group != 0:
		described.PID = p.Group
	default: // just launched, and not yet looked at
		if group := term.ForegroundGroup(); group != p.PanePID {
			described.PID = group
		}
	}
	return described
}

// WithSnapshot returns an agent as it was at one moment.
func WithSnapshot(agent api.Agent, at dispatch.Snapshot) api.Agent {
	agent.Status, agent.Reason, agent.Detail = at.State.Status, at.State.Reason, at.State.Detail
	agent.Since, agent.Session, agent.LastTurn = at.Since, at.SessionID, nil
	if at.LastTurn.ID != "" {
		agent.LastTurn = &at.LastTurn
	}
	return agent
}

// Hold takes the pane over for a person, until they call release. Several can hold it at once.
func (m *Member) Hold() (release func()) {
	m.addHolder(1)
	return sync.OnceFunc(func() { m.addHolder(-1) })
}

func (m *Member) addHolder(delta int) {
	m.mu.Lock()
	m.holders += delta
	if m.agent != nil {
		m.agent.Hold(m.holders > 0)
	}
	m.mu.Unlock()
	m.changed()
}

// Held reports whether a person has the pane.
func (m *Member) Held() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.holders > 0
}

// update changes and stores the profile.
func (m *Member) update(change func(*Profile)) {
	m.mu.Lock()
	if !m.gone {
		change(&m.profile)
		if err := m.roster.profiles.Put(m.name, m.profile); err != nil {
			slog.Error("cannot store an agent", "agent", m.name, "error", err)
		}
	}
	m.mu.Unlock()
	m.changed()
}

func (m *Member) changed() {
	m.changes.Fire()
	m.roster.config.Changes.Fire()
}

// follow tracks the agent in a terminal. With resumed, its turns and receipts carry over.
func (m *Member) follow(term *panes.Pane, kind detect.Kind, session string, resumed bool) {
	options := dispatch.Options{
		Kind: kind, SessionID: session, Answered: m.Profile().Answered, Save: m.saveLedger, Sync: m.roster.config.Store.Sync, OnChange: m.observe,
	}
	if resumed {
		options.Saved = m.savedLedger()
	}
	agent := dispatch.Follow(term, options)
	m.mu.Lock()
	m.agent, m.term, m.env = agent, term, panes.CleanEnv(term.Env())
	agent.Hold(m.holders > 0)
	m.mu.Unlock()
	m.update(func(p *Profile) { p.Pane, p.PanePID, p.Asleep = term.ID(), term.PID(), false })
}

func (m *Member) observe(now dispatch.Snapshot) {
	if now.LastTurn.ID != "" && now.SessionID != "" && now.SessionID != m.Profile().Session {
		m.update(func(p *Profile) { p.Session = now.SessionID })
		return
	}
	m.changed()
}

// unfollow stops tracking the agent.
func (m *Member) unfollow() {
	m.mu.Lock()
	agent := m.agent
	m.agent = nil
	m.mu.Unlock()
	if agent != nil {
		agent.Close()
	}
}

// leave ends this server's part in the agent. It reports false if that is done already.
func (m *Member) leave() bool {
	m.mu.Lock()
	already := m.gone
	m.gone = true
	if m.nap != nil {
		m.nap.Stop()
	}
	m.mu.Unlock()
	m.unfollow()
	return !already
}

func (m *Member) tempDir() string { return m.roster.TempDir(m.name) }

// TempDir is an agent's private folder, which is there for as long as its pane is.
func (r *Roster) TempDir(name string) string { return filepath.Join(r.config.Temp, name) }
