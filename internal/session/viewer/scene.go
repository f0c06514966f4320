package viewer

import (
	"slices"

	"muster/internal/api"
	"muster/panes"
	"muster/panes/keys"
	"muster/panes/screen"
)

// goTo moves the client to a pane. The viewer's lock is held here and below.
func (v *Viewer) goTo(pane string) {
	v.spot.Pane = pane
	v.refresh()
}

// refresh brings the viewer up to date at once, so that the next key finds it so.
func (v *Viewer) refresh() {
	v.look()
	v.stale.Store(true)
	v.pacer.now()
}

// lead gives the panes this client's size, unless it only watches.
func (v *Viewer) lead() {
	if !v.watching && v.hub.latest.Swap(v) != v && v.sight.Pane != "" {
		v.refresh()
	}
}

// look reads the tree again.
func (v *Viewer) look() {
	if pane, count := v.hub.Mux.Summons(); count != v.summons && !v.watching {
		// The rest of a sentence, and its Enter, must not go to another agent.
		if v.summons = count; v.hold.member == nil {
			v.spot.Pane = pane
		} else if pane != v.spot.Pane {
			v.notice("Pane %s asks for your attention.", pane)
		}
	}
	was := v.sight.Spot
	v.sight = v.hub.Mux.Look(v.spot, v.area)
	if !v.watching && v.sight.Pane != "" && (v.hub.latest.Load() == v || v.hub.latest.CompareAndSwap(nil, v)) {
		_ = v.hub.Mux.Visit(v.sight.Pane, v.area) // a pane that has just closed brings another look
	}
	v.spot = v.sight.Spot
	if was.Pane != v.spot.Pane {
		v.handBack()
		v.copy, v.lastPane = nil, was.Pane
		if was.Tab != v.spot.Tab {
			v.lastTab = was.Pane
		}
	}
	v.setFocus(v.sight.Terminals[v.spot.Pane])
	v.placeWindows()
}

func (v *Viewer) setFocus(term *panes.Pane) {
	if term == v.focus {
		return
	}
	v.hub.moveFocus(v.focus, term)
	v.reportFocus(false)
	v.focus, v.copy = term, nil
	v.typedAt.Store(0)
	v.reportFocus(true)
}

// reportFocus tells the focused program, if it asked, that a person came or went.
func (v *Viewer) reportFocus(gained bool) {
	if v.focus == nil || v.watching || v.absent {
		return
	}
	if report := keys.Focus(gained, modesOf(v.focus)); len(report) > 0 {
		_ = v.hub.Roster.Type(v.focus, report) // a program that has exited needs none
	}
}

func modesOf(term *panes.Pane) (modes screen.Modes) {
	term.View(func(s *screen.Screen) { modes = s.Modes() })
	return modes
}

// placeWindows starts every window afresh if any has moved, as the client keeps rows by position.
func (v *Viewer) placeWindows() {
	if !slices.EqualFunc(v.windows, v.sight.Shown, func(w *window, placed api.PlacedPane) bool {
		return w.id == placed.ID && w.rect == placed.Rect && w.term == v.sight.Terminals[w.id]
	}) {
		for _, w := range v.windows {
			w.close()
		}
		v.windows = nil
		for _, placed := range v.sight.Shown {
			v.windows = append(v.windows, v.openWindow(placed, v.sight.Terminals[placed.ID]))
		}
	}
	for _, w := range v.windows {
		w.focused.Store(w.id == v.spot.Pane)
		w.dirty.Store(true) // a resize is not output
	}
	v.pacer.soon()
}

func (v *Viewer) focusedWindow() *window {
	if at := slices.IndexFunc(v.windows, func(w *window) bool { return w.id == v.spot.Pane }); at >= 0 {
		return v.windows[at]
	}
	return nil
}

func (v *Viewer) scene() api.Scene {
	labels := v.label()
	scene := api.Scene{
		Workspaces: v.sight.Workspaces, Workspace: v.spot.Workspace, Tab: v.spot.Tab, Focus: v.spot.Pane,
		Borders: v.sight.Borders, Zoomed: v.sight.Zoomed, Watching: v.watching, Holding: v.hold.release != nil, Synced: v.synced,
	}
	for _, w := range v.windows {
		shown := api.ShownPane{PaneOutline: api.PaneOutline{ID: w.id, Label: labels[w.id]}, Rect: w.rect}
		if w.term != nil {
			if exit, done := w.term.Exit(); done {
				shown.Exit = &exit.Code
			}
			hasAgent := v.hub.Roster.InPane(w.id) != nil
			w.term.View(func(s *screen.Screen) {
				cols, rows := s.Size()
				if shown.Cropped = cols > w.rect.Width || rows > w.rect.Height; !hasAgent {
					shown.Title = s.Title() // an agent's is an animation
				}
				if v.copy != nil && w.id == v.spot.Pane {
					scene.Copy = v.copy.state(s, w)
				}
			})
		}
		scene.Panes = append(scene.Panes, shown)
	}
	return scene
}
