package review

import (
	"image/color"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/base/patch"
	"muster/internal/ui/tui/ui"
)

// maxLineBytes is more than any terminal shows; a minified file has lines of megabytes.
const maxLineBytes = 8 << 10

// patchLine is a line of a hunk, or a hunk's heading.
type patchLine struct {
	patch.Line
	// twin is the line that this one replaced, or was replaced by.
	twin *patchLine
}

// linesOf leaves out the heading of a hunk at the top of its file, where no lines are skipped.
func linesOf(file patch.File) []patchLine {
	lines := make([]patchLine, 0, len(file.Lines))
	for _, line := range file.Lines {
		if line.Kind != patch.Hunk || line.Number > 1 {
			line.Text = line.Text[:min(len(line.Text), maxLineBytes)]
			lines = append(lines, patchLine{Line: line})
		}
	}
	pair(lines)
	return lines
}

// pair matches each run of removed lines with an equally long run of added ones after it.
func pair(lines []patchLine) {
	run := func(from int, kind patch.Kind) (n int) {
		for from+n < len(lines) && lines[from+n].Kind == kind {
			n++
		}
		return n
	}
	for i := 0; i < len(lines); {
		n := run(i, patch.Removed)
		if n > 0 && run(i+n, patch.Added) == n {
			for j := i; j < i+n; j++ {
				lines[j].twin, lines[j+n].twin = &lines[j+n], &lines[j]
			}
		}
		i += max(n, 1)
	}
}

// changed is the part of the text that differs from its twin's, or nothing if they share too little.
func (l *patchLine) changed() (from, to int) {
	if l.twin == nil {
		return 0, 0
	}
	a, b := l.Body(), l.twin.Body()
	for from < min(len(a), len(b)) && a[from] == b[from] {
		from++
	}
	for to = len(a); to > from && len(b)-(len(a)-to) > from && a[to-1] == b[len(b)-(len(a)-to)-1]; {
		to--
	}
	for from > 0 && from < len(a) && !utf8.RuneStart(a[from]) {
		from--
	}
	for to < len(a) && !utf8.RuneStart(a[to]) {
		to++
	}
	if strings.TrimSpace(a[:from]+a[to:]) == "" {
		return 0, 0
	}
	return from, to
}

// draw writes the line in a width, with its first columns scrolled away.
func (l *patchLine) draw(t ui.Theme, width, scrolled int) ui.Line {
	text, sign, ink := l.Body(), "  ", t.Plain
	var fill, strong color.Color
	switch l.Kind {
	case patch.Hunk:
		return ui.Line{t.Accent.Say("    ⋯  "), t.Dim.Say(text)}
	case patch.Remark:
		return ui.Line{t.Dim.Say("       " + text)}
	case patch.Added:
		sign, ink, fill, strong = "+ ", t.Good, t.Added, t.Gained
	case patch.Removed:
		sign, ink, fill, strong = "- ", t.Bad, t.Removed, t.Departed
	}
	line := ui.Line{t.Dim.Sayf("%5d ", l.Number), ink.Say(sign)}
	emphasis := ink.Strong()
	if fill != nil {
		ink, emphasis = t.Plain, t.Plain
	}
	from, to := l.changed()
	for i, part := range []string{text[:from], text[from:to], text[to:]} {
		part = ui.Harmless(strings.ReplaceAll(part, "\t", "    "))
		part, scrolled = ansi.TruncateLeft(part, scrolled, ""), max(scrolled-ansi.StringWidth(part), 0)
		if i == 1 {
			line = append(line, ui.Line{emphasis.Say(part)}.On(strong)...)
		} else {
			line = append(line, ink.Say(part))
		}
	}
	return line.Fit(width).On(fill)
}
