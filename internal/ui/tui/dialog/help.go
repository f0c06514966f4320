package dialog

import (
	tea "charm.land/bubbletea/v2"

	"muster/internal/ui/tui/ui"
)

const (
	helpColumn     = 38
	maxHelpColumns = 3
)

// Section is a heading and its keys.
type Section struct {
	Title string
	Keys  []ui.Hint
}

type help struct {
	host      *ui.Host
	title     string
	sections  []Section
	top, rows int
	scrolls   bool
}

// Help lists keys.
func Help(h *ui.Host, title string, sections ...Section) {
	h.Open(&help{host: h, title: title, sections: sections})
}

func (h *help) Update(msg tea.Msg) {
	switch ui.KeyName(msg) {
	case "esc", "q", "enter", "?":
		h.host.Close(h)
	case "space":
		h.top += h.rows
	}
	h.top = max(h.top+ui.Step(msg, h.rows), 0)
}

func (h *help) Render(width, height int) ui.Picture {
	t := h.host.Theme
	columns := make([][]ui.Line, max(min((width-2*ui.DialogInset)/helpColumn, maxHelpColumns, len(h.sections)), 1))
	longest := 0
	for _, section := range h.sections {
		shortest := 0
		for i := range columns {
			if len(columns[i]) < len(columns[shortest]) {
				shortest = i
			}
		}
		columns[shortest] = append(columns[shortest], h.lines(section)...)
		longest = max(longest, len(columns[shortest])-1)
	}
	h.rows = max(min(longest, height-2), 0)
	h.top, h.scrolls = min(h.top, longest-h.rows), longest > h.rows
	lines := make([]ui.Line, h.rows)
	for y := range lines {
		for _, column := range columns {
			var cell ui.Line
			if h.top+y < len(column) {
				cell = column[h.top+y]
			}
			lines[y] = append(lines[y], cell.Fit(helpColumn)...)
		}
	}
	return t.Dialog(h.title, min(width, len(columns)*helpColumn+2*ui.DialogInset), ui.Strings(lines), nil)
}

func (h *help) lines(section Section) []ui.Line {
	t, keyWidth := h.host.Theme, 0
	for _, hint := range section.Keys {
		keyWidth = max(keyWidth, ui.Line{t.Key.Say(hint.Key)}.Width())
	}
	lines := []ui.Line{{t.Bold.Say(section.Title)}}
	for _, hint := range section.Keys {
		lines = append(lines, append(ui.Line{t.Key.Say(hint.Key)}.Fit(keyWidth+2), t.Plain.Say(hint.Does)))
	}
	return append(lines, nil)
}

func (h *help) Hints() []ui.Hint {
	if h.scrolls {
		return []ui.Hint{{Key: "↓ space", Does: "more keys"}, {Key: "esc", Does: "close"}}
	}
	return []ui.Hint{{Key: "esc", Does: "close"}}
}
