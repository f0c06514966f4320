package work

import (
	"context"
	"slices"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/backlog"
	"muster/internal/board/task"
	"muster/internal/config"
)

// Land has ready tasks landed as a person asks, whatever their runs were told.
func (e *Engine) Land(ctx context.Context, caller api.Caller, req api.LandRequest) (api.Cursor, error) {
	r, err := e.newRequest(caller, api.WorkRequest{Options: api.Options{Land: req.Mode, Push: req.Push}})
	if err != nil {
		return api.Cursor{}, err
	}
	e.steering.Lock()
	defer e.steering.Unlock()
	tasks, err := e.landable(req)
	if err != nil {
		return api.Cursor{}, err
	}
	if err := r.vetRemote(ctx, tasks); err != nil {
		return api.Cursor{}, err
	}
	for _, t := range tasks {
		if t.Hold == "" || r.repeats(t) {
			continue
		}
		e.closeGate(t.ID)
		if _, err := e.Release(ctx, caller, api.ID{ID: t.ID}); err != nil {
			return api.Cursor{}, err
		}
	}
	r.Land = config.LandAsk // for a task that has had no run, so that no review is implied
	return r.enqueue(tasks, func(_ task.Task, o *order) error {
		o.Asked, o.Options.Push, o.Repairs = req.Mode, req.Push, 0
		return nil
	})
}

func (e *Engine) landable(req api.LandRequest) (tasks []task.Task, err error) {
	// A hold that muster put on a landing is lifted by asking again; a person's is not.
	free := func(t task.Task) bool { return t.Hold == "" || e.jobs.get(t.ID).ownsHold(t) }
	if req.All {
		tasks, err = e.Board.Tasks()
		return slices.DeleteFunc(tasks, func(t task.Task) bool { return t.Status != task.Ready || t.Hidden || !free(t) }), err
	}
	if tasks, err = e.Backlog.Named(req.Tasks); err != nil {
		return nil, err
	}
	for _, t := range tasks {
		switch {
		case t.Status == task.Done:
			continue
		case t.Status != task.Ready:
			return nil, fault.New(TaskNotReady, "task %s is %s, and only a ready task can land", t.ID, t.Status).WithHint("`muster task show %s` says what it needs", t.ID)
		case !free(t):
			return nil, fault.New(TaskNotReady, "task %s is held (%s): %s", t.ID, t.Hold, t.HoldReason).WithHint("run `muster task release %s`", t.ID)
		}
		prerequisites, err := backlog.Prerequisites(e.Board, t)
		if err != nil {
			return nil, err
		}
		for _, p := range prerequisites {
			switch {
			case req.Mode == config.LandAsk:
			case p.Status == task.Cancelled:
				return nil, fault.New(TaskNotReady, "task %s lands after %s, which is cancelled", t.ID, p.ID).
					WithHint("to land it anyway, with any work of %s that it is built on, change `muster task edit %s --after`", p.ID, t.ID)
			case !cleared(&p, order{Asked: req.Mode}) && !slices.Contains(req.Tasks, p.ID):
				return nil, fault.New(TaskNotReady, "task %s lands after %s, which is %s", t.ID, p.ID, p.Status).WithHint("run `muster land %s %s`", p.ID, t.ID)
			}
		}
	}
	return tasks, nil
}
