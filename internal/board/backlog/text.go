package backlog

import (
	"cmp"
	"strings"

	"muster/dispatch"
	"muster/fault"
	"muster/internal/board/task"
)

// EmptyPrompt means that a task was given no text.
const EmptyPrompt fault.Code = "empty_prompt"

const maxTitle = 72

// FromText makes a title of the first line, and keeps the whole text if there is more.
func FromText(text string) (task.Task, error) {
	if len(text) > dispatch.MaxPrompt {
		return task.Task{}, fault.New(fault.TooLarge, "the task has %d bytes, and the limit is %d (%d KiB)", len(text), dispatch.MaxPrompt, dispatch.MaxPrompt>>10).
			WithHint("put the long part in a file in the repository, and name the file in the task")
	}
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	if text == "" {
		return task.Task{}, fault.New(EmptyPrompt, "the task is empty").WithHint(`say what to do, as in: muster run "add a --version flag"`)
	}
	first, _, _ := strings.Cut(text, "\n")
	t := task.Task{Title: Title(cmp.Or(strings.TrimSpace(strings.TrimLeft(first, "#")), "Untitled"))}
	if t.Title != text {
		t.Description = text
	}
	return t, nil
}

// Title makes a line fit as a title.
func Title(line string) string {
	if title := []rune(line); len(title) > maxTitle {
		return strings.TrimSpace(string(title[:maxTitle-1])) + "…"
	}
	return line
}
