package briefing

import (
	"strings"

	"muster/internal/board"
	"muster/internal/board/task"
	"muster/roles"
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
		text.WriteString("\n\n## Acceptance checks\n\nmuster applies these to the committed change.\n")
	}
	for _, check := range t.Checks {
		text.WriteString("\n- " + DescribeCheck(check))
	}
	return text.String()
}

// Asked is what a role is first asked to do, in the words of whoever wrote the task.
func Asked(t task.Task, role string, reviews bool) string {
	words := t.Title
	// A task that was typed as one text has its first line for a title, and all of it for a description.
	if strings.HasPrefix(strings.TrimLeft(t.Description, "# "), strings.TrimSuffix(t.Title, "…")) {
		words = t.Description
	}
	switch {
	case reviews:
		return "Review the change that was made for this task: " + words
	case role == roles.Fixer:
		return "Resolve a merge conflict on the branch of this task: " + words
	}
	return words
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
