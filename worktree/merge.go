package worktree

import (
	"context"
	"slices"

	"muster/fault"
)

// Merge builds the commit that merges tip into base, never by fast-forward and with no
// results in its tree. It moves no ref and touches no checkout, and is signed if
// commit.gpgSign asks. If base already has tip, it returns base. It fails with [Conflict].
func (r *Repo) Merge(ctx context.Context, base, tip, message string) (string, error) {
	if err := r.ids(ctx, &base, &tip); err != nil {
		return "", err
	}
	if merged, err := r.IsAncestor(ctx, tip, base); err != nil || merged {
		return base, err
	}
	tree, err := r.mergeTree(ctx, base, tip)
	if err != nil {
		return "", err
	}
	draft, err := r.commitTree(ctx, tree, message)
	if err != nil {
		return "", err
	}
	if _, tree, err = r.build(ctx, Change{Parent: draft, Delete: []string{ResultsDir}}); err != nil {
		return "", err
	}
	return r.commitToLand(ctx, tree, message, "-p", base, "-p", tip)
}

// mergeTree merges two commits into a tree. Conflicts among results do not count.
func (r *Repo) mergeTree(ctx context.Context, ours, theirs string) (string, error) {
	out, err := r.Git().Fields(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
	if len(out) == 0 || err != nil && !saidNo(err) {
		return "", err
	}
	tree, files := out[0], out[1:]
	code := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return within(file, ResultsDir) })
	switch {
	case len(code) > 0:
		return "", conflict(Name(code))
	case err != nil && len(files) == 0:
		return "", conflict("a renamed folder")
	}
	return tree, nil
}

func conflict(where string) error {
	return fault.New(Conflict, "the changes conflict in %s", where).
		WithHint("merge them by hand, or let an agent resolve the conflict")
}

// Landed reports whether base has all of a branch's work: as an ancestor, or because
// merging would change no code, as after a squash or rebase merge.
func (r *Repo) Landed(ctx context.Context, branch, base string) (bool, error) {
	if err := r.ids(ctx, &branch, &base); err != nil {
		return false, err
	}
	if merged, err := r.IsAncestor(ctx, branch, base); err != nil || merged {
		return merged, err
	}
	tree, err := r.mergeTree(ctx, base, branch)
	if fault.Is(err, Conflict) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if changed, err := r.CodeChanged(ctx, base, tree); err != nil || changed {
		return false, err
	}
	// A branch that undoes the one it is built on changes nothing only until that one lands.
	fork, err := r.MergeBase(ctx, base, branch)
	if err != nil {
		return false, err
	}
	return r.CodeChanged(ctx, fork, branch)
}

// StartMerge merges commit into a clean worktree and returns the files left in conflict,
// for an agent to resolve and commit. With none, the merge is committed. If a merge is
// already under way it only returns the conflicts that remain.
func (r *Repo) StartMerge(ctx context.Context, w Worktree, commit, message string) (conflicts []string, err error) {
	err = r.exclusively(ctx, "merging", func(holder *Repo) (err error) {
		conflicts, err = holder.startMerge(ctx, w, commit, message)
		return err
	})
	return conflicts, err
}

func (r *Repo) startMerge(ctx context.Context, w Worktree, commit, message string) ([]string, error) {
	git := r.author(ctx).In(w.Path).WithoutHooks()
	if w.Unfinished() == "merge" {
		return git.unmerged(ctx)
	}
	if err := r.ids(ctx, &commit); err != nil {
		return nil, err
	}
	files, err := r.Dirty(ctx, w.Path)
	if err != nil {
		return nil, err
	}
	if len(files) > 0 {
		return nil, uncommitted(w.Path, files)
	}
	err = git.WithConfig("rerere.enabled=false", "branch."+w.Branch+".mergeOptions=").
		do(ctx, "merge", "-q", "--no-ff", "--no-edit", "--no-gpg-sign", "--no-verify-signatures", "--no-autostash",
			"--message="+string(commitMessage(message)), commit)
	if saidNo(err) && w.Unfinished() == "merge" {
		return git.unmerged(ctx)
	}
	return nil, err
}
