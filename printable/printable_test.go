package printable

import "testing"

func TestEachFilterLeavesNothingThatATerminalObeys(t *testing.T) {
	const text = " é\x1b[2J\tb\u009b\x7f\n\u202ec"
	for _, c := range []struct{ name, got, want string }{
		{"Replace", Replace(text, '?', "\n"), " é?[2J?b??\n\u202ec"},
		{"Strip", Strip(text+"\x9b", "\t"), " é[2J\tb\u202ec\ufffd"},
		{"Mark", Mark(text, "\t"), " é\ufffd[2J\tb\ufffd\ufffd\ufffd\ufffdc"},
		{"Line", Line(text), "é [2J b \u202ec"},
	} {
		if c.got != c.want {
			t.Errorf("%s gave %q, not %q", c.name, c.got, c.want)
		}
	}
}
