package worktree

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// OwnStash is the ref that stands for refs/stash in a worktree whose agent is kept from the user's.
const OwnStash = "refs/worktree/stash"

// keepStash pins each entry of the worktree's own stash, which would go with its git directory.
func (s *site) keepStash(ctx context.Context) error {
	log, _ := os.ReadFile(filepath.Join(s.gitDir(), "logs", OwnStash)) // most have none
	for line := range strings.Lines(string(log)) {
		if fields := strings.Fields(line); len(fields) > 1 && isObjectID(fields[1]) {
			commit, err := s.repo.Tip(ctx, fields[1])
			if err == nil && commit != "" {
				err = s.repo.Pin(ctx, "refs/muster/stash/"+filepath.Base(s.gitDir())+"/"+commit[:12], commit)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
