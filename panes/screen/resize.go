package screen

// Resize changes the size. The main screen and its history are wrapped anew,
// and the cursor stays on its character. The alternate screen is cropped, since
// its program redraws it. Scrollback counts rows, so narrowing a screen whose
// history is full pushes its oldest lines out.
func (s *Screen) Resize(cols, rows int) {
	cols, rows = clampSize(cols, rows)
	if cols == s.cols && rows == s.rows {
		return
	}
	s.damage = damage{now: s.damage.now + 1, rows: make([]uint64, rows)}
	s.damage.touchAll()
	if s.alt == nil {
		s.reflow(cols, rows, s.cursor)
	} else {
		s.reflow(cols, rows, s.main.saved)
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

// anchors are the top of the screen, the cursor and the saved cursor.
type anchors struct{ top, cursor, saved anchor }

// reflow moves the main screen into history, then prints what the new size
// affects on a blank screen. The cursor given is the main screen's.
func (s *Screen) reflow(cols, rows int, current cursor) {
	top, live, saved := s.history.end, s.cursor, s.main.saved
	marks := anchors{
		top:    anchor{from: Position{0, top}},
		cursor: anchor{from: Position{current.x, top + current.y}},
		saved:  anchor{from: Position{saved.x, top + saved.y}},
	}
	height := s.rows
	for height > current.y+1 && len(s.main.rows[height-1].content()) == 0 {
		height--
	}
	hadRoom := height < s.rows
	source := s.takeRows(height, cols, rows)

	s.cursor = cursor{pen: Style{link: live.pen.link}}
	s.cols, s.rows, s.top, s.bottom = cols, rows, 0, rows-1
	s.main = newGrid(rows)
	s.grid = s.main
	s.replay(&source, &marks)
	// A screen with room to spare, as after clear, draws nothing back from history.
	if surplus := marks.top.to.Y - s.history.end; hadRoom && surplus > 0 {
		s.scrollUp(surplus)
	}

	if saved.y >= height {
		marks.saved.to = Position{min(saved.x, cols-1), marks.top.to.Y + saved.y}
	}
	moved := func(c cursor, to Position) cursor {
		c.x, c.y = to.X, clamp(to.Y-s.history.end, 0, rows-1)
		return c
	}
	s.cursor, s.main.saved = live, moved(saved, marks.saved.to)
	if s.alt == nil {
		s.cursor = moved(live, marks.cursor.to)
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
		s.archive(&source, r.content(), r.wrapped)
	}
	return source
}

// replay prints the source's lines at the cursor and finds where the anchors land.
func (s *Screen) replay(source *history, marks *anchors) {
	var cells []Cell
	for n := source.first; n < source.end; n++ {
		packed := source.row(n)
		cells = s.unpack(cells[:0], packed)
		// Trailing spaces are not worth a row of their own, unless the cursor is past them.
		needed := len(cells)
		for !packed.wrapped() && needed > 0 && cells[needed-1].content == ' ' {
			needed--
		}
		if at := marks.cursor.from; at.Y == n {
			needed = max(needed, min(at.X, len(cells)))
			if s.x == s.cols {
				s.wrap()
			}
		}
		for done := 0; ; s.wrap() {
			part := fitting(cells[done:], s.cols-s.x)
			for _, a := range [...]*anchor{&marks.top, &marks.cursor, &marks.saved} {
				if a.from.Y == n && a.from.X >= done {
					a.to = Position{min(s.x+a.from.X-done, max(s.cols-1, s.x+len(part))), s.history.end + s.y}
				}
			}
			if len(part) > 0 {
				copy(s.claim(s.x, s.y, len(part)), part)
			}
			if s.x, done = s.x+len(part), done+len(part); done >= needed {
				break
			}
		}
		if !packed.wrapped() && n+1 < source.end {
			s.lineFeed()
			s.x = 0
		}
	}
}
