package site

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"muster/confine"
	"muster/worktree"
)

// Follow mends the rules of live agents after the repository was moved. Landlock's
// grants go along with their folders, but the guards on git know it by its path.
func (s *Site) Follow(ctx context.Context) (err error) {
	entries, _ := os.ReadDir(s.folder("")) // there may have been no agent yet
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), agentPrefix) {
			continue
		}
		dir := s.folder(entry.Name())
		if r, unread := loadRules(dir); unread == nil && r.Git != nil && r.Git.CommonDir != s.repo.CommonDir {
			err = errors.Join(err, s.follow(ctx, r, dir))
		}
	}
	return err
}

func (s *Site) follow(ctx context.Context, r Rules, dir string) error {
	moves := [][2]string{{r.Git.CommonDir, s.repo.CommonDir}, {r.Git.Installed.Checkout, s.repo.Root}}
	now := func(path string) string {
		for _, move := range moves {
			if confine.Within(path, move[0]) {
				return filepath.Join(move[1], path[len(move[0]):])
			}
		}
		return path
	}
	if commonDir, _ := worktree.Locate(now(r.Git.Worktree)); commonDir != s.repo.CommonDir {
		return nil // its worktree did not come along
	}
	// For the panes that the agent has yet to open, and to explain refusals.
	for _, paths := range [][]string{r.Policy.Writable, r.Policy.ReadOnly, r.Closed} {
		for i, path := range paths {
			paths[i] = now(path)
		}
	}
	if err := r.Git.Follow(ctx, s.repo.Git(), now); err != nil {
		return err
	}
	return r.save(dir)
}
