package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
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

// FromStash lists the files that a branch has changed to just what one of the user's newest stashes has for them.
func (r *Repo) FromStash(ctx context.Context, start, branch string) (files []string, _ error) {
	if stash, err := r.Tip(ctx, "refs/stash"); err != nil || stash == "" {
		return nil, err
	}
	if err := r.ids(ctx, &start, &branch); err != nil {
		return nil, err
	}
	stashed, err := r.Git().Fields(ctx, "log", "-g", "-20", "-z", "--format=", "--raw", "--no-abbrev", "--no-renames", "--no-show-signature",
		"--diff-merges=first-parent", "--diff-filter=AM", "refs/stash", "--")
	if err != nil {
		return nil, err
	}
	changed, err := r.Git().Fields(ctx, "diff-tree", "-r", "-z", "--diff-filter=AM", start, branch)
	theirs := newContents(stashed)
	for content := range newContents(changed) {
		if theirs[content] {
			files = append(files, content.path)
		}
	}
	slices.Sort(files)
	return files, err
}

type content struct{ path, blob string }

// newContents reads pairs of records, ":MODE MODE OLD NEW STATUS" and a path.
func newContents(raw []string) map[content]bool {
	found := map[content]bool{}
	for i := 1; i < len(raw); i++ {
		if words := strings.Fields(raw[i-1]); len(words) == 5 && strings.HasPrefix(words[0], ":") {
			found[content{raw[i], words[3]}] = true
		}
	}
	return found
}
