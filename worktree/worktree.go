package worktree

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"muster/fault"
)

// Worktree is a task's checkout and its branch.
type Worktree struct {
	Path   string
	Branch string
}

// Exists reports whether the worktree is on disk. One whose checkout or removal is under way,
// or was cut short, is not: [Repo.Create] makes it whole, and until then its files are no one's work.
func (w Worktree) Exists() bool {
	dotGit := filepath.Join(w.Path, ".git")
	if w.Path == "" || !exists(dotGit) {
		return false
	}
	gitDir, linked := readPointer(dotGit, "gitdir: ")
	if !linked {
		return true
	}
	reason, _ := os.ReadFile(filepath.Join(gitDir, "locked")) // Absent unless it is locked.
	return strings.TrimSpace(string(reason)) != creatingReason &&
		!exists(filepath.Join(gitDir, restoringMark)) && !exists(filepath.Join(gitDir, removingMark))
}

// WriteBriefFile atomically writes a file in the worktree's [BriefDir], which git
// ignores, and returns its full path. It follows no link out of the worktree.
func (w Worktree) WriteBriefFile(name string, content []byte) (string, error) {
	root, err := os.OpenRoot(w.Path)
	if err != nil {
		return "", fault.New(Missing, "%w", err).WithHint("`muster retry` makes the worktree again from its branch")
	}
	defer root.Close()
	if err := root.MkdirAll(BriefDir, 0o777); err != nil {
		return "", err
	}
	// A project's own .gitignore outranks info/exclude, but not this.
	if err := root.WriteFile(path.Join(BriefDir, ".gitignore"), []byte("*\n"), 0o666); err != nil {
		return "", err
	}
	file := path.Join(BriefDir, name)
	if err := root.WriteFile(file+".new", content, 0o600); err != nil {
		return "", err
	}
	return filepath.Join(w.Path, file), root.Rename(file+".new", file)
}

// Unfinished names the operation that has stopped halfway in the worktree: "merge",
// "rebase", "cherry-pick" or "revert". It is empty if there is none.
func (w Worktree) Unfinished() string {
	at, err := locate(w.Path)
	if err != nil {
		return ""
	}
	for _, sign := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if exists(filepath.Join(at.gitDir, sign[0])) {
			return sign[1]
		}
	}
	return ""
}
