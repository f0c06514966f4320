package worktree

import (
	"errors"
	"os"
	"path/filepath"
)

// Relink mends the worktrees in the folder own after the repository was moved.
// After it was copied, Relink forgets those in the folders beside own, which stay
// the original's. `git worktree repair` would take them from it.
func (r *Repo) Relink(own string) (err error) {
	own = resolveExisting(own)
	for _, gitDir := range r.linkedGitDirs() {
		dotGit, _ := readPointer(filepath.Join(gitDir, "gitdir"), "")
		target, linked := readPointer(dotGit, "gitdir: ")
		switch folder := filepath.Dir(filepath.Dir(dotGit)); {
		case !linked || resolveExisting(target) == gitDir:
		case folder == own:
			err = errors.Join(err, os.WriteFile(dotGit, []byte("gitdir: "+gitDir+"\n"), 0o666))
		case filepath.Dir(folder) == filepath.Dir(own) && exists(target):
			err = errors.Join(err, os.RemoveAll(gitDir))
		}
	}
	return err
}
