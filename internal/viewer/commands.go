package viewer

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"muster/detect"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/mux"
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

// here returns the outlines around the focused pane. They are empty if there is none.
func (v *Viewer) here() (api.WorkspaceOutline, api.TabOutline) {
	for _, workspace := range v.sight.Workspaces {
		for _, tab := range workspace.Tabs {
			if tab.ID == v.spot.Tab {
				return workspace, tab
			}
		}
	}
	return api.WorkspaceOutline{}, api.TabOutline{}
}

// step returns the element some places from the current one, going round.
func step[T any](list []T, by int, current func(T) bool) (none T) {
	if len(list) == 0 {
		return none
	}
	return list[((slices.IndexFunc(list, current)+by)%len(list)+len(list))%len(list)]
}

func (v *Viewer) paneBeside(by int) string {
	_, tab := v.here()
	return step(tab.Panes, by, func(p api.PaneOutline) bool { return p.ID == v.spot.Pane }).ID
}

// destination is the pane that a command goes to, if it is one that only moves the focus.
func (v *Viewer) destination(c api.Command) (pane string, moves bool) {
	workspace, _ := v.here()
	switch c.Verb {
	case api.GoTo:
		pane = c.ID
	case api.LastPane:
		pane = v.lastPane
	case api.LastTab:
		pane = v.lastTab
	case api.StepPane:
		pane = v.paneBeside(c.N)
	case api.StepTab:
		pane = step(workspace.Tabs, c.N, func(t api.TabOutline) bool { return t.ID == v.spot.Tab }).Focus
	case api.StepSpace:
		pane = step(v.sight.Workspaces, c.N, func(w api.WorkspaceOutline) bool { return w.ID == workspace.ID }).Focus
	case api.GoToTab:
		if c.N >= 1 && c.N <= len(workspace.Tabs) {
			pane = workspace.Tabs[c.N-1].Focus
		}
	case api.GoToward:
		pane = v.hub.Mux.Neighbour(v.spot.Pane, v.area, c.Direction)
	default:
		return "", false
	}
	return pane, true
}

func (v *Viewer) change(c api.Command) error {
	m, pane := v.hub.Mux, v.spot.Pane
	switch c.Verb {
	case api.SplitPane:
		if pane != "" {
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

func (v *Viewer) closeOrAsk(noun, id string, within []api.PaneOutline) {
	var running []string
	for _, pane := range within {
		if what := v.running(pane.ID); what != "" {
			running = append(running, what)
		}
	}
	if len(running) == 0 {
		v.close(id)
		return
	}
	v.signal(api.Signal{
		Question: fmt.Sprintf("Close this %s? That ends %s.", noun, strings.Join(running, " and ")),
		Then:     &api.Command{Verb: api.CloseSurely, ID: id},
	})
}

// running names what closing a pane would cut off, if anything.
func (v *Viewer) running(pane string) string {
	if m := v.hub.Roster.InPane(pane); m != nil {
		if agent := m.Describe(); agent.Status != detect.Exited {
			return fmt.Sprintf("the agent %s (%s)", agent.Name, agent.Status)
		}
	}
	term := v.sight.Terminals[pane]
	if term == nil {
		return ""
	}
	if _, done := term.Exit(); done || v.hub.Mux.IsShell(pane) && term.ForegroundGroup() == term.PID() {
		return ""
	}
	return foregroundName(term)
}

// close does not wait, as a process may take seconds to go.
func (v *Viewer) close(id string) {
	if id == "" {
		return
	}
	go func() {
		_, err := v.hub.Mux.CloseTab(id)
		if fault.Is(err, mux.TabNotFound) {
			_, err = v.hub.Mux.ClosePane(id)
		}
		if err != nil {
			v.signal(api.Signal{Error: fault.From(err)})
		}
	}()
}
