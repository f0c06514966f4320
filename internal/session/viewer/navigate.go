package viewer

import (
	"slices"

	"muster/internal/api"
)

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
