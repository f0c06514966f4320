package tui

import (
	"fmt"
	"slices"
	"time"

	"muster/internal/api"
	"muster/internal/ui/tui/listing"
	"muster/internal/ui/tui/tty"
	"muster/internal/ui/tui/ui"
	"muster/panes/screen"
)

const (
	noticeTime = 6 * time.Second
	maxTabName = 18
	// maxNoticeRows bounds an error that is too long for the status line.
	maxNoticeRows = 5
)

// status is the bottom line: tabs, and what to press next.
type status struct {
	greeting string
	notice   ui.Notice
	since    time.Time
	tabs     []tabTarget
	cursor   screen.Cursor
}

// tabTarget is a tab's place on the line, for the mouse.
type tabTarget struct {
	from, to int
	pane     string
}

func (st *status) click(h *ui.Host, x int) {
	for _, tab := range st.tabs {
		if x >= tab.from && x < tab.to {
			h.GoTo(tab.pane)
		}
	}
}

func (s *session) drawStatus() tty.Box {
	t, st := s.Theme, &s.status
	st.tabs, st.cursor = nil, screen.Cursor{}
	s.expireNotice()
	hinted := func(badge ui.Span, hints []ui.Hint) []ui.Line {
		return []ui.Line{append(ui.Line{badge, ui.Gap(1)}, t.Hints(hints, s.width-ui.Line{badge}.Width()-1)...)}
	}
	var lines []ui.Line
	switch copying := s.Scene.Copy; {
	case s.keys.armed:
		lines = hinted(t.Accent.Badge(s.keys.prefixName()), s.keys.hints(false, "new-task", "next", "sidebar", "board", "palette", "detach", "grid", "review", "fleet", "projects", "new-tab", "split-right", "split-down", "zoom", "help"))
	case s.offline:
		lines = hinted(t.Warn.Badge("reconnecting…"), s.keys.hints(true, "detach"))
	case s.Notice.Failed:
		lines = s.paragraph(t.Bad.Say("✗ "), s.Notice.Text)
	case s.Notice.Text != "":
		lines = s.paragraph(t.Good.Say("› "), s.Notice.Text)
	case s.topView() != nil:
		lines = hinted(ui.Gap(0), s.topView().Hints())
	case copying != nil && copying.Prompt != "":
		lines = []ui.Line{{t.Accent.Badge("search"), ui.Gap(1), t.Plain.Say(copying.Prompt)}}
		st.cursor = screen.Cursor{X: min(lines[0].Width(), s.width-1), Y: s.height - 1, Visible: true, Shape: screen.CursorBar}
	case copying != nil && !copying.Casual:
		lines = hinted(t.Accent.Badge("copy"), []ui.Hint{
			{Key: "v", Does: "select"}, {Key: "y", Does: "copy"}, {Key: "? /", Does: "search"}, {Key: "n N", Does: "again"},
			{Key: "g G", Does: "top, end"}, {Key: "V", Does: "lines"}, {Key: "q", Does: "leave"},
		})
	case st.greeting != "":
		lines = s.paragraph(t.Accent.Say("› "), st.greeting)
	default:
		lines = []ui.Line{s.tabLine()}
	}
	for i, line := range lines {
		lines[i] = line.Fit(s.width).On(t.Bar)
	}
	return tty.Box{Y: s.height - len(lines), Width: s.width, Lines: ui.Strings(lines)}
}

// expireNotice lets good news go by itself. An error stays until a key is pressed.
func (s *session) expireNotice() {
	st := &s.status
	if s.Notice != st.notice {
		st.notice, st.since = s.Notice, s.Now()
	}
	if s.Notice.Text == "" || s.Notice.Failed {
		return
	}
	if left := noticeTime - s.Now().Sub(st.since); left > 0 {
		s.alarm.within(&s.Host, left)
	} else {
		s.Notice, st.notice = ui.Notice{}, ui.Notice{}
	}
}

func (s *session) paragraph(mark ui.Span, text string) []ui.Line {
	lines := s.Theme.Plain.Wrap(text, s.width-4)
	lines = lines[:min(len(lines), maxNoticeRows, s.height)]
	for i, line := range lines {
		lines[i], mark = append(ui.Line{ui.Gap(1), mark}, line...), ui.Gap(2)
	}
	return lines
}

func (s *session) tabLine() ui.Line {
	t := s.Theme
	left := ui.Line{t.Accent.Badge(s.Project.Project)}.Clip(s.width / 4)
	if s.sidebarWidth() == 0 {
		if n := len(slices.DeleteFunc(slices.Clone(s.Entries), func(e listing.Entry) bool { return !e.Wants() })); n > 0 {
			left = append(left, t.Warn.Strong().Sayf(" ◆ %d", n))
		}
	}
	hints := s.suggestions()
	least := t.Hints(hints[len(hints)-1:], s.width).Width() + 2
	for _, workspace := range s.Scene.Workspaces {
		if workspace.ID == s.Scene.Workspace {
			left = s.appendTabs(append(left, ui.Gap(1)), workspace.Tabs, s.width-least)
		}
	}
	return ui.Spread(left, append(t.Hints(hints, s.width-left.Width()-2), ui.Gap(1)), s.width)
}

// appendTabs leaves out the first tabs if the one in view would not fit.
func (s *session) appendTabs(line ui.Line, tabs []api.TabOutline, width int) ui.Line {
	t := s.Theme
	labels, used, first := make([]ui.Line, len(tabs)), line.Width(), 0
	current := slices.IndexFunc(tabs, func(tab api.TabOutline) bool { return tab.ID == s.Scene.Tab })
	for i, tab := range tabs {
		ink, mark := t.Dim, " "
		if i == current {
			ink, mark = t.Bold, "*"
		}
		labels[i] = append(ui.Line{ink.Say(fmt.Sprintf("%d:%s", i+1, tab.Label))}.Clip(maxTabName), t.Accent.Say(mark), ui.Gap(1))
		if i <= current {
			for used += labels[i].Width(); used > width && first < i; first++ {
				used -= labels[first].Width()
			}
		}
	}
	for i := first; i < len(tabs); i++ {
		s.status.tabs = append(s.status.tabs, tabTarget{line.Width(), line.Width() + labels[i].Width(), tabs[i].Focus})
		line = append(line, labels[i]...)
	}
	return line.Clip(width)
}

// suggestions are the keys that suit the moment. There is always one.
func (s *session) suggestions() []ui.Hint {
	var hints []ui.Hint
	suggest := func(action, does string) { hints = append(hints, ui.Hint{Key: s.KeyFor(action), Does: does}) }
	e, isAgent := s.InPane(s.Scene.Focus)
	switch {
	case s.Scene.Holding && e.State == listing.Paused:
		suggest("take", "hand back, and the run goes on")
	case s.Scene.Holding:
		suggest("take", "hand back")
	case s.Scene.Watching:
		suggest("take", "take over")
	case isAgent && !e.AtPane():
		suggest("review", "review")
	case isAgent:
		hints = append(hints, ui.Hint{Key: "type", Does: "to take over"})
	}
	if _, ok := s.Find(func(other listing.Entry) bool { return other.Wants() && other.Key != e.Key }); ok {
		suggest("next", "who needs you")
	}
	if len(s.Entries) > 1 {
		suggest("grid", "grid")
	}
	if s.Project.Repository {
		suggest("new-task", "new task")
		suggest("board", "board")
		suggest("fleet", "fleet")
	}
	suggest("palette", "find")
	suggest("help", "keys")
	return hints
}
