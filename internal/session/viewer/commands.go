package viewer

import (
	"os"
	"strings"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/session/mux"
	"muster/panes/layout"
)

// command carries out what any client may ask, and passes on the rest.
func (v *Viewer) command(c api.Command) error {
	switch c.Verb {
	case api.Resize:
		v.area = areaOf(c.Width, c.Height)
		v.lead()
		v.refresh()
	case api.SetPalette:
		if c.Palette != nil && !v.watching {
			v.hub.Mux.SetPalette(*c.Palette)
		}
	case api.SetPresent:
		v.setPresent(c.On)
	case api.Sync:
		v.synced = c.N
		v.refresh()
	case api.Remember:
		return v.hub.remember(c.Text)
	case api.ToggleHold:
		v.toggleHold()
	case api.HandBack:
		v.handBack()
	case api.ToggleWatch:
		v.setWatching(!v.watching)
	case api.CopyMode, api.SearchBack:
		v.beginCopy(c)
	case api.PasteCopied:
		return v.paste(v.hub.lastCopied())
	default:
		v.lead()
		v.look()
		if pane, moves := v.destination(c); moves {
			if pane != "" {
				v.goTo(pane)
			}
			return nil
		}
		if v.watching {
			return errWatching()
		}
		defer v.refresh()
		return v.change(c)
	}
	return nil
}

func (v *Viewer) change(c api.Command) error {
	m, pane := v.hub.Mux, v.spot.Pane
	switch c.Verb {
	case api.SplitPane:
		if pane != "" { // arranging nothing ends a zoom, which would hide the new pane
			if err := m.Arrange(pane, func(*layout.Tree) bool { return false }); err != nil {
				return err
			}
		}
		return v.open(mux.Place{Beside: pane, Direction: c.Direction})
	case api.NewTab:
		return v.open(mux.Place{Workspace: v.spot.Workspace})
	case api.NewWorkspace:
		return v.open(mux.Place{})
	case api.ResizePane:
		return m.Arrange(pane, func(t *layout.Tree) bool { return t.Resize(v.area, pane, c.Direction, c.N) })
	case api.SwapPane:
		other := v.paneBeside(c.N)
		return m.Arrange(pane, func(t *layout.Tree) bool { return t.Swap(pane, other) })
	case api.NextLayout:
		v.preset = (v.preset + 1) % len(layout.Presets())
		preset := layout.Presets()[v.preset]
		v.notice("Layout: %s", preset)
		return m.Arrange(pane, func(t *layout.Tree) bool { return t.Arrange(preset) == nil })
	case api.ZoomPane:
		return m.Zoom(pane)
	case api.BreakPane:
		return m.BreakOut(pane)
	case api.Rename:
		return m.Rename(c.ID, strings.TrimSpace(c.Text))
	case api.ClosePane:
		v.closeOrAsk("pane", pane, []api.PaneOutline{{ID: pane}})
	case api.CloseTab:
		_, tab := v.here()
		v.closeOrAsk("tab", tab.ID, tab.Panes)
	case api.CloseSurely:
		v.close(c.ID)
	default:
		return fault.New(api.Incompatible, "the server has no command %q", c.Verb).WithHint("run `muster server restart`; it keeps every pane")
	}
	return nil
}

// open starts a shell in the focused pane's folder, and goes to it.
func (v *Viewer) open(place mux.Place) error {
	beside, _ := v.hub.Mux.Pane(v.spot.Pane) // with none, the caller's folder serves
	if _, err := os.Stat(beside.Cwd); err != nil || place == (mux.Place{}) {
		beside.Cwd = ""
	}
	place.Area = v.area
	created, err := v.hub.OpenShell(v.caller, place, beside.Cwd)
	if err == nil {
		v.spot.Pane = created.RootPane.ID
	}
	return err
}
