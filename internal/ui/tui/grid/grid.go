// Package grid shows the last lines of every agent's screen side by side. It
// only looks: no pane is resized, and none is followed while it is out of view.
package grid

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"muster/internal/ui/tui/composer"
	"muster/internal/ui/tui/listing"
	"muster/internal/ui/tui/review"
	"muster/internal/ui/tui/ui"
	"muster/panes/layout"
)

// A tile is at least this large, its title included, unless the terminal is smaller.
const minWidth, minHeight = 38, 8

type view struct {
	host    *ui.Host
	drafts  *composer.Drafts
	screens screens

	// tiles keep their places as states change.
	tiles   []listing.Entry
	at      int
	columns int
	// top is the first row of tiles in view, and places where those were drawn.
	top    int
	places []layout.Rect
}

// Open shows the grid, with the agent in view chosen.
func Open(h *ui.Host, drafts *composer.Drafts) {
	v := &view{host: h, drafts: drafts, screens: screens{host: h}, columns: 1}
	h.Open(v)
	v.at = max(slices.IndexFunc(v.tiles, func(e listing.Entry) bool { return e.Agent.PaneID == h.Scene.Focus }), 0)
}

// Closed implements ui.Closer.
func (v *view) Closed() { v.screens.follow(nil) }

func (v *view) arrange() {
	chosen, place := v.chosen().Key, map[string]int{}
	for i, e := range v.tiles {
		place[e.Key] = i - len(v.tiles) // a newcomer's 0 is then last
	}
	v.tiles = slices.DeleteFunc(slices.Clone(v.host.Entries), func(e listing.Entry) bool { return e.Agent.PaneID == "" })
	slices.SortStableFunc(v.tiles, func(a, b listing.Entry) int { return place[a.Key] - place[b.Key] })
	if at := slices.IndexFunc(v.tiles, func(e listing.Entry) bool { return e.Key == chosen }); at >= 0 {
		v.at = at
	}
	v.at = ui.Within(v.at, len(v.tiles))
}

func (v *view) chosen() listing.Entry {
	if len(v.tiles) == 0 {
		return listing.Entry{}
	}
	return v.tiles[v.at]
}

func (v *view) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case ui.Changed:
		v.arrange()
		v.screens.forgetLost()
	case ui.Click:
		if at := slices.IndexFunc(v.places, func(place layout.Rect) bool { return place.Contains(msg.X, msg.Y) }); at >= 0 {
			v.at = ui.Within(v.top*v.columns+at, len(v.tiles))
		}
	default:
		key := ui.KeyName(msg)
		aside := map[string]int{"left": -1, "h": -1, "shift+tab": -1, "right": 1, "l": 1, "tab": 1}[key]
		rows := max(min(ui.Step(msg, len(v.places)/v.columns), len(v.tiles)), -len(v.tiles))
		v.at = ui.Within(v.at+aside+rows*v.columns, len(v.tiles))
		if key == "esc" || key == "q" {
			v.host.Close(v)
		}
		ui.Press(v.acts(), key)
		if e := v.chosen(); e.Work.Task != "" {
			review.Act(v.host, v.drafts, key, e.Work)
		}
	}
}

func (v *view) acts() (list []ui.Act) {
	h, e := v.host, v.chosen()
	if e.Agent.PaneID != "" {
		list = append(list, ui.Act{Key: "enter", Does: "go", Do: func() { h.GoTo(e.Agent.PaneID) }})
	}
	if e.AtPane() {
		list = append(list, ui.Act{Key: "m", Does: "prompt", Do: func() { composer.Prompt(h, v.drafts, []string{e.Agent.Name}) }})
	}
	if e.Work.Task != "" {
		list = append(list, ui.Act{Key: "r", Does: "review", Do: func() { review.Open(h, v.drafts, e.Work.Task) }})
	}
	return append(list, ui.Act{Key: "a", Does: "new task", Do: func() { composer.Dispatch(h, v.drafts) }})
}

func (v *view) Hints() []ui.Hint {
	hints := ui.HintsOf(v.acts())
	if work := v.chosen().Work; work.Task != "" {
		hints = append(hints, review.Keys(v.host, work)...)
	}
	return append(hints, ui.Hint{Key: "←↓↑→", Does: "choose"}, ui.Hint{Key: "esc", Does: "back"})
}
