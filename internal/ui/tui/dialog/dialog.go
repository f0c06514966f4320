// Package dialog has the small views that others open: a choice, a line of
// text, a fuzzy list, and the list of keys.
package dialog

import (
	tea "charm.land/bubbletea/v2"

	"muster/internal/ui/tui/ui"
)

const dialogWidth = 64

// Option is one answer to a question.
type Option struct {
	Key, Does string
	Choose    func()
}

type choice struct {
	host            *ui.Host
	title, question string
	options         []Option
	firstRow        int
}

// Choose asks a question that one key answers. Enter answers nothing, as it may be left over from typing.
func Choose(h *ui.Host, title, question string, options ...Option) {
	h.Open(&choice{host: h, title: title, question: question, options: options})
}

// Confirm asks before something is done.
func Confirm(h *ui.Host, title, question string, then func()) {
	Choose(h, title, question, Option{"y", "yes", then}, Option{"n", "no", func() {}})
}

func (c *choice) Update(msg tea.Msg) {
	click, clicked := msg.(ui.Click)
	for i, option := range c.options {
		if ui.KeyName(msg) == option.Key || clicked && click.Y == c.firstRow+i {
			c.host.Close(c)
			option.Choose()
			return
		}
	}
	if key := ui.KeyName(msg); key == "esc" || key == "q" {
		c.host.Close(c)
	}
}

func (c *choice) Render(width, _ int) ui.Picture {
	t, width := c.host.Theme, min(width, dialogWidth)
	lines := append(t.Plain.Wrap(c.question, width-2*ui.DialogInset), nil)
	c.firstRow = len(lines) + 1
	for _, option := range c.options {
		lines = append(lines, ui.Line{t.Key.Say(option.Key), ui.Gap(2), t.Plain.Say(option.Does)})
	}
	return t.Dialog(c.title, width, ui.Strings(lines), nil)
}

func (c *choice) Hints() []ui.Hint { return []ui.Hint{{Key: "esc", Does: "cancel"}} }

type question struct {
	host  *ui.Host
	title string
	field *ui.Field
	then  func(string)
}

// Ask asks for a line of text.
func Ask(h *ui.Host, title, value string, then func(string)) {
	h.Open(&question{h, title, ui.NewField(h.Theme, value, ""), then})
}

func (q *question) Update(msg tea.Msg) {
	switch ui.KeyName(msg) {
	case "esc":
		q.host.Close(q)
	case "enter":
		q.host.Close(q)
		q.then(q.field.Value())
	default:
		q.field.Update(msg)
	}
}

func (q *question) Render(width, _ int) ui.Picture {
	width = min(width, dialogWidth)
	line, cursor := q.field.Render(nil, width-2*ui.DialogInset)
	return q.host.Theme.Dialog(q.title, width, []string{line}, cursor)
}

func (q *question) Hints() []ui.Hint {
	return []ui.Hint{{Key: "enter", Does: "save"}, {Key: "ctrl+u", Does: "clear"}, {Key: "esc", Does: "cancel"}}
}
