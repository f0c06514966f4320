package main

import (
	"bufio"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/patch"
)

// printPatch shows a diff on a terminal.
func (c *cli) printPatch(text string) {
	out := bufio.NewWriter(c.out)
	defer out.Flush()
	plain := c.env.Get("NO_COLOR") != ""
	for line := range patch.Lines(text) {
		var style ansi.Style
		switch kind := line.Kind; {
		case plain:
		case kind == patch.Header, kind == patch.Meta:
			style = style.Bold()
		case kind == patch.Hunk:
			style = style.ForegroundColor(ansi.Cyan)
		case kind == patch.Added:
			style = style.ForegroundColor(ansi.Green)
		case kind == patch.Removed:
			style = style.ForegroundColor(ansi.Red)
		}
		_, _ = out.WriteString(style.Styled(harmless(line.Text)) + "\n")
	}
}
