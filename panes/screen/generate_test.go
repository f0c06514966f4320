package screen_test

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// sequence draws one of the formats, with a small number for each %d.
func sequence(formats ...string) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		format := rapid.SampledFrom(formats).Draw(t, "format")
		for strings.Contains(format, "%d") {
			format = strings.Replace(format, "%d", fmt.Sprint(rapid.IntRange(0, 14).Draw(t, "n")), 1)
		}
		return format
	})
}

var (
	words = []string{"a", "word ", "Two Words", "a line that is long enough to wrap", "   "}

	graphemes = []string{
		"世界", "한글", "かな", "é", "e\u0301", "👩‍👩‍👧", "❤️", "🇯🇵", "👍🏽", "\u1112\u1161\u11ab", "क्षि", "─│",
	}

	// oddities are broken or borderline input.
	oddities = []string{
		"\u0301", "\u200d", "\ufe0f", "\u0600", "\U0001F1EF", "\u009b", "\xff", "\xe4\xb8", "\xf0\x9f", "\x00", "\x7f", "\x18",
		"\x1b", "\x1b[", "\x1b[1;", "\x1b[?", "\x1b[3\n1m", "\x1b[1 !", "\x1b]", "\x1b]0;open", "\x1bP", "\x1b_G", "\x1b\\", "\a", "\x1b(",
		"\x1b[999;999H", "\x1b[2;999r", "\x1b[999L", "\x1b[999M", "\x1b[999@", "\x1b[999P", "\x1b[99999999999b",
	}

	controls = []string{
		"\r", "\n", "\r\n", "\b", "\t", "\x0e", "\x0f", "\x1b(0", "\x1b(B", "\x1b)0", "\x1b7", "\x1b8", "\x1bD", "\x1bE", "\x1bH",
		"\x1bM", "\x1bc", "\x1b#8", "\x1b[!p", "\x1b[%d;%dH", "\x1b[%dA", "\x1b[%dB", "\x1b[%dC", "\x1b[%dD", "\x1b[%dG", "\x1b[%dd",
		"\x1b[%dI", "\x1b[%dZ", "\x1b[%dJ", "\x1b[%dK", "\x1b[%dX", "\x1b[%d@", "\x1b[%dP", "\x1b[%dL", "\x1b[%dM", "\x1b[%dS",
		"\x1b[%dT", "\x1b[%db", "\x1b[%dg", "\x1b[%d;%dr", "\x1b[4h", "\x1b[4l", "\x1b[?6h", "\x1b[?6l", "\x1b[?7h", "\x1b[?7l",
		"\x1b[?1049h", "\x1b[?1049l", "\x1b[?47h", "\x1b[?2004;1002;1006;2026h", "\x1b[?25l", "\x1b[%d q", "\x1b[>%du", "\x1b[<u",
		"\x1b[?u", "\x1b[6n", "\x1b]11;?\a", "\x1b]0;✳ title %d\a", "\x1b[22t", "\x1b[23t", "\x1b]133;A\a",
		"\x1b]7501;state=working:id=%d\x1b\\",
	}

	styles = []string{
		"\x1b[m", "\x1b[%dm", "\x1b[3%d;4%dm", "\x1b[38;5;%dm", "\x1b[48;2;%d;%d;%dm", "\x1b[4:%d;58:2::%d:%d:%dm",
		"\x1b]8;;https://example.com/%d\x1b\\", "\x1b]8;;\x1b\\",
	}
)

func joined(parts *rapid.Generator[string]) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(parts, 30, 120), func(parts []string) string { return strings.Join(parts, "") })
}

// anyOutput draws output of every kind, well formed or not.
func anyOutput() *rapid.Generator[string] {
	return joined(rapid.OneOf(
		sequence(controls...), sequence(words...), sequence(graphemes...), sequence(styles...), sequence(oddities...),
	))
}

// prose draws styled lines with no cursor movement.
func prose() *rapid.Generator[string] {
	return joined(rapid.OneOf(sequence(words...), sequence(graphemes...), sequence(styles...), sequence("\r\n")))
}

func drawSize(t *rapid.T) (cols, rows int) {
	return rapid.IntRange(2, 30).Draw(t, "cols"), rapid.IntRange(1, 10).Draw(t, "rows")
}
