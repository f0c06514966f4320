package composer

import (
	tea "charm.land/bubbletea/v2"

	"muster/internal/ui/tui/ui"
)

// Options is a form with choices and no text.
type Options struct {
	Title, About string
	// Verb is what Enter does.
	Verb   string
	Fields []Field
	// Submit acts on the fields. An error says that one is wrong, and keeps the form open.
	Submit func() error
}

type optionsView struct {
	Options
	host  *ui.Host
	focus int
}

// Ask shows options.
func Ask(h *ui.Host, options Options) { h.Open(&optionsView{Options: options, host: h}) }

func (v *optionsView) Update(msg tea.Msg) {
	switch ui.KeyName(msg) {
	case "esc":
		v.host.Close(v)
	case "enter":
		if err := v.Submit(); err != nil {
			v.host.Fail(err)
			return
		}
		v.host.Close(v)
	case "tab", "down":
		v.focus = (v.focus + 1) % len(v.Fields)
	case "shift+tab", "up":
		v.focus = (v.focus + len(v.Fields) - 1) % len(v.Fields)
	default:
		v.Fields[v.focus].update(msg)
	}
}

func (v *optionsView) Render(width, _ int) ui.Picture {
	t := v.host.Theme
	width, inner := formWidths(width)
	body, cursor := appendFields(t, ui.Strings(t.Plain.Wrap(v.About, inner)), v.Fields, v.focus, inner)
	return t.Dialog(v.Title, width, body, cursor)
}

func (v *optionsView) Hints() []ui.Hint {
	hints := append([]ui.Hint{{Key: "enter", Does: v.Verb}}, v.Fields[v.focus].hints()...)
	return append(hints, ui.Hint{Key: "↑↓", Does: "option"}, ui.Hint{Key: "esc", Does: "cancel"})
}
