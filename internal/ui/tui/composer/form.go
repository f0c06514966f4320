// Package composer is where a person writes: a task for agents, a prompt, or
// feedback. What is written is never lost: it stays as a draft until the server has taken it.
package composer

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/ui/tui/ui"
	"muster/panes/keys"
)

const (
	formWidth   = 88
	minTextRows = 4
	maxTextRows = 14
	// maxLines is as many as the text area takes.
	maxLines     = 10_000
	labelWidth   = 13
	maxAboutRows = 8
	// tabStandIn holds a tab's place in the text area, which would make it spaces.
	// Unicode keeps this code point for a program's own use, so no text has it.
	tabStandIn = "\ufdd0"
)

// Form is some text and the choices that go with it.
type Form struct {
	// Name keys the draft.
	Name, Title, Placeholder string
	// About is shown above the text.
	About string
	// Text is what to start from if there is no draft.
	Text string
	// Verb is what Enter does.
	Verb   string
	Fields []Field
	// Submit sends the text, and calls done with the outcome. After an error the text is a draft again.
	Submit func(text string, done func(error))
}

type view struct {
	Form
	host   *ui.Host
	drafts *Drafts
	area   textarea.Model
	// focus is 0 for the text, and then counts the fields.
	focus int
	// recalled is how far back in the history the text is from, and unsent what it replaced.
	recalled int
	unsent   string
}

// Open shows a form.
func Open(h *ui.Host, drafts *Drafts, form Form) {
	area := textarea.New()
	area.Prompt, area.Placeholder, area.ShowLineNumbers, area.MaxHeight = "", form.Placeholder, false, 0
	plain := textarea.StyleState{Placeholder: h.Theme.Dim.Style(), Selection: h.Theme.Plain.Inverse().Style()}
	area.SetStyles(textarea.Styles{Focused: plain, Blurred: plain})
	area.SetVirtualCursor(false)
	area.KeyMap.Paste.SetEnabled(false)
	area.Focus()
	form.Name = h.Project.Project + "/" + form.Name
	v := &view{Form: form, host: h, drafts: drafts, area: area}
	if draft := drafts.texts[form.Name]; draft != "" {
		form.Text = draft
	}
	v.setText(form.Text)
	h.Open(v)
}

func (v *view) text() string { return strings.ReplaceAll(v.area.Value(), tabStandIn, "\t") }

func (v *view) setText(text string) { v.area.SetValue(hideTabs(text)) }

func hideTabs(text string) string { return strings.ReplaceAll(text, "\t", tabStandIn) }

func (v *view) Update(msg tea.Msg) {
	if _, changed := msg.(ui.Changed); changed {
		return
	}
	switch key := ui.KeyName(msg); {
	case key == "esc":
		v.host.Close(v)
	case key == "enter":
		v.submit()
		return
	case key == "tab":
		v.focus = (v.focus + 1) % (len(v.Fields) + 1)
	case key == "shift+tab":
		v.focus = (v.focus + len(v.Fields)) % (len(v.Fields) + 1)
	case key == "ctrl+g":
		v.host.Edit = &ui.Edit{Text: v.text(), Done: v.edited}
	case v.focus > 0:
		v.Fields[v.focus-1].update(msg)
	case key == "shift+enter", key == "alt+enter", key == "ctrl+j":
		v.area, _ = v.area.Update(tea.KeyPressMsg{Code: tea.KeyEnter})
	case key == "up" && v.area.Line() == 0 && v.area.LineInfo().RowOffset == 0:
		v.recall(v.recalled + 1)
	case key == "down" && v.recalled > 0 && v.area.Line() == v.area.LineCount()-1:
		v.recall(v.recalled - 1)
	default:
		if paste, ok := msg.(tea.PasteMsg); !ok {
			v.area, _ = v.area.Update(msg)
		} else if v.fits(v.text() + paste.Content) {
			v.area, _ = v.area.Update(tea.PasteMsg{Content: hideTabs(paste.Content)})
		}
	}
	v.keep()
}

