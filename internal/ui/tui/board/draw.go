package board

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/board/task"
	"muster/internal/ui/tui/ui"
	"muster/panes/layout"
)

const (
	minColumn = 20
	// maxDots is the largest wave that is drawn task by task.
	maxDots = 8
)

// target is a card's place, for the mouse.
type target struct {
	layout.Rect
	column, row int
}

func (v *view) Render(width, height int) ui.Picture {
	t := v.host.Theme
	lines := []ui.Line{v.epicLine(width)}
	if waves := v.waveLine(width); waves != nil {
		lines = append(lines, waves)
	}
	lines = append(lines, ui.Line{t.Rule(width)})
	if len(v.list.Tasks) == 0 && v.byID != nil {
		return ui.Page(width, height, append(lines, nil, ui.Line{t.Bold.Say("  The board is empty.")}, nil,
			ui.Line{t.Key.Say("  a"), t.Plain.Say(" adds a task, and "), t.Key.Say("i"), t.Plain.Say(" imports a plan from a Markdown file.")}))
	}
	shown := min(max(width/minColumn, 1), len(v.columns))
	v.firstColumn, v.targets = ui.Reveal(v.firstColumn, v.column, v.column, shown, len(v.columns)), nil
	body := make([]ui.Line, max(height-len(lines)-2, 1))
	for i := range shown {
		place := layout.Rect{X: i * width / shown, Y: len(lines), Height: len(body)}
		place.Width = (i+1)*width/shown - place.X
		more := ""
		if i == 0 && v.firstColumn > 0 {
			more = "‹"
		} else if i == shown-1 && v.firstColumn+shown < len(v.columns) {
			more = "›"
		}
		for y, line := range v.drawColumn(v.firstColumn+i, place, more) {
			body[y] = append(body[y], line.Fit(place.Width)...)
		}
	}
	return ui.Page(width, height, slices.Concat(lines, body, []ui.Line{{t.Rule(width)}, v.footer()}))
}

func (v *view) glyph(of *task.Task) ui.Span {
	t := v.host.Theme
	switch e, live := v.host.OfTask(of.ID); {
	case live:
		return t.Of(e).Say(e.Glyph)
	case of.Hold != "":
		return t.Warn.Say("◆")
	case of.Status.Satisfied():
		return t.Good.Say("✓")
	case of.Status == task.Cancelled:
		return t.Dim.Say("✗")
	}
	return t.Dim.Say("○")
}

func (v *view) drawColumn(index int, place layout.Rect, more string) []ui.Line {
	t, c := v.host.Theme, v.columns[index]
	ink := t.Dim
	if index == v.column {
		ink = t.Key
	}
	lines := []ui.Line{ui.Spread(ui.Line{ui.Gap(1), ink.Say(strings.ToUpper(string(c.status))), t.Dim.Sayf(" %d", len(c.tasks))}, ui.Line{t.Key.Say(more)}, place.Width-1)}
	entry := func(row, top int) []ui.Line {
		card, entry := c.tasks[row], []ui.Line{nil}
		if v.epic == "" && card.Epic != "" && (row == top || c.tasks[row-1].Epic != card.Epic) {
			entry = append(entry, ui.Line{ui.Gap(1), t.Dim.Say("▸ " + v.epicTitle(card.Epic))}.Clip(place.Width-1))
		}
		for _, line := range v.card(card, place.Width-3) {
			entry = append(entry, t.Row(line.Clip(place.Width-3), place.Width-1, card.ID == v.chosen))
		}
		return entry
	}
	// fits reports whether the cards from top to last do, with the heading above and a line below.
	fits := func(top, last int) bool {
		rows := 2
		for row := top; row <= last && rows <= place.Height; row++ {
			rows += len(entry(row, top))
		}
		return rows <= place.Height || top == last
	}
	top := ui.Within(v.tops[c.status], len(c.tasks))
	if index == v.column {
		for top = min(max(top, v.row-place.Height), v.row); len(c.tasks) > 0 && !fits(top, v.row); {
			top++
		}
	}
	v.tops[c.status] = top
	for row := top; row < len(c.tasks); row++ {
		card := entry(row, top)
		if row > top && len(lines)+len(card) >= place.Height {
			lines = append(lines, ui.Line{t.Dim.Sayf(" ↓ %d more", len(c.tasks)-row)})
			break
		}
		v.targets = append(v.targets, target{layout.Rect{X: place.X, Y: place.Y + len(lines), Width: place.Width, Height: len(card)}, index, row})
		lines = append(lines, card...)
	}
	if top > 0 && len(lines) > 1 {
		lines[1] = ui.Line{t.Dim.Sayf(" ↑ %d more", top)}
	}
	return append(lines, make([]ui.Line, place.Height)...)[:place.Height]
}

func (v *view) epicTitle(id string) string {
	if at := slices.IndexFunc(v.epics, func(epic task.Epic) bool { return epic.ID == id }); at >= 0 {
		return v.epics[at].Title
	}
	return id
}

// card is a title on up to two lines, then what matters about the task.
func (v *view) card(of *task.Task, width int) []ui.Line {
	t := v.host.Theme
	ink := t.Plain
	if of.Status.Closed() {
		ink = t.Dim
	}
	title := append(ink.Wrap(of.Title, width-2), nil)
	lines := []ui.Line{append(ui.Line{v.glyph(of), ui.Gap(1)}, title[0]...)}
	if len(title) > 2 {
		rest := title[1]
		if len(title) > 3 {
			rest = slices.Concat(rest, ui.Line{ui.Gap(1)}, title[2])
		}
		lines = append(lines, append(ui.Line{ui.Gap(2)}, rest...).Clip(width))
	}
	facts := ui.Line{ui.Gap(2), t.Dim.Say(of.ID + " ")}
	switch e, live := v.host.OfTask(of.ID); {
	case len(of.After) > 0 && of.Status.Unstarted() && of.Hold == "":
		facts = append(facts, t.Dim.Say("after "+strings.Join(of.After, " ")))
	case live:
		if facts = append(facts, t.Of(e).Say(e.State)); facts.Width()+len(e.Kind()) < width {
			facts = append(facts, t.Dim.Say(" "+e.Kind()))
		}
	case of.Hold != "":
		facts = append(facts, t.Warn.Say(string(of.Hold)))
	}
	return append(lines, facts)
}

// footer is the chosen task in full, and how its prerequisites stand.
func (v *view) footer() ui.Line {
	t, chosen := v.host.Theme, v.byID[v.chosen]
	if chosen == nil {
		return nil
	}
	line := ui.Line{t.Dim.Say(" " + chosen.ID + " "), t.Bold.Say(chosen.Title)}
	for i, id := range chosen.After {
		if i == 0 {
			line = append(line, t.Dim.Say("   after"))
		}
		if before := v.byID[id]; before != nil {
			line = append(line, ui.Gap(1), v.glyph(before), t.Dim.Say(" "+id+" "+before.Title+" "))
		}
	}
	if note := cmp.Or(chosen.HoldReason, v.work(chosen).Note); note != "" {
		line = append(line, t.Dim.Say("   "+note))
	}
	return line
}
