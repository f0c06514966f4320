package screen

import "slices"

// grid is the main or the alternate screen.
type grid struct {
	rows  []*row
	saved cursor
}

type row struct {
	cells   []Cell // nil until written
	used    int    // cells from here on are zero
	wrapped bool   // the line goes on in the next row
}

func newGrid(height int) *grid {
	g := &grid{rows: make([]*row, height)}
	rows := make([]row, height)
	for y := range rows {
		g.rows[y] = &rows[y]
	}
	return g
}

// content returns the cells that belong to the row's line.
func (r *row) content() []Cell {
	if n := len(r.cells); r.wrapped && n > 0 {
		if r.cells[n-1].content == gapBit {
			n--
		}
		return r.cells[:n]
	}
	n := r.used
	for n > 0 && r.cells[n-1].content&^gapBit == 0 && r.cells[n-1].Style.Bg == 0 {
		n--
	}
	return r.cells[:n]
}

// split blanks a wide character that straddles the left edge of column x.
func (r *row) split(x int) {
	if x < r.used && r.cells[x].content == tailBit {
		blank := Cell{Style: Style{Bg: r.cells[x].Style.Bg}}
		r.cells[x-1], r.cells[x] = blank, blank
	}
}

// edit returns row y, ready to be changed.
func (s *Screen) edit(y int) *row {
	r := s.grid.rows[y]
	if r.cells == nil {
		r.cells = make([]Cell, s.cols)
	}
	s.damage.rows[y] = s.damage.now
	return r
}

// claim returns n cells from column x of row y, all of which the caller overwrites.
func (s *Screen) claim(x, y, n int) []Cell {
	r := s.edit(y)
	r.split(x)
	r.split(x + n)
	r.used = max(r.used, x+n)
	return r.cells[x : x+n]
}

// erase blanks the columns from..to-1 of row y with the pen's background.
func (s *Screen) erase(y, from, to int) {
	if from >= to {
		return
	}
	r := s.grid.rows[y]
	if to == s.cols {
		r.wrapped = false
	}
	switch {
	case s.pen.Bg != 0:
		cells := s.claim(from, y, to-from)
		for i := range cells {
			cells[i] = Cell{Style: Style{Bg: s.pen.Bg}}
		}
	case from >= r.used:
	case to >= r.used:
		clear(s.claim(from, y, r.used-from))
		r.used = from
	default:
		clear(s.claim(from, y, to-from))
	}
}

// eraseRows blanks the rows from..to-1.
func (s *Screen) eraseRows(from, to int) {
	for y := from; y < to; y++ {
		s.erase(y, 0, s.cols)
	}
}

// endLineAbove stops the row above y from running on into it.
func (s *Screen) endLineAbove(y int) {
	if y > 0 {
		s.grid.rows[y-1].wrapped = false
	} else if s.grid == s.main {
		s.history.endLine()
	}
}

// scrollUp moves the scroll region up. Rows that leave by the top of the main
// screen enter history, even when the region stops short of the bottom.
func (s *Screen) scrollUp(n int) {
	n = min(n, s.bottom-s.top+1)
	if s.top == 0 && s.grid == s.main {
		for _, r := range s.grid.rows[:n] {
			s.archive(&s.history, r.content(), r.wrapped)
		}
	}
	s.deleteRows(s.top, n)
}

// deleteRows removes n rows at y and adds blank ones at the region's bottom.
func (s *Screen) deleteRows(y, n int) {
	rows := s.grid.rows[y : s.bottom+1]
	n = min(n, len(rows))
	rotate(rows, n)
	s.damage.touch(y, s.bottom)
	s.eraseRows(s.bottom+1-n, s.bottom+1)
}

// insertRows adds n blank rows at y and drops as many from the region's bottom.
func (s *Screen) insertRows(y, n int) {
	rows := s.grid.rows[y : s.bottom+1]
	n = min(n, len(rows))
	rotate(rows, len(rows)-n)
	s.damage.touch(y, s.bottom)
	s.eraseRows(y, y+n)
	s.endLineAbove(y)
	s.endLineAbove(s.bottom + 1)
}

// rotate moves the first n rows to the end.
func rotate(rows []*row, n int) {
	if n == 1 {
		first := rows[0]
		copy(rows, rows[1:])
		rows[len(rows)-1] = first
		return
	}
	slices.Reverse(rows[:n])
	slices.Reverse(rows[n:])
	slices.Reverse(rows)
}

// insertCells opens n blank cells at the cursor.
func (s *Screen) insertCells(n int) {
	n = min(n, s.cols-s.x)
	r := s.edit(s.y)
	r.split(s.x)
	r.split(s.cols - n)
	copy(r.cells[s.x+n:], r.cells[s.x:])
	clear(r.cells[s.x : s.x+n])
	r.used = min(r.used+n, s.cols)
	s.erase(s.y, s.x, s.x+n)
}

// deleteCells removes n cells at the cursor.
func (s *Screen) deleteCells(n int) {
	n = min(n, s.cols-s.x)
	r := s.edit(s.y)
	r.split(s.x)
	r.split(s.x + n)
	r.cells[s.cols-1].content &^= gapBit
	copy(r.cells[s.x:], r.cells[s.x+n:])
	clear(r.cells[s.cols-n:])
	s.erase(s.y, s.cols-n, s.cols)
}

func (s *Screen) eraseInLine(part int) {
	switch part {
	case 0:
		s.erase(s.y, s.x, s.cols)
	case 1:
		s.erase(s.y, 0, min(s.x+1, s.cols))
	case 2:
		s.erase(s.y, 0, s.cols)
	}
}

func (s *Screen) eraseInDisplay(part int) {
	switch part {
	case 0:
		s.eraseInLine(0)
		s.eraseRows(s.y+1, s.rows)
		if s.x == 0 {
			s.endLineAbove(s.y)
		}
	case 1:
		s.eraseRows(0, s.y)
		s.eraseInLine(1)
		s.endLineAbove(0)
	case 2:
		s.eraseRows(0, s.rows)
		s.endLineAbove(0)
	case 3:
		s.history.clear()
	}
}

// fillWithE is the alignment test, DECALN.
func (s *Screen) fillWithE() {
	for y := range s.rows {
		cells := s.claim(0, y, s.cols)
		for x := range cells {
			cells[x] = Cell{content: 'E'}
		}
	}
	s.setRegion(0, s.rows-1)
}
