package tty

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"muster/panes/screen"
)

// Box is a rectangle of lines. They hold only text, SGR and OSC 8, end in the
// default style, and are no wider than the box.
type Box struct {
	X, Y, Width int
	Lines       []string
}

// Frame is a whole screen. Later boxes cover earlier ones.
type Frame struct {
	Width, Height int
	Boxes         []Box
	Cursor        screen.Cursor
	// Motion asks for every move of the mouse.
	Motion bool
}

// run is the part of a box's line that shows. skip is how much of the line lies to its left.
type run struct {
	x, width, skip int
	cut            bool
	line           string
}

// Painter turns frames into the bytes that take a terminal from one to the
// next. It compares lines and parses none that it does not have to cut, so an
// echo costs about as much as its one row.
//
// Every run starts at an absolute column. A terminal that disagrees about a
// character's width therefore cannot move a border.
type Painter struct {
	shown         [][]run
	width         int
	cursor        screen.Cursor
	motion        bool
	row, previous []run
}

// Forget makes the next frame repaint everything.
func (p *Painter) Forget() { p.shown = nil }

// Append appends what changed since the last frame.
func (p *Painter) Append(out []byte, frame Frame) []byte {
	const beginSync, endSync = "\x1b[?2026h\x1b[?25l", "\x1b[?2026l"
	start, rows := len(out), 0
	out = append(out, beginSync...)
	if len(p.shown) != frame.Height || p.width != frame.Width {
		p.shown, p.width, rows = make([][]run, frame.Height), frame.Width, frame.Height
		p.cursor, p.motion = screen.Cursor{}, false
		out = append(out, "\x1b[m\x1b[0 q"...)
	}
	for y, was := range p.shown {
		if now := p.layer(frame, y); !slices.Equal(now, was) {
			out, p.shown[y] = appendRow(out, y, now, was), append(was[:0], now...)
			rows++
		}
	}
	// One row is written too quickly to tear, and an echo should be short.
	synced := rows > 1
	if !synced {
		out = slices.Delete(out, start, start+len(beginSync))
	}
	out = p.appendCursor(out, frame, rows > 0, synced)
	if frame.Motion != p.motion {
		if p.motion = frame.Motion; p.motion {
			out = append(out, "\x1b[?1003h"...)
		} else {
			out = append(out, "\x1b[?1003l\x1b[?1002h"...)
		}
	}
	if synced {
		out = append(out, endSync...)
	}
	return out
}

func (p *Painter) appendCursor(out []byte, frame Frame, moved, hidden bool) []byte {
	now, was := frame.Cursor, p.cursor
	if now.X >= frame.Width || now.Y >= frame.Height {
		now = screen.Cursor{}
	}
	// A hidden cursor is placed too: input methods open their window there.
	if moved || now.X != was.X || now.Y != was.Y {
		out = appendMove(out, now.X, now.Y)
	}
	if now.Shape != was.Shape {
		out = append(strconv.AppendInt(append(out, "\x1b["...), int64(now.Shape), 10), " q"...)
	}
	switch shown := was.Visible && !hidden; {
	case now.Visible && !shown:
		out = append(out, "\x1b[?25h"...)
	case !now.Visible && shown:
		out = append(out, "\x1b[?25l"...)
	}
	p.cursor = now
	return out
}

// layer returns the runs of a row from left to right. They are valid until the next call.
func (p *Painter) layer(frame Frame, y int) []run {
	p.row = append(p.row[:0], run{width: frame.Width})
	for _, box := range frame.Boxes {
		if y < box.Y || y >= box.Y+len(box.Lines) || box.X >= frame.Width || box.Width <= 0 {
			continue
		}
		top := run{x: box.X, width: min(box.Width, frame.Width-box.X), line: box.Lines[y-box.Y]}
		top.cut = top.width < box.Width
		p.row, p.previous = p.previous[:0], p.row
		for _, under := range p.previous {
			if under.x < top.x {
				p.row = append(p.row, under.part(under.x, top.x))
			}
			if under.x <= top.x && top.x < under.x+under.width {
				p.row = append(p.row, top)
			}
			if under.x+under.width > top.x+top.width {
				p.row = append(p.row, under.part(top.x+top.width, frame.Width))
			}
		}
	}
	return p.row
}

// part is what lies between two columns.
func (r run) part(from, to int) run {
	from, to = max(from, r.x), min(to, r.x+r.width)
	return run{x: from, width: to - from, skip: r.skip + from - r.x, cut: r.cut || to-from < r.width, line: r.line}
}

func (r run) text() string {
	if !r.cut || r.line == "" {
		return r.line
	}
	text := ansi.Truncate(r.line, r.skip+r.width, "")
	if r.skip == 0 {
		return text
	}
	if ansi.StringWidth(ansi.Truncate(text, r.skip, "")) < min(r.skip, ansi.StringWidth(text)) {
		return " " + ansi.TruncateLeft(text, r.skip+1, "") // half of a wide character
	}
	return ansi.TruncateLeft(text, r.skip, "")
}

func appendRow(out []byte, y int, now, was []run) []byte {
	spilt := false
	for _, r := range now {
		if !spilt && slices.Contains(was, r) {
			continue
		}
		out = append(strconv.AppendInt(append(appendMove(out, r.x, y), "\x1b["...), int64(r.width), 10), 'X')
		text := r.text()
		out = append(out, text...)
		// The terminal may draw such text wider than we measured it, over the next run.
		spilt = utf8.RuneCountInString(text) != len(text)
	}
	return out
}

func appendMove(out []byte, x, y int) []byte {
	out = append(strconv.AppendInt(append(out, "\x1b["...), int64(y+1), 10), ';')
	return append(strconv.AppendInt(out, int64(x+1), 10), 'H')
}
