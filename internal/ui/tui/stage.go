package tui

import (
	"fmt"
	"slices"
	"strings"

	"muster/detect"
	"muster/internal/api"
	"muster/internal/ui/tui/tty"
	"muster/internal/ui/tui/ui"
	"muster/panes/layout"
	"muster/panes/screen"
)

// minTitle is the columns that a pane's title keeps, however narrow the pane.
const minTitle = 12

// stage is the panes of the tab in view, with their borders and titles.
type stage struct {
	panes  []tty.Box // within the area
	cursor screen.Cursor
	motion bool
}

// arrange keeps the rows that it has: the server sends them all again if a pane has moved.
func (g *stage) arrange(scene api.Scene) {
	old := g.panes
	g.panes = make([]tty.Box, len(scene.Panes))
	for i, pane := range scene.Panes {
		g.panes[i] = tty.Box{X: pane.Rect.X, Y: pane.Rect.Y, Width: pane.Rect.Width, Lines: make([]string, pane.Rect.Height)}
		if i < len(old) && old[i].Width == pane.Rect.Width {
			copy(g.panes[i].Lines, old[i].Lines)
		}
	}
}

func (g *stage) paint(paint api.Paint) {
	g.cursor, g.motion = paint.Cursor, paint.Motion
	for _, row := range paint.Rows {
		if row.Pane < len(g.panes) && row.Y < len(g.panes[row.Pane].Lines) {
			g.panes[row.Pane].Lines[row.Y] = row.Text
		}
	}
}

func (g *stage) appendPanes(boxes []tty.Box, area layout.Rect) []tty.Box {
	for _, box := range g.panes {
		box.X, box.Y = box.X+area.X, box.Y+area.Y
		boxes = append(boxes, box)
	}
	return boxes
}

// chrome draws the borders. Each pane's title is on the one above it, or on the row above the area.
func (g *stage) chrome(h *ui.Host, area layout.Rect) (boxes []tty.Box) {
	if h.Scene.Focus == "" {
		return nil
	}
	var focus layout.Rect
	for _, pane := range h.Scene.Panes {
		if pane.Rect.Empty() {
			continue
		}
		line := title(h, pane).String()
		boxes = append(boxes, tty.Box{X: area.X + pane.Rect.X, Y: area.Y + pane.Rect.Y - 1, Width: pane.Rect.Width, Lines: []string{line}})
		if pane.ID == h.Scene.Focus {
			focus = pane.Rect
		}
	}
	starts := func(x, y int) bool {
		return slices.ContainsFunc(h.Scene.Panes, func(p api.ShownPane) bool { return p.Rect.Y-1 == y && p.Rect.Contains(x, y+1) })
	}
	upright := func(x, y int) bool {
		return slices.ContainsFunc(h.Scene.Borders, func(b layout.Border) bool { return b.Vertical && b.Contains(x, y) })
	}
	for _, border := range h.Scene.Borders {
		if !border.Vertical {
			continue
		}
		x, box := border.X, tty.Box{X: area.X + border.X, Y: area.Y + border.Y - 1, Width: 1}
		for y := border.Y - 1; y < border.Y+border.Height || y == border.Y+border.Height && y < area.Height; y++ {
			ink := h.Theme.Dim
			if (x == focus.X-1 || x == focus.X+focus.Width) && y >= focus.Y-1 && y < focus.Y+focus.Height {
				ink = focusInk(h)
			}
			joint := junction(upright(x, y-1), upright(x, y+1), starts(x-1, y), starts(x+1, y))
			box.Lines = append(box.Lines, ui.Line{ink.Say(joint)}.String())
		}
		boxes = append(boxes, box)
	}
	return boxes
}

func junction(up, down, left, right bool) string {
	switch {
	case left && right && up && down:
		return "┼"
	case left && right && up:
		return "┴"
	case left && right:
		return "┬"
	case left:
		return "┤"
	case right:
		return "├"
	}
	return "│"
}

func focusInk(h *ui.Host) ui.Ink {
	if h.Scene.Holding {
		return h.Theme.Warn
	}
	return h.Theme.Accent
}

