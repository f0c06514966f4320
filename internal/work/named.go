package work

import (
	"context"
	"strings"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/site/devenv"
	"muster/internal/site/shell"
	"muster/worktree"
)

// Worktree returns a task's worktree, or else one of that name for a person's
// own use, which it makes and sets up if need be.
func (e *Engine) Worktree(ctx context.Context, caller api.Caller, name string) (worktree.Worktree, error) {
	if t, err := e.Board.Task(name); err == nil && e.trees.of(t).Exists() {
		return e.trees.of(t), nil
	}
	tree := e.trees.of(task.Task{ID: name})
	if number, ok := strings.CutPrefix(name, "t"); ok && number != "" && strings.Trim(number, "0123456789") == "" {
		return tree, fault.New(NoBranch, "names like %q are for tasks, and that one has no worktree", name).WithHint("choose another name")
	}
	if tree.Exists() {
		return tree, nil
	}
	r, err := e.newRequest(caller, api.WorkRequest{})
	if err != nil {
		return tree, err
	}
	move := devenv.Move{Checkout: e.checkoutAt(caller.Dir), Worktree: tree.Path, HasSetup: true}
	base, err := e.Backlog.DefaultBase(ctx, r.settings, caller)
	if err != nil {
		return tree, err
	}
	if _, _, err := r.repo.Create(ctx, worktree.Spec{Path: tree.Path, Branch: tree.Branch, Start: base, From: caller.Dir, Personal: instructions(r.settings)}); err != nil || r.settings.Setup == "" {
		return tree, err
	}
	err = runSetup(ctx, e.Site, carried(shell.Command{Line: r.settings.Setup, Dir: tree.Path, Env: r.env, Bound: r.settings.Limits.Command.Or(0)}, move), r.settings)
	if err != nil {
		_ = r.repo.Remove(context.WithoutCancel(ctx), tree) // so that the next try sets it up again
	}
	return tree, err
}
