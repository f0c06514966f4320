package dispatch

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"muster/panes/screen"
)

// Fits reports whether a prompt of one line would show whole in the agent's composer.
// One that scrolls hides the marks by which the composer is known, and stalls.
func (a *Agent) Fits(text string) bool {
	var cols, rows int
	a.pane.View(func(s *screen.Screen) { cols, rows = s.Size() })
	return fits(text, cols, rows)
}

func fits(text string, cols, rows int) bool {
	// claude shows max(3, rows/2-5) lines, and pi max(5, 30% of the rows). One is kept spare, as each wraps in its own way.
	lines := max(3, min(rows/2-5, rows*3/10)) - 1
	const margins = 4
	return strings.Count(ansi.Wrap(shape(text, "t0000000"), max(1, cols-margins), ""), "\n") < lines
}
