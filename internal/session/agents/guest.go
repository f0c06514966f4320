package agents

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"muster/detect"
	"muster/fault"
	"muster/internal/base/environ"
	"muster/internal/site/shell"
	"muster/panes"
	"muster/panes/screen"
)

const (
	// lookPause spaces out looks at a busy shell's foreground job.
	lookPause = 50 * time.Millisecond
	// hangUpGrace is how long a stopped agent has to save its conversation.
	hangUpGrace = 3 * time.Second
	// clearLine is Ctrl-E Ctrl-U: a half-typed command must not swallow ours.
	clearLine = "\x05\x15"
)

// StartInShell launches an agent as a job of a pane's shell, once that is at its prompt.
func (r *Roster) StartInShell(ctx context.Context, profile Profile, pane string) (*Member, error) {
	term, err := r.config.Mux.Terminal(pane)
	if err != nil {
		return nil, err
	}
	r.dropExited("", pane)
	if other := r.InPane(pane); other != nil {
		return nil, fault.New(panes.Busy, "pane %s already has the agent %s", pane, other.name).WithHint("use another pane, or stop that agent")
	}
	profile.Guest, profile.Pane = true, pane
	return r.admit(profile, term.Env(), func(m *Member) error { return m.startInShell(ctx, pane, false) })
}

// startInShell types the path of a script, since long arguments do not
// survive every shell's quoting and line editor.
func (m *Member) startInShell(ctx context.Context, pane string, resumed bool) error {
	term, err := m.roster.config.Mux.Terminal(pane)
	if err != nil {
		return err
	}
	if err := term.WaitShell(ctx); err != nil {
		return err
	}
	m.update(func(p *Profile) {
		if p.Group = 0; !resumed {
			p.Dir = term.Cwd()
		}
	})
	l, err := m.prepare()
	if err != nil {
		return err
	}
	added := slices.DeleteFunc(l.Env, func(entry string) bool { return slices.Contains(m.environment(), entry) })
	lines := []string{"#!/bin/sh", `rm -f "$0"`}
	for _, entry := range added {
		lines = append(lines, shell.Quote("export", entry))
	}
	lines = append(lines, shell.Quote("cd", m.Profile().Dir)+" && exec "+shell.Quote(slices.Concat(l.restraint.Launcher, l.Argv)...)+"\n")
	if err := os.WriteFile(m.launcher(), []byte(strings.Join(lines, "\n")), 0o700); err != nil {
		return err
	}
	term.View((*screen.Screen).ClearStatuses)
	m.follow(term, l.kind, l.SessionID, resumed)
	return term.Send(ctx, []byte(clearLine+" "+shell.Quote(m.launcher())+"\r"))
}

func (m *Member) launcher() string { return filepath.Join(m.tempDir(), "start") }

func (m *Member) environment() environ.Env {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.env
}

// ShellOpened implements mux.Listener. It looks at the shell's foreground job
// after output, so a quiet shell costs nothing.
func (r *Roster) ShellOpened(_ string, term *panes.Pane) {
	changed, cancel := term.Changed()
	go func() {
		defer cancel()
		for {
			_ = fault.Contain("looking at a shell", func() { r.look(term) })
			time.Sleep(lookPause)
			select {
			case <-changed:
			case <-term.Done():
				return
			}
		}
	}()
}

func (r *Roster) look(term *panes.Pane) {
	if m := r.InPane(term.ID()); m != nil && m.stillHere(term) {
		return
	}
	if group := term.ForegroundGroup(); group != 0 && group != term.PID() {
		r.recognise(term, group)
	}
}

// stillHere follows a guest into and out of the foreground.
func (m *Member) stillHere(term *panes.Pane) bool {
	agent, err := m.Agent()
	if err != nil {
		return true
	}
	if agent.Snapshot().State.Status == detect.Exited {
		return false
	}
	// The script removes itself, so the group that is read after this is never from before it ran.
	if _, err := os.Stat(m.launcher()); err == nil {
		return true
	}
	group := term.ForegroundGroup()
	switch known := m.Profile().Group; {
	case group == term.PID() || known != 0 && group != known:
		agent.Ended()
		return false
	case known == 0:
		m.update(func(p *Profile) { p.Group = group })
	}
	return true
}

// recognise enrols a job that a person started, if it is an agent.
func (r *Roster) recognise(term *panes.Pane, group int) {
	processes, err := term.Foreground()
	if err != nil {
		return
	}
	// Settings that cannot be used still leave the built-in kinds.
	kinds := detect.Builtin()
	if settings, _ := r.config.Settings(term.Env()); settings.Kinds != nil {
		kinds = settings.Kinds
	}
	for _, process := range processes {
		kind, ok := kinds.Recognise(process.Argv)
		if !ok {
			continue
		}
		r.dropExited("", term.ID())
		profile := Profile{Name: kind.Name, Kind: kind.Name, Dir: term.Cwd(), Pane: term.ID(), Guest: true, Group: group}
		if m, err := r.enrol(profile, term.Env(), true); err == nil {
			m.follow(term, kind, "", false)
		}
		return
	}
}

// endJob hangs up on a guest's process group, and kills it if it stays.
func (m *Member) endJob(ctx context.Context) error {
	group := m.Describe().PID
	exited := func() bool { return m.Describe().Status == detect.Exited }
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGKILL} {
		if group == 0 || exited() {
			return nil
		}
		_ = syscall.Kill(-group, signal) // it may have just ended
		grace, cancel := context.WithTimeout(ctx, hangUpGrace)
		_ = m.changes.Until(grace, exited)
		cancel()
	}
	return ctx.Err()
}
