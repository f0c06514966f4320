package screen

import "unicode/utf8"

// charsets says which of G0 and G1 hold DEC line drawing, and which is in use.
type charsets struct {
	Drawing [2]bool
	Shifted bool
}

func (c charsets) drawing() bool { return c.Drawing[0] && !c.Shifted || c.Drawing[1] && c.Shifted }

// lineDrawing replaces the characters from '`' to '~'.
var lineDrawing = [...]rune{
	'◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', '⎺',
	'⎻', '─', '⎼', '⎽', '├', '┤', '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
}

func isPrintableASCII(b byte) bool { return b-' ' < 0x7f-' ' }

// printText prints from the start of p, which is not a control character, and
// returns the number of bytes that it took.
func (s *Screen) printText(p []byte) int {
	if s.x < s.cols && !s.modes.Insert && !s.joining && !s.charsets.drawing() {
		if n := s.printRun(p); n > 0 {
			return n
		}
	}
	if !utf8.FullRune(p) {
		s.parser.partial = append(s.parser.partial[:0], p...)
		s.parser.state = inRune
		return len(p)
	}
	r, size := utf8.DecodeRune(p)
	if r >= '`' && r <= '~' && s.charsets.drawing() {
		r = lineDrawing[r-'`']
	}
	s.printRune(r)
	return size
}

// printRun is the fast path: it prints characters that stand alone and fit in
// the cursor's row, and leaves the first one that needs more to printRune.
func (s *Screen) printRun(p []byte) int {
	r := s.edit(s.y)
	cells, x, pen := r.cells, s.x, s.pen
	onTail := cells[x].content == tailBit
	tailBg := cells[x].Style.Bg
	var last rune
	i := 0
	for i < len(p) && x < len(cells) {
		if p[i] < utf8.RuneSelf {
			n := fillASCII(cells[x:], p[i:], &pen)
			if n == 0 {
				break
			}
			i, x, last = i+n, x+n, rune(p[i+n-1])
			continue
		}
		char, size := utf8.DecodeRune(p[i:])
		class := classOf(char)
		if size == 1 || class != 1 && class != 2 || x+int(class) > len(cells) {
			break
		}
		cells[x].Style, cells[x].content = pen, uint32(char)
		if class == 2 {
			cells[x].content |= wideBit
			cells[x+1].Style, cells[x+1].content = pen, tailBit
		}
		i, x, last = i+size, x+int(class), char
	}
	if i == 0 {
		return 0
	}
	// Blank what is left of wide characters cut at either end.
	if onTail {
		cells[s.x-1] = Cell{Style: Style{Bg: tailBg}}
	}
	if x < r.used && cells[x].content == tailBit {
		cells[x] = Cell{Style: Style{Bg: cells[x].Style.Bg}}
	}
	r.used = max(r.used, x)
	s.x, s.last = x, last
	return i
}

// fillASCII copies the printable ASCII at the start of p, as far as it fits.
func fillASCII(cells []Cell, p []byte, pen *Style) int {
	p = p[:min(len(p), len(cells))]
	cells = cells[:len(p)]
	for i, b := range p {
		if !isPrintableASCII(b) {
			return i
		}
		cell := &cells[i]
		cell.Style = *pen
		cell.content = uint32(b)
	}
	return len(p)
}

func (s *Screen) printRune(r rune) {
	class := classOf(r)
	mayJoin := r >= utf8.RuneSelf && (s.joining || class&joiner != 0)
	s.joining = class&joiner != 0
	if mayJoin && s.join(r) {
		return
	}
	if width := int(class & widthMask); width > 0 {
		s.place(Cell{Style: s.pen, content: uint32(r)}, width)
		s.last = r
	}
}

// join adds r to the grapheme left of the cursor, if it belongs there.
func (s *Screen) join(r rune) bool {
	cells, x := s.Row(s.y), s.x-1
	if x < 0 {
		return false
	}
	if cells[x].content == tailBit {
		x--
	}
	cell := cells[x]
	var buf [maxClusterBytes + utf8.UTFMax]byte
	text := utf8.AppendRune(s.AppendCellText(buf[:0], cell), r)
	width, whole := graphemeWidth(text)
	if !whole || len(text) > maxClusterBytes {
		return whole
	}
	s.sweepTables()
	cell.content = cell.content&wideBit | s.internCluster(text)
	if width > cell.Width() {
		s.x = x
		if s.modes.Insert {
			s.deleteCells(1)
		}
		s.place(cell, width)
	} else {
		s.claim(x, s.y, cell.Width())[0] = cell
	}
	return true
}

// place writes one character at the cursor, wrapping first if it does not fit.
func (s *Screen) place(cell Cell, width int) {
	if s.x+width > s.cols {
		if s.modes.AutoWrap {
			s.wrap()
		} else {
			s.x = s.cols - width
		}
	}
	if s.modes.Insert {
		s.insertCells(width)
	}
	cells := s.claim(s.x, s.y, width)
	if width == 2 {
		cell.content |= wideBit
		cells[1] = Cell{Style: cell.Style, content: tailBit}
	}
	cells[0] = cell
	s.x += width
}

func (s *Screen) wrap() {
	if s.x < s.cols {
		s.claim(s.x, s.y, 1)[0] = Cell{content: gapBit}
	}
	s.edit(s.y).wrapped = true
	s.lineFeed()
	s.x = 0
}

// repeat is REP. One row's worth bounds the work that a few bytes can ask for.
func (s *Screen) repeat(n int) {
	if s.last == 0 {
		return
	}
	for range min(n, s.cols) {
		s.printRune(s.last)
	}
}