func title(h *ui.Host, pane api.ShownPane) ui.Line {
	t, width := h.Theme, pane.Rect.Width
	rule, name := t.Dim, t.Dim
	var badges ui.Line
	if pane.ID == h.Scene.Focus {
		rule, name, badges = focusInk(h), t.Bold, focusBadges(h)
	}
	left := ui.Line{rule.Say("─ "), name.Say(pane.Label)}
	if pane.Cropped {
		badges = append(badges, t.Dim.Say(" cropped "))
	}
	if e, ok := h.InPane(pane.ID); ok {
		if e.Agent.Held && (!h.Scene.Holding || pane.ID != h.Scene.Focus) {
			badges = append(badges, t.Warn.Say(" taken over elsewhere "))
		}
		// The kind gives way first, and then the title, so that the state can be read.
		state, room := ui.Line{ui.Gap(2), t.Of(e).Say(e.State)}, width-badges.Width()-2
		left = append(ui.Line{rule.Say("─ "), t.Of(e).Say(e.Glyph + " "), name.Say(e.Title)}.Clip(max(room-state.Width(), minTitle)), state...)
		if kind := (ui.Line{t.Dim.Say(" · " + e.Kind())}); left.Width()+kind.Width() <= room {
			left = append(left, kind...)
		}
	} else if pane.Exit != nil {
		left = append(left, ui.Gap(2), t.Warn.Sayf("exited with status %d", *pane.Exit))
	} else if pane.Title != "" && pane.Title != pane.Label {
		left = append(left, t.Dim.Say("  "+pane.Title))
	}
	badges = badges.Clip(width - 1)
	left = append(left.Clip(width-badges.Width()-2), ui.Gap(1))
	fill := strings.Repeat("─", max(width-left.Width()-badges.Width()-1, 0))
	return slices.Concat(left, ui.Line{rule.Say(fill)}, badges, ui.Line{rule.Say("─")}).Clip(width)
}

func focusBadges(h *ui.Host) (badges ui.Line) {
	t, scene := h.Theme, h.Scene
	if scene.Copy != nil {
		badges = append(badges, t.Accent.Badge(fmt.Sprintf("%d/%d", scene.Copy.Back, scene.Copy.History)))
	}
	if scene.Zoomed {
		badges = append(badges, t.Accent.Say(" zoomed "))
	}
	if scene.Holding {
		badges = append(badges, t.Warn.Badge("you have control"))
	}
	if scene.Watching {
		badges = append(badges, t.Accent.Badge("watching"))
	}
	return badges
}

// notes draws over the panes: what to press when there are none, or when an agent is asleep.
func (g *stage) notes(h *ui.Host, area layout.Rect) (boxes []tty.Box) {
	t := h.Theme
	if h.Scene.Focus == "" && h.Scene.Workspaces == nil && g.panes != nil {
		lines := []ui.Line{{t.Bold.Say("No pane is open.")}, nil}
		for _, hint := range [][2]string{{"new-task", "start an agent on a task"}, {"new-tab", "open a shell"}, {"board", "see the board"}, {"help", "list every key"}, {"detach", "leave"}} {
			lines = append(lines, ui.Line{t.Key.Say(h.KeyFor(hint[0])), ui.Gap(2), t.Plain.Say(hint[1])})
		}
		return []tty.Box{centred(lines, area)}
	}
	for _, pane := range h.Scene.Panes {
		if e, ok := h.InPane(pane.ID); ok && e.Agent.Status == detect.Sleeping {
			rect := pane.Rect
			rect.X, rect.Y = rect.X+area.X, rect.Y+area.Y
			boxes = append(boxes, centred([]ui.Line{{t.Accent.Badge("Asleep. Any key resumes the conversation.")}}, rect))
		}
	}
	return boxes
}

func centred(lines []ui.Line, in layout.Rect) (box tty.Box) {
	for _, line := range lines[:min(len(lines), in.Height)] {
		line = line.Clip(in.Width)
		box.Width, box.Lines = max(box.Width, line.Width()), append(box.Lines, line.String())
	}
	box.X, box.Y = in.X+(in.Width-box.Width)/2, in.Y+(in.Height-len(box.Lines))/2
	return box
}
