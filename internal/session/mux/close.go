package mux

import (
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"muster/fault"
)

// ClosePane ends a pane's processes and removes it, with its tab and workspace
// if they are left empty. Like the other forms, it returns the ids of the panes closed.
func (m *Mux) ClosePane(id string) ([]string, error) {
	return m.close(func() ([]string, error) {
		p, err := m.pane(id)
		if err != nil {
			return nil, err
		}
		return []string{p.ID}, nil
	})
}

// CloseTab closes a tab's panes.
func (m *Mux) CloseTab(id string) ([]string, error) {
	return m.close(func() ([]string, error) {
		t, err := m.tab(id)
		if err != nil {
			return nil, err
		}
		return t.Layout.Panes(), nil
	})
}

// CloseWorkspace closes a workspace's panes.
func (m *Mux) CloseWorkspace(id string) ([]string, error) {
	return m.close(func() ([]string, error) {
		w, err := m.workspace(id)
		if err != nil {
			return nil, err
		}
		return w.panes(), nil
	})
}

// CloseAll closes every pane.
func (m *Mux) CloseAll() ([]string, error) {
	return m.close(func() ([]string, error) { return slices.Collect(maps.Keys(m.tree.Panes)), nil })
}

func (m *Mux) close(choose func() ([]string, error)) (ids []string, _ error) {
	var ending errgroup.Group
	if err := m.change(func() (err error) {
		if ids, err = choose(); err != nil {
			return err
		}
		for _, id := range ids {
			p := m.tree.Panes[id]
			if m.remove(p); p.term != nil {
				end := p.term.Close
				ending.Go(func() error { return fault.Try("closing a pane", end) })
			}
		}
		m.changed()
		return nil
	}); err != nil {
		return nil, err
	}
	for _, id := range ids {
		m.listener.PaneClosed(id)
	}
	return ids, ending.Wait()
}

// remove takes a pane out of the tree, and passes its focus to the nearest that is left.
func (m *Mux) remove(p *pane) {
	t, w := p.tab, p.tab.workspace
	inTab, inWorkspace := neighbour(t.Layout.Panes(), p.ID), ""
	delete(m.tree.Panes, p.ID)
	t.Layout.Remove(p.ID)
	if t.Zoomed == p.ID || len(t.Layout.Panes()) == 1 {
		t.Zoomed = ""
	}
	if t.Focus == p.ID {
		t.Focus = inTab
	}
	if inTab != "" {
		inWorkspace = t.Focus
		m.fit(t)
	} else {
		if next := neighbour(w.Tabs, t); next != nil {
			inWorkspace = next.Focus
		}
		w.Tabs = slices.DeleteFunc(w.Tabs, func(other *tab) bool { return other == t })
	}
	if w.Focus == p.ID {
		w.Focus = inWorkspace
	}
	anywhere := w.Focus
	if len(w.Tabs) == 0 {
		if next := neighbour(m.tree.Workspaces, w); next != nil {
			anywhere = next.Focus
		}
		m.tree.Workspaces = slices.DeleteFunc(m.tree.Workspaces, func(other *workspace) bool { return other == w })
	}
	if m.tree.Focus == p.ID {
		m.tree.Focus = anywhere
	}
}

// neighbour is the element before one, or else after it, or else the zero value.
func neighbour[T comparable](list []T, of T) (none T) {
	switch at := slices.Index(list, of); {
	case at > 0:
		return list[at-1]
	case len(list) > 1:
		return list[1]
	}
	return none
}

func (w *workspace) panes() (ids []string) {
	for _, t := range w.Tabs {
		ids = append(ids, t.Layout.Panes()...)
	}
	return ids
}
