package mux

import (
	"fmt"
	"log/slog"
	"slices"

	"muster/internal/base/environ"
	"muster/internal/store"
	"muster/panes"
)

// Restore loads the stored tree and puts the surviving terminals back in it.
// Where none survived, a shell is started from env, and an agent's pane is left vacant.
func (m *Mux) Restore(listener Listener, env environ.Env, scrollback int) error {
	stored, err := store.DocumentsOf[tree](m.config.Store, storedAs).Get("")
	if err != nil {
		return err
	}
	return m.change(func() error {
		m.listener, m.tree = listener, stored
		m.restore(env, scrollback)
		m.changed()
		return nil
	})
}

func (m *Mux) restore(env environ.Env, scrollback int) {
	m.link()
	for _, term := range m.config.Host.Adopted() {
		if m.tree.Panes[term.ID()] == nil {
			m.placeStray(term)
		}
		m.tree.Panes[term.ID()].term = term
	}
	for _, p := range m.tree.Panes {
		if p.term == nil && p.Kind != Agent {
			if err := m.start(p, Program{Kind: Shell, Dir: p.Cwd, Env: env, Scrollback: scrollback}); err != nil {
				slog.Warn("cannot restore a pane", "pane", p.ID, "error", err)
				m.remove(p)
			}
		}
		p.vacant = p.term == nil
	}
	if len(m.tree.Panes) == 0 {
		m.tree.Made = 0
	}
}

// Follow starts acting on the restored panes' output and exits. It is apart
// from Restore so that the listener can first restore its own state.
func (m *Mux) Follow() {
	m.mu.Lock()
	var restored []pane
	for _, p := range m.tree.Panes {
		if p.term != nil {
			restored = append(restored, *p)
		}
	}
	m.mu.Unlock()
	for _, p := range restored {
		m.follow(p.ID, p.Kind, p.term)
	}
}

// AgentPanes lists the panes that were opened for an agent.
func (m *Mux) AgentPanes() (ids []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for id, p := range m.tree.Panes {
		if p.Kind == Agent {
			ids = append(ids, id)
		}
	}
	return ids
}

// link sets the pointers that are not stored.
func (m *Mux) link() {
	if m.tree.Panes == nil {
		m.tree.Panes = map[string]*pane{}
	}
	for _, w := range m.tree.Workspaces {
		for _, t := range w.Tabs {
			t.workspace = w
			for _, id := range t.Layout.Panes() {
				m.tree.Panes[id].tab = t
			}
		}
	}
}

// placeStray finds room for a terminal that the stored tree lacks, as when the
// last server died just after starting it. Someone may be working in it.
func (m *Mux) placeStray(term *panes.Pane) {
	var inWorkspace, number int
	_, _ = fmt.Sscanf(term.ID(), "w%d:p%d", &inWorkspace, &number)
	id := fmt.Sprintf("w%d", inWorkspace)
	at := slices.IndexFunc(m.tree.Workspaces, func(w *workspace) bool { return w.ID == id })
	if at < 0 {
		at = len(m.tree.Workspaces)
		m.tree.Workspaces = append(m.tree.Workspaces, &workspace{ID: id, Label: "recovered", Cwd: term.Cwd()})
	}
	w := m.tree.Workspaces[at]
	m.tree.Made, w.PanesMade = max(m.tree.Made, inWorkspace), max(w.PanesMade, number)
	p := &pane{ID: term.ID(), Cwd: w.Cwd, Kind: Command}
	if environ.Env(term.Env()).Get("MUSTER_RUN") != "" {
		p.Kind = Agent
	}
	m.addTab(w, p)
	if m.tree.Focus == "" {
		m.focus(p)
	}
}
