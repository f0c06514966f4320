package collect

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"muster/fault"
	"muster/worktree"
)

// RunRefs is where each run's result is pinned, under the run's id.
const RunRefs = "refs/muster/runs/"

// NextTurn numbers the turn that follows a run's last. It passes over a number for which the
// branch already has a result, as it can after a database was restored from a backup, or when
// the branch comes from a clone whose runs have the same ids.
func NextTurn(ctx context.Context, repo *worktree.Repo, branch, run string, last int) (int, error) {
	next := last + 1
	file, err := repo.ReadFile(ctx, branch, Path(run), MaxFile)
	if errors.Is(err, fs.ErrNotExist) || fault.Is(err, fault.TooLarge) {
		return next, nil
	}
	if found, invalid := decode(file); invalid == nil && found.Turn == next {
		next++
	}
	return next, err
}

// Runs returns the ids of the runs that have a result in the repository, pinned or at the
// tip of a local branch. An id may be there more than once.
func Runs(ctx context.Context, repo *worktree.Repo) (ids []string, _ error) {
	refs, err := repo.Git().Run(ctx, "for-each-ref", "--format=%(refname)", RunRefs, "refs/heads/")
	if err != nil {
		return nil, err
	}
	var folders []byte
	for ref := range strings.SplitSeq(refs, "\n") {
		if id, pinned := strings.CutPrefix(ref, RunRefs); pinned {
			ids = append(ids, id)
		} else if ref != "" {
			folders = append(folders, ref+":"+worktree.ResultsDir+"\n"...)
		}
	}
	if folders == nil {
		return ids, nil
	}
	// One process lists the folder on every branch, and fetches nothing in a partial clone.
	objects, err := repo.Git().WithInput(folders).Run(ctx, "rev-list", "--objects", "--ignore-missing", "--missing=allow-any", "--stdin")
	for object := range strings.SplitSeq(objects, "\n") {
		if id, isResult := strings.CutSuffix(object[strings.LastIndexAny(object, " /")+1:], ".md"); isResult {
			ids = append(ids, id)
		}
	}
	return ids, err
}
