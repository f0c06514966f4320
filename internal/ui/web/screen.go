package web

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/api"
	"muster/panes/screen"
)

// drawing is a picture in the terms of CSS.
type drawing struct {
	Pane  string     `json:"pane"`
	Cols  int        `json:"cols"`
	Lines [][]stroke `json:"lines"`
}

type stroke struct {
	Text  string `json:"text"`
	Fg    string `json:"fg,omitempty"`
	Bg    string `json:"bg,omitempty"`
	Class string `json:"class,omitempty"`
}

var classes = [...]struct {
	attrs screen.Attrs
	name  string
}{
	{screen.Bold, "bold"}, {screen.Faint, "faint"}, {screen.Italic, "italic"},
	{screen.AnyUnderline, "underline"}, {screen.Strike, "strike"}, {screen.Conceal, "conceal"},
}

func draw(pane string, picture api.Picture) drawing {
	d := drawing{Pane: pane, Cols: picture.Cols, Lines: make([][]stroke, len(picture.Lines))}
	for y, line := range picture.Lines {
		d.Lines[y] = make([]stroke, len(line))
		for i, span := range line {
			d.Lines[y][i] = strokeOf(span)
		}
	}
	return d
}

func strokeOf(span api.Span) stroke {
	var names []string
	for _, class := range classes {
		if span.Attrs&class.attrs != 0 {
			names = append(names, class.name)
		}
	}
	s := stroke{span.Text, cssColor(span.Fg), cssColor(span.Bg), strings.Join(names, " ")}
	if span.Attrs&screen.Reverse != 0 {
		s.Fg, s.Bg = cmp.Or(s.Bg, "var(--term)"), cmp.Or(s.Fg, "var(--term-ink)")
	}
	return s
}

// cssColor leaves the first 16 colours to the style sheet, as a terminal leaves them to its theme.
func cssColor(c screen.Color) string {
	if r, g, b, ok := c.RGB(); ok {
		return fmt.Sprintf("#%02x%02x%02x", r, g, b)
	}
	index, ok := c.Index()
	switch {
	case !ok:
		return ""
	case index < 16:
		return fmt.Sprintf("var(--ansi%d)", index)
	}
	r, g, b, _ := ansi.IndexedColor(index).RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}
