package worktree

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Purge is os.RemoveAll that also removes read-only folders, such as those of Go's module cache or of a test that failed halfway.
func Purge(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	openUp(dir)
	return os.RemoveAll(dir)
}

// openUp gives the owner full rights to every folder under dir, and returns them all. It follows no link.
func openUp(dir string) (folders []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error { // what stays shut fails where it is used
		if entry == nil || !entry.IsDir() {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.Mode().Perm()&0o700 != 0o700 {
			_ = os.Chmod(path, info.Mode()|0o700)
		}
		folders = append(folders, path)
		return nil
	})
	return folders
}

// sweep undoes what one check can leave in a worktree to mislead the next, and git would not see.
func sweep(dir string) {
	for _, folder := range openUp(dir) {
		// Python trusts its bytecode if the source has the same size and the same time, to the second.
		if filepath.Base(folder) == "__pycache__" && !strings.Contains(folder[len(dir):], "/site-packages/") {
			_ = os.RemoveAll(folder) // if it is another user's, so is the check that reads it
		}
	}
}
