package scripted

import (
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"muster/printable"
)

// The terminal's own palette suits light and dark themes alike.
const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	accent = "36"
	normal = "0"
)

const (
	maxEntries = 200 // more than a screen shows
	maxLines   = 8   // of one entry, or of the composer
	gutter     = 2
)

// entryKind is how a transcript entry looks.
type entryKind struct{ mark, markStyle, textStyle string }

var (
	prompted = entryKind{">", faint, bold}
	said     = entryKind{"●", accent, normal}
	acted    = entryKind{"●", green, normal}
	printed  = entryKind{"└", faint, faint}
	asked    = entryKind{"?", yellow, yellow}
	failed   = entryKind{"■", red, red}
	composed = entryKind{"❯", accent, normal}
)

type entry struct {
	kind entryKind
	text string
}

func (a *Agent) show(kind entryKind, text string) {
	a.transcript = append(a.transcript[max(0, len(a.transcript)-maxEntries):], entry{kind, abridge(text)})
}

func (a *Agent) paint() {
	width, height, err := term.GetSize(syscall.Stdout)
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24
	}
	lines, cursor := a.Overlay, ""
	if lines == nil {
		lines, cursor = a.frame(width, height)
	}
	var out strings.Builder
	out.WriteString("\x1b[?2026h\x1b[?25l")
	for row := range height {
		fmt.Fprintf(&out, "\x1b[%dH\x1b[2K", row+1)
		if row < len(lines) {
			out.WriteString(ansi.Truncate(lines[row], width, ""))
		}
	}
	fmt.Print(out.String(), cursor, "\x1b[?2026l")
}

// frame returns the screen's lines, and the sequence that shows the cursor in the composer.
func (a *Agent) frame(width, height int) (lines []string, cursor string) {
	composer := entry{composed, abridge(a.draft)}.lines(width)
	column := ansi.StringWidth(composer[len(composer)-1]) + 1
	if a.status.Kind == kindPermission {
		composer = []string{style(yellow, "❯ Allow?") + "  enter or y allows · esc or n refuses"}
	} else if a.draft == "" {
		composer[0] += style(faint, a.Hint)
	}
	rule, footer := style(faint, strings.Repeat("─", width)), a.footer()
	bottom := slices.Concat([]string{rule}, composer, []string{rule}, footer)

	room := max(0, height-len(bottom))
	var top []string
	for i := len(a.transcript) - 1; i >= 0 && len(top) < room; i-- {
		top = append(a.transcript[i].lines(width), top...)
		if a.transcript[i].kind == prompted {
			top = slices.Insert(top, 0, "")
		}
	}
	top = slices.Insert(top, 0,
		style(accent, "◆ ")+style(bold, "Scripted agent"),
		style(faint, "  It follows a script and uses no model."))
	top = top[max(0, len(top)-room):]

	lines = slices.Concat(top, make([]string, room-len(top)), bottom)
	return lines[len(lines)-height:], fmt.Sprintf("\x1b[%d;%dH\x1b[?25h", max(1, height-len(footer)-1), column)
}

func (a *Agent) footer() []string {
	if a.Footer != nil {
		return a.Footer
	}
	line := style(green, "○ Ready")
	switch a.status.State {
	case Working:
		line = style(accent, "◐ Working") + style(faint, " · esc to interrupt")
	case Blocked:
		line = style(yellow, "◆ Waiting for you")
	case Failed:
		line = style(red, "■ Failed")
	}
	if len(a.queue) > 0 {
		line += style(faint, fmt.Sprintf(" · %d queued", len(a.queue)))
	}
	return []string{line + style(faint, " · scripted, no model")}
}

// lines wraps the entry beside its mark, leaving out the middle of a long one.
func (e entry) lines(width int) []string {
	lines := strings.Split(ansi.Hardwrap(e.text, max(2, width-gutter-1), true), "\n")
	if len(lines) > maxLines {
		lines = slices.Concat(lines[:maxLines/2-1], []string{"…"}, lines[len(lines)-maxLines/2:])
	}
	mark := style(e.kind.markStyle, e.kind.mark)
	for i, line := range lines {
		lines[i], mark = mark+" "+style(e.kind.textStyle, line), " "
	}
	return lines
}

// abridge makes text safe to show, and keeps only as much of each end as can be shown.
func abridge(text string) string {
	const keep = 1000
	if len(text) > 2*keep {
		text = strings.ToValidUTF8(text[:keep]+"\n…\n"+text[len(text)-keep:], "")
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = plain(line)
	}
	return strings.Join(lines, "\n")
}

func plain(line string) string { return printable.Replace(ansi.Strip(line), ' ', "") }

func style(sgr, text string) string { return "\x1b[" + sgr + "m" + text + "\x1b[m" }
