// Package mux is the tree of workspaces, tabs and panes. It gives panes their
// ids, sizes and environment, and stores the tree, so that the next server
// finds every pane where it was. It knows nothing of agents.
package mux

import (
	"encoding/json"
	"slices"
	"sync"

	"muster/fault"
	"muster/internal/base/changes"
	"muster/internal/store"
	"muster/panes"
	"muster/panes/layout"
	"muster/panes/screen"
)

// Codes of this package's errors.
const (
	PaneNotFound      fault.Code = "pane_not_found"
	TabNotFound       fault.Code = "tab_not_found"
	WorkspaceNotFound fault.Code = "workspace_not_found"
	TooManyPanes      fault.Code = "too_many_panes"
)

// MaxPanes is the most panes that one server holds.
const MaxPanes = 1000

// storedAs is the kind of the tree's document.
const storedAs = "layout"

// Config is what a Mux needs from its server.
type Config struct {
	Host    *panes.Host
	Store   *store.Store
	Changes *changes.Signal
	// Socket and Bin, a folder that holds `muster`, go into each pane's environment.
	Socket string
	Bin    string
	// Leaving is closed when the server is signalled to go, as at a shutdown.
	Leaving <-chan struct{}
}

// Listener hears of panes coming and going, outside the Mux's lock.
type Listener interface {
	ShellOpened(id string, term *panes.Pane)
	PaneClosed(id string)
}

// Mux is safe for concurrent use.
type Mux struct {
	config   Config
	saver    saver
	listener Listener

	mu       sync.Mutex
	tree     tree
	revision uint64
	started  sync.Cond // on mu: a pane is no longer starting
	// These are not stored: clients bring them.
	palette  screen.Palette
	summoned string
	summons  int
}

// tree is the stored state.
type tree struct {
	Workspaces []*workspace     `json:"workspaces"`
	Panes      map[string]*pane `json:"panes"`
	Focus      string           `json:"focus"` // a pane
	Made       int              `json:"made"`  // workspaces so far, so that no id is used twice
}

type workspace struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	Cwd   string `json:"cwd"`
	// Worktree marks the one workspace of a worktree that muster made at Cwd.
	Worktree  bool   `json:"worktree,omitempty"`
	Task      string `json:"task,omitempty"`
	Tabs      []*tab `json:"tabs"`
	Focus     string `json:"focus"` // a pane
	TabsMade  int    `json:"tabs_made"`
	PanesMade int    `json:"panes_made"`
}

type tab struct {
	ID     string       `json:"id"`
	Label  string       `json:"label"`
	Layout *layout.Tree `json:"layout"`
	Area   layout.Rect  `json:"area"`
	Focus  string       `json:"focus"`
	Zoomed string       `json:"zoomed,omitempty"` // a pane

	workspace *workspace
}

type pane struct {
	ID    string `json:"id"`
	Label string `json:"label,omitempty"`
	Cwd   string `json:"cwd"`
	Kind  Kind   `json:"kind"`
	// Confined is set if muster confines its program.
	Confined bool `json:"confined,omitempty"`

	tab  *tab
	term *panes.Pane // nil if the pane was vacant when this server started
	// vacant is set while the pane keeps its place with no process.
	vacant bool
	// starting is set while a new pane has its place and not yet its terminal.
	starting bool
}

// Kind says what becomes of a pane when its process is gone.
type Kind string

// The kinds of pane.
const (
	// Shell closes when it exits, and is started afresh after a reboot.
	Shell Kind = "shell"
	// Command stays, so that its output can be read. After a reboot it is a
	// shell, as running a command twice may do harm.
	Command Kind = "command"
	// Agent stays, and is vacant after a reboot until its agent is resumed.
	Agent Kind = "agent"
)

// New returns an empty Mux. Call Restore before anything else.
func New(config Config) *Mux {
	m := &Mux{config: config, saver: saver{trees: store.DocumentsOf[json.RawMessage](config.Store, storedAs)}}
	m.started.L = &m.mu
	return m
}

// Focused is the id of the pane that has the focus, or "" if there are none.
func (m *Mux) Focused() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.tree.Focus
}

// pane finds a pane. It lets go of the lock to wait for one that is starting.
func (m *Mux) pane(id string) (*pane, error) {
	for m.tree.Panes[id] != nil && m.tree.Panes[id].starting {
		m.started.Wait()
	}
	if id == "" && len(m.tree.Panes) == 0 {
		return nil, fault.New(PaneNotFound, "there are no panes").WithHint("open one with `muster workspace create`")
	}
	p, ok := m.tree.Panes[id]
	if !ok {
		return nil, fault.New(PaneNotFound, "there is no pane %q", id).WithHint("`muster pane list` shows them")
	}
	return p, nil
}

func (m *Mux) workspace(id string) (*workspace, error) {
	at := slices.IndexFunc(m.tree.Workspaces, func(w *workspace) bool { return w.ID == id })
	if at < 0 {
		return nil, fault.New(WorkspaceNotFound, "there is no workspace %q", id).WithHint("`muster workspace list` shows them")
	}
	return m.tree.Workspaces[at], nil
}

func (m *Mux) tab(id string) (*tab, error) {
	for _, w := range m.tree.Workspaces {
		for _, t := range w.Tabs {
			if t.ID == id {
				return t, nil
			}
		}
	}
	return nil, fault.New(TabNotFound, "there is no tab %q", id).WithHint("`muster tab list` shows them")
}

// fit gives each of the tab's terminals the size of its place.
func (m *Mux) fit(t *tab) {
	for id, rect := range t.rects() {
		if p := m.tree.Panes[id]; p != nil && p.term != nil {
			p.term.Resize(rect.Width, rect.Height)
		}
	}
}

func (m *Mux) focus(p *pane) {
	m.tree.Focus, p.tab.Focus, p.tab.workspace.Focus = p.ID, p.ID, p.ID
	if p.tab.Zoomed != p.ID {
		p.tab.Zoomed = ""
	}
}

// Focus brings a pane to the front.
func (m *Mux) Focus(id string) error {
	return m.alter(id, func(p *pane) bool {
		m.summon(p)
		return true
	})
}

// Terminal returns a pane's terminal, whose process may have exited.
func (m *Mux) Terminal(id string) (*panes.Pane, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	p, err := m.pane(id)
	if err != nil {
		return nil, err
	}
	if p.term == nil {
		return nil, fault.New(panes.Exited, "the agent in pane %s is asleep", p.ID).WithHint("wake it with `muster attach %s`, or a prompt", p.ID)
	}
	return p.term, nil
}

// Occupied counts the panes that are not vacant.
func (m *Mux) Occupied() (count int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.tree.Panes {
		if !p.vacant {
			count++
		}
	}
	return count
}
