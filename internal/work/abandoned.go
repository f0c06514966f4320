package work

import (
	"context"
	"os"
	"slices"
	"time"

	"muster/fault"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/worktree"
)

// abandonGrace is how long a task must stay cancelled or deleted before it is cleared away.
// Some editors save a file by removing it first.
const abandonGrace = time.Second

// clearAbandoned saves the work of each task that is cancelled or deleted by hand, and removes its
// agents and worktree. It looks at the start, for edits made with no server, and after each change to the board.
func (e *Engine) clearAbandoned(ctx context.Context) {
	failed := map[string]bool{} // reported once, and then left to `muster discard`
	for {
		edited := e.edits.Next()
		ids := slices.DeleteFunc(e.occupants(), func(id string) bool {
			_, abandoned := e.abandoned(id)
			failed[id] = failed[id] && abandoned
			return failed[id] || !abandoned
		})
		if len(ids) > 0 && sleep(ctx, nil, abandonGrace, false) != nil {
			return
		}
		for _, id := range ids {
			failed[id] = !e.clearIfAbandoned(ctx, id)
		}
		select {
		case <-edited:
		case <-ctx.Done():
			return
		}
	}
}

func (e *Engine) clearIfAbandoned(ctx context.Context, id string) (ok bool) {
	e.steering.Lock()
	defer e.steering.Unlock()
	t, abandoned := e.abandoned(id)
	if !abandoned || ctx.Err() != nil {
		return true
	}
	e.halt([]string{id}, taskCancelled)
	err := e.clearUnasked(ctx, e.Repo.WithEnv(e.jobs.envOf(id)), t)
	if err != nil && ctx.Err() == nil {
		e.Trail.Tell(record.Event{Type: record.EventWarning, Task: id}, "%s", notCleared(id, err))
	}
	return err == nil
}

var taskCancelled = halt{outcome: record.Cancelled, reason: "task_cancelled", detail: "the task was cancelled"}

// clearAway ends the agents of a task that has no worker, and removes its worktree once all of it is on its branch.
func (e *Engine) clearAway(ctx context.Context, repo *worktree.Repo, t task.Task) error {
	if err := e.trees.shelve(ctx, repo, t); err != nil {
		return err
	}
	_ = e.Site.Forget(t.ID) // a few lines of notes
	return nil
}

// clearUnasked is clearAway for a person who has not said discard. No branch has the files that git ignores, so those keep the worktree.
func (e *Engine) clearUnasked(ctx context.Context, repo *worktree.Repo, t task.Task) error {
	if err := e.trees.save(ctx, repo, t); err != nil {
		return err
	}
	ignored, err := repo.Ignored(ctx, e.trees.of(t))
	if err == nil && len(ignored) > 0 {
		err = fault.New(worktree.Uncommitted, "it has files that git ignores (%s)", worktree.Name(ignored))
	}
	if err != nil {
		return err
	}
	return e.clearAway(ctx, repo, t)
}

func notCleared(id string, err error) string {
	return "its worktree stays: " + describe(err) + "; `muster discard " + id + "` removes it"
}

// occupants returns the tasks that have a worker, a worktree or an agent. Probes are left
// out, as the worker that started them clears them away.
func (e *Engine) occupants() []string {
	var ids, probes []string
	// Workers come first: one that ends meanwhile has made its worktree by then.
	for _, j := range e.jobs.all() {
		if probes = append(probes, j.get().Probes...); j.hasWorker() {
			ids = append(ids, j.task)
		}
	}
	folders, _ := os.ReadDir(e.Project.Data()) // there is none before the first run
	for _, folder := range folders {
		ids = append(ids, folder.Name())
	}
	for _, m := range e.Roster.Members() {
		ids = append(ids, m.Profile().Task)
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return !task.ValidID(id) || slices.Contains(probes, id) })
}

// abandoned returns a task if it is cancelled, or what is known of it if it was deleted.
func (e *Engine) abandoned(id string) (task.Task, bool) {
	t, err := e.Board.Task(id)
	if fault.Is(err, task.NotFound) && e.Board.Deleted(id) {
		return e.remains(id)
	}
	return t, err == nil && t.Status == task.Cancelled
}

// remains stands in for a task that is not on the board, and reports whether that still has a worker,
// a worktree or an agent.
func (e *Engine) remains(id string) (task.Task, bool) {
	t := task.Task{ID: id, Status: task.Cancelled, Branch: e.runs.last(id).Branch}
	tree, j := e.trees.of(t), e.jobs.get(id)
	t.Branch = tree.Branch
	return t, task.ValidID(id) && (tree.Exists() || len(e.Roster.OfTask(id)) > 0 || j != nil && j.hasWorker())
}
