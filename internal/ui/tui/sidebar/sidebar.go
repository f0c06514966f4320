// Package sidebar lists every agent and task, those that need a person first,
// and the workspaces. It is always drawn, and is also a view while it has the keys.
package sidebar

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"muster/internal/api"
	"muster/internal/ui/tui/composer"
	"muster/internal/ui/tui/listing"
	"muster/internal/ui/tui/review"
	"muster/internal/ui/tui/ui"
)

// Sidebar is the list and the person's place in it.
type Sidebar struct {
	host   *ui.Host
	drafts *composer.Drafts
	marked map[string]bool // by item key
	chosen string
	top    int
	// anchor is the item that was last scrolled into view, so that the wheel can then leave it.
	anchor string
	// rows has the key of the item on each row that was drawn.
	rows []string

	sizes *sizes
}

// item is an entry, or else a workspace.
type item struct {
	key, pane string
	entry     listing.Entry
	workspace *api.WorkspaceOutline
}

// New returns a sidebar.
func New(h *ui.Host, drafts *composer.Drafts) *Sidebar {
	return &Sidebar{host: h, drafts: drafts, marked: map[string]bool{}, sizes: newSizes(h)}
}

func (b *Sidebar) items() (items []item) {
	for _, e := range b.host.Entries {
		items = append(items, item{key: e.Key, pane: e.Agent.PaneID, entry: e})
	}
	for _, w := range b.host.Scene.Workspaces {
		if _, listed := b.host.OfTask(w.Task); !listed {
			items = append(items, item{key: "workspace " + w.ID, pane: w.Focus, workspace: &w})
		}
	}
	return items
}

// current is the key of the item in view.
func (b *Sidebar) current() string {
	if e, ok := b.host.InPane(b.host.Scene.Focus); ok {
		return e.Key
	}
	for _, w := range b.host.Scene.Workspaces {
		if e, ok := b.host.OfTask(w.Task); ok && w.ID == b.host.Scene.Workspace {
			return e.Key
		}
	}
	return "workspace " + b.host.Scene.Workspace
}

func (b *Sidebar) active() bool { return slices.Contains(b.host.Views, ui.View(b)) }

// Enter gives the sidebar the keys.
func (b *Sidebar) Enter() {
	b.chosen = b.current()
	b.host.Open(b)
}

// Update implements ui.View. It takes the mouse and Changed even while it does not have the keys.
func (b *Sidebar) Update(msg tea.Msg) {
	items := b.items()
	find := func(key string) int { return slices.IndexFunc(items, func(it item) bool { return it.key == key }) }
	switch msg := msg.(type) {
	case ui.Changed:
		b.sizes.update()
	case ui.Wheel:
		b.top = max(b.top+3*msg.By, 0)
	case ui.Click:
		if msg.Y < len(b.rows) && find(b.rows[msg.Y]) >= 0 {
			b.open(items[find(b.rows[msg.Y])])
		}
	case tea.KeyPressMsg:
		if key := ui.KeyName(msg); key == "esc" || key == "q" || len(items) == 0 {
			b.host.Close(b)
			return
		}
		it := items[ui.Within(find(b.chosen)+ui.Step(msg, 5), len(items))]
		if it.key != b.chosen && it.pane != "" {
			b.host.Send(api.Command{Verb: api.GoTo, ID: it.pane})
		}
		b.chosen = it.key
		b.press(ui.KeyName(msg), it)
	}
}

func (b *Sidebar) press(key string, it item) {
	switch task := it.entry.Work.Task; {
	case key == "enter", key == "right", key == "l":
		b.open(it)
	case key == "space" && it.entry.Agent.Name != "":
		b.marked[it.key] = !b.marked[it.key]
	case key == "m":
		b.message(it.entry)
	case key == "a":
		composer.Dispatch(b.host, b.drafts)
	case key == "r" && task != "":
		review.Open(b.host, b.drafts, task)
	case task != "":
		review.Act(b.host, b.drafts, key, it.entry.Work)
	}
}

func (b *Sidebar) open(it item) {
	if it.pane != "" {
		b.host.GoTo(it.pane)
	} else {
		review.Open(b.host, b.drafts, it.entry.Work.Task)
	}
}

// Message opens the composer for the marked agents, or else for the one in view.
func (b *Sidebar) Message() {
	e, _ := b.host.Find(func(e listing.Entry) bool { return e.Key == b.current() })
	b.message(e)
}

func (b *Sidebar) message(otherwise listing.Entry) {
	var names []string
	for _, e := range b.host.Entries {
		if b.marked[e.Key] && e.Agent.Name != "" {
			names = append(names, e.Agent.Name)
		}
	}
	switch {
	case len(names) > 0:
		composer.Prompt(b.host, b.drafts, names)
	case otherwise.Run.ID != "" && otherwise.Work.Phase == api.Parked:
		composer.Feedback(b.host, b.drafts, otherwise.Work)
	case otherwise.Agent.Name != "":
		composer.Prompt(b.host, b.drafts, []string{otherwise.Agent.Name})
	default:
		b.host.Say("There is no agent here to prompt. " + b.host.KeyFor("sidebar") + " chooses one; " + b.host.KeyFor("new-task") + " starts one.")
	}
}

// Hints implements ui.View.
func (b *Sidebar) Hints() []ui.Hint {
	hints := []ui.Hint{{Key: "↑↓", Does: "look"}, {Key: "enter", Does: "go"}, {Key: "space", Does: "mark"}, {Key: "m", Does: "prompt"}}
	if e, _ := b.host.Find(func(e listing.Entry) bool { return e.Key == b.chosen }); e.Work.Task != "" {
		hints = slices.Concat(hints, []ui.Hint{{Key: "r", Does: "review"}}, review.Keys(b.host, e.Work))
	}
	return append(hints, ui.Hint{Key: "esc", Does: "back"})
}
