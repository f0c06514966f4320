package work

import (
	"context"
	"strings"

	"muster/collect"
	"muster/worktree"
)

// skipUsedIDs keeps new runs and tasks from taking the ids of earlier ones, and with them their
// results, refs and branches, after the database or the board was lost or put back to an older state.
func (shop *workshop) skipUsedIDs(ctx context.Context) error {
	tasks, err := shop.Store.TasksWithRuns()
	if err != nil {
		return err
	}
	shop.Board.SkipIDs(tasks)
	// Asking git takes time in a project with thousands of branches, and a whole database makes it needless.
	if whole, err := shop.Store.KnowsEveryRun(); whole || err != nil {
		return err
	}
	branches, err := shop.Repo.Git().Run(ctx, "for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/"+worktree.BranchPrefix)
	if err != nil {
		return err
	}
	shop.Board.SkipIDs(strings.Fields(branches))
	runs, err := collect.Runs(ctx, shop.Repo)
	if err != nil {
		return err
	}
	return shop.Store.SkipRuns(runs)
}
