package tui

import (
	"fmt"
	"slices"

	"muster/internal/api"
	"muster/internal/config"
	"muster/internal/ui/tui/board"
	"muster/internal/ui/tui/composer"
	"muster/internal/ui/tui/dialog"
	"muster/internal/ui/tui/fleet"
	"muster/internal/ui/tui/grid"
	"muster/internal/ui/tui/projects"
	"muster/internal/ui/tui/review"
	"muster/panes/layout"
)

// action is something that a key or the palette does. The help is made from these.
type action struct {
	// name is what the settings call it.
	name string
	keys config.KeyList
	// does is for the help and the palette, and brief for the status line.
	does, brief string
	run         func(*session)

	section string
	// family names the line of the help that it shares with its neighbours.
	family  string
	repeats bool
	// local marks one that reads the focus here, and not in the server.
	local bool
	// overlays leaves the open views as they are.
	overlays bool
}

func actions() []*action {
	return slices.Concat(
		section("Agents and work", workActions()),
		section("Panes", paneActions()),
		section("Tabs and workspaces", tabActions()),
		section("Session", sessionActions()),
	)
}

func section(title string, list []*action) []*action {
	for _, a := range list {
		a.section = title
	}
	return list
}

func order(command api.Command) func(*session) { return func(s *session) { s.Send(command) } }

func verb(v api.Verb) func(*session) { return order(api.Command{Verb: v}) }

func stepping(v api.Verb, by int) func(*session) { return order(api.Command{Verb: v, N: by}) }

func workActions() []*action {
	return []*action{
		{name: "new-task", keys: "a", does: "Start an agent on a task", brief: "new task", run: func(s *session) { composer.Dispatch(&s.Host, &s.drafts) }},
		{name: "next", local: true, keys: "tab", does: "Go to who needs you", brief: "next", run: (*session).next},
		{name: "sidebar", local: true, keys: "s", does: "Choose or mark agents", brief: "agents", run: func(s *session) { s.sidebar.Enter() }},
		{name: "grid", local: true, keys: "g", does: "See every agent at once", brief: "grid", run: func(s *session) { grid.Open(&s.Host, &s.drafts) }},
		{name: "message", local: true, keys: "m", does: "Prompt this or marked agents", run: func(s *session) { s.sidebar.Message() }},
		{name: "take", keys: "t", does: "Take over, or hand back", run: verb(api.ToggleHold)},
		{name: "watch", keys: "W", does: "Watch read-only, or stop", run: verb(api.ToggleWatch)},
		{name: "review", local: true, keys: "r", does: "Review and land the change", brief: "review", run: (*session).review},
		{name: "board", keys: "b", does: "Open the board", brief: "board", run: func(s *session) { board.Open(&s.Host, &s.drafts) }},
		{name: "fleet", keys: "F", does: "Steer the unattended fleet", brief: "fleet", run: func(s *session) { fleet.Open(&s.Host, &s.drafts) }},
	}
}

func paneActions() []*action {
	list := []*action{
		{name: "split-right", keys: "% |", does: "Split to the right", brief: "split", run: order(api.Command{Verb: api.SplitPane, Direction: layout.Right})},
		{name: "split-down", keys: `" -`, does: "Split downward", brief: "split down", run: order(api.Command{Verb: api.SplitPane, Direction: layout.Down})},
	}
	for _, kind := range []struct {
		name, modifier, family string
		command                api.Command
	}{
		{"focus", "", "Go to a pane", api.Command{Verb: api.GoToward}},
		{"resize", "ctrl+", "Resize by one", api.Command{Verb: api.ResizePane, N: 1}},
		{"stretch", "alt+", "Resize by five", api.Command{Verb: api.ResizePane, N: 5}},
	} {
		for _, side := range []layout.Direction{layout.Left, layout.Down, layout.Up, layout.Right} {
			kind.command.Direction = side
			list = append(list, &action{
				name: kind.name + "-" + string(side), keys: config.KeyList(kind.modifier + string(side)), does: kind.family + ": " + string(side),
				family: kind.family, repeats: kind.command.N > 0, run: order(kind.command),
			})
		}
	}
	return append(list, []*action{
		{name: "next-pane", keys: "o", does: "Next pane", family: "Next or last pane", run: stepping(api.StepPane, 1)},
		{name: "last-pane", keys: ";", does: "Last pane", family: "Next or last pane", run: verb(api.LastPane)},
		{name: "swap-back", keys: "{", does: "Swap with the previous pane", family: "Swap panes", run: stepping(api.SwapPane, -1)},
		{name: "swap-on", keys: "}", does: "Swap with the next pane", family: "Swap panes", run: stepping(api.SwapPane, 1)},
		{name: "zoom", keys: "z", does: "Zoom, or unzoom", brief: "zoom", run: verb(api.ZoomPane)},
		{name: "next-layout", keys: "space", does: "Next layout", run: verb(api.NextLayout)},
		{name: "break-pane", keys: "!", does: "Move to a tab of its own", run: verb(api.BreakPane)},
		{name: "rename-pane", local: true, keys: ".", does: "Rename the pane", run: func(s *session) { s.rename("pane", s.Scene.Focus) }},
		{name: "close-pane", keys: "x", does: "Close the pane", run: verb(api.ClosePane)},
		{name: "copy-mode", keys: "[", does: "Scroll back and copy", run: verb(api.CopyMode)},
		{name: "page-up", keys: "pgup", does: "Scroll back a page", run: stepping(api.CopyMode, 1)},
		{name: "search", keys: "/", does: "Search the scrollback", run: verb(api.SearchBack)},
		{name: "paste", keys: "]", does: "Paste what was copied", run: verb(api.PasteCopied)},
	}...)
}

