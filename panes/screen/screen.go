// Package screen is a terminal emulator: a program's bytes go in, and cells,
// text, answers to queries and events come out. It does no I/O.
//
// Columns and rows count from 0 at the top left of the visible screen. History
// has negative rows: -1 is the line that scrolled off last, -HistoryLen() the
// oldest. A row outside both reads as blank.
//
// Input split at any byte gives the same screen. No input panics it or grows
// its memory without bound. A Screen is not safe for concurrent use, and
// reading fills caches, so its owner takes an exclusive lock for every call.
//
// It follows xterm, except that 8-bit controls are dropped, programs cannot set
// the palette or the size, and erasing to the right from a just-filled last
// column keeps that column, as in tmux.
package screen

// Sizes outside these limits are clamped. Two columns hold any character.
const (
	MinCols = 2
	MaxCols = 2000
	MaxRows = 1000
)

const (
	defaultScrollback = 10_000
	maxScrollback     = 10_000_000
)

// Options sizes a new screen.
type Options struct {
	Cols, Rows int
	// Scrollback is the number of history rows kept: 0 means 10,000, and a
	// negative number none. Fewer are kept if they average over 2 KiB compressed.
	Scrollback int
}

// Screen is the state of one terminal.
type Screen struct {
	terminal
	cols, rows int
	history    history
	clusters   table // graphemes of more than one rune
	links      table
	parser     parser
	damage     damage
	palette    Palette
	title      string
	statuses   statuses
	outbox     outbox

	blank []Cell // stands in for every row that was never written
	runs  []byte // scratch for packing a row
}

// terminal is the part of a Screen that a full reset replaces.
type terminal struct {
	cursor
	grid        *grid // main or alt
	main, alt   *grid // alt is nil until it is used
	top, bottom int   // the scroll region, inclusive
	tabs        []bool
	modes       Modes
	look        cursorLook
	keyboards   [2]keyboardStack // of the main and the alternate screen
	titles      []string
	last        rune // the rune printed last, or 0
	joining     bool // last can draw an ordinary rune into its grapheme
}

// New returns a blank screen.
func New(options Options) *Screen {
	s := &Screen{}
	s.cols, s.rows = clampSize(options.Cols, options.Rows)
	s.history.limit = clamp(options.Scrollback, 0, maxScrollback)
	if options.Scrollback == 0 {
		s.history.limit = defaultScrollback
	}
	s.damage = damage{now: 1, rows: make([]uint64, s.rows)}
	s.reset()
	return s
}

func (s *Screen) reset() {
	main := newGrid(s.rows)
	s.terminal = terminal{
		grid:   main,
		main:   main,
		bottom: s.rows - 1,
		modes:  Modes{AutoWrap: true},
	}
	s.resizeTabs()
	s.damage.touchAll()
}

// Size returns the number of columns and of visible rows.
func (s *Screen) Size() (cols, rows int) { return s.cols, s.rows }

// Title returns the window title, which is free of control characters.
func (s *Screen) Title() string { return s.title }

func clampSize(cols, rows int) (int, int) {
	return clamp(cols, MinCols, MaxCols), clamp(rows, 1, MaxRows)
}

func clamp(n, low, high int) int { return max(low, min(n, high)) }
