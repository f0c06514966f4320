package mux

import (
	"cmp"
	"log/slog"
	"syscall"
	"time"

	"muster/fault"
	"muster/panes"
)

// start lets go of the lock for a while: the keeper may be slow, and the other panes must not wait for it.
func (m *Mux) start(p *pane, program Program) error {
	var term *panes.Pane
	spec := m.spec(p, program)
	p.starting, p.vacant = true, true
	m.mu.Unlock()
	err := fault.Try("starting a pane", func() (err error) {
		term, err = m.config.Host.Start(spec)
		return err
	})
	m.mu.Lock()
	p.starting = false
	m.started.Broadcast()
	if err != nil {
		return err
	}
	if m.tree.Panes[p.ID] != p {
		fault.Go("closing a pane", func() { _ = term.Close() }) // the keeper ends it anyway, when it stops
		return fault.New(PaneNotFound, "pane %s was closed as it opened", p.ID).WithHint("open another")
	}
	p.term, p.vacant, p.Kind, p.Confined = term, false, program.Kind, program.Confined
	m.colour(p)
	return nil
}

func (m *Mux) spec(p *pane, program Program) panes.Spec {
	if program.Kind == Shell {
		// Not a login shell, whose profile may reset PATH and so lose `muster`.
		program.Argv = []string{cmp.Or(program.Env.Get("SHELL"), "/bin/sh")}
	}
	rect := p.tab.rects()[p.ID]
	return panes.Spec{
		ID: p.ID, Argv: program.Argv, Launcher: program.Launcher, Dir: program.Dir, Scrollback: program.Scrollback,
		Cols: max(rect.Width, panes.MinCols), Rows: max(rect.Height, panes.MinRows),
		Env: program.Env.With(
			"MUSTER_ENV=1", "MUSTER_PANE_ID="+p.ID, "MUSTER_TAB_ID="+p.tab.ID, "MUSTER_WORKSPACE_ID="+p.tab.workspace.ID,
			"MUSTER_SOCKET="+m.config.Socket, "PWD="+program.Dir,
			"PATH="+m.config.Bin+":"+cmp.Or(program.Env.Get("PATH"), "/usr/bin:/bin"),
		),
	}
}

// Confined reports whether muster confines a pane's program, or did so last.
func (m *Mux) Confined(id string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	p, err := m.pane(id)
	return err == nil && p.Confined
}

// follow acts on the end of a pane's process.
func (m *Mux) follow(id string, kind Kind, term *panes.Pane) {
	if kind == Shell {
		m.listener.ShellOpened(id, term)
	}
	fault.Go("closing a pane", func() {
		<-term.Done()
		m.config.Changes.Fire()
		if kind != Shell || m.endedByShutdown(term) {
			return
		}
		if _, err := m.ClosePane(id); err != nil && !fault.Is(err, PaneNotFound) {
			slog.Error("cannot close an exited shell's pane", "pane", id, "error", err)
		}
	})
}

// shutdownGrace is how much sooner than the server a shell may get a shutdown's signal.
const shutdownGrace = time.Second

// endedByShutdown reports whether a shell went with the whole machine or login, and so keeps its place.
func (m *Mux) endedByShutdown(term *panes.Pane) bool {
	if exit, _ := term.Exit(); exit.Signal == syscall.SIGHUP || exit.Signal == syscall.SIGTERM {
		select {
		case <-m.config.Leaving:
		case <-time.After(shutdownGrace):
		}
	}
	select {
	case <-m.config.Leaving:
		return true
	default:
		return false
	}
}

// Vacate ends a pane's process, and keeps its place.
func (m *Mux) Vacate(id string) error {
	m.mu.Lock()
	p, err := m.pane(id)
	if err != nil || p.vacant {
		m.mu.Unlock()
		return err
	}
	p.vacant = true
	term := p.term
	m.mu.Unlock()
	defer m.config.Changes.Fire()
	return term.Close()
}

// Respawn starts a program in a pane, in place of whatever ran there.
func (m *Mux) Respawn(id string, program Program) (*panes.Pane, error) {
	if err := m.Vacate(id); err != nil {
		return nil, err
	}
	var term *panes.Pane
	err := m.change(func() error {
		p, err := m.pane(id)
		if err == nil {
			err = m.start(p, program)
		}
		if err == nil {
			term = p.term
			m.fit(p.tab)
			m.changed()
		}
		return err
	})
	if err == nil {
		m.follow(id, program.Kind, term)
	}
	return term, err
}
