package review

import (
	"fmt"
	"image/color"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/tui/ui"
)

// maxLineBytes is more than any terminal shows; a minified file has lines of megabytes.
const maxLineBytes = 8 << 10

// patchLine is a line of a hunk, or a hunk's heading.
type patchLine struct {
	sign   byte // '+', '-', ' ', '@' or '\\'
	number int  // in the new file, or for a removed line in the old
	text   string
	// twin is the line that this one replaced, or was replaced by.
	twin *patchLine
}

// parsePatch returns the lines of each file, in the patch's order.
func parsePatch(patch string) (files [][]patchLine) {
	var header string
	var old, now int
	inHunk := false
	for line := range strings.Lines(patch) {
		line = strings.TrimRight(line[:min(len(line), maxLineBytes)], "\r\n")
		if strings.HasPrefix(line, "diff --git ") {
			// A file that changes type is shown as a removal and an addition, under the same header.
			if inHunk = false; line != header {
				files, header = append(files, nil), line
			}
			continue
		}
		if inHunk = inHunk || strings.HasPrefix(line, "@@ "); !inHunk || len(files) == 0 {
			continue
		}
		next := patchLine{sign: ' '}
		if line != "" {
			next.sign, next.text = line[0], line[1:]
		}
		switch next.sign {
		case '@':
			ranges, context, _ := strings.Cut(line[len("@@ "):], " @@")
			before, after, _ := strings.Cut(ranges, " ")
			_, _ = fmt.Sscanf(before, "-%d", &old) // git writes no other form
			_, _ = fmt.Sscanf(after, "+%d", &now)
			if next.text = context; now <= 1 && old <= 1 {
				continue
			}
		case '-':
			next.number, old = old, old+1
		case '+':
			next.number, now = now, now+1
		case ' ':
			next.number, old, now = now, old+1, now+1
		}
		files[len(files)-1] = append(files[len(files)-1], next)
	}
	for _, lines := range files {
		pair(lines)
	}
	return files
}

func patchOf(files [][]patchLine, i int) []patchLine {
	if i < len(files) {
		return files[i]
	}
	return nil // the patch was cut short
}

// pair matches each run of removed lines with an equally long run of added ones after it.
func pair(lines []patchLine) {
	run := func(from int, sign byte) (n int) {
		for from+n < len(lines) && lines[from+n].sign == sign {
			n++
		}
		return n
	}
	for i := 0; i < len(lines); {
		n := run(i, '-')
		if n > 0 && run(i+n, '+') == n {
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
	a, b := l.text, l.twin.text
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
	ink := t.Plain
	var fill, strong color.Color
	switch l.sign {
	case '@':
		return ui.Line{t.Accent.Say("    ⋯  "), t.Dim.Say(l.text)}
	case '\\':
		return ui.Line{t.Dim.Say("       " + l.text)}
	case '+':
		ink, fill, strong = t.Good, t.Added, t.Gained
	case '-':
		ink, fill, strong = t.Bad, t.Removed, t.Departed
	}
	line := ui.Line{t.Dim.Sayf("%5d ", l.number), ink.Sayf("%c ", l.sign)}
	emphasis := ink.Strong()
	if fill != nil {
		ink, emphasis = t.Plain, t.Plain
	}
	from, to := l.changed()
	for i, part := range []string{l.text[:from], l.text[from:to], l.text[to:]} {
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
