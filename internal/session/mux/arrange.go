package mux

import (
	"cmp"

	"muster/panes/layout"
)

// alter changes a pane or its tab, and if change says that it did, resizes and stores them.
func (m *Mux) alter(id string, change func(*pane) bool) error {
	return m.change(func() error {
		p, err := m.pane(id)
		if err == nil && change(p) {
			m.fit(p.tab)
			m.changed()
		}
		return err
	})
}

// Arrange changes the layout of a pane's tab, which ends a zoom. change must
// keep the set of panes, and reports whether it did anything.
func (m *Mux) Arrange(id string, change func(*layout.Tree) bool) error {
	return m.alter(id, func(p *pane) bool {
		zoomed := p.tab.Zoomed != ""
		p.tab.Zoomed = ""
		return change(p.tab.Layout) || zoomed
	})
}

// Zoom makes a pane fill its tab, or puts it back.
func (m *Mux) Zoom(id string) error {
	return m.alter(id, func(p *pane) bool {
		if p.tab.Zoomed == p.ID || len(p.tab.Layout.Panes()) == 1 {
			p.tab.Zoomed = ""
		} else {
			p.tab.Zoomed = p.ID
		}
		return true
	})
}

// BreakOut moves a pane to a tab of its own.
func (m *Mux) BreakOut(id string) error {
	return m.alter(id, func(p *pane) bool {
		from := p.tab
		if len(from.Layout.Panes()) == 1 {
			return false
		}
		m.remove(p)
		m.addTab(from.workspace, p)
		p.tab.Area = from.Area
		m.focus(p)
		return true
	})
}

// Rename labels a workspace, a tab or a pane. With no label, a tab or a pane is named after what it runs.
func (m *Mux) Rename(id, label string) error {
	return m.change(func() error {
		if w, err := m.workspace(id); err == nil {
			w.Label = cmp.Or(label, w.Label)
		} else if t, err := m.tab(id); err == nil {
			t.Label = label
		} else if p, err := m.pane(id); err == nil {
			p.Label = label
		} else {
			return err
		}
		m.changed()
		return nil
	})
}

// rects gives each of the tab's panes its place. Those behind a zoomed one keep theirs.
func (t *tab) rects() map[string]layout.Rect {
	rects := t.Layout.Rects(t.Area)
	if t.Zoomed != "" {
		rects[t.Zoomed] = t.Area
	}
	return rects
}
