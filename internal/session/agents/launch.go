package agents

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"slices"

	"muster/detect"
	"muster/dispatch"
	"muster/fault"
	"muster/internal/base/environ"
	"muster/internal/config"
	"muster/internal/session/mux"
	"muster/internal/site"
	"muster/panes"
	"muster/worktree"
)

// launch is a profile made ready to run.
type launch struct {
	dispatch.Command
	kind      detect.Kind
	settings  config.Settings
	restraint site.Restraint
}

// Start launches an agent in a new pane. It is not yet ready when Start returns.
func (r *Roster) Start(profile Profile, place mux.Place, env environ.Env) (*Member, error) {
	return r.admit(profile, env, func(m *Member) error {
		l, err := m.prepareInWorktree()
		if err != nil {
			return err
		}
		created, err := r.config.Mux.Open(place, m.program(l))
		if err != nil {
			return err
		}
		term, err := r.config.Mux.Terminal(created.RootPane.ID)
		if err == nil {
			m.follow(term, l.kind, l.SessionID, false)
		}
		return err
	})
}

// admit enrols an agent and starts it, or leaves no trace.
func (r *Roster) admit(profile Profile, env environ.Env, start func(*Member) error) (*Member, error) {
	if !regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`).MatchString(profile.Name) {
		return nil, fault.New(fault.Usage, "%q is not a valid agent name", profile.Name).
			WithHint("use up to 32 of a-z, 0-9, '_' and '-', starting with a letter")
	}
	r.dropExited(profile.Name, "")
	m, err := r.enrol(profile, env, profile.Run != "")
	if err != nil {
		return nil, err
	}
	m.launching.Lock()
	defer m.launching.Unlock()
	if err := start(m); err != nil {
		r.drop(m)
		return nil, err
	}
	return m, nil
}

func (m *Member) prepare() (launch, error) {
	m.mu.Lock()
	p, env, c := m.profile, m.env, m.roster.config
	m.mu.Unlock()
	settings, err := c.Settings(env)
	if err != nil {
		return launch{}, err
	}
	kind, err := settings.Kinds.Get(p.Kind)
	if err != nil {
		return launch{}, err
	}
	if err := os.MkdirAll(m.tempDir(), 0o700); err != nil {
		return launch{}, err
	}
	if env = env.With(p.Vars...); env.Confined() {
		p.Permissions = dispatch.Work
	}
	agent := site.Agent{Name: m.name, Task: p.Task, Kind: kind, Permissions: p.Permissions, Settings: settings, Dir: p.Dir, Temp: m.tempDir(), Env: env}
	if p.Branch != "" {
		agent.Tree = worktree.Worktree{Path: p.Dir, Branch: p.Branch}
	}
	restraint, err := c.Site.Restrain(context.Background(), agent)
	if err != nil {
		return launch{}, err
	}
	m.mu.Lock()
	m.profile.Restraint, m.profile.Answered = restraint.Mode, restraint.Answers // they are stored with the pane
	m.mu.Unlock()
	command, err := dispatch.Launch{
		Kind: kind, Dir: p.Dir, Model: p.Model, Effort: p.Effort, Permissions: p.Permissions,
		AnyCommand: restraint.Mode != site.Fallback, Allow: settings.Allow, Writable: restraint.Writable, ToolWritable: restraint.ToolWritable,
		Commands:   append([]string{settings.Setup, settings.CheckCommand()}, restraint.Toolchain...),
		Unattended: p.Unattended, ToolHooks: restraint.Mode != site.Free,
		TrustedRoot: c.TrustedRoot(), Resume: p.Session, Args: p.Args,
		Muster: c.Binary, TempDir: m.tempDir(), Env: env,
	}.Command()
	return launch{command, kind, settings, restraint}, err
}

func (m *Member) program(l launch) mux.Program {
	return mux.Program{
		Kind: mux.Agent, Argv: l.Argv, Launcher: l.restraint.Launcher, Confined: l.restraint.Mode == site.Confined,
		Dir: m.Profile().Dir, Env: l.Env, Label: m.name, Scrollback: l.settings.Scrollback,
	}
}

// Wake resumes the conversation of an agent that is asleep or has exited, in
// its own pane, and does nothing to one that runs. A nil env keeps the agent's last.
func (m *Member) Wake(ctx context.Context, env environ.Env) (*dispatch.Agent, error) {
	m.launching.Lock()
	defer m.launching.Unlock()
	if agent, err := m.Agent(); err == nil && agent.Snapshot().State.Status != detect.Exited {
		return agent, nil
	}
	m.unfollow()
	if env != nil {
		m.mu.Lock()
		m.env = env
		m.mu.Unlock()
	}
	// The profile learns of a conversation later than the ledger does, and a crash may have come between.
	session := m.History().Conversation()
	m.update(func(p *Profile) { p.Session = cmp.Or(session, p.Session) })
	p := m.Profile()
	if p.Guest {
		if err := m.startInShell(ctx, p.Pane, true); err != nil {
			return nil, err
		}
		return m.Agent()
	}
	l, err := m.prepareInWorktree()
	if err != nil {
		return nil, err
	}
	term, err := m.roster.config.Mux.Respawn(p.Pane, m.program(l))
	if err != nil {
		return nil, err
	}
	m.follow(term, l.kind, l.SessionID, true)
	if !p.Parked.IsZero() {
		m.Park()
	}
	return m.Agent()
}

// Rouse returns the agent's tracker, first waking it if it is asleep. One that has exited stays so.
func (m *Member) Rouse(ctx context.Context) (*dispatch.Agent, error) {
	m.mu.Lock()
	awake := !m.profile.Asleep && !m.resuming
	m.mu.Unlock()
	if awake {
		return m.Agent()
	}
	agent, err := m.Wake(ctx, nil)
	if err != nil {
		return nil, err
	}
	return agent, agent.Ready(ctx)
}

// Stop ends the agent. Its pane closes with it, unless that is a person's shell.
func (m *Member) Stop(ctx context.Context) error {
	p := m.Profile()
	if p.Pane == "" { // it is being launched
		m.launching.Lock()
		p = m.Profile()
		m.launching.Unlock()
	}
	if !p.Guest {
		_, err := m.roster.config.Mux.ClosePane(p.Pane)
		if fault.Is(err, mux.PaneNotFound) {
			return nil
		}
		return err
	}
	err := m.endJob(ctx)
	m.roster.drop(m)
	return err
}

// DefaultKind is the setting, or else the first of the built-in kinds that is installed.
func DefaultKind(settings config.Settings, env environ.Env) (string, error) {
	if settings.Agent != "" {
		return settings.Agent, nil
	}
	if installed := Installed(settings, env); len(installed) > 0 {
		return installed[0], nil
	}
	return "", fault.New(dispatch.NotInstalled, "none of claude, codex and pi is on PATH").
		WithHint("install one, as with `%s`, or try muster without one: `muster demo`", settings.Kinds["claude"].Install)
}

// Installed lists the built-in kinds that are on an environment's PATH.
func Installed(settings config.Settings, env environ.Env) []string {
	return slices.DeleteFunc(detect.Builtin().Names(), func(name string) bool {
		_, err := panes.LookPath(settings.Kinds[name].Command[0], "/", env)
		return err != nil
	})
}
