package composer

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"muster/internal/ui/tui/ui"
)

// Field is a line under a form's text.
type Field interface {
	label() string
	update(tea.Msg)
	render(t ui.Theme, label ui.Line, width int, focused bool) (string, *tea.Cursor)
	hints() []ui.Hint
}

// appendFields draws fields under a rule, and returns the cursor of the one in focus, if it has one.
func appendFields(t ui.Theme, body []string, fields []Field, focus, width int) (_ []string, cursor *tea.Cursor) {
	if len(fields) > 0 {
		body = append(body, ui.Line{t.Rule(width)}.String())
	}
	for i, field := range fields {
		ink := t.Dim
		if i == focus {
			ink = t.Key
		}
		line, at := field.render(t, ui.Line{ink.Say(field.label())}.Fit(labelWidth), width, i == focus)
		if i == focus && at != nil {
			cursor, at.Y = at, len(body)
		}
		body = append(body, line)
	}
	return body, cursor
}

// Text is a field to type in.
type Text struct {
	*ui.Field
	name string
}

// NewText returns a field to type in.
func NewText(t ui.Theme, label, value, placeholder string) *Text {
	return &Text{ui.NewField(t, value, placeholder), label}
}

func (f *Text) label() string      { return f.name }
func (f *Text) update(msg tea.Msg) { f.Update(msg) }
func (f *Text) hints() []ui.Hint   { return nil }

func (f *Text) render(_ ui.Theme, label ui.Line, width int, _ bool) (string, *tea.Cursor) {
	return f.Render(append(label, ui.Gap(2)), width)
}

// choice is one of a few values; with several set, space marks more than one.
type choice struct {
	name    string
	values  []string
	at      int
	several bool
	marked  []string
}

func (c *choice) label() string { return c.name }

func (c *choice) value() string { return c.values[c.at] }

func (c *choice) chosen() []string {
	if len(c.marked) > 0 {
		return c.marked
	}
	return c.values[c.at : c.at+1]
}

func (c *choice) update(msg tea.Msg) {
	switch key := ui.KeyName(msg); {
	case key == "left", key == "h":
		c.at = (c.at + len(c.values) - 1) % len(c.values)
	case key == "right", key == "l", key == "space" && !c.several:
		c.at = (c.at + 1) % len(c.values)
	case key == "space" && slices.Contains(c.marked, c.value()):
		c.marked = slices.DeleteFunc(slices.Clone(c.marked), func(value string) bool { return value == c.value() })
	case key == "space":
		c.marked = append(c.marked, c.value())
	}
}

func (c *choice) render(t ui.Theme, line ui.Line, width int, focused bool) (string, *tea.Cursor) {
	start := len(line)
	for i, value := range c.values {
		ink, mark := t.Dim, "○ "
		if slices.Contains(c.chosen(), value) {
			if ink, mark = t.Plain, "● "; len(c.marked) > 0 {
				mark = "✓ "
			}
		}
		if focused && i == c.at {
			ink = t.Key
		}
		for line = append(line, ink.Say(mark+value+"  ")); i <= c.at && line.Width() > width && len(line) > start+1; {
			line = slices.Delete(line, start, start+1)
		}
	}
	return line.Clip(width).String(), nil
}

func (c *choice) hints() []ui.Hint {
	if c.several && len(c.values) > 1 {
		return []ui.Hint{{Key: "←→", Does: "choose"}, {Key: "space", Does: "mark several, to compare"}}
	}
	return []ui.Hint{{Key: "←→", Does: "choose"}}
}
