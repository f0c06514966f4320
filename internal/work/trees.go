package work

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"

	"muster/detect"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/project"
	"muster/internal/session/agents"
	"muster/internal/site"
	"muster/internal/store/record"
	"muster/worktree"
)

// trees are the tasks' worktrees, and the agents in them.
type trees struct {
	project project.Project
	roster  *agents.Roster
}

// of is where a task's worktree is, or would be.
func (ts trees) of(t task.Task) worktree.Worktree {
	return worktree.Worktree{Path: filepath.Join(ts.project.Data(), t.ID), Branch: cmp.Or(t.Branch, worktree.BranchPrefix+t.ID)}
}

// spare holds the dependencies of the last worktree that landed. No task's id has a dot.
func (ts trees) spare() string { return filepath.Join(ts.project.Data(), "spare.deps") }

// dismiss closes a run's pane. Its conversation can still be resumed.
func (ts trees) dismiss(run record.Run) {
	if m := ts.roster.OfRun(run.ID); m != nil {
		if err := cmp.Or(m.Stop(context.Background()), site.Recover(worktree.Worktree{Path: run.Worktree})); err != nil {
			slog.Warn("cannot close a run's pane", "run", run.ID, "error", err)
		}
	}
}

// replying reports whether an agent is at work itself. What it has left in the background may never end.
func replying(agent api.Agent) bool {
	return agent.Status == detect.Working && agent.Reason != detect.Background
}

// tearDown removes a task's worktree, never by force, and then closes its agents' panes.
func (ts trees) tearDown(ctx context.Context, repo *worktree.Repo, t task.Task) error {
	for _, m := range ts.roster.OfTask(t.ID) {
		if replying(m.Describe()) {
			return fault.New(worktree.Uncommitted, "its agent is at work").WithHint("`muster discard %s` removes it later", t.ID)
		}
	}
	err := repo.Remove(ctx, ts.of(t))
	if err != nil && !fault.Is(err, worktree.Undeletable) {
		return err
	}
	return cmp.Or(ts.stopAgents(ctx, t), err)
}

// shelve ends a task's agents and removes its worktree, once all that is in it is on its branch.
func (ts trees) shelve(ctx context.Context, repo *worktree.Repo, t task.Task) error {
	if err := ts.save(ctx, repo, t); err != nil {
		return err
	}
	return repo.Remove(ctx, ts.of(t))
}

// save ends a task's agents, and commits what they have left.
func (ts trees) save(ctx context.Context, repo *worktree.Repo, t task.Task) error {
	// The agents go first, so that nothing is written after the work is saved.
	if err := ts.stopAgents(ctx, t); err != nil {
		return err
	}
	tree := ts.of(t)
	if err := site.Recover(tree); err != nil || !tree.Exists() {
		return err
	}
	_, err := repo.SaveWork(ctx, tree, "Save uncommitted work of "+t.ID)
	return err
}

func (ts trees) stopAgents(ctx context.Context, t task.Task) error {
	for _, m := range ts.roster.OfTask(t.ID) {
		if err := m.Stop(ctx); err != nil {
			return err
		}
	}
	return nil
}
