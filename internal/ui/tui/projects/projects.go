// Package projects switches the session between the servers of one machine,
// and shows who needs a person in each.
package projects

import (
	"fmt"
	"strings"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/ui/tui/composer"
	"muster/internal/ui/tui/dialog"
	"muster/internal/ui/tui/listing"
	"muster/internal/ui/tui/review"
	"muster/internal/ui/tui/ui"
)

type switcher struct {
	host     *ui.Host
	drafts   *composer.Drafts
	clientAt func(dir string) *api.Client
	// here is the socket of the server in view.
	here string
}

// Open offers every project with a server. clientAt reaches the server of a folder.
func Open(h *ui.Host, drafts *composer.Drafts, clientAt func(dir string) *api.Client) {
	picker := dialog.Pick(h, "Projects", "a project, or who needs you in one", nil)
	fail := func(err error) {
		h.Close(picker)
		h.Fail(err)
	}
	ui.Try(h, api.ServerStatus, api.None{}, func(server api.Server, err error) {
		if err != nil {
			fail(err)
			return
		}
		ui.Try(h, api.ProjectList, api.None{}, func(list api.Projects, err error) {
			if err != nil {
				fail(err)
				return
			}
			s := switcher{h, drafts, clientAt, server.Socket}
			for _, p := range list.Projects {
				picker.Add(s.items(p))
			}
			if len(list.Projects) == 1 {
				h.Say("No other project has a server. Running muster in a repository starts one.")
			}
		})
	})
}

// items are a project, and then whatever waits for a person there.
func (s switcher) items(p api.Project) []dialog.Item {
	items := []dialog.Item{{
		Kind: "project", Label: p.Name, Note: p.Dir, Detail: s.summary(p), Urgent: p.NeedsPerson() > 0 || p.Problem != "",
		Choose: func() { s.visit(p, "", func() {}) },
	}}
	for _, e := range listing.Entries(api.Overview{Agents: p.Agents, Work: p.Tasks}, nil) {
		item := dialog.Item{Label: e.Glyph + " " + e.Title, Note: e.Work.Task, Detail: e.Status(), Urgent: e.Group == listing.NeedsYou}
		if e.Work.Task == "" {
			item.Note = strings.TrimSpace(e.Kind() + " " + e.Agent.Task)
			item.Choose = func() { s.visit(p, e.Agent.PaneID, func() {}) }
		} else {
			item.Choose = func() { s.visit(p, "", func() { review.Open(s.host, s.drafts, e.Work.Task) }) }
		}
		item.Note += " in " + p.Name
		items = append(items, item)
	}
	return items
}

func (s switcher) summary(p api.Project) string {
	var parts []string
	if p.Server.Socket == s.here {
		parts = append(parts, "here")
	}
	if p.Problem != "" {
		parts = append(parts, "no answer")
	}
	if n := p.NeedsPerson(); n > 0 {
		parts = append(parts, fmt.Sprintf("%d for you", n))
	}
	if p.Working > 0 {
		parts = append(parts, fmt.Sprintf("%d working", p.Working))
	}
	return strings.Join(parts, " · ")
}

// visit shows a project, on a pane if one is named, and then calls arrived.
func (s switcher) visit(p api.Project, pane string, arrived func()) {
	switch {
	case p.Problem != "":
		s.host.Fail(fault.New(api.Incompatible, "the server of %s cannot be used: %s", p.Name, p.Problem).WithHint("run `muster status` in %s", p.Dir))
	case p.Server.Socket != s.here:
		s.host.Switch = &ui.Switch{Client: s.clientAt(p.Dir), Pane: pane, Arrived: arrived}
	case pane != "":
		s.host.GoTo(pane)
	default:
		arrived()
	}
}
