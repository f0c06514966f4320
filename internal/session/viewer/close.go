package viewer

import (
	"fmt"
	"strings"

	"muster/detect"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/session/mux"
)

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
	fault.Go("closing a pane", func() {
		_, err := v.hub.Mux.CloseTab(id)
		if fault.Is(err, mux.TabNotFound) {
			_, err = v.hub.Mux.ClosePane(id)
		}
		if err != nil {
			v.signal(api.Signal{Error: fault.From(err)})
		}
	})
}
