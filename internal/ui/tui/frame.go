package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"muster/internal/api"
	"muster/internal/ui/tui/tty"
	"muster/internal/ui/tui/ui"
	"muster/panes"
	"muster/panes/layout"
	"muster/panes/screen"
)

// sidebarFrom is the narrowest terminal that shows the sidebar unasked.
const sidebarFrom = 80

// placed is where the top view was drawn.
type placed struct {
	layout.Rect
	cursor screen.Cursor
	// floats is set for a dialog.
	floats bool
}

func (s *session) sidebarWidth() int {
	width := s.sidebar.Width(s.width)
	if shown := s.width >= sidebarFrom != s.sidebarFlipped; !shown || s.width-width < panes.MinCols/2 {
		return 0
	}
	return width
}

// area is the room for panes: right of the sidebar, between their titles and the status line.
func (s *session) area() layout.Rect {
	x := s.sidebarWidth()
	return layout.Rect{X: x, Y: 1, Width: s.width - x, Height: max(s.height-2, 1)}
}

// frame is the whole screen. It is valid until the next call.
func (s *session) frame() tty.Frame {
	if s.stale {
		s.stale = false
		s.drawChrome()
	}
	area := s.area()
	s.boxes = append(s.stage.appendPanes(append(s.boxes[:0], s.under...), area), s.above...)
	if s.top.floats {
		fade(s.boxes[:len(s.boxes)-2]) // all but the dialog and the status line
	}
	frame := tty.Frame{Width: s.width, Height: s.height, Boxes: s.boxes, Cursor: s.top.cursor}
	if len(s.Views) == 0 {
		frame.Cursor, frame.Motion = s.stage.cursor, s.stage.motion && s.useMouse
		frame.Cursor.X, frame.Cursor.Y = frame.Cursor.X+area.X, frame.Cursor.Y+area.Y
		if s.status.cursor.Visible {
			frame.Cursor = s.status.cursor
		}
	}
	return frame
}

func (s *session) drawChrome() {
	area, room := s.area(), max(s.height-1, 1)
	s.under, s.above, s.top = s.stage.chrome(&s.Host, area), s.stage.notes(&s.Host, area), placed{}
	for _, view := range s.drawn {
		if closer, ok := view.(ui.Closer); ok && !slices.Contains(s.Views, view) {
			closer.Closed()
		}
	}
	s.drawn = slices.Clone(s.Views)
	covered := false
	for _, view := range s.Views {
		picture := view.Render(s.width, room)
		box := tty.Box{Width: picture.Width, Lines: picture.Lines[:min(len(picture.Lines), room)]}
		if !picture.Docked {
			box.X, box.Y = max(s.width-box.Width, 0)/2, (room-len(box.Lines))/3
		}
		fills := box.Width >= s.width && len(box.Lines) == room
		covered = covered || fills
		s.above = append(s.above, box)
		s.top = placed{layout.Rect{X: box.X, Y: box.Y, Width: box.Width, Height: len(box.Lines)}, cursorOf(picture.Cursor, box), !picture.Docked && !fills}
	}
	s.tell(area, covered)
	if s.attention.look(&s.Host, s.inSight); area.X > 0 && !covered {
		picture, lasts := s.sidebar.Draw(area.X, room)
		s.under = append(s.under, tty.Box{Width: picture.Width, Lines: picture.Lines})
		s.alarm.within(&s.Host, lasts)
	}
	s.above = append(s.above, s.drawStatus())
}

// fade takes the colour out of what is behind a dialog.
func fade(boxes []tty.Box) {
	for i, box := range boxes {
		boxes[i].Lines = make([]string, len(box.Lines))
		for y, line := range box.Lines {
			boxes[i].Lines[y] = ansi.Style{}.Faint().Styled(ansi.Strip(line))
		}
	}
}

func cursorOf(cursor *tea.Cursor, in tty.Box) screen.Cursor {
	if cursor == nil {
		return screen.Cursor{}
	}
	return screen.Cursor{X: in.X + cursor.X, Y: in.Y + cursor.Y, Visible: true, Shape: screen.CursorBar}
}

// tell keeps the server up to date with the room for panes, and with whether anyone sees them.
func (s *session) tell(area layout.Rect, covered bool) {
	if area != s.told.area {
		s.Send(api.Command{Verb: api.Resize, Width: area.Width, Height: area.Height})
	}
	if covered && !s.told.covered {
		s.Send(api.Command{Verb: api.HandBack})
	}
	present := !covered && !s.blurred
	if present != s.told.present {
		s.Send(api.Command{Verb: api.SetPresent, On: present})
	}
	s.told.area, s.told.covered, s.told.present = area, covered, present
}
