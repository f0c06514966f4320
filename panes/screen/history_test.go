package screen_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"muster/panes/screen"
)

// asText is what Recent gives for printed lines.
func asText(output string) string {
	return strings.TrimSuffix(strings.ReplaceAll(output, "\r\n", "\n"), "\n")
}

func TestHistoryKeepsTheLatestRows(t *testing.T) {
	s := newScreen(80, 5, numbered(0, 25_004, 60))
	equal(t, "length", s.HistoryLen(), 10_000)
	equal(t, "scrolled", s.Scrolled(), 25_000)
	for _, y := range []int{-1, -10_000, 3, -5000, -2, -9999} {
		equal(t, "row", s.RowText(y)[:5], fmt.Sprintf("%05d", s.Scrolled()+y))
	}
	equal(t, "past the oldest", s.RowText(-10_001), "")
	equal(t, "all", s.Recent(0, false), asText(numbered(15_000, 25_004, 60)))
	write(s, "\x1b[3J")
	equal(t, "after erasing history", s.Recent(0, false), asText(numbered(25_000, 25_004, 60)))
}

func TestOnlyTheTopOfTheMainScreenReachesHistory(t *testing.T) {
	lines := numbered(0, 6, 5)
	s := newScreen(10, 4, "\x1b[4Hinput\x1b[1;3r", lines)
	equal(t, "a region anchored at the top", s.Recent(0, false), asText(lines)+"\n\ninput")
	equal(t, "a lower region", newScreen(10, 4, "\x1b[2;4r", lines).HistoryLen(), 0)
	equal(t, "the alternate screen", newScreen(10, 4, "\x1b[?1049h", lines).HistoryLen(), 0)
}

func TestRecent(t *testing.T) {
	s := newScreen(5, 3, "one\r\ntwo  and世界\r\nlast  \r\n")
	equal(t, "rows", s.Recent(3, false), "and世\n界\nlast")
	equal(t, "lines", s.Recent(2, true), "two  and世界\nlast")
	equal(t, "more than there are", s.Recent(99, true), "one\ntwo  and世界\nlast")
}

func TestZoomAndUnzoomKeepEveryLineOnce(t *testing.T) {
	for _, count := range []int{500, 3000} {
		lines := numbered(0, count/2, 20) + numbered(count/2, count, 70)
		s := newScreen(60, 20, lines)
		before := s.Recent(0, false)
		for _, size := range [][2]int{{200, 50}, {200, 10}, {65, 10}, {30, 3}, {60, 20}} {
			s.Resize(size[0], size[1])
			equal(t, fmt.Sprint("lines at ", size), s.Recent(0, true), asText(lines))
			equal(t, "cursor", cursorAt(s), screen.Position{Y: size[1] - 1})
		}
		equal(t, "rows", s.Recent(0, false), before)
	}
}

func TestResize(t *testing.T) {
	for _, c := range []struct {
		name, before string
		cols, rows   int
		after, want  string
	}{
		{"the cursor stays on its character", "0123456789abc\x1b[2D", 4, 4, "X", "0123\n4567\n89aX\nc"},
		{"a prompt keeps its space", "prompt$ ", 7, 4, "X", "prompt$\n X"},
		{"padding makes no rows", "ab        \r\n", 4, 4, "X", "ab\nX"},
		{"a cleared screen stays clear", numbered(0, 9, 5) + "\x1b[H\x1b[2J$", 20, 8, "X", "$X"},
		{"a taller screen draws on history", numbered(0, 5, 5), 10, 6, "X", asText(numbered(0, 5, 5)) + "\nX"},
		{"a shorter screen drops blank rows first", "a\r\nb", 10, 2, "X", "a\nbX"},
		{"the alternate screen is cropped", "\x1b[?1049habc世\r\n", 4, 4, "X", "abc\nX"},
		{"the main screen reflows underneath", "0123456789ab\x1b[?1049h", 20, 2, "\x1b[?1049lX", "0123456789abX"},
	} {
		s := newScreen(10, 4, c.before)
		s.Resize(c.cols, c.rows)
		write(s, c.after)
		equal(t, c.name, s.Visible(), c.want)
	}
}

func TestHistoryAcrossBlocksAndResizes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const limit = 700
		s := screen.New(screen.Options{Cols: 100, Rows: 5, Scrollback: limit})
		var all string
		for i := range 4 {
			lines := numbered(i*1000, i*1000+rapid.IntRange(1, 600).Draw(t, "lines"), rapid.IntRange(5, 100).Draw(t, "width"))
			all += lines
			write(s, lines)
			held := s.Recent(0, true)
			s.Resize(rapid.IntRange(60, 120).Draw(t, "cols"), rapid.IntRange(1, 40).Draw(t, "rows"))
			got := s.Recent(0, true)
			if !strings.HasSuffix(asText(all), got) || got != held && s.HistoryLen() != limit {
				t.Fatalf("%d bytes of text became %d in %d rows", len(held), len(got), s.HistoryLen())
			}
		}
	})
}

func TestSearch(t *testing.T) {
	// "Needle" is at 3,-2, and "needle" wraps from 8,0 to 4,1.
	s := newScreen(10, 3, "世 Needle\r\nİe\u0301 x\r\n........needle\r\naaa")
	at := func(x, y int) screen.Position { return screen.Position{X: x, Y: y} }
	capital, wrapped := screen.Match{Start: at(3, -2), End: at(9, -2)}, screen.Match{Start: at(8, 0), End: at(4, 1)}
	for _, c := range []struct {
		query    string
		from     screen.Position
		backward bool
		want     screen.Match
	}{
		{"needle", at(0, -99), false, capital},
		{"needle", capital.Start, false, wrapped},
		{"needle", wrapped.Start, false, screen.Match{}},
		{"needle", at(0, 99), true, wrapped},
		{"needle", at(1, 1), true, wrapped},
		{"needle", wrapped.Start, true, capital},
		{"Needle", at(0, 2), true, capital},
		{"世", at(0, 2), true, screen.Match{Start: at(0, -2), End: at(2, -2)}},
		{"x", at(0, 2), true, screen.Match{Start: at(3, -1), End: at(4, -1)}},
		{"aa", at(0, 2), false, screen.Match{Start: at(1, 2), End: at(3, 2)}},
		{"n.*e", at(0, -2), false, screen.Match{}},
		{"", at(0, -2), false, screen.Match{}},
	} {
		got, found := s.Search(c.query, c.from, c.backward)
		equal(t, fmt.Sprintf("%+v", c), got, c.want)
		equal(t, "found", found, c.want != screen.Match{})
	}
}
