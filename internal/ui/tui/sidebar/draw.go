package sidebar

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"muster/internal/base/duration"
	"muster/internal/ui/tui/listing"
	"muster/internal/ui/tui/ui"
)

// Width is the sidebar's columns, its border included, in a terminal of some width.
func (b *Sidebar) Width(terminal int) int { return min(max(terminal/4, 26), 42, terminal) }

// Render implements ui.View.
func (b *Sidebar) Render(width, height int) ui.Picture {
	picture, _ := b.Draw(b.Width(width), height)
	return picture
}

// sheet is the whole list, before it is scrolled.
type sheet struct {
	lines []ui.Line
	keys  []string
	// lasts is how long its clocks stay right, or 0 for ever.
	lasts time.Duration
}

func (s *sheet) add(key string, lines ...ui.Line) {
	s.lines, s.keys = append(s.lines, lines...), append(s.keys, slices.Repeat([]string{key}, len(lines))...)
}

// Draw draws the sidebar, and says how long that stays right: 0 if no clock runs.
func (b *Sidebar) Draw(width, height int) (ui.Picture, time.Duration) {
	t, chosen, edge := b.host.Theme, b.current(), b.host.Theme.Dim
	if b.active() {
		chosen, edge = b.chosen, t.Accent
	}
	s := b.sheet(width-1, chosen, true)
	if len(s.lines) > height {
		s = b.sheet(width-1, chosen, false)
	}
	if first := slices.Index(s.keys, chosen); chosen != b.anchor && first >= 0 {
		b.top, b.anchor = ui.Reveal(b.top, first-1, first+2, height, len(s.lines)), chosen
	}
	b.top = max(min(b.top, len(s.lines)-height), 0)
	b.rows = s.keys[b.top:]
	lines := make([]ui.Line, height)
	copy(lines, s.lines[b.top:])
	for y, line := range lines {
		border := edge.Say("│")
		if y == 0 && b.top > 0 {
			border = t.Key.Say("↑")
		} else if y == height-1 && b.top+height < len(s.lines) {
			border = t.Key.Say("↓")
		}
		lines[y] = append(line.Fit(width-1), border)
	}
	return ui.Picture{Width: width, Lines: ui.Strings(lines), Docked: true}, s.lasts
}

func (b *Sidebar) sheet(width int, chosen string, roomy bool) (s sheet) {
	t, heading := b.host.Theme, ""
	if len(b.host.Entries) == 0 {
		s.add("", b.welcome(width)...)
	}
	counts := map[listing.Group]int{}
	for _, e := range b.host.Entries {
		counts[e.Group]++
	}
	for _, it := range b.items() {
		title, ink, count := "Workspaces", t.Dim, ui.Gap(0)
		var lines []ui.Line
		if it.workspace != nil {
			lines = []ui.Line{ui.Spread(ui.Line{t.Dim.Say("▪ "), t.Plain.Say(it.workspace.Label)}, ui.Line{t.Dim.Say(english.Plural(len(it.workspace.Tabs), "tab", ""))}, width-2)}
		} else {
			if title, count = it.entry.Group.String(), t.Dim.Sayf(" %d", counts[it.entry.Group]); it.entry.Group == listing.NeedsYou {
				ink = t.Warn.Strong()
			}
			lines = b.card(&s, it.entry, width-2, roomy)
		}
		if len(s.lines) > 0 && (title != heading || roomy && len(lines) > 1) {
			s.add("", nil)
		}
		if title != heading {
			s.add("", ui.Line{ui.Gap(1), ink.Say(strings.ToUpper(title)), count})
			heading = title
		}
		for _, line := range lines {
			s.add(it.key, t.Row(line, width, it.key == chosen))
		}
	}
	return s
}

func (b *Sidebar) welcome(width int) []ui.Line {
	t := b.host.Theme
	lines := []ui.Line{{t.Dim.Say("AGENTS")}, {t.Plain.Say("None yet.")}, nil}
	if b.host.Project.Repository {
		lines = append(lines, ui.Line{t.Key.Say(b.host.KeyFor("new-task")), t.Plain.Say("  start a task")})
	}
	lines = append(lines, ui.Line{t.Key.Say(b.host.KeyFor("help")), t.Plain.Say("  list every key")}, nil)
	prefix, _, _ := strings.Cut(b.host.KeyFor("help"), " ")
	if control, ok := strings.CutPrefix(prefix, "^"); ok {
		lines = append(append(lines, t.Dim.Wrap(prefix+" is ctrl+"+control+": press it, then the key.", width-2)...), nil)
	}
	lines = append(lines, t.Dim.Wrap("An agent that you run in a shell shows up here too.", width-2)...)
	for i, line := range lines {
		lines[i] = append(ui.Line{ui.Gap(1)}, line...)
	}
	return lines
}

func (b *Sidebar) card(s *sheet, e listing.Entry, width int, roomy bool) []ui.Line {
	t := b.host.Theme
	ink, name := t.Of(e), t.Plain
	if e.Wants() {
		name = t.Bold
	}
	head := ui.Line{ink.Say(e.Glyph + " "), name.Say(e.Title)}
	if b.marked[e.Key] {
		head = slices.Insert(head, 1, t.Key.Say("+ "))
	}
	if e.Group == listing.Queued {
		return []ui.Line{head.Fit(width)}
	}
	var clock ui.Line
	if !e.Since.IsZero() {
		text, lasts := duration.Clock(cmp.Or(e.Until, b.host.Now()).Sub(e.Since))
		if clock = (ui.Line{t.Dim.Say(text)}); e.Until.IsZero() {
			s.lasts = min(cmp.Or(s.lasts, lasts), lasts)
		}
	}
	state := ui.Line{ui.Gap(2), ink.Say(e.Status())}
	if e.Unseen {
		state = ui.Line{ui.Gap(2), ink.Say(e.State), t.Good.Strong().Say(" • new")}
	}
	size, origin := t.Stat(b.sizes.ofTask[e.Work.Task].files...), e.Kind()
	if state.Width()+size.Width() >= width {
		size = nil
	}
	lines := []ui.Line{ui.Spread(head, clock, width), ui.Spread(state, size, width)}
	if !roomy {
		return lines
	}
	if e.Run.Branch != "" {
		origin += " · " + e.Run.Branch
	}
	return append(lines, ui.Line{ui.Gap(2), t.Dim.Say(origin)}.Fit(width))
}
