package worktree

import "context"

// Dropped returns the newest commit that tip was built on while the branch base had
// it, if base has since been rewritten without it, and otherwise "". It reads base's reflog.
func (r *Repo) Dropped(ctx context.Context, base, tip string) (string, error) {
	if err := r.ids(ctx, &tip); err != nil {
		return "", err
	}
	fork, err := r.Git().lookup(ctx, "merge-base", "--fork-point", heads+base, tip)
	if err != nil || fork == "" {
		return "", err
	}
	if kept, err := r.IsAncestor(ctx, fork, heads+base); err != nil || kept {
		return "", err
	}
	return fork, nil
}
