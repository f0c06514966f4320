package work

import (
	"context"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board"
	"muster/internal/board/task"
	"muster/panes"
)

// MoveTask moves a task by one gate. Cancelling it stops its agents first, and then saves its work and removes its worktree.
func (e *Engine) MoveTask(ctx context.Context, caller api.Caller, req api.TaskMoveRequest) (api.TaskResult, error) {
	settings, err := e.Backlog.SettingsFor(caller)
	if err != nil {
		return api.TaskResult{}, err
	}
	e.steering.Lock()
	defer e.steering.Unlock()
	if j := e.jobs.get(req.ID); j != nil && j.hasWorker() && req.Status != task.Cancelled {
		return api.TaskResult{}, fault.New(TaskBusy, "task %s is being worked on, and muster moves it", req.ID).WithHint("stop it first with `muster cancel %s`", req.ID)
	}
	if req.Status == task.Cancelled {
		e.halt([]string{req.ID}, taskCancelled)
	}
	result, err := e.Backlog.Change(req.ID, func(t *task.Task) error {
		if t.Hold == task.NeedsReview && t.Status != req.Status {
			t.Hold, t.HoldReason = "", "" // moving it on is the review that it waited for
		}
		return settings.Flow.Move(t, req.Status)
	})
	if err == nil && req.Status == task.Cancelled {
		if err := e.clearUnasked(ctx, e.Repo.WithEnv(panes.CleanEnv(caller.Env)), result.Task); err != nil {
			result.Warnings = append(result.Warnings, notCleared(req.ID, err))
		}
	}
	return result, err
}

// Release lifts a task's hold. Work that had stopped, with nothing waiting to take
// it up, goes back among the planned tasks with its branch and its conversation.
func (e *Engine) Release(_ context.Context, _ api.Caller, id api.ID) (api.TaskResult, error) {
	j, replanned := e.jobs.get(id.ID), false
	stopped := j == nil || !j.hasWorker() && j.get().Phase == api.Parked && j.get().Gate == nil
	result, err := e.Backlog.Change(id.ID, func(t *task.Task) error {
		if replanned = stopped && t.Hold != "" && t.Hold != task.NeedsReview && t.Branch != "" && t.Status.InProgress(); replanned {
			t.Status = task.Planned
		}
		t.Hold, t.HoldReason = "", ""
		return nil
	})
	if err == nil && replanned {
		if j != nil {
			j.record(func(o *order) { o.Rounds, o.Repairs, o.Rejected, o.Note = 0, 0, "", "" })
		}
		result.Warnings = append(result.Warnings, "its work had stopped, so it is planned again; the fleet, or `muster run --task "+id.ID+"`, takes it up")
	}
	return result, err
}

// RemoveTask takes a task off the board, unless it has a worktree.
func (e *Engine) RemoveTask(_ context.Context, _ api.Caller, id api.ID) (api.TaskResult, error) {
	e.steering.Lock()
	defer e.steering.Unlock()
	t, err := e.Board.Task(id.ID)
	if err != nil {
		return api.TaskResult{}, err
	}
	if j := e.jobs.get(t.ID); e.trees.of(t).Exists() || j != nil && j.hasWorker() {
		return api.TaskResult{}, fault.New(board.InUse, "task %s has a worktree", t.ID).WithHint("run `muster discard %s` first; its branch stays", t.ID)
	}
	return api.TaskResult{Task: t}, e.Board.Remove(t.ID)
}
