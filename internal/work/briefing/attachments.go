package briefing

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/board/task"
	"muster/worktree"
)

func names(t task.Task, attachment string) bool {
	return strings.Contains(t.Description, worktree.BriefDir+"/"+attachment)
}

// Attach copies in each attachment that a task names, as some agents cannot read outside their worktree.
func (w *Writer) Attach(t task.Task, tree worktree.Worktree) error {
	entries, _ := os.ReadDir(w.Attachments) // most projects have none
	for _, entry := range entries {
		if !names(t, entry.Name()) {
			continue
		}
		content, err := os.ReadFile(filepath.Join(w.Attachments, entry.Name()))
		if err == nil {
			_, err = tree.WriteBriefFile(entry.Name(), content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// SpentAttachments returns, by path, the attachments that only finished tasks name, each with the first
// of those tasks. One that no task names is not spent: its request may still be in the fleet's queue.
func (w *Writer) SpentAttachments(tasks []task.Task, finished func(task.Task) bool) map[string]string {
	spent := map[string]string{}
	entries, _ := os.ReadDir(w.Attachments) // most projects have none
	for _, entry := range entries {
		first := slices.IndexFunc(tasks, func(t task.Task) bool { return names(t, entry.Name()) })
		if first >= 0 && !slices.ContainsFunc(tasks[first:], func(t task.Task) bool { return names(t, entry.Name()) && !finished(t) }) {
			spent[filepath.Join(w.Attachments, entry.Name())] = tasks[first].ID
		}
	}
	return spent
}
