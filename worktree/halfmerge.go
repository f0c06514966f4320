package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// UndoHalfMerge puts back the files that a killed merge of commit had changed. It keeps
// them as they were, if there are any, under a ref that starts with prefix. If any other
// file has changed, a person has been at work, and it does nothing.
func (r *Repo) UndoHalfMerge(ctx context.Context, w Worktree, commit, prefix string) (kept string, undone bool, _ error) {
	fork, err := r.MergeBase(ctx, w.Branch, commit)
	if err != nil {
		return "", false, err
	}
	git := r.Git().In(w.Path).WithoutHooks()
	incoming, pathsErr := r.ChangedPaths(ctx, fork, commit)
	dirty, dirtyErr := r.Dirty(ctx, w.Path)
	lock, err := git.Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index.lock")
	if err := cmp.Or(pathsErr, dirtyErr, err); err != nil {
		return "", false, err
	}
	slices.Sort(incoming)
	if slices.ContainsFunc(dirty, func(path string) bool {
		_, merged := slices.BinarySearch(incoming, path)
		return !merged && !strings.HasPrefix(path, ".merge_file_") // which git writes for a merge driver
	}) {
		return "", false, nil
	}
	if err := os.Remove(lock); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", false, err
	}
	if len(dirty) == 0 {
		return "", true, nil
	}
	addErr := git.do(ctx, "add", "--all", "--sparse")
	// Unlike `stash push`, this leaves the user's own list of stashes alone.
	stash, err := git.Run(ctx, "stash", "create")
	if err := cmp.Or(addErr, err); err != nil {
		return "", false, err
	}
	kept = fmt.Sprintf("%s-%.12s", prefix, stash)
	if err := r.Pin(ctx, kept, stash); err != nil {
		return "", false, err
	}
	err = git.do(ctx, "reset", "-q", "--hard")
	return kept, err == nil, err
}
