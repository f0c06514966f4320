package viewer

import (
	"cmp"
	"path/filepath"
	"strings"

	"muster/internal/session/mux"
	"muster/panes"
)

// label fills in the names of the sight's panes and tabs, and returns the panes'.
func (v *Viewer) label() map[string]string {
	labels := map[string]string{}
	v.names = v.names.update(v.sight)
	for _, workspace := range v.sight.Workspaces {
		for i := range workspace.Tabs {
			tab := &workspace.Tabs[i]
			for j := range tab.Panes {
				pane := &tab.Panes[j]
				pane.Label = cmp.Or(pane.Label, v.names[pane.ID].name, pane.ID)
				labels[pane.ID] = pane.Label
			}
			tab.Label = cmp.Or(tab.Label, labels[tab.Focus])
		}
	}
	return labels
}

// programNames has what is in the foreground of each pane, as reading that is slow.
type programNames map[string]programName

type programName struct {
	group int
	name  string
}

func (old programNames) update(sight mux.Sight) programNames {
	names := programNames{}
	for id, term := range sight.Terminals {
		known, group := old[id], term.ForegroundGroup()
		// A job that was just forked still has its shell's name, so the one in view is always read.
		if group != known.group || id == sight.Pane && group != term.PID() {
			known = programName{group, cmp.Or(foregroundName(term), known.name)}
		}
		names[id] = known
	}
	return names
}

func foregroundName(term *panes.Pane) string {
	processes, _ := term.Foreground() // one that has exited has none
	if len(processes) == 0 {
		return ""
	}
	return strings.TrimPrefix(filepath.Base(processes[0].Name), "-")
}
