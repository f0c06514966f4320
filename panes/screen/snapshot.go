package screen

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"slices"
)

// A snapshot is the magic, the format version, a CRC-32 of the rest, and an image as JSON.
const (
	imageMagic   = "mscr"
	imageVersion = 1
	imageHeader  = len(imageMagic) + 1 + 4
)

type image struct {
	Settings settings
	Statuses []Status `json:",omitempty"`
	Contents contents
}

// settings are what a blank screen is made from, before its contents are put in.
type settings struct {
	Cols, Rows, Scrollback int
	Modes                  Modes
	Look                   cursorLook
	Keyboards              [2]keyboardStack
	Title                  string
}

type contents struct {
	Main, Alt   gridImage
	History     []packedRow
	Scrolled    int
	Cursor      cursorImage
	Link        string
	Top, Bottom int
	Tabs        []bool
	Titles      []string
	Palette     Palette
	Last        rune
	Joining     bool
	Unfinished  []byte
}

type gridImage struct {
	Rows  []packedRow
	Saved cursorImage
}

type cursorImage struct {
	X, Y     int
	Pen      Style
	Origin   bool
	Charsets charsets
}

// Snapshot returns all of the screen's state, down to a half-read sequence,
// apart from replies and events that were not taken.
func (s *Screen) Snapshot(withHistory bool) []byte {
	c := contents{
		Main: s.gridImage(s.main), Alt: s.gridImage(s.alt), Scrolled: s.history.end,
		Cursor: imageOf(s.cursor), Link: s.Link(Cell{Style: s.pen}),
		Top: s.top, Bottom: s.bottom, Tabs: s.tabs, Titles: s.titles, Palette: s.palette,
		Last: s.last, Joining: s.joining,
		Unfinished: s.parser.unfinished(),
	}
	for n := s.history.first; withHistory && n < s.history.end; n++ {
		c.History = append(c.History, bytes.Clone(s.history.row(n)))
	}
	set := settings{s.cols, s.rows, s.history.limit, s.modes, s.look, s.keyboards, s.title}
	return image{set, s.statuses.records, c}.encode()
}

func (s *Screen) gridImage(g *grid) gridImage {
	if g == nil {
		return gridImage{}
	}
	saved := gridImage{Saved: imageOf(g.saved), Rows: make([]packedRow, len(g.rows))}
	var packed []byte // pack asks for several times the room that most rows take
	for y, r := range g.rows {
		packed = s.pack(packed[:0], r.content(), r.wrapped)
		saved.Rows[y] = bytes.Clone(packed)
	}
	return saved
}

func imageOf(c cursor) cursorImage { return cursorImage{c.x, c.y, c.pen, c.origin, c.charsets} }

func (im image) encode() []byte {
	body, _ := json.Marshal(im) // every field is of a type that cannot fail
	header := le.AppendUint32(append([]byte(imageMagic), imageVersion), crc32.ChecksumIEEE(body))
	return slices.Concat(header, body)
}