func tabActions() []*action {
	list := []*action{
		{name: "new-tab", keys: "c", does: "New tab", brief: "tab", run: verb(api.NewTab)},
		{name: "next-tab", keys: "n", does: "Next tab", family: "Next, previous or last tab", run: stepping(api.StepTab, 1)},
		{name: "previous-tab", keys: "p", does: "Previous tab", family: "Next, previous or last tab", run: stepping(api.StepTab, -1)},
		{name: "last-tab", keys: "l", does: "Last tab", family: "Next, previous or last tab", run: verb(api.LastTab)},
	}
	for n := 1; n <= 9; n++ {
		list = append(list, &action{name: fmt.Sprint("tab-", n), keys: config.KeyList(fmt.Sprint(n)), family: "Tab by number", run: stepping(api.GoToTab, n)})
	}
	return append(list, []*action{
		{name: "rename-tab", local: true, keys: ",", does: "Rename the tab", run: func(s *session) { s.rename("tab", s.Scene.Tab) }},
		{name: "close-tab", keys: "&", does: "Close the tab", run: verb(api.CloseTab)},
		{name: "new-workspace", keys: "C", does: "New workspace", run: verb(api.NewWorkspace)},
		{name: "previous-workspace", keys: "(", does: "Previous workspace", family: "Previous or next workspace", run: stepping(api.StepSpace, -1)},
		{name: "next-workspace", keys: ")", does: "Next workspace", family: "Previous or next workspace", run: stepping(api.StepSpace, 1)},
		{name: "rename-workspace", local: true, keys: "$", does: "Rename the workspace", run: func(s *session) { s.rename("workspace", s.Scene.Workspace) }},
	}...)
}

func sessionActions() []*action {
	return []*action{
		{name: "detach", keys: "d", does: "Detach; all keeps running", brief: "detach", run: func(s *session) { s.Quit = detached }},
		{name: "palette", local: true, keys: "f w :", does: "Find a pane, task or command", brief: "find", run: (*session).palette},
		{name: "projects", keys: "P", does: "Switch to another project", brief: "projects", run: (*session).projects},
		{name: "toggle-sidebar", keys: "S", does: "Hide or show the sidebar", run: func(s *session) { s.sidebarFlipped = !s.sidebarFlipped }},
		{name: "redraw", keys: "R", does: "Redraw the screen", overlays: true, run: func(s *session) { s.repaint = true }},
		{name: "help", keys: "?", does: "List every key", brief: "all keys", overlays: true, run: (*session).help},
	}
}

// help starts with the open view's own keys, as the status line may not have room for them all.
func (s *session) help() {
	sections := s.keys.sections()
	if view := s.topView(); view != nil {
		sections = slices.Insert(sections, 0, dialog.Section{Title: "Here, with no " + s.keys.prefix, Keys: view.Hints()})
	}
	dialog.Help(&s.Host, "Press "+s.keys.prefix+", then", sections...)
}

func (s *session) projects() {
	if s.clientAt == nil {
		s.Say("This session has only the one project.")
		return
	}
	projects.Open(&s.Host, &s.drafts, s.clientAt)
}

func (s *session) rename(noun, id string) {
	labels := map[string]string{}
	for _, workspace := range s.Scene.Workspaces {
		labels[workspace.ID] = workspace.Label
		for _, tab := range workspace.Tabs {
			labels[tab.ID] = tab.Label
			for _, pane := range tab.Panes {
				labels[pane.ID] = pane.Label
			}
		}
	}
	if id != "" {
		dialog.Ask(&s.Host, "Rename the "+noun, labels[id], func(label string) { s.Send(api.Command{Verb: api.Rename, ID: id, Text: label}) })
	}
}

// review opens the task of the workspace in view, or else the first that has stopped.
func (s *session) review() {
	for _, workspace := range s.Scene.Workspaces {
		if workspace.ID == s.Scene.Workspace && workspace.Task != "" {
			review.Open(&s.Host, &s.drafts, workspace.Task)
			return
		}
	}
	for _, stopped := range []bool{true, false} {
		for _, e := range s.Entries {
			if e.Run.ID != "" && (e.Work.Phase == api.Parked) == stopped {
				review.Open(&s.Host, &s.drafts, e.Work.Task)
				return
			}
		}
	}
	s.Say("There is no work to review yet. " + s.KeyFor("new-task") + " starts some.")
}
