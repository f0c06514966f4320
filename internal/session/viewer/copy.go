package viewer

import (
	"bytes"
	"slices"
	"strings"

	"muster/internal/api"
	"muster/panes/screen"
)

// point is a cell by its line's number since the pane began, which new output does not change.
type point struct{ x, line int }

func (p point) before(q point) bool { return p.line < q.line || p.line == q.line && p.x < q.x }

func pointAt(s *screen.Screen, at screen.Position) point { return point{at.X, at.Y + s.Scrolled()} }

func (p point) on(s *screen.Screen) screen.Position {
	return screen.Position{X: p.x, Y: p.line - s.Scrolled()}
}

// copyMode is a client's place in a pane's history, and its selection there.
type copyMode struct {
	corner point // at the window's top left
	cursor point
	anchor *point
	lines  bool // the selection is of whole lines
	casual bool // the mouse began it

	typing   bool
	draft    string
	query    string
	backward bool
	match    *[2]point // its first and last cells
}

func newCopyMode(s *screen.Screen, w *window) *copyMode {
	cursor := s.Cursor()
	c := &copyMode{corner: pointAt(s, w.origin), cursor: pointAt(s, screen.Position{X: cursor.X, Y: cursor.Y}), casual: true}
	c.cursor.line = min(max(c.cursor.line, c.corner.line), c.corner.line+w.rect.Height-1)
	return c
}

func (c *copyMode) at(x, y int) point { return point{c.corner.x + x, c.corner.line + y} }

func (c *copyMode) scroll(rows int) {
	c.corner.line += rows
	c.cursor.line += rows
}

// settle keeps the cursor on the text, and the window around the cursor.
func (c *copyMode) settle(s *screen.Screen, w *window) {
	cols, rows := s.Size()
	oldest, newest := s.Scrolled()-s.HistoryLen(), s.Scrolled()+rows-1
	c.cursor = point{min(max(c.cursor.x, 0), cols-1), min(max(c.cursor.line, oldest), newest)}
	c.corner.line = min(max(c.corner.line, c.cursor.line+1-w.rect.Height, oldest), c.cursor.line, c.bottom(s, w))
	c.corner.x = max(0, c.cursor.x+1-w.rect.Width)
}

// bottom is the corner's line when nothing is scrolled.
func (c *copyMode) bottom(s *screen.Screen, w *window) int {
	_, rows := s.Size()
	return s.Scrolled() + max(0, rows-w.rect.Height)
}

func (c *copyMode) state(s *screen.Screen, w *window) *api.CopyState {
	c.settle(s, w)
	state := &api.CopyState{
		Back: max(0, s.Scrolled()+w.origin.Y-c.corner.line), History: s.HistoryLen() + w.origin.Y, Selecting: c.anchor != nil, Casual: c.casual,
	}
	if c.typing && c.backward {
		state.Prompt = "?" + c.draft
	} else if c.typing {
		state.Prompt = "/" + c.draft
	}
	return state
}

// selection returns the first and last cells of what is selected, or else of what was found.
func (c *copyMode) selection() (first, last point, ok bool) {
	if c.anchor == nil {
		if c.match == nil {
			return first, last, false
		}
		return c.match[0], c.match[1], true
	}
	if first, last = *c.anchor, c.cursor; last.before(first) {
		first, last = last, first
	}
	if c.lines {
		first.x, last.x = 0, screen.MaxCols
	}
	return first, last, true
}

// span is the part of a line's cells that lies between two points.
func span(cells []screen.Cell, line int, first, last point) []screen.Cell {
	if line < first.line || line > last.line {
		return nil
	}
	from, to := 0, len(cells)
	if line == last.line && last.x < to {
		to = min(last.x+max(1, cells[max(last.x, 0)].Width()), to)
	}
	if line == first.line {
		if from = min(max(first.x, 0), len(cells)-1); from > 0 && cells[from].Width() == 0 {
			from--
		}
	}
	return cells[from:max(from, to)]
}

func (c *copyMode) draw(s *screen.Screen, w *window, emit func(y int, text string)) screen.Cursor {
	c.settle(s, w)
	first, last, selected := c.selection()
	w.update(emit, func(y int) ([]byte, bool) {
		line := c.corner.line + y
		cells := slices.Clone(s.Row(line - s.Scrolled()))
		if selected {
			marked := span(cells, line, first, last)
			for i := range marked {
				marked[i].Style.Attrs ^= screen.Reverse
			}
		}
		cells = cells[c.corner.x:]
		return s.AppendCells(w.scratch[:0], cells[:min(len(cells), w.rect.Width)]), true
	})
	w.version = 0
	at := c.cursor.on(s)
	return w.place(screen.Cursor{X: at.X, Y: at.Y, Visible: !c.casual, Shape: screen.CursorBlock}, c.corner.on(s))
}

// text is the selection, with wrapped rows joined.
func (c *copyMode) text(s *screen.Screen) string {
	first, last, ok := c.selection()
	if !ok {
		return ""
	}
	var text []byte
	for line := first.line; line <= last.line; line++ {
		y := line - s.Scrolled()
		for _, cell := range span(s.Row(y), line, first, last) {
			text = s.AppendCellText(text, cell)
		}
		if !s.Wrapped(y) || line == last.line {
			text = append(bytes.TrimRight(text, " "), '\n')
		}
	}
	return strings.TrimSuffix(string(text), "\n")
}
