package fleet

import (
	"context"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/record"
	"muster/internal/task"
	"muster/panes"
)

// Codes for steering that does not fit the task's state.
const (
	TaskBusy     fault.Code = "task_busy"
	TaskNotReady fault.Code = "task_not_ready"
)

// halt stops the tasks' workers and takes the rest out of the queue.
func (f *Fleet) halt(ids []string, why halt) {
	var stopping []<-chan struct{}
	f.scheduler.between(func() {
		for _, id := range ids {
			j := f.jobs.get(id)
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
func (f *Fleet) closeGate(id string) {
	f.scheduler.between(func() {
		if j := f.jobs.get(id); j != nil && j.get().Gate != nil {
			j.enter(api.Parked, j.get().Note, nil)
		}
	})
}

// Stop ends the tasks' agents and landings. Asking for the tasks again resumes them.
func (f *Fleet) Stop(ctx context.Context, caller api.Caller, tasks api.TaskIDs) (api.Report, error) {
	f.steering.Lock()
	defer f.steering.Unlock()
	f.halt(tasks.Tasks, halt{outcome: record.Cancelled, reason: "stopped", detail: "it was stopped"})
	return f.Monitor.Report(ctx, caller, tasks)
}

// StopAll is Stop for every task, as the server stops.
func (f *Fleet) StopAll() {
	f.steering.Lock()
	defer f.steering.Unlock()
	var ids []string
	for _, j := range f.jobs.all() {
		ids = append(ids, j.task)
	}
	f.halt(ids, halt{outcome: record.Cancelled, reason: "server_stopped", detail: "the server was stopped"})
}

// Cancel stops a run, and holds its task so that nothing takes it up unasked.
func (f *Fleet) Cancel(ctx context.Context, caller api.Caller, id api.ID) (api.RunResult, error) {
	f.steering.Lock()
	defer f.steering.Unlock()
	run, err := f.Monitor.findRun(id.ID)
	if err != nil {
		return api.RunResult{}, err
	}
	f.halt([]string{run.Task}, halt{record.Cancelled, "cancelled", "run " + run.ID + " was cancelled", task.Failed})
	return f.Monitor.CollectRun(ctx, caller, api.ID{ID: run.ID})
}

// Discard gives a task up. Its uncommitted work is saved on its branch, which stays.
func (f *Fleet) Discard(ctx context.Context, caller api.Caller, id api.ID) (api.TaskResult, error) {
	f.steering.Lock()
	defer f.steering.Unlock()
	t, err := f.Backlog.Find(id.ID)
	if err != nil {
		return api.TaskResult{}, err
	}
	f.halt([]string{t.ID}, halt{outcome: record.Cancelled, reason: "discarded", detail: "the task was discarded"})
	if err := f.trees.shelve(ctx, f.Repo.WithEnv(panes.CleanEnv(caller.Env)), t); err != nil {
		return api.TaskResult{}, err
	}
	_ = f.Site.Forget(t.ID) // a few lines of notes
	if t.Status != task.Done {
		f.Trail.Tell(record.Event{Type: record.EventProgress, Task: t.ID}, "discarded")
	}
	return f.Backlog.Change(t.ID, func(t *task.Task) error {
		if t.Status != task.Done {
			t.Status, t.Hold, t.HoldReason = task.Cancelled, "", ""
		}
		return nil
	})
}
