package mux

import (
	"cmp"

	"muster/internal/api"
	"muster/panes"
	"muster/panes/layout"
	"muster/panes/screen"
)

// Spot is where one client is.
type Spot struct{ Workspace, Tab, Pane string }

// Sight is the tree as it is seen from a spot.
type Sight struct {
	Spot
	// Workspaces has only the labels that were given; many are empty.
	Workspaces []api.WorkspaceOutline
	// Terminals lacks the panes that have had no process since this server started.
	Terminals map[string]*panes.Pane
	// Shown has the panes of the spot's tab, placed in the client's area.
	Shown   []api.PlacedPane
	Borders []layout.Border
	Zoomed  bool
}

// Look describes the tree from a spot, or from the nearest one if that is gone. It changes nothing.
func (m *Mux) Look(from Spot, area layout.Rect) Sight {
	m.mu.Lock()
	defer m.mu.Unlock()
	sight := Sight{Terminals: map[string]*panes.Pane{}}
	var ofTab, ofWorkspace string
	for _, w := range m.tree.Workspaces {
		outline := api.WorkspaceOutline{ID: w.ID, Label: w.Label, Task: w.Task, Focus: w.Focus}
		if w.ID == from.Workspace {
			ofWorkspace = w.Focus
		}
		for _, t := range w.Tabs {
			if t.ID == from.Tab {
				ofTab = t.Focus
			}
			tab := api.TabOutline{ID: t.ID, Label: t.Label, Focus: t.Focus}
			for _, id := range t.Layout.Panes() {
				p := m.tree.Panes[id]
				if tab.Panes = append(tab.Panes, api.PaneOutline{ID: id, Label: p.Label}); p.term != nil {
					sight.Terminals[id] = p.term
				}
			}
			outline.Tabs = append(outline.Tabs, tab)
		}
		sight.Workspaces = append(sight.Workspaces, outline)
	}
	p := cmp.Or(m.tree.Panes[from.Pane], m.tree.Panes[cmp.Or(ofTab, ofWorkspace, m.tree.Focus)])
	if p == nil {
		return sight
	}
	t, arranged := p.tab, p.tab.Layout
	sight.Spot = Spot{t.workspace.ID, t.ID, p.ID}
	if sight.Zoomed = t.Zoomed == p.ID; sight.Zoomed {
		arranged = layout.New(p.ID)
	}
	rects := arranged.Rects(area)
	for _, id := range arranged.Panes() {
		sight.Shown = append(sight.Shown, api.PlacedPane{ID: id, Rect: rects[id], Focused: id == p.ID})
	}
	sight.Borders = arranged.Borders(area)
	return sight
}

// Summons returns the pane that Focus or Open last brought to the front, and
// how often that has happened. Clients follow it, and do not follow each other.
func (m *Mux) Summons() (pane string, count int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.summoned, m.summons
}

func (m *Mux) summon(p *pane) {
	m.focus(p)
	m.summoned, m.summons = p.ID, m.summons+1
}

// Visit focuses a pane for a client that has the given room, and sizes its tab to that.
func (m *Mux) Visit(id string, area layout.Rect) error {
	return m.alter(id, func(p *pane) bool {
		moved := m.tree.Focus != p.ID || p.tab.Area != area
		p.tab.Area = area
		m.focus(p)
		return moved
	})
}

// SetPalette gives every pane, now and later, the colours of a person's terminal.
func (m *Mux) SetPalette(palette screen.Palette) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.palette = palette
	for _, p := range m.tree.Panes {
		m.colour(p)
	}
}

func (m *Mux) colour(p *pane) {
	if p.term != nil {
		p.term.View(func(s *screen.Screen) { s.SetPalette(m.palette) })
	}
}

// Neighbour returns the pane on one side of another, or "".
func (m *Mux) Neighbour(id string, area layout.Rect, side layout.Direction) (neighbour string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := m.tree.Panes[id]; p != nil {
		neighbour, _ = p.tab.Layout.Neighbour(area, id, side)
	}
	return neighbour
}

// IsShell reports whether a pane's own process is a shell.
func (m *Mux) IsShell(id string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.tree.Panes[id]
	return p != nil && p.Kind == Shell
}
