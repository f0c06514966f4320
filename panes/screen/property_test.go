package screen_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
	"pgregory.net/rapid"

	"muster/panes/screen"
)

var styling = regexp.MustCompile(`\x1b\[[0-9;:]*m|\x1b\]8;;[!-~]*\x1b\\`)

// checkInvariants holds after any input.
func checkInvariants(t failer, s *screen.Screen) {
	t.Helper()
	cols, rows := s.Size()
	if c := s.Cursor(); c.X < 0 || c.X >= cols || c.Y < 0 || c.Y >= rows {
		t.Fatalf("cursor %+v is off a %dx%d screen", c, cols, rows)
	}
	for y := -s.HistoryLen(); y < rows; y++ {
		cells := s.Row(y)
		if len(cells) != cols {
			t.Fatalf("row %d has %d cells, want %d", y, len(cells), cols)
		}
		afterWide := false
		for x, c := range cells {
			if afterWide != (c.Width() == 0) || x == cols-1 && c.Width() == 2 {
				t.Fatalf("half a wide character at %d,%d", x, y)
			}
			afterWide = c.Width() == 2
		}
		text := styling.ReplaceAllString(string(s.AppendRow(nil, y)), "")
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			t.Fatalf("row %d is unsafe to show: %q", y, text)
		}
		if text = strings.TrimRight(text, " "); text != s.RowText(y) {
			t.Fatalf("row %d renders as %q and reads as %q", y, text, s.RowText(y))
		}
	}
}

func checkSplit(t failer, cols, rows int, output []byte, chunk int) *screen.Screen {
	whole, split := newScreen(cols, rows, string(output)), newScreen(cols, rows)
	for part := range slices.Chunk(output, chunk) {
		write(split, string(part))
	}
	equal(t, "screen", describe(split), describe(whole))
	equal(t, "replies", split.TakeReplies(), whole.TakeReplies())
	equal(t, "events", split.TakeEvents(), whole.TakeEvents())
	return whole
}

func TestSplittingInputChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		checkSplit(t, cols, rows, []byte(anyOutput().Draw(t, "output")), rapid.IntRange(1, 9).Draw(t, "chunk"))
	})
}

func TestAnyOutputAndResizesKeepTheScreenSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		s := screen.New(screen.Options{Cols: cols, Rows: rows, Scrollback: rapid.IntRange(-1, 30).Draw(t, "scrollback")})
		for range 4 {
			write(s, anyOutput().Draw(t, "output"))
			checkInvariants(t, s)
			s.Resize(drawSize(t))
			checkInvariants(t, s)
		}
	})
}

func TestSnapshotAtAnyByteCarriesOn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		output := anyOutput().Draw(t, "output")
		cut := rapid.IntRange(0, len(output)).Draw(t, "cut")
		original := newScreen(cols, rows, output[:cut])
		copied := restored(t, original.Snapshot(true))
		equal(t, "at once", describe(copied), describe(original))
		write(original, output[cut:])
		write(copied, output[cut:])
		equal(t, "later", describe(copied), describe(original))
	})
}

func TestRowsThatChangeAreDamaged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		s := newScreen(cols, rows)
		painted, version := make([]string, rows), s.Version()
		for part := range slices.Chunk([]byte(anyOutput().Draw(t, "output")), 7) {
			write(s, string(part))
			for y := range rows {
				if now := string(s.AppendRow(nil, y)); s.RowVersion(y) > version {
					painted[y] = now
				} else if now != painted[y] {
					t.Fatalf("row %d went from %q to %q with no damage", y, painted[y], now)
				}
			}
			version = s.Version()
		}
	})
}

func TestReflowEqualsPrintingAtTheNewSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		output := prose().Draw(t, "output") + "$"
		cols, rows := drawSize(t)
		s := newScreen(cols, rows, output)
		for range 3 {
			cols, rows = drawSize(t)
			s.Resize(cols, rows)
		}
		fresh := newScreen(cols, rows, output)
		write(s, "typed")
		write(fresh, "typed")
		equal(t, "lines", s.Recent(0, true), fresh.Recent(0, true))
	})
}

func TestRenderedRowsReadBackTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		s := newScreen(cols, rows, prose().Draw(t, "output"))
		for y := -s.HistoryLen(); y < rows; y++ {
			outer := newScreen(cols, 1, string(s.AppendCells(nil, s.Row(y))))
			for x, want := range s.Row(y) {
				got := outer.Row(0)[x]
				if outer.CellText(got) != s.CellText(want) || outer.Link(got) != s.Link(want) || visibleStyle(got) != visibleStyle(want) {
					t.Fatalf("cell %d,%d is %+v, want %+v", x, y, got, want)
				}
			}
		}
	})
}

func visibleStyle(c screen.Cell) screen.Style {
	return screen.Style{Fg: c.Style.Fg, Bg: c.Style.Bg, UnderlineColor: c.Style.UnderlineColor, Attrs: c.Style.Attrs}
}

// The emulator asks the library only about runes that it takes for joiners.
func TestCellsAreTheLibrarysGraphemes(t *testing.T) {
	runes := rapid.OneOf(
		rapid.RuneFrom([]rune(strings.Join(graphemes, ""))),
		rapid.RuneFrom(nil, unicode.Hangul, unicode.Devanagari, unicode.Thai, unicode.Mn, unicode.Mc, unicode.So),
	)
	rapid.Check(t, func(t *rapid.T) {
		text := "a" + rapid.StringOfN(runes, 1, 12, -1).Draw(t, "text")
		var want, got []string
		for g := displaywidth.StringGraphemes(text); g.Next(); {
			if g.Width() == 0 {
				t.Skip("a grapheme with no width takes no cell")
			}
			want = append(want, g.Value())
		}
		s := newScreen(40, 1, text)
		for _, c := range s.Row(0)[:s.Cursor().X] {
			if c.Width() > 0 {
				got = append(got, s.CellText(c))
			}
		}
		equal(t, "graphemes", got, want)
		equal(t, "width", s.Cursor().X, displaywidth.String(text))
	})
}

func FuzzWrite(f *testing.F) {
	for seed := range 20 {
		f.Add([]byte(anyOutput().Example(seed)), uint8(seed*7), uint8(seed*13))
	}
	f.Fuzz(func(t *testing.T, output []byte, before, after uint8) {
		s := checkSplit(t, int(before%32), int(before/32), output, 1)
		checkInvariants(t, s)
		s.Resize(int(after%32), int(after/32))
		write(s, string(output))
		checkInvariants(t, s)
		equal(t, "restored", describe(restored(t, s.Snapshot(true))), describe(s))
	})
}
