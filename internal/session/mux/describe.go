package mux

import (
	"cmp"

	"muster/internal/api"
	"muster/panes/screen"
)

// Workspaces lists the workspaces in order.
func (m *Mux) Workspaces() []api.Workspace {
	m.mu.Lock()
	defer m.mu.Unlock()
	list := []api.Workspace{}
	for _, w := range m.tree.Workspaces {
		list = append(list, m.describeWorkspace(w))
	}
	return list
}

// Tabs lists one workspace's tabs, or with "" all of them.
func (m *Mux) Tabs(workspaceID string) ([]api.Tab, error) {
	list := []api.Tab{}
	err := m.eachTab(workspaceID, func(t *tab) { list = append(list, m.describeTab(t)) })
	return list, err
}

// Panes lists one workspace's panes, or with "" all of them.
func (m *Mux) Panes(workspaceID string) ([]api.Pane, error) {
	list := []api.Pane{}
	err := m.eachTab(workspaceID, func(t *tab) {
		for _, id := range t.Layout.Panes() {
			list = append(list, m.describe(m.tree.Panes[id]))
		}
	})
	return list, err
}

func (m *Mux) eachTab(workspaceID string, visit func(*tab)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	chosen := m.tree.Workspaces
	if workspaceID != "" {
		w, err := m.workspace(workspaceID)
		if err != nil {
			return err
		}
		chosen = []*workspace{w}
	}
	for _, w := range chosen {
		for _, t := range w.Tabs {
			visit(t)
		}
	}
	return nil
}

// Pane describes one pane.
func (m *Mux) Pane(id string) (api.Pane, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	p, err := m.pane(id)
	if err != nil {
		return api.Pane{}, err
	}
	return m.describe(p), nil
}

// Layout describes the tab that holds a pane.
func (m *Mux) Layout(paneID string) (api.Layout, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	p, err := m.pane(paneID)
	if err != nil {
		return api.Layout{}, err
	}
	t := p.tab
	placed, rects := api.Layout{TabID: t.ID, Area: t.Area}, t.rects()
	for _, id := range t.Layout.Panes() {
		placed.Panes = append(placed.Panes, api.PlacedPane{ID: id, Rect: rects[id], Focused: id == t.Focus})
	}
	return placed, nil
}

func (m *Mux) describeWorkspace(w *workspace) api.Workspace {
	return api.Workspace{ID: w.ID, Label: w.Label, Cwd: w.Cwd, Task: w.Task, Tabs: len(w.Tabs), Focused: w.Focus == m.tree.Focus}
}

func (m *Mux) describeTab(t *tab) api.Tab {
	return api.Tab{
		ID: t.ID, WorkspaceID: t.workspace.ID, Label: cmp.Or(t.Label, m.tree.Panes[t.Focus].Label),
		Panes: len(t.Layout.Panes()), Focused: t.Focus == m.tree.Focus,
	}
}

func (m *Mux) describe(p *pane) api.Pane {
	described := api.Pane{
		ID: p.ID, TabID: p.tab.ID, WorkspaceID: p.tab.workspace.ID, Label: p.Label, Cwd: p.Cwd, Focused: p.ID == m.tree.Focus,
	}
	if p.vacant {
		return described
	}
	p.term.View(func(s *screen.Screen) { described.Title = s.Title() })
	if exit, done := p.term.Exit(); done {
		described.Exit = &exit.Code
	} else {
		described.PID, described.Cwd = p.term.PID(), cmp.Or(p.term.Cwd(), p.Cwd)
	}
	return described
}