func (v *view) keep() {
	text := v.text()
	if history := v.host.Project.History; v.recalled > 0 && slices.Contains(history, text) {
		text = v.unsent // looking at the history replaces nothing
	}
	if text != v.Text {
		v.drafts.keep(v.Name, text)
	} else {
		v.drafts.keep(v.Name, "")
	}
}

func (v *view) fits(text string) bool {
	if strings.Count(text, "\n") < maxLines {
		return true
	}
	v.host.Fail(fault.New(fault.TooLarge, "that is over the limit of %d lines", maxLines).WithHint("put it in a file in the repository, and name the file"))
	return false
}

func (v *view) edited(text string) {
	if text = strings.TrimSpace(strings.TrimPrefix(keys.Clean(text), "\ufeff")); v.fits(text) {
		v.setText(text)
		v.keep()
	}
}

func (v *view) recall(back int) {
	history := v.host.Project.History
	if back > len(history) {
		return
	}
	if v.recalled == 0 {
		v.unsent = v.text()
	}
	if v.recalled = back; back == 0 {
		v.setText(v.unsent)
	} else {
		v.setText(history[len(history)-back])
	}
}

func (v *view) submit() {
	h, text := v.host, strings.TrimSpace(v.text())
	if text == "" {
		return
	}
	h.Close(v)
	v.drafts.keep(v.Name, "")
	h.Project.History = append(slices.DeleteFunc(h.Project.History, func(old string) bool { return old == text }), text)
	h.Send(api.Command{Verb: api.Remember, Text: text})
	v.Submit(text, func(err error) {
		if err == nil {
			clear(v.drafts.served)
			return
		}
		if h.Fail(err); v.drafts.texts[v.Name] != "" {
			h.Notice.Text += " (Your text is in the history.)"
			return
		}
		v.drafts.keep(v.Name, text)
		h.Notice.Text += " (Your text is kept as a draft.)"
	})
}

// formWidths returns a form's columns with its frame, and without.
func formWidths(room int) (outer, inner int) {
	outer = min(room, max(room-4, 40), formWidth)
	return outer, max(outer-2*ui.DialogInset, 1)
}

func (v *view) Render(width, height int) ui.Picture {
	t, rows := v.host.Theme, 0
	width, inner := formWidths(width)
	for line := range strings.SplitSeq(v.text(), "\n") {
		rows += 1 + len(line)/inner
	}
	about := t.Plain.Wrap(v.About, inner)
	if about = about[:min(len(about), maxAboutRows, height/3)]; len(about) > 0 {
		about = append(about, ui.Line{t.Rule(inner)})
	}
	v.area.SetWidth(inner)
	v.area.SetHeight(max(min(max(rows+1, minTextRows), maxTextRows, height-len(about)-len(v.Fields)-3), 1))
	body, cursor := append(ui.Strings(about), strings.Split(strings.ReplaceAll(v.area.View(), tabStandIn, "⇥"), "\n")...), v.area.Cursor()
	cursor.Y += len(about)
	body, inField := appendFields(t, body, v.Fields, v.focus-1, inner)
	if v.focus > 0 {
		cursor = inField
	}
	return t.Dialog(v.Title, width, body, cursor)
}

func (v *view) Hints() []ui.Hint {
	hints := []ui.Hint{{Key: "enter", Does: v.Verb}}
	if v.focus > 0 {
		hints = append(hints, v.Fields[v.focus-1].hints()...)
	}
	if len(v.Fields) > 0 {
		hints = append(hints, ui.Hint{Key: "tab", Does: "options"})
	}
	if v.focus == 0 {
		hints = append(hints, ui.Hint{Key: "^j", Does: "new line"}, ui.Hint{Key: "^g", Does: "editor"}, ui.Hint{Key: "↑", Does: "history"})
	}
	return append(hints, ui.Hint{Key: "esc", Does: "close"})
}
