package briefs

import (
	"strings"

	"muster/internal/board"
	"muster/internal/task"
)

// TaskText is all that a task says, less its title.
func TaskText(t task.Task) string {
	_, body, _ := strings.Cut(board.Markdown(t), "\n")
	var text strings.Builder
	text.WriteString(strings.TrimSpace(body))
	if text.Len() == 0 {
		text.WriteString(t.Title)
	}
	if len(t.Files) > 0 {
		text.WriteString("\n\n## Files\n\n- " + strings.Join(t.Files, "\n- "))
	}
	if len(t.Checks) > 0 {
		text.WriteString("\n\n## Acceptance checks\n\nmuster applies these to what you commit.\n")
	}
	for _, check := range t.Checks {
		text.WriteString("\n- " + DescribeCheck(check))
	}
	return text.String()
}

// DescribeCheck says what a check asks for, in Markdown.
func DescribeCheck(check task.Check) string {
	switch {
	case check.Kind() == task.CheckManual:
		return "A person checks: " + strings.TrimSpace(check.Run+" "+check.Expect)
	case check.Expect == "":
		return "`` " + check.Run + " `` succeeds"
	}
	return "`` " + check.Run + " ``, expected: " + check.Expect
}

func (w *Writer) epicText(t task.Task) string {
	epic, err := w.Board.Epic(t.Epic)
	if t.Epic == "" || err != nil || epic.Description == "" {
		return ""
	}
	return "## Background\n\nThis task is one part of \"" + epic.Title + "\". Others do the other parts, and muster orders them: " +
		"where the text below says how to work through the whole, that is not for you.\n\n" + epic.Description
}
