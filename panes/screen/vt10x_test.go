package screen_test

import (
	"strings"
	"testing"

	"github.com/hinshun/vt10x"
	"pgregory.net/rapid"

	"muster/panes/screen"
)

func TestVT100SubsetMatchesVT10x(t *testing.T) {
	const cols, rows = 24, 10
	rapid.Check(t, func(t *rapid.T) {
		// vt10x lets the cursor pass the margins, so it moves up and down with none set.
		output := joined(rapid.OneOf(sequence(vt100...), sequence("\x1b[r\x1b[%d;%dH\x1b[%dA\x1b[%dB"))).Draw(t, "output")
		s, reference := newScreen(cols, rows, output), vt10x.New(vt10x.WithSize(cols, rows))
		if _, err := reference.Write([]byte(output)); err != nil {
			t.Fatal(err)
		}
		for y, line := range strings.Split(reference.String(), "\n")[:rows] {
			equal(t, "row", s.RowText(y), strings.TrimRight(line, " "))
		}
		equal(t, "cursor", cursorAt(s), screen.Position{X: reference.Cursor().X, Y: reference.Cursor().Y})
	})
}
