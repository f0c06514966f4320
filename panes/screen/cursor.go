package screen

// CursorShape is the shape that the program asked for.
type CursorShape uint8

// The shapes, numbered as the parameter of DECSCUSR (CSI n SP q).
const (
	CursorDefault CursorShape = iota
	CursorBlinkingBlock
	CursorBlock
	CursorBlinkingUnderline
	CursorUnderline
	CursorBlinkingBar
	CursorBar
)

// Cursor is the insertion point.
type Cursor struct {
	X, Y    int
	Visible bool
	Shape   CursorShape
}

// Cursor returns the insertion point, which is always on the screen.
func (s *Screen) Cursor() Cursor {
	return Cursor{X: s.column(), Y: s.y, Visible: !s.look.Hidden, Shape: s.look.Shape}
}

type cursorLook struct {
	Hidden bool
	Shape  CursorShape
}

// cursor is what DECSC saves.
type cursor struct {
	x, y     int // x is cols once the last column is filled, until the next character wraps
	pen      Style
	origin   bool // rows count from the top of the scroll region
	charsets charsets
}

const tabWidth = 8

func (s *Screen) column() int { return min(s.x, s.cols-1) }

func (s *Screen) moveToColumn(x int) { s.x = clamp(x, 0, s.cols-1) }

// moveTo takes coordinates as the program gives them, relative to the origin.
func (s *Screen) moveTo(x, y int) {
	s.moveToColumn(x)
	if s.origin {
		s.y = min(s.top+y, s.bottom)
	} else {
		s.y = min(y, s.rows-1)
	}
}

// moveDown moves by n rows, up if negative, and stops at the region's margins.
func (s *Screen) moveDown(n int) {
	top, bottom := 0, s.rows-1
	if s.y >= s.top {
		top = s.top
	}
	if s.y <= s.bottom {
		bottom = s.bottom
	}
	s.x, s.y = s.column(), clamp(s.y+n, top, bottom)
}

func (s *Screen) lineFeed() {
	s.x = s.column()
	if s.y == s.bottom {
		s.scrollUp(1)
	} else if s.y < s.rows-1 {
		s.y++
	}
}

func (s *Screen) reverseLineFeed() {
	s.x = s.column()
	if s.y == s.top {
		s.insertRows(s.top, 1)
	} else if s.y > 0 {
		s.y--
	}
}

func (s *Screen) setRegion(top, bottom int) {
	if bottom = min(bottom, s.rows-1); top < bottom {
		s.top, s.bottom = top, bottom
		s.moveTo(0, 0)
	}
}

func (s *Screen) inRegion() bool { return s.y >= s.top && s.y <= s.bottom }

func (s *Screen) saveCursor() {
	s.grid.saved = s.cursor
	s.grid.saved.pen.link = 0
}

func (s *Screen) restoreCursor() {
	link := s.pen.link
	s.cursor = s.grid.saved
	s.pen.link = link
}

func (s *Screen) resizeTabs() {
	s.tabs = s.tabs[:min(len(s.tabs), s.cols)]
	for x := len(s.tabs); x < s.cols; x++ {
		s.tabs = append(s.tabs, x%tabWidth == 0)
	}
}

func (s *Screen) tabForward(n int) {
	for n > 0 && s.x < s.cols-1 {
		if s.x++; s.tabs[s.x] {
			n--
		}
	}
}

func (s *Screen) tabBack(n int) {
	for s.x = s.column(); n > 0 && s.x > 0; {
		if s.x--; s.tabs[s.x] {
			n--
		}
	}
}

func (s *Screen) clearTabs(which int) {
	switch which {
	case 0:
		s.tabs[s.column()] = false
	case 3:
		clear(s.tabs)
	}
}
