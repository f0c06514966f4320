package worktree

import (
	"os"
	"path"
	"path/filepath"
)

// GitWritable returns the git directories that a sandbox must leave writable for work in the
// worktree, its own first, and makes sure that they exist. For a branch under muster/ they do
// not reach the user's branches, unless the repository keeps its refs in a reftable. With no
// Branch, they reach no ref but the remote-tracking ones.
func (w Worktree) GitWritable() ([]string, error) {
	at, err := locate(w.Path)
	if err != nil {
		return nil, err
	}
	shared := []string{"objects", "lfs"}
	switch reftable := exists(filepath.Join(at.commonDir, "reftable")); {
	case reftable && w.Branch != "":
		shared = append(shared, "reftable")
	case !reftable:
		shared = append(shared, "refs/remotes", "logs/refs/remotes")
		if w.Branch == "" {
			break
		}
		folder := path.Dir(heads + w.Branch)
		shared = append(shared, folder, "logs/"+folder)
		// Packing refs removes their folder once it is empty, and a new one would lack the grant. git passes over this name.
		if err := os.MkdirAll(filepath.Join(at.commonDir, folder, ".keep"), 0o777); err != nil {
			return nil, err
		}
	}
	dirs := []string{at.gitDir}
	for _, name := range shared {
		dir := filepath.Join(at.commonDir, name)
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, err
		}
		dirs = append(dirs, dir)
	}
	return dirs, nil
}

// GitDir is the worktree's own git directory, or empty if the worktree is not there.
func (w Worktree) GitDir() string {
	if at, err := locate(w.Path); err == nil && w.Exists() {
		return at.gitDir
	}
	return ""
}

// Folders lists git's directory and every checkout. It starts no process.
func (r *Repo) Folders() []string {
	folders := []string{r.CommonDir, r.Root}
	for _, gitDir := range r.linkedGitDirs() {
		if dotGit, ok := readPointer(filepath.Join(gitDir, "gitdir"), ""); ok {
			folders = append(folders, filepath.Dir(dotGit))
		}
	}
	return folders
}
