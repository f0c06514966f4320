package board

import (
	"io"
	"os"

	"muster/internal/board/task"
	"muster/worktree"
)

// Peek reads one task's file without opening the board, and so changes nothing.
func Peek(repo *worktree.Repo, id string) (task.Task, error) {
	opened, err := os.OpenInRoot(newCheckout(repo).dir, taskName(id))
	if err != nil {
		return task.Task{}, err
	}
	defer opened.Close()
	raw, err := io.ReadAll(io.LimitReader(opened, MaxFileSize))
	if err != nil {
		return task.Task{}, err
	}
	t, err := parseTask(id, raw)
	if err != nil {
		return task.Task{}, err
	}
	return *t, nil
}
