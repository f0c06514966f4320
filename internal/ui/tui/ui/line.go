package ui

import (
	"fmt"
	"image/color"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"muster/printable"
)

// Span is text in one ink. Only Say makes one, so none holds a control character.
type Span struct {
	text  string
	width int
	ink   Ink
	fill  color.Color
}

// Say writes any text, however hostile, on one line.
func (i Ink) Say(text string) Span {
	text = Harmless(text)
	return Span{text: text, width: ansi.StringWidth(text), ink: i}
}

// Sayf is Say with a format.
func (i Ink) Sayf(format string, args ...any) Span { return i.Say(fmt.Sprintf(format, args...)) }

// Harmless keeps text from acting on a terminal, or from reordering what is around it.
func Harmless(text string) string { return printable.Mark(asSpaces.Replace(text), "") }

var asSpaces = strings.NewReplacer("\n", " ", "\t", " ", "\r", " ")

// Gap is blank columns.
func Gap(width int) Span {
	return Span{text: strings.Repeat(" ", max(width, 0)), width: max(width, 0)}
}

// Line is spans from left to right.
type Line []Span

// Width is the line's columns.
func (l Line) Width() (width int) {
	for _, span := range l {
		width += span.width
	}
	return width
}

// Clip shortens the line to at most a width, with an ellipsis.
func (l Line) Clip(width int) (clipped Line) {
	if l.Width() <= width {
		return slices.Clone(l)
	}
	for _, span := range l {
		if width <= 0 {
			break
		}
		if span.width >= width {
			span.text = ansi.Truncate(span.text, width-1, "") + "…"
			span.width = ansi.StringWidth(span.text)
			return append(clipped, span)
		}
		clipped, width = append(clipped, span), width-span.width
	}
	return clipped
}

// Fit clips or pads the line to exactly a width.
func (l Line) Fit(width int) Line {
	l = l.Clip(width)
	return append(l, Gap(width-l.Width()))
}

// Spread puts one line at each end of a width. The left gives way.
func Spread(left, right Line, width int) Line {
	if right = right.Clip(width); right.Width() == 0 {
		return left.Fit(width)
	}
	room := width - right.Width()
	return append(left.Clip(room-1).Fit(room), right...)
}

// On fills in behind the spans that have no fill yet.
func (l Line) On(fill color.Color) Line {
	l = slices.Clone(l)
	for i := range l {
		if l[i].fill == nil && (l[i].ink.style == nil || !l[i].ink.style.GetReverse()) {
			l[i].fill = fill
		}
	}
	return l
}

func (l Line) String() string {
	var out strings.Builder
	for _, span := range l {
		text := span.text
		if text == "" {
			continue
		}
		if span.ink.style != nil {
			text = span.ink.style.Render(text)
		}
		if span.fill != nil {
			text = ansi.Style{}.BackgroundColor(span.fill).Styled(text)
		}
		out.WriteString(text)
	}
	return out.String()
}

// Strings draws lines.
func Strings(lines []Line) []string {
	drawn := make([]string, len(lines))
	for i, line := range lines {
		drawn[i] = line.String()
	}
	return drawn
}

// Wrap writes text as a paragraph.
func (i Ink) Wrap(text string, width int) (lines []Line) {
	for paragraph := range strings.Lines(strings.TrimSpace(text)) {
		for line := range strings.SplitSeq(ansi.Wrap(Harmless(strings.TrimRight(paragraph, "\r\n")), max(width, 1), ""), "\n") {
			lines = append(lines, Line{i.Say(line)})
		}
	}
	return lines
}
