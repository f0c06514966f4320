package ui

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"muster/internal/api"
	"muster/panes/keys"
)

// DialogInset is the columns between a dialog's edge and its text.
const DialogInset = 2

// Dialog puts drawn lines in a frame. cursor, which may be nil, counts from the first of them.
func (t Theme) Dialog(title string, width int, body []string, cursor *tea.Cursor) Picture {
	inner := max(width-2*DialogInset, 1)
	heading := Line{t.Accent.Say("─ "), t.Bold.Say(title), Gap(1)}.Clip(inner + 2)
	top := slices.Concat(Line{t.Accent.Say("╭")}, heading, Line{t.Accent.Say(strings.Repeat("─", inner+2-heading.Width()) + "╮")})
	picture, side := Picture{Width: inner + 2*DialogInset, Lines: []string{top.String()}}, Line{t.Accent.Say("│")}.String()
	for _, line := range body {
		line = ansi.Truncate(line, inner, "")
		picture.Lines = append(picture.Lines, side+" "+line+strings.Repeat(" ", inner-ansi.StringWidth(line))+" "+side)
	}
	picture.Lines = append(picture.Lines, Line{t.Accent.Say("╰" + strings.Repeat("─", inner+2) + "╯")}.String())
	if picture.Cursor = cursor; cursor != nil {
		cursor.X, cursor.Y = cursor.X+DialogInset, cursor.Y+1
	}
	return picture
}

// Page is a picture that fills its room.
func Page(width, height int, lines []Line) Picture {
	page := Picture{Width: width, Lines: make([]string, height)}
	for y, line := range lines[:min(len(lines), height)] {
		page.Lines[y] = line.Clip(width).String()
	}
	return page
}

// Rule is a line across a width.
func (t Theme) Rule(width int) Span { return t.Dim.Say(strings.Repeat("─", max(width, 0))) }

// Row fits a line of a list to a width, and marks it if it is the chosen one.
func (t Theme) Row(line Line, width int, chosen bool) Line {
	if chosen {
		return append(Line{t.Accent.Say("▌")}, line...).Fit(width).On(t.Selected)
	}
	return append(Line{Gap(1)}, line...).Fit(width)
}

// Hints writes as many hints as fit, keeping the last, which is the way out.
func (t Theme) Hints(hints []Hint, width int) (line Line) {
	for hints = slices.Clone(hints); len(hints) > 0; hints = slices.Delete(hints, max(len(hints)-2, 0), max(len(hints)-1, 1)) {
		line = nil
		for _, hint := range hints {
			line = append(line, t.Key.Say(hint.Key), t.Dim.Say(" "+hint.Does), Gap(2))
		}
		if line = line[:len(line)-1]; line.Width() <= width {
			return line
		}
	}
	return nil
}

// Stat writes the size of a change.
func (t Theme) Stat(files ...api.FileStat) (line Line) {
	added, deleted := 0, 0
	for _, file := range files {
		added, deleted = added+file.Added, deleted+file.Deleted
	}
	if added > 0 {
		line = append(line, t.Good.Sayf("+%d", added))
	}
	if deleted > 0 {
		line = append(line, Gap(len(line)), t.Bad.Sayf("−%d", deleted))
	}
	return line
}

// Step is how far a key or the wheel moves through a list, or 0.
func Step(msg tea.Msg, page int) int {
	const far = 1 << 30
	switch msg := msg.(type) {
	case Wheel:
		return msg.By
	case tea.KeyPressMsg:
		switch msg.String() {
		case "up", "k", "ctrl+p":
			return -1
		case "down", "j", "ctrl+n":
			return 1
		case "pgup", "ctrl+u":
			return -page
		case "pgdown", "ctrl+d":
			return page
		case "home", "g":
			return -far
		case "end", "G":
			return far
		}
	}
	return 0
}

// KeyName is the name of the key in a message, or "".
func KeyName(msg tea.Msg) string {
	key, ok := msg.(tea.KeyPressMsg)
	switch {
	case !ok:
		return ""
	case key.Code == keys.LineFeed:
		return "ctrl+j"
	case key.String() == "ctrl+c":
		return "esc"
	}
	return key.String()
}

// Within keeps an index inside a list's length.
func Within(index, length int) int { return max(min(index, length-1), 0) }

// Reveal returns the top of a window on total rows, moved as little as will show those from first to last.
func Reveal(top, first, last, height, total int) int {
	return max(min(max(top, last+1-height), first, total-height), 0)
}

// Field is one line of text being typed.
type Field struct{ input textinput.Model }

// NewField returns a field with its cursor after the value.
func NewField(t Theme, value, placeholder string) *Field {
	input := textinput.New()
	input.Prompt, input.Placeholder = "", placeholder
	input.SetVirtualCursor(false)
	input.SetStyles(textinput.Styles{Focused: textinput.StyleState{Placeholder: t.Dim.Style()}, Cursor: textinput.CursorStyle{Shape: tea.CursorBar}})
	input.KeyMap.Paste.SetEnabled(false)
	input.SetValue(value)
	input.Focus()
	return &Field{input}
}

// Update takes a key or a paste.
func (f *Field) Update(msg tea.Msg) { f.input, _ = f.input.Update(msg) }

// Value is the text, without spaces around it.
func (f *Field) Value() string { return strings.TrimSpace(f.input.Value()) }

// Render draws the field after a label. The cursor is on row 0.
func (f *Field) Render(label Line, width int) (string, *tea.Cursor) {
	room := max(width-label.Width()-1, 1)
	if f.input.Width() != room {
		f.input.SetWidth(room)
		f.input.SetCursor(f.input.Position())
	}
	cursor := f.input.Cursor()
	cursor.X = label.Width() + min(ansi.StringWidth(string([]rune(f.input.Value())[:f.input.Position()])), room)
	return label.String() + f.input.View(), cursor
}
