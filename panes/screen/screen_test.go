package screen_test

import (
	"strings"
	"testing"

	"muster/panes/screen"
)

func TestText(t *testing.T) {
	for _, c := range []struct {
		name, output, want string
		x, y               int
	}{
		{"a full row does not wrap yet", "0123456789", "0123456789", 9, 0},
		{"erasing after a full row keeps it", "0123456789\x1b[K", "0123456789", 9, 0},
		{"backspace after a full row", "0123456789\bx", "01234567x9", 9, 0},
		{"autowrap off", "\x1b[?7l0123456789abc", "012345678c", 9, 0},
		{"hangul at the edge", "123456789한", "123456789\n한", 2, 1},
		{"kana fills the row", "12345678か", "12345678か", 9, 0},
		{"joined emoji at the edge", "12345678👩‍👩‍👧x", "12345678👩‍👩‍👧\nx", 1, 1},
		{"an emoji widened in the last column", "123456789❤️", "123456789\n❤️", 2, 1},
		{"a mark on the last column", "123456789e\u0301", "123456789e\u0301", 9, 0},
		{"flags pair up", "🇯🇵🇫🇷", "🇯🇵🇫🇷", 4, 0},
		{"a mark with no base", "\u0301a", "a", 1, 0},
		{"overwriting a left half", "世界\rx", "x 界", 1, 0},
		{"overwriting a right half", "世界\x1b[2Gx", " x界", 2, 0},
		{"deleting half a character", "世界\r\x1b[P", " 界", 0, 0},
		{"invalid UTF-8", "a\xffb\xe4\xb8c", "a�b��c", 6, 0},
		{"8-bit controls", "a\u009b1mb", "a1mb", 4, 0},
		{"a title with 0x9c inside a rune", "\x1b]0;✳ Claude Code\a>", ">", 1, 0},
		{"kitty keyboard sequences are not restore-cursor", "ab\x1b[>1u\x1b[?u\x1b[<uc", "abc", 3, 0},
		{"APC ended by BEL", "a\x1b_pi:c\ab", "ab", 2, 0},
		{"a cancelled sequence", "\x1b[3\x18a\x1b]0;x\x1ab", "ab", 2, 0},
		{"line drawing", "\x1b(0lqk\x1b(Bq\x1b)0\x0ex\x0fx", "┌─┐q│x", 6, 0},
		{"tab stops", "\x1b[3g\x1b[4G\x1bH\ra\tb\tc\x1b[Zd", "a  d     c", 4, 0},
		{"a region taller than the screen", "a\x1b[1;99r\x1bM\x1b[3H\x1b[999M", "\na", 0, 2},
		{"the alternate screen is left behind", "ab\x1b[?1049h\x1b[3;3Hx\x1b[?1049lc", "abc", 3, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newScreen(10, 3, c.output)
			equal(t, "text", s.Visible(), c.want)
			equal(t, "cursor", cursorAt(s), screen.Position{X: c.x, Y: c.y})
		})
	}
}

func TestStyles(t *testing.T) {
	for params, want := range map[string]screen.Style{
		"1;2;3;5;7;8;9;53":     {Attrs: screen.Bold | screen.Faint | screen.Italic | screen.Blink | screen.Reverse | screen.Conceal | screen.Strike | screen.Overline},
		"1;2;3;22":             {Attrs: screen.Italic},
		"31;1;0":               {},
		"4;4:3":                {Attrs: screen.CurlyUnderline},
		"21;4:0":               {},
		"35;102":               {Fg: screen.Indexed(5), Bg: screen.Indexed(10)},
		"38;2;0;0;5;1":         {Fg: screen.RGB(0, 0, 5), Attrs: screen.Bold},
		"38:2::1:2:3;48:5:200": {Fg: screen.RGB(1, 2, 3), Bg: screen.Indexed(200)},
		"58:2:1:2:3;4":         {UnderlineColor: screen.RGB(1, 2, 3), Attrs: screen.Underline},
		"38;5;256;48;2;1":      {},
		">4;2":                 {},
	} {
		equal(t, params, newScreen(4, 1, "\x1b["+params+"mx").Row(0)[0].Style, want)
	}
}

func TestErasingUsesTheBackground(t *testing.T) {
	s := newScreen(4, 1, "\x1b[1;31;44m\x1b[K")
	equal(t, "row", string(s.AppendRow(nil, 0)), "\x1b[0;44m    \x1b[0m")
}

func TestLinksAreSafeToForward(t *testing.T) {
	s := newScreen(10, 1, "\x1b]8;id=1;http://a/b;c \u009c\x7f\x1b\\x\x1b[my\x1b]8;;\az")
	const want = "\x1b]8;;http://a/b;c%20%C2%9C%7F\x1b\\xy\x1b]8;;\x1b\\z"
	equal(t, "on screen", string(s.AppendRow(nil, 0)), want)
	write(s, "\n")
	equal(t, "in history", string(s.AppendRow(nil, -1)), want)
}

func TestAPartOfARowKeepsItsWidth(t *testing.T) {
	s := newScreen(10, 1, "한글かな")
	equal(t, "columns 1 to 4", string(s.AppendCells(nil, s.Row(0)[1:5])), " 글 ")
}

func TestModes(t *testing.T) {
	s := newScreen(10, 3, "\x1b[>1u\x1b[?1;1004;1007;1003;1006;2004;2026;1049h\x1b=\x1b[>4;2m\x1b[>5u\x1b[=2;2u\x1b[?25l\x1b[6 q")
	equal(t, "set", s.Modes(), screen.Modes{
		AltScreen: true, AlternateScroll: true, AppCursor: true, AppKeypad: true, AutoWrap: true, BracketedPaste: true,
		Focus: true, Synchronized: true, Mouse: screen.MouseMotion, MouseEncoding: screen.MouseSGR, KittyFlags: 7, ModifyOtherKeys: 2,
	})
	equal(t, "cursor", s.Cursor(), screen.Cursor{Shape: screen.CursorBar})
	write(s, "\x1b[?1;1004;1007;1003;1006;2004;2026;1049l\x1b>\x1b[>4m")
	equal(t, "the main screen keeps its own flags", s.Modes(), screen.Modes{AutoWrap: true, KittyFlags: 1})
	write(s, "\x1b[<99u")
	equal(t, "popped", s.Modes(), screen.Modes{AutoWrap: true})
}

func TestOnlyChangedRowsAreDamaged(t *testing.T) {
	s := newScreen(10, 5, "a\r\nb\r\nc\r\nd\r\ne")
	for output, want := range map[string]string{
		"\x1b[r\x1b[2Hx":       ".x...",
		"\x1b[r\x1b[4H\x1b[6n": ".....",
		"\x1b[2;4r\x1b[S":      ".xxx.",
		"\x1b[r\x1b[S":         "xxxxx",
	} {
		seen := s.Version()
		write(s, output)
		got := []byte(strings.Repeat(".", 5))
		for y := range got {
			if s.RowVersion(y) > seen {
				got[y] = 'x'
			}
		}
		equal(t, "damage", string(got), want)
	}
}
