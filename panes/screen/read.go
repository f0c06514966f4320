package screen

import (
	"bytes"
	"strings"
)

// Row returns the cells of row y, one for each column, to be read only. For a
// visible row they are the screen's own, valid until the next Write or Resize.
// A history row is unpacked: get its text and links before reading another.
func (s *Screen) Row(y int) []Cell {
	if packed, ok := s.historyRow(y); ok {
		cells := fitting(s.unpack(make([]Cell, 0, s.cols), packed), s.cols)
		return append(cells, make([]Cell, s.cols-len(cells))...)
	}
	if r, ok := s.visibleRow(y); ok && r.cells != nil {
		return r.cells
	}
	if s.blank == nil {
		s.blank = make([]Cell, s.cols)
	}
	return s.blank
}

func (s *Screen) historyRow(y int) (packedRow, bool) {
	if y >= 0 || y < -s.HistoryLen() {
		return nil, false
	}
	return s.history.row(s.history.end + y), true
}

func (s *Screen) visibleRow(y int) (*row, bool) {
	if y < 0 || y >= s.rows {
		return nil, false
	}
	return s.grid.rows[y], true
}

// Wrapped reports whether the line in row y goes on in the next row.
func (s *Screen) Wrapped(y int) bool {
	if packed, ok := s.historyRow(y); ok {
		return packed.wrapped() && (y < -1 || s.alt == nil)
	}
	r, ok := s.visibleRow(y)
	return ok && r.wrapped
}

// RowText returns the text of row y, without trailing blanks.
func (s *Screen) RowText(y int) string {
	return string(bytes.TrimRight(s.appendText(nil, y), " "))
}

// Visible returns the text on the screen, a line for each row, without
// trailing blanks or trailing blank rows.
func (s *Screen) Visible() string { return s.text(0, s.textEnd(0), false) }

// Recent returns the last lines of history and the screen, or all of them if
// lines is not positive, trimmed as by Visible. With unwrap, rows that wrapped
// are joined and count as one line.
func (s *Screen) Recent(lines int, unwrap bool) string {
	oldest := -s.HistoryLen()
	end := s.textEnd(oldest)
	start := oldest
	if lines > 0 {
		for start = end; start > oldest && lines > 0; lines-- {
			if start--; unwrap {
				start = s.lineStart(start)
			}
		}
	}
	return s.text(start, end, unwrap)
}

// lineStart returns the row in which the line that covers row y begins.
func (s *Screen) lineStart(y int) int {
	for s.Wrapped(y - 1) {
		y--
	}
	return y
}

// textEnd returns the row after the last that holds text, or at least start.
func (s *Screen) textEnd(start int) int {
	end := s.rows
	for end > start && s.RowText(end-1) == "" {
		end--
	}
	return end
}

// maxGuess bounds the room that is made for text before it is read. Growing by steps would copy it five times.
const maxGuess = 32 << 20

func (s *Screen) text(start, end int, unwrap bool) string {
	var text strings.Builder
	text.Grow(min((end-start)*(s.cols+1), maxGuess))
	var line []byte
	for y := start; y < end; y++ {
		line = s.appendText(line, y)
		if !unwrap || !s.Wrapped(y) || y == end-1 {
			text.Write(bytes.TrimRight(line, " "))
			text.WriteByte('\n')
			line = line[:0]
		}
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// appendText appends the text of row y. A wrapped row keeps its trailing blanks.
func (s *Screen) appendText(dst []byte, y int) []byte {
	if packed, ok := s.historyRow(y); ok {
		return append(dst, packed.text()...)
	}
	if r, ok := s.visibleRow(y); ok {
		for _, c := range r.content() {
			dst = s.AppendCellText(dst, c)
		}
	}
	return dst
}

// AppendRow appends row y for another terminal, without trailing blanks that
// would show nothing. See AppendCells.
func (s *Screen) AppendRow(dst []byte, y int) []byte {
	cells := s.Row(y)
	for n := len(cells); n > 0; n-- {
		if c := cells[n-1]; c.content&^gapBit > ' ' || c.Style != (Style{Fg: c.Style.Fg}) {
			break
		}
		cells = cells[:n-1]
	}
	return s.AppendCells(dst, cells)
}

// AppendCells appends any part of a Row as text, SGR and OSC 8, and no other
// control sequence. The result is as wide as cells is long: half of a wide
// character becomes a space. It starts from the default style and ends in it.
func (s *Screen) AppendCells(dst []byte, cells []Cell) []byte {
	var current Style
	for i, c := range cells {
		if c.Style != current {
			dst = s.appendStyleChange(dst, current, c.Style)
			current = c.Style
		}
		if i == 0 && c.Width() == 0 || i == len(cells)-1 && c.Width() == 2 {
			c = Cell{}
		}
		dst = s.AppendCellText(dst, c)
	}
	return s.appendStyleChange(dst, current, Style{})
}

func (s *Screen) appendStyleChange(dst []byte, from, to Style) []byte {
	if from.link != to.link {
		dst = append(dst, "\x1b]8;;"...)
		dst = append(dst, s.links.get(uint32(to.link))...)
		dst = append(dst, "\x1b\\"...)
	}
	if from.link = to.link; from != to {
		dst = to.AppendSGR(dst)
	}
	return dst
}
