package mux

import (
	"cmp"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/environ"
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
	Dir  string
	// Env is the client's, already cleaned; the pane's own variables are added to it.
	Env        environ.Env
	Label      string
	Scrollback int
}

// Open starts a program in a new pane. Focus moves only if asked, or if nothing had it.
func (m *Mux) Open(place Place, program Program) (api.Created, error) {
	m.mu.Lock()
	p, err := m.open(place, program)
	if err != nil {
		m.mu.Unlock()
		return api.Created{}, err
	}
	created := api.Created{Workspace: m.describeWorkspace(p.tab.workspace), Tab: m.describeTab(p.tab), RootPane: m.describe(p)}
	term := p.term
	m.mu.Unlock()
	m.follow(p.ID, program.Kind, term)
	return created, nil
}

// open is called with the lock, and lets go of it for a while.
func (m *Mux) open(place Place, program Program) (*pane, error) {
	if len(m.tree.Panes) >= MaxPanes {
		return nil, fault.New(TooManyPanes, "this server has its limit of %d panes", MaxPanes).WithHint("close some with `muster pane close`")
	}
	p := &pane{Label: program.Label, Cwd: program.Dir, Kind: program.Kind}
	if err := m.place(p, place); err != nil {
		return nil, err
	}
	// The keeper may be slow, and the other panes must not wait for it.
	spec := m.spec(p, program)
	p.starting, p.vacant = true, true
	m.mu.Unlock()
	term, err := m.config.Host.Start(spec)
	m.mu.Lock()
	p.starting = false
	m.started.Broadcast()
	switch closed := m.tree.Panes[p.ID] == nil; {
	case closed && err == nil:
		fault.Go("closing a pane", func() { _ = term.Close() }) // the keeper ends it anyway, when it stops
		return nil, fault.New(PaneNotFound, "pane %s was closed as it opened", p.ID).WithHint("open another")
	case closed:
		return nil, err
	case err != nil:
		m.remove(p)
		m.changed()
		return nil, err
	}
	p.term, p.vacant = term, false
	m.colour(p)
	if place.Focus {
		m.summon(p)
	} else if m.tree.Focus == "" {
		m.focus(p)
	}
	m.fit(p.tab)
	m.changed()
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

func (m *Mux) start(p *pane, program Program) error {
	term, err := m.config.Host.Start(m.spec(p, program))
	if err == nil {
		p.term, p.vacant = term, false
		m.colour(p)
	}
	return err
}

func (m *Mux) spec(p *pane, program Program) panes.Spec {
	if program.Kind == Shell {
		// Not a login shell, whose profile may reset PATH and so lose `muster`.
		program.Argv = []string{cmp.Or(program.Env.Get("SHELL"), "/bin/sh")}
	}
	rect := p.tab.rects()[p.ID]
	return panes.Spec{
		ID: p.ID, Argv: program.Argv, Dir: program.Dir, Scrollback: program.Scrollback,
		Cols: max(rect.Width, panes.MinCols), Rows: max(rect.Height, panes.MinRows),
		Env: program.Env.With(
			"MUSTER_ENV=1", "MUSTER_PANE_ID="+p.ID, "MUSTER_TAB_ID="+p.tab.ID, "MUSTER_WORKSPACE_ID="+p.tab.workspace.ID,
			"MUSTER_SOCKET="+m.config.Socket, "PWD="+program.Dir,
			"PATH="+m.config.Bin+":"+cmp.Or(program.Env.Get("PATH"), "/usr/bin:/bin"),
		),
	}
}

// follow acts on the end of a pane's process.
func (m *Mux) follow(id string, kind Kind, term *panes.Pane) {
	if kind == Shell {
		m.listener.ShellOpened(id, term)
	}
	fault.Go("closing a pane", func() {
		<-term.Done()
		m.config.Changes.Fire()
		if kind != Shell {
			return
		}
		if _, err := m.ClosePane(id); err != nil && !fault.Is(err, PaneNotFound) {
			slog.Error("cannot close an exited shell's pane", "pane", id, "error", err)
		}
	})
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
	m.mu.Lock()
	p, err := m.pane(id)
	if err == nil {
		err = m.start(p, program)
	}
	if err != nil {
		m.mu.Unlock()
		return nil, err
	}
	p.Kind = program.Kind
	term := p.term
	m.changed()
	m.mu.Unlock()
	m.follow(id, program.Kind, term)
	return term, nil
}
