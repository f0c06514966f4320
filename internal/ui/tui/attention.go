package tui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/api"
	"muster/internal/base/environ"
	"muster/internal/config"
	"muster/internal/ui/tui/listing"
	"muster/internal/ui/tui/review"
	"muster/internal/ui/tui/ui"
)

// attention knows what the person has seen, and tells them of what they have not.
type attention struct {
	notify string
	env    environ.Env

	overview api.Overview
	known    bool
	// turns has each free agent's last turn that was seen, and runs each run's that the server was told of.
	turns map[string]string
	runs  map[string]int
	// panes are those that have had an agent.
	panes map[string]struct{}
	// visited is the entry that next last went to.
	visited string
}

func newAttention(options Options) attention {
	a := attention{notify: options.Settings.Notify, env: options.Env}
	a.forget()
	return a
}

func (a *attention) forget() {
	a.overview, a.known, a.turns, a.runs, a.panes = api.Overview{}, false, map[string]string{}, map[string]int{}, map[string]struct{}{}
}

func (a *attention) update(h *ui.Host, overview api.Overview, inSight func(pane string) bool) {
	for _, agent := range overview.Agents {
		if a.panes[agent.PaneID] = (struct{}{}); !a.known || inSight(agent.PaneID) {
			a.turns[agent.Name] = listing.FinishedTurn(agent)
		}
	}
	wanted := map[string]listing.Group{}
	for _, e := range h.Entries {
		if e.Wants() {
			wanted[e.Key] = e.Group
		}
	}
	h.Entries = listing.Entries(overview, a.turns)
	for _, e := range h.Entries {
		if group, before := wanted[e.Key]; a.known && e.Wants() && (!before || group != e.Group) && !e.Agent.Held && !inSight(e.Agent.PaneID) {
			a.announce(h, e)
		}
	}
	a.overview, a.known = overview, true
}

// look marks the focused pane's finished work as seen.
func (a *attention) look(h *ui.Host, inSight func(pane string) bool) {
	e, ok := h.InPane(h.Scene.Focus)
	switch {
	case !ok || !e.Unseen || !inSight(h.Scene.Focus):
	case e.Work.Task == "":
		a.update(h, a.overview, inSight)
	case a.runs[e.Run.ID] != e.Run.Turn:
		a.runs[e.Run.ID] = e.Run.Turn
		ui.Call(h, api.RunSeen, api.ID{ID: e.Run.ID}, "")
	}
}

func (a *attention) announce(h *ui.Host, e listing.Entry) {
	if a.notify != config.NotifyOff && a.notify != config.NotifyDesktop {
		h.Raw += "\a"
	}
	if a.notify == config.NotifyOff || a.notify == config.NotifyBell {
		return
	}
	// The fixed start keeps a title from being read as one of OSC 9's numbered commands.
	text := "muster: " + ansi.Truncate(ui.Harmless(e.Title+" — "+e.Status()), 160, "…")
	if term := a.env.Get("TERM"); a.env.Get("VTE_VERSION") != "" || strings.HasPrefix(term, "foot") || strings.HasPrefix(term, "rxvt") {
		h.Raw += "\x1b]777;notify;" + strings.Replace(strings.ReplaceAll(text, ";", ","), ": ", ";", 1) + "\x1b\\"
	} else {
		h.Raw += "\x1b]9;" + text + "\x1b\\"
	}
}

// next goes to the next entry that wants a person: to its dialog, or to its result.
func (s *session) next() {
	wanting := slices.DeleteFunc(slices.Clone(s.Entries), func(e listing.Entry) bool { return !e.Wants() })
	if len(wanting) == 0 {
		s.Say("Nobody needs you.")
		return
	}
	at := slices.IndexFunc(wanting, func(e listing.Entry) bool {
		return e.Agent.PaneID == s.Scene.Focus && (e.AtPane() || e.Key == s.attention.visited) || e.Agent.PaneID == "" && e.Key == s.attention.visited
	})
	e := wanting[(at+1)%len(wanting)]
	if s.attention.visited = e.Key; e.Agent.PaneID != "" {
		s.GoTo(e.Agent.PaneID)
	}
	if !e.AtPane() {
		review.Open(&s.Host, &s.drafts, e.Work.Task)
	}
}
