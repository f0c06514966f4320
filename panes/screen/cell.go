package screen

import (
	"unicode/utf8"
	"unsafe"
)

// Color is the terminal's default colour (the zero value), a palette entry or
// a 24-bit colour.
type Color uint32

const (
	indexedColor Color = 1 << 24
	rgbColor     Color = 1 << 25
)

// Indexed returns an entry of the 256-colour palette.
func Indexed(index uint8) Color { return indexedColor | Color(index) }

// RGB returns a 24-bit colour.
func RGB(r, g, b uint8) Color { return rgbColor | Color(r)<<16 | Color(g)<<8 | Color(b) }

// Index returns the palette entry, if c is one.
func (c Color) Index() (index uint8, ok bool) { return uint8(c), c&indexedColor != 0 }

// RGB returns the components, if c is a 24-bit colour.
func (c Color) RGB() (r, g, b uint8, ok bool) {
	return uint8(c >> 16), uint8(c >> 8), uint8(c), c&rgbColor != 0
}

// Attrs is a set of text attributes, with at most one kind of underline.
type Attrs uint16

// The attributes.
const (
	Bold Attrs = 1 << iota
	Faint
	Italic
	Blink
	Reverse
	Conceal
	Strike
	Overline
	Underline
	DoubleUnderline
	CurlyUnderline
	DottedUnderline
	DashedUnderline

	AnyUnderline = Underline | DoubleUnderline | CurlyUnderline | DottedUnderline | DashedUnderline
)

// Style is how a cell is drawn. Cells with different links have unequal styles.
type Style struct {
	Fg, Bg, UnderlineColor Color
	Attrs                  Attrs
	link                   uint16
}

// words lets a hot loop compare styles in two loads, where == takes five.
func (st *Style) words() (uint64, uint64) {
	words := (*[2]uint64)(unsafe.Pointer(st))
	return words[0], words[1]
}

// This compiles only while a Style is exactly two words.
var _ [16]byte = [unsafe.Sizeof(Style{})]byte{}

// Cell is one column of one row. The zero Cell is blank.
type Cell struct {
	Style   Style
	content uint32
}

// The low bits of a cell's content are a rune, or an index into Screen.clusters.
const (
	valueMask  = 1<<28 - 1
	clusterBit = 1 << 28
	wideBit    = 1 << 29
	tailBit    = 1 << 30 // the right half of a wide character
	gapBit     = 1 << 31 // a last column left empty because a wide character wrapped
)

// Width is 2 for a wide character, 0 for the cell that it covers, and otherwise 1.
func (c Cell) Width() int {
	switch {
	case c.content&wideBit != 0:
		return 2
	case c.content&tailBit != 0:
		return 0
	}
	return 1
}

// CellText returns the cell's grapheme: a space for a blank, and nothing for
// the right half of a wide character.
func (s *Screen) CellText(c Cell) string {
	var buf [maxClusterBytes]byte
	return string(s.AppendCellText(buf[:0], c))
}

// AppendCellText appends CellText(c) to dst.
func (s *Screen) AppendCellText(dst []byte, c Cell) []byte {
	value := c.content & valueMask
	switch {
	case c.content&tailBit != 0:
		return dst
	case c.content&clusterBit != 0:
		return append(dst, s.clusters.get(value)...)
	case value == 0:
		return append(dst, ' ')
	}
	return utf8.AppendRune(dst, rune(value))
}

// Link returns the cell's OSC 8 target, which is printable ASCII, or "".
func (s *Screen) Link(c Cell) string { return s.links.get(uint32(c.Style.link)) }
