package screen

// Resize changes the size. The main screen and its history are wrapped anew,
// and the cursor stays on its character. The alternate screen is cropped, since
// its program redraws it.
func (s *Screen) Resize(cols, rows int) {
	cols, rows = clampSize(cols, rows)
	if cols == s.cols && rows == s.rows {
		return
	}
	s.damage = damage{now: s.damage.now + 1, rows: make([]uint64, rows)}
	s.damage.touchAll()
	if s.alt == nil {
		s.reflow(cols, rows, &s.cursor)
	} else {
		s.reflow(cols, rows, &s.main.saved)
		s.cropAlt()
	}
	s.blank = nil
	s.resizeTabs()
}

func (s *Screen) cropAlt() {
	old := s.alt
	s.alt = newGrid(s.rows)
	s.grid = s.alt
	dropped := max(0, s.y+1-s.rows)
	for y, r := range old.rows[dropped:min(len(old.rows), dropped+s.rows)] {
		s.setRow(y, r.cells[:r.used])
	}
	s.x, s.y = s.column(), s.y-dropped
	s.alt.saved = old.saved
	s.alt.saved.x, s.alt.saved.y = min(old.saved.x, s.cols-1), min(old.saved.y, s.rows-1)
}

// setRow copies as many cells as fit into the blank row y.
func (s *Screen) setRow(y int, cells []Cell) {
	if cells = fitting(cells, s.cols); len(cells) > 0 {
		copy(s.claim(0, y, len(cells)), cells)
	}
}

// fitting returns the whole characters at the start of cells that fit in width.
func fitting(cells []Cell, width int) []Cell {
	if len(cells) <= width {
		return cells
	}
	if cells[width].content == tailBit {
		width--
	}
	return cells[:width]
}

// anchor follows a position through a reflow. Its rows are numbered as history's.
type anchor struct{ from, to Position }

// reflow moves the main screen into history, then prints what the new size
// affects on a blank screen. The cursor given is the main screen's.
func (s *Screen) reflow(cols, rows int, current *cursor) {
	top, saved := s.history.end, s.main.saved
	anchors := [...]anchor{
		{from: Position{0, top}},
		{from: Position{current.x, top + current.y}},
		{from: Position{saved.x, top + saved.y}},
	}
	height := s.rows
	for height > current.y+1 && len(s.main.rows[height-1].content()) == 0 {
		height--
	}
	hadRoom := height < s.rows
	source := s.takeRows(height, cols, rows)

	live, position := s.cursor, *current
	s.cursor = cursor{pen: Style{link: live.pen.link}}
	s.cols, s.rows, s.top, s.bottom = cols, rows, 0, rows-1
	s.main = newGrid(rows)
	s.grid = s.main
	s.replay(&source, anchors[:])
	// A screen with room to spare, as after clear, draws nothing back from history.
	if surplus := anchors[0].to.Y - s.history.end; hadRoom && surplus > 0 {
		s.scrollUp(surplus)
	}

	if saved.y >= height {
		anchors[2].to = Position{saved.x, anchors[0].to.Y + saved.y}
	}
	moved := func(c cursor, to Position) cursor {
		c.x, c.y = min(to.X, cols), clamp(to.Y-s.history.end, 0, rows-1)
		return c
	}
	s.cursor, s.main.saved = live, moved(saved, anchors[2].to)
	if s.alt == nil {
		s.cursor = moved(position, anchors[1].to)
	}
}

// takeRows returns the top rows of the main screen, after as much history as
// the new size can change or bring into view.
func (s *Screen) takeRows(height, cols, rows int) history {
	from := s.history.end - rows
	if cols != s.cols {
		from = min(from, s.history.firstWiderThan(cols))
	}
	source := s.history.cut(from)
	source.limit += height
	for _, r := range s.main.rows[:height] {
		source.add(s.pack(source.room(), r.content(), r.wrapped), 0)
	}
	return source
}

// replay prints the source's lines at the cursor and finds where the anchors land.
func (s *Screen) replay(source *history, anchors []anchor) {
	var cells []Cell
	for n := source.first; n < source.end; n++ {
		packed := source.row(n)
		cells = s.unpack(cells[:0], packed)
		for done := 0; ; s.wrap() {
			part := fitting(cells[done:], s.cols-s.x)
			for i := range anchors {
				if a := &anchors[i]; a.from.Y == n && a.from.X >= done {
					a.to = Position{s.x + a.from.X - done, s.history.end + s.y}
					if a.to.X > s.cols {
						a.to.X = max(s.cols-1, s.x+len(part))
					}
				}
			}
			if len(part) > 0 {
				copy(s.claim(s.x, s.y, len(part)), part)
			}
			s.x, done = s.x+len(part), done+len(part)
			if done == len(cells) || !packed.wrapped() && allSpaces(cells[done:]) {
				break
			}
		}
		if !packed.wrapped() && n+1 < source.end {
			s.lineFeed()
			s.x = 0
		}
	}
}

// allSpaces reports whether cells are padding, which is not worth a row of its own.
func allSpaces(cells []Cell) bool {
	for _, c := range cells {
		if c.content != ' ' {
			return false
		}
	}
	return true
}
