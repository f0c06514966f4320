package work

import (
	"cmp"
	"context"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/panes"
)

// Codes for steering that does not fit the task's state.
const (
	TaskBusy     fault.Code = "task_busy"
	TaskNotReady fault.Code = "task_not_ready"
)

// halt stops the tasks' workers and takes the rest out of the queue.
func (e *Engine) halt(ids []string, why halt) {
	var stopping []<-chan struct{}
	e.scheduler.between(func() {
		for _, id := range ids {
			j := e.jobs.get(id)
			if j == nil {
				continue
			}
			if stopping = append(stopping, j.interrupt(why)); !j.hasWorker() && j.get().Phase != api.Parked {
				j.enter(api.Parked, why.detail, nil)
			}
		}
	})
	for _, done := range stopping {
		<-done
	}
}

// closeGate keeps a job that waits at a gate from going on under its old order
// when a request that is about to replace it lifts the task's hold.
func (e *Engine) closeGate(id string) {
	e.scheduler.between(func() {
		if j := e.jobs.get(id); j != nil && j.get().Gate != nil {
			j.enter(api.Parked, j.get().Note, nil)
		}
	})
}

// Stop ends the tasks' agents and landings. Asking for the tasks again resumes them.
func (e *Engine) Stop(ctx context.Context, caller api.Caller, tasks api.TaskIDs) (api.Report, error) {
	e.steering.Lock()
	defer e.steering.Unlock()
	e.halt(tasks.Tasks, halt{outcome: record.Cancelled, reason: "stopped", detail: "it was stopped"})
	return e.Monitor.Report(ctx, caller, tasks)
}

// StopAll is Stop for every task, as the server stops.
func (e *Engine) StopAll() {
	e.steering.Lock()
	defer e.steering.Unlock()
	var ids []string
	for _, j := range e.jobs.all() {
		ids = append(ids, j.task)
	}
	e.halt(ids, halt{outcome: record.Cancelled, reason: "server_stopped", detail: "the server was stopped"})
}

// Cancel stops a run, and holds its task so that nothing takes it up unasked.
func (e *Engine) Cancel(ctx context.Context, caller api.Caller, id api.ID) (api.RunResult, error) {
	e.steering.Lock()
	defer e.steering.Unlock()
	run, err := e.Monitor.findRun(id.ID)
	if err != nil {
		return api.RunResult{}, err
	}
	e.halt([]string{run.Task}, halt{record.Cancelled, "cancelled", "run " + run.ID + " was cancelled", task.Failed})
	return e.Monitor.CollectRun(ctx, caller, api.ID{ID: run.ID})
}

// Discard gives a task up. Its uncommitted work is saved on its branch, which stays.
// It also takes a task that was deleted from the board, while anything is left of that.
func (e *Engine) Discard(ctx context.Context, caller api.Caller, id api.ID) (api.TaskResult, error) {
	e.steering.Lock()
	defer e.steering.Unlock()
	t, err := e.Backlog.Find(id.ID)
	deleted := false
	if fault.Is(err, task.NotFound) {
		run, _ := e.Store.Run(id.ID) // the id may be a task's
		t, deleted = e.remains(cmp.Or(run.Task, id.ID))
	}
	if err != nil && !deleted {
		return api.TaskResult{}, err
	}
	e.halt([]string{t.ID}, halt{outcome: record.Cancelled, reason: "discarded", detail: "the task was discarded"})
	if err := e.clearAway(ctx, e.Repo.WithEnv(panes.CleanEnv(caller.Env)), t); err != nil {
		return api.TaskResult{}, err
	}
	if t.Status != task.Done {
		e.Trail.Tell(record.Event{Type: record.EventProgress, Task: t.ID}, "discarded")
	}
	if deleted {
		return api.TaskResult{Task: t}, nil
	}
	return e.Backlog.Change(t.ID, func(t *task.Task) error {
		if t.Status != task.Done {
			t.Status, t.Hold, t.HoldReason = task.Cancelled, "", ""
		}
		return nil
	})
}
