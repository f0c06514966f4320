package worktree

import (
	"context"
	"strings"
)

// MovedByPlumbing lists the branches outside muster/ that are at one of a task's own
// commits, with no reason given in their log. Every command that a person uses gives one.
func (r *Repo) MovedByPlumbing(ctx context.Context, start, branch string) (refs []string, _ error) {
	if err := r.ids(ctx, &start, &branch); err != nil {
		return nil, err
	}
	own, err := r.Git().Run(ctx, "rev-list", "--first-parent", branch, "--not", start)
	if err != nil || own == "" {
		return nil, err
	}
	tips, err := r.Git().Run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", heads)
	if err != nil {
		return nil, err
	}
	for _, line := range splitLines(tips) {
		tip, ref, _ := strings.Cut(line, " ")
		if strings.HasPrefix(ref, heads+BranchPrefix) || !strings.Contains(own, tip) {
			continue
		}
		last, err := r.Git().Run(ctx, "log", "-g", "-1", "--no-show-signature", "--format=%H %gs", ref, "--")
		if err != nil {
			return nil, err
		}
		// With no log at all, nothing can be told.
		if logged, reason, _ := strings.Cut(last, " "); last != "" && (logged != tip || reason == "") {
			refs = append(refs, ref)
		}
	}
	return refs, nil
}
