package main

import (
	"bufio"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// printPatch shows a diff on a terminal.
func (c *cli) printPatch(patch string) {
	out := bufio.NewWriter(c.out)
	defer out.Flush()
	for line := range strings.Lines(harmless(patch)) {
		var style ansi.Style
		switch {
		case c.env.Get("NO_COLOR") != "":
		case strings.HasPrefix(line, "diff "):
			style = style.Bold()
		case strings.HasPrefix(line, "@@"):
			style = style.ForegroundColor(ansi.Cyan)
		case strings.HasPrefix(line, "+"):
			style = style.ForegroundColor(ansi.Green)
		case strings.HasPrefix(line, "-"):
			style = style.ForegroundColor(ansi.Red)
		}
		_, _ = out.WriteString(style.Styled(strings.TrimSuffix(line, "\n")) + "\n")
	}
}
