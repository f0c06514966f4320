package tui

import (
	"cmp"
	"strings"

	"muster/internal/api"
	"muster/internal/ui/tui/dialog"
	"muster/internal/ui/tui/listing"
	"muster/internal/ui/tui/review"
	"muster/internal/ui/tui/ui"
)

// tmuxCommands are what a tmux user types for an action, where that is not its name.
var tmuxCommands = map[string]string{
	"split-right": "split-window -h", "split-down": "split-window -v", "close-pane": "kill-pane", "zoom": "resize-pane -Z",
	"swap-back": "swap-pane -U", "swap-on": "swap-pane -D", "paste": "paste-buffer",
	"new-tab": "new-window", "next-tab": "next-window", "previous-tab": "previous-window", "last-tab": "last-window",
	"rename-tab": "rename-window", "close-tab": "kill-window", "new-workspace": "new-session", "rename-workspace": "rename-session",
	"detach": "detach-client", "projects": "switch-client", "redraw": "refresh-client", "help": "list-keys",
}

// palette offers every agent, pane, command and task. Those who need a person come first.
func (s *session) palette() {
	var items []dialog.Item
	for _, e := range s.Entries {
		if pane := e.Agent.PaneID; pane != "" {
			items = append(items, dialog.Item{
				Kind: "agent", Label: e.Title, Note: strings.TrimSpace(e.Kind() + " " + e.Work.Task), Detail: e.Status(), Urgent: e.Group == listing.NeedsYou, Choose: func() { s.GoTo(pane) },
			})
		}
	}
	for _, workspace := range s.Scene.Workspaces {
		for _, tab := range workspace.Tabs {
			for _, pane := range tab.Panes {
				item := dialog.Item{Kind: "pane", Label: workspace.Label + " › " + tab.Label, Detail: pane.ID, Choose: func() { s.GoTo(pane.ID) }}
				if pane.Label != tab.Label {
					item.Label += " › " + pane.Label
				}
				if _, isAgent := s.InPane(pane.ID); !isAgent {
					items = append(items, item)
				}
			}
		}
	}
	for _, a := range s.keys.actions {
		if a.does != "" && a.name != "palette" {
			items = append(items, dialog.Item{Kind: "command", Label: a.does, Detail: s.KeyFor(a.name), Alias: cmp.Or(tmuxCommands[a.name], a.name), Choose: func() { s.perform(a) }})
		}
	}
	picker := dialog.Pick(&s.Host, "Find", "an agent, pane, task or command", items)
	if !s.Project.Repository {
		return
	}
	ui.Try(&s.Host, api.TaskList, api.TaskListRequest{}, func(list api.Tasks, err error) {
		s.Report(err)
		var tasks []dialog.Item
		for _, t := range list.Tasks {
			tasks = append(tasks, dialog.Item{Kind: "task", Label: t.ID + " " + t.Title, Detail: string(t.Status), Choose: func() { review.Open(&s.Host, &s.drafts, t.ID) }})
		}
		picker.Add(tasks)
	})
}
