package work

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"muster/detect"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/session/agents"
	"muster/internal/store/record"
	"muster/worktree"
)

// Reclaim drops the ignored files of the worktrees that nobody has been at for some
// time, the attachments of closed tasks, and the spare dependencies. A task that is taken up again is set up again.
func (e *Engine) Reclaim(ctx context.Context, idleFor time.Duration, dry bool) (api.Reclaimed, error) {
	e.steering.Lock() // so that no parked task is taken up meanwhile
	defer e.steering.Unlock()
	done := api.Reclaimed{Worktrees: []api.ReclaimedWorktree{}}
	note := func(share api.ReclaimedWorktree) {
		if share.Files > 0 {
			done.Worktrees, done.Bytes = append(done.Worktrees, share), done.Bytes+share.Bytes
		}
	}
	all, err := e.Board.Tasks()
	if err != nil {
		return done, err
	}
	for _, t := range all {
		tree := e.trees.of(t)
		if t.Branch == "" || !tree.Exists() || !e.idle(t, idleFor) {
			continue
		}
		var from []string
		if j := e.jobs.get(t.ID); j != nil {
			if top, err := worktree.Top(j.get().Dir); err == nil {
				from = []string{top}
			}
			if err := j.set(func(o *order) { o.SetUp = o.SetUp && dry }); err != nil {
				return done, err
			}
		}
		share := api.ReclaimedWorktree{Task: t.ID, Path: tree.Path}
		if share.Files, share.Bytes, err = e.Repo.Reclaim(ctx, tree, dry, from...); err != nil {
			return done, err
		}
		note(share)
	}
	spent, err := e.spentAttachments(all, idleFor)
	if err != nil {
		return done, err
	}
	for _, path := range slices.Sorted(maps.Keys(spent)) {
		share := measure(path)
		share.Task = spent[path]
		if note(share); !dry {
			if err := os.Remove(path); err != nil {
				return done, err
			}
		}
	}
	if info, err := os.Stat(e.trees.spare()); err == nil && time.Since(info.ModTime()) >= idleFor {
		if note(measure(e.trees.spare())); !dry {
			return done, worktree.Purge(e.trees.spare())
		}
	}
	return done, nil
}

// spentAttachments spares those of a task with an open downgrade, which a person may have done again.
func (e *Engine) spentAttachments(all []task.Task, idleFor time.Duration) (map[string]string, error) {
	downgrades, err := e.Store.Downgrades()
	return e.Briefs.SpentAttachments(all, func(t task.Task) bool {
		return t.Status.Closed() && e.idle(t, idleFor) &&
			!slices.ContainsFunc(downgrades, func(d record.Downgrade) bool { return d.Task == t.ID && d.Status == record.Open })
	}), err
}

func (e *Engine) idle(t task.Task, atLeast time.Duration) bool {
	if j := e.jobs.get(t.ID); j != nil && (j.hasWorker() || j.get().Phase != api.Parked) {
		return false
	}
	runs, err := e.Store.RunsOf(t.ID)
	return err == nil && !slices.ContainsFunc(runs, func(run record.Run) bool { return time.Since(run.Ended) < atLeast }) &&
		!slices.ContainsFunc(e.Roster.OfTask(t.ID), func(m *agents.Member) bool {
			agent := m.Describe()
			return agent.Held || agent.Status == detect.Working || agent.Status == detect.Blocked
		})
}

func measure(dir string) api.ReclaimedWorktree {
	share := api.ReclaimedWorktree{Path: dir}
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, _ error) error { // what cannot be read is not counted
		if info != nil && !info.IsDir() {
			share.Files, share.Bytes = share.Files+1, share.Bytes+info.Size()
		}
		return nil
	})
	return share
}
