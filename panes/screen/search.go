package screen

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// Position is a cell of the screen, or of history if Y is negative.
type Position struct{ X, Y int }

func (p Position) before(q Position) bool { return p.Y < q.Y || p.Y == q.Y && p.X < q.X }

// Match is a found text. End is the column after its last cell, in that cell's
// row, which is a later row than Start's if the text wraps.
type Match struct{ Start, End Position }

// Search finds the nearest match that starts after from, or before it if
// backward, in history and on the screen. The query is literal, and ignores
// case unless it has a capital. Matches run across wrapped rows. The search
// stops at the last or first row.
func (s *Screen) Search(query string, from Position, backward bool) (Match, bool) {
	if query == "" || !utf8.ValidString(query) {
		return Match{}, false
	}
	oldest := -s.HistoryLen()
	f := finder{screen: s, query: []byte(query), fold: query == strings.ToLower(query)}
	for y := s.lineStart(clamp(from.Y, oldest, s.rows-1)); y >= oldest && y < s.rows; {
		f.load(y)
		if match, ok := f.nearest(from, backward); ok {
			return match, true
		}
		if backward {
			y = s.lineStart(y - 1)
		} else {
			y += len(f.rowEnds)
		}
	}
	return Match{}, false
}

// finder searches one line at a time.
type finder struct {
	screen *Screen
	query  []byte
	fold   bool

	top     int // the line's first row
	text    []byte
	rowEnds []int // offsets in text
}

func (f *finder) load(top int) {
	f.top, f.text, f.rowEnds = top, f.text[:0], f.rowEnds[:0]
	for y := top; y == top || y < f.screen.rows && f.screen.Wrapped(y-1); y++ {
		start := len(f.text)
		f.text = f.screen.appendText(f.text, y)
		if f.fold {
			f.text = lowerFrom(f.text, start)
		}
		f.rowEnds = append(f.rowEnds, len(f.text))
	}
}

// lowerFrom puts the end of text in lower case, in place while it is ASCII.
func lowerFrom(text []byte, start int) []byte {
	for i := start; i < len(text); i++ {
		if b := text[i]; b >= utf8.RuneSelf {
			return append(text[:i], bytes.ToLower(text[i:])...)
		} else if b-'A' <= 'Z'-'A' {
			text[i] += 'a' - 'A'
		}
	}
	return text
}

func (f *finder) nearest(from Position, backward bool) (Match, bool) {
	// Rows on the far side of from hold no match that counts.
	low, high := 0, len(f.text)
	if i := from.Y - f.top; i >= 0 && i < len(f.rowEnds) {
		if backward {
			high = min(high, f.rowEnds[i]+len(f.query))
		} else if i > 0 {
			low = f.rowEnds[i-1]
		}
	}
	index := bytes.Index
	if backward {
		index = bytes.LastIndex
	}
	for {
		at := index(f.text[low:high], f.query)
		if at < 0 {
			return Match{}, false
		}
		at += low
		start, _ := f.cellAt(at)
		if backward && start.before(from) || !backward && from.before(start) {
			end, width := f.cellAt(at + len(f.query) - 1)
			end.X += width
			return Match{start, end}, true
		}
		if backward {
			high = at + len(f.query) - 1
		} else {
			low = at + 1
		}
	}
}

// cellAt finds the cell that gave a byte of the text. It counts runes, because
// folding case changes the number of bytes.
func (f *finder) cellAt(offset int) (position Position, width int) {
	for !utf8.RuneStart(f.text[offset]) {
		offset--
	}
	position.Y = f.top
	rowStart := 0
	for _, end := range f.rowEnds {
		if end > offset {
			break
		}
		rowStart = end
		position.Y++
	}
	runes := utf8.RuneCount(f.text[rowStart:offset])
	var buf [maxClusterBytes]byte
	for x, c := range f.screen.Row(position.Y) {
		position.X, width = x, c.Width()
		if runes -= utf8.RuneCount(f.screen.AppendCellText(buf[:0], c)); runes < 0 {
			break
		}
	}
	return position, width
}
