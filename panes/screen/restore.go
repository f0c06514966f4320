package screen

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"slices"
	"unicode/utf8"

	"muster/fault"
)

// BadSnapshot is the code of an error from Restore.
const BadSnapshot fault.Code = "bad_snapshot"

// Restore returns the screen that a Snapshot describes.
func Restore(data []byte) (*Screen, error) {
	if len(data) < imageHeader || !bytes.HasPrefix(data, []byte(imageMagic)) {
		return nil, badSnapshot("its %d bytes do not start with a header", len(data))
	}
	if version := data[len(imageMagic)]; version != imageVersion {
		return nil, badSnapshot("it has format %d, and this muster reads format %d", version, imageVersion)
	}
	body := data[imageHeader:]
	if le.Uint32(data[imageHeader-4:]) != crc32.ChecksumIEEE(body) {
		return nil, badSnapshot("its checksum is wrong")
	}
	var im image
	if err := json.Unmarshal(body, &im); err != nil {
		return nil, badSnapshot("%w", err)
	}
	if !im.valid() {
		return nil, badSnapshot("it holds a value out of range")
	}
	return im.restore(), nil
}

func badSnapshot(format string, args ...any) error {
	return fault.New(BadSnapshot, "cannot restore a saved screen: "+format, args...).
		WithHint("resize the pane to make its program repaint")
}

func (im image) valid() bool {
	set := im.Settings
	cols, rows := clampSize(set.Cols, set.Rows)
	return cols == set.Cols && rows == set.Rows && within(set.Scrollback, 0, maxScrollback) &&
		set.Look.Shape <= CursorBar && isPlainText(set.Title) && every(im.Statuses, Status.valid) &&
		im.Contents.valid(set)
}

func (c *contents) valid(set settings) bool {
	onScreen := func(at cursorImage) bool { return within(at.X, 0, set.Cols) && within(at.Y, 0, set.Rows-1) }
	complete := func(g gridImage) bool {
		return len(g.Rows) == set.Rows && every(g.Rows, packedRow.valid) && onScreen(g.Saved)
	}
	return complete(c.Main) && (!set.Modes.AltScreen || complete(c.Alt)) && onScreen(c.Cursor) &&
		every(c.History, packedRow.valid) && within(c.Scrolled, len(c.History), 1<<62) &&
		within(c.Top, 0, c.Bottom) && c.Bottom < set.Rows && len(c.Tabs) == set.Cols &&
		every(c.Titles, isPlainText) && utf8.ValidRune(c.Last)
}

func within(n, low, high int) bool { return n >= low && n <= high }

func every[T any](items []T, ok func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !ok(item) })
}

func (im image) restore() *Screen {
	set := im.Settings
	s := New(Options{Cols: set.Cols, Rows: set.Rows})
	s.history.limit = set.Scrollback
	s.useAltScreen(set.Modes.AltScreen)
	s.modes, s.look, s.keyboards, s.title = set.Modes, set.Look, set.Keyboards, set.Title
	for _, record := range im.Statuses {
		s.statuses.apply(record)
	}
	s.restoreContents(&im.Contents)
	return s
}

func (s *Screen) restoreContents(c *contents) {
	s.history = emptyHistory(s.history.limit, c.Scrolled-len(c.History))
	// Rows are measured again, since the saving program may have had other Unicode tables.
	var cells []Cell
	for _, packed := range c.History {
		cells = fitting(s.unpack(cells[:0], packed), s.cols)
		s.archive(&s.history, cells, packed.wrapped())
	}
	s.restoreGrid(s.main, c.Main)
	if s.alt != nil {
		s.restoreGrid(s.alt, c.Alt)
	}
	s.cursor = c.Cursor.restore()
	s.pen.link = s.internLink(safeLink([]byte(c.Link)))
	s.top, s.bottom, s.tabs, s.titles, s.palette = c.Top, c.Bottom, c.Tabs, c.Titles, c.Palette
	s.last, s.joining = c.Last, c.Joining
	_, _ = s.Write(c.Unfinished)
}

// restoreGrid fills g and leaves it as the grid in use.
func (s *Screen) restoreGrid(g *grid, saved gridImage) {
	s.grid, g.saved = g, saved.Saved.restore()
	for y, packed := range saved.Rows {
		cells := s.unpack(nil, packed)
		if packed.wrapped() && len(cells) == s.cols-1 {
			cells = append(cells, Cell{content: gapBit})
		}
		s.setRow(y, cells)
		g.rows[y].wrapped = packed.wrapped()
	}
}

func (c cursorImage) restore() cursor { return cursor{c.X, c.Y, c.Pen, c.Origin, c.Charsets} }
