package mux

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/environ"
	"muster/panes"
	"muster/panes/layout"
)

// Place is where a new pane goes: beside a pane, in a new tab of a workspace,
// or, with neither, in a new workspace.
type Place struct {
	Beside    string
	Direction layout.Direction
	Workspace string
	// Worktree says that the program's folder is a worktree of muster's. If
	// that has a workspace already, the pane gets a tab there.
	Worktree bool
	Task     string
	// Label names the workspace if one is made, or else the tab.
	Label string
	Focus bool
	// Area is the size of a new tab, if a client is about to show it.
	Area layout.Rect
}

// Program is what runs in a pane.
type Program struct {
	Kind Kind
	// Argv is ignored for a Shell, which comes from Env.
	Argv []string
	// Launcher, if set, starts it. Confined says that the launcher confines it.
	Launcher []string
	Confined bool
	Dir      string
	// Env is the client's, already cleaned; the pane's own variables are added to it.
	Env        environ.Env
	Label      string
	Scrollback int
}

// Open starts a program in a new pane. Focus moves only if asked, or if nothing had it.
func (m *Mux) Open(place Place, program Program) (created api.Created, _ error) {
	var term *panes.Pane
	err := m.change(func() error {
		p, err := m.open(place, program)
		if err == nil {
			term = p.term
			created = api.Created{Workspace: m.describeWorkspace(p.tab.workspace), Tab: m.describeTab(p.tab), RootPane: m.describe(p)}
		}
		return err
	})
	if err == nil {
		m.follow(created.RootPane.ID, program.Kind, term)
	}
	return created, err
}

func (m *Mux) open(place Place, program Program) (*pane, error) {
	if len(m.tree.Panes) >= MaxPanes {
		return nil, fault.New(TooManyPanes, "this server has its limit of %d panes", MaxPanes).WithHint("close some with `muster pane close`")
	}
	p := &pane{Label: program.Label, Cwd: program.Dir, Kind: program.Kind}
	if err := m.place(p, place); err != nil {
		return nil, err
	}
	defer m.changed()
	if err := m.start(p, program); err != nil {
		if m.tree.Panes[p.ID] == p {
			m.remove(p)
		}
		return nil, err
	}
	if place.Focus {
		m.summon(p)
	} else if m.tree.Focus == "" {
		m.focus(p)
	}
	m.fit(p.tab)
	return p, nil
}

// place gives p an id and puts it in the tree.
func (m *Mux) place(p *pane, place Place) error {
	if place.Beside != "" {
		target, err := m.pane(place.Beside)
		if err != nil {
			return err
		}
		t := target.tab
		p.ID, p.tab = t.workspace.nextPaneID(), t
		t.Layout.Split(target.ID, p.ID, cmp.Or(place.Direction, layout.Auto(t.Layout.Rects(t.Area)[target.ID])))
		m.tree.Panes[p.ID] = p
		return nil
	}
	w, err := m.workspaceFor(place, p.Cwd)
	if err != nil {
		return err
	}
	p.ID = w.nextPaneID()
	m.addTab(w, p)
	p.tab.Area = cmp.Or(place.Area, p.tab.Area)
	if len(w.Tabs) > 1 && !place.Worktree {
		p.tab.Label = place.Label
	}
	return nil
}

func (m *Mux) workspaceFor(place Place, dir string) (*workspace, error) {
	if place.Workspace != "" {
		return m.workspace(place.Workspace)
	}
	if at := slices.IndexFunc(m.tree.Workspaces, func(w *workspace) bool { return place.Worktree && w.Worktree && w.Cwd == dir }); at >= 0 {
		return m.tree.Workspaces[at], nil
	}
	m.tree.Made++
	w := &workspace{
		ID: fmt.Sprintf("w%d", m.tree.Made), Label: cmp.Or(place.Label, filepath.Base(dir)),
		Cwd: dir, Worktree: place.Worktree, Task: place.Task,
	}
	m.tree.Workspaces = append(m.tree.Workspaces, w)
	return w, nil
}

func (w *workspace) nextPaneID() string {
	w.PanesMade++
	return fmt.Sprintf("%s:p%d", w.ID, w.PanesMade)
}

func (m *Mux) addTab(w *workspace, p *pane) {
	w.TabsMade++
	p.tab = &tab{
		ID: fmt.Sprintf("%s:t%d", w.ID, w.TabsMade), Layout: layout.New(p.ID), Focus: p.ID, workspace: w,
		Area: layout.Rect{Width: panes.DefaultCols, Height: panes.DefaultRows},
	}
	w.Tabs, w.Focus = append(w.Tabs, p.tab), cmp.Or(w.Focus, p.ID)
	m.tree.Panes[p.ID] = p
}
