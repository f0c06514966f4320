package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/config"
	"muster/internal/record"
	"muster/internal/task"
	"muster/panes"
	"muster/worktree"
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
			j := f.job(id)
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
		if j := f.job(id); j != nil && j.get().Gate != nil {
			j.enter(api.Parked, j.get().Note, nil)
		}
	})
}

// Stop ends the tasks' agents and landings. Asking for the tasks again resumes them.
func (f *Fleet) Stop(ctx context.Context, caller api.Caller, tasks api.TaskIDs) (api.Report, error) {
	f.steering.Lock()
	defer f.steering.Unlock()
	f.halt(tasks.Tasks, halt{outcome: record.Cancelled, reason: "stopped", detail: "it was stopped"})
	return f.Report(ctx, caller, tasks)
}

// StopAll is Stop for every task, as the server stops.
func (f *Fleet) StopAll() {
	f.steering.Lock()
	defer f.steering.Unlock()
	var ids []string
	for _, j := range f.allJobs() {
		ids = append(ids, j.task)
	}
	f.halt(ids, halt{outcome: record.Cancelled, reason: "server_stopped", detail: "the server was stopped"})
}

// Cancel stops a run, and holds its task so that nothing takes it up unasked.
func (f *Fleet) Cancel(ctx context.Context, caller api.Caller, id api.ID) (api.RunResult, error) {
	f.steering.Lock()
	defer f.steering.Unlock()
	run, err := f.findRun(id.ID)
	if err != nil {
		return api.RunResult{}, err
	}
	f.halt([]string{run.Task}, halt{record.Cancelled, "cancelled", "run " + run.ID + " was cancelled", task.Failed})
	return f.CollectRun(ctx, caller, api.ID{ID: run.ID})
}

// findTask takes a task's id, or that of one of its runs.
func (f *Fleet) findTask(id string) (task.Task, error) {
	t, err := f.Board.Task(id)
	if run, runErr := f.Store.Run(id); fault.Is(err, task.NotFound) && runErr == nil {
		return f.Board.Task(run.Task)
	}
	return t, err
}

// findRun takes a run's id, or its task's.
func (f *Fleet) findRun(id string) (record.Run, error) {
	run, err := f.Store.Run(id)
	if t, taskErr := f.Board.Task(id); err != nil && taskErr == nil {
		if run, authorErr := f.authorRun(t); run.ID != "" || authorErr != nil {
			return run, authorErr
		}
	}
	return run, err
}

// Retry takes a stopped task up where it stands. With a message, it goes back to its author.
func (f *Fleet) Retry(ctx context.Context, caller api.Caller, req api.RetryRequest) (api.Cursor, error) {
	r, err := f.newRequest(caller, api.WorkRequest{Options: req.Options})
	if err != nil {
		return api.Cursor{}, err
	}
	f.steering.Lock()
	defer f.steering.Unlock()
	t, err := f.findTask(req.Task)
	if err != nil {
		return api.Cursor{}, err
	}
	message, j := strings.TrimSpace(req.Message), f.job(t.ID)
	switch {
	case t.Status.Closed():
		return api.Cursor{}, fault.New(task.InvalidMove, "task %s is %s, and stays so", t.ID, t.Status).WithHint("add a new task with `muster task add`")
	case j != nil && j.hasWorker() && !j.stuck():
		return api.Cursor{}, fault.New(TaskBusy, "task %s is being worked on", t.ID).WithHint("see it with `muster attach %s`, or stop it with `muster cancel %[1]s`", t.ID)
	case t.Status == task.Ready && t.Hold == "" && message == "":
		return api.Cursor{}, fault.New(task.InvalidMove, "task %s is ready, so there is nothing to retry", t.ID).
			WithHint("say what to change with `muster retry %s --message TEXT`, or run `muster land %[1]s`", t.ID)
	}
	base, err := r.vet(ctx, []task.Task{t})
	if err != nil {
		return api.Cursor{}, err
	}
	if j != nil && j.hasWorker() {
		// An agent reads its keys and the folder's trust only as it starts.
		f.halt([]string{t.ID}, halt{outcome: record.Cancelled, reason: "restarted", detail: "it was waiting at a dialog, and is started again"})
	}
	answers := t.Hold == task.Question && message != ""
	// The answer to a reviewer's question is the reviewer's, and the task stays at its gate.
	forReviewer := answers && t.Status != task.Active && t.Status != task.Ready && !t.Status.Unstarted() && f.lastRun(t.ID).Outcome == record.Question
	if answers {
		f.closeQuestion(t, message)
		message = "You asked: " + t.HoldReason + "\n\nThe answer:\n\n" + message
	} else if message != "" {
		message = "A person has looked at your work, and says:\n\n" + message
	}
	f.closeGate(t.ID)
	if t, err = f.Board.Update(t.ID, func(t *task.Task) error {
		r.assign(t, base)
		if t.Hold, t.HoldReason = "", ""; message != "" && !t.Status.Unstarted() && !forReviewer {
			t.Status = task.Active
		}
		return nil
	}); err != nil {
		return api.Cursor{}, err
	}
	if j != nil {
		f.liftDeadline(j.get().Batch)
	}
	if run, _ := f.authorRun(t); run.Outcome == record.Cancelled {
		if err := f.Books.LiftLimit(run.Agent); err != nil {
			return api.Cursor{}, err
		}
	}
	return r.enqueue([]task.Task{t}, func(t task.Task, o *order) error {
		o.Options.Permissions, o.Options.Land = cmp.Or(req.Permissions, o.Options.Permissions), cmp.Or(req.Land, o.Options.Land)
		o.Options.Preset, o.Options.Budget = cmp.Or(req.Preset, o.Options.Preset), cmp.Or(req.Budget, o.Options.Budget)
		if req.Seats != nil {
			o.Options.Seats = req.Seats
		}
		if req.Answers != nil {
			o.Options.Answers = req.Answers
		}
		if o.Options.Attended = req.Attended; req.Budget != 0 {
			o.Options.Account = r.Account
		}
		if o.Rounds, o.Repairs, o.Rejected = 0, 0, ""; forReviewer || answers && len(o.Merges) > 0 {
			o.Answer = message
			return nil
		}
		if t.Status != task.Active || len(o.Merges) > 0 && message == "" {
			return nil
		}
		o.Message, o.Asked = strings.TrimSpace(message+"\n\n"+o.Message), ""
		return f.wantNewTurn(t, o)
	})
}

// Land has ready tasks landed as a person asks, whatever their runs were told.
func (f *Fleet) Land(ctx context.Context, caller api.Caller, req api.LandRequest) (api.Cursor, error) {
	r, err := f.newRequest(caller, api.WorkRequest{Options: api.Options{Land: req.Mode, Push: req.Push}})
	if err != nil {
		return api.Cursor{}, err
	}
	f.steering.Lock()
	defer f.steering.Unlock()
	tasks, err := f.landable(req)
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
		f.closeGate(t.ID)
		if _, err := f.Release(ctx, caller, api.ID{ID: t.ID}); err != nil {
			return api.Cursor{}, err
		}
	}
	r.Options.Land = config.LandAsk // for a task that has had no run, so that no review is implied
	return r.enqueue(tasks, func(_ task.Task, o *order) error {
		o.Asked, o.Options.Push, o.Repairs = req.Mode, req.Push, 0
		return nil
	})
}

func (f *Fleet) landable(req api.LandRequest) (tasks []task.Task, err error) {
	// A hold that muster put on a landing is lifted by asking again; a person's is not.
	free := func(t task.Task) bool { return t.Hold == "" || f.job(t.ID).ownsHold(t) }
	if req.All {
		tasks, err = f.Board.Tasks()
		return slices.DeleteFunc(tasks, func(t task.Task) bool { return t.Status != task.Ready || t.Hidden || !free(t) }), err
	}
	if tasks, err = f.named(req.Tasks); err != nil {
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
		prerequisites, err := f.prerequisites(t)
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

// Discard gives a task up. Its uncommitted work is saved on its branch, which stays.
func (f *Fleet) Discard(ctx context.Context, caller api.Caller, id api.ID) (api.TaskResult, error) {
	f.steering.Lock()
	defer f.steering.Unlock()
	t, err := f.findTask(id.ID)
	if err != nil {
		return api.TaskResult{}, err
	}
	f.halt([]string{t.ID}, halt{outcome: record.Cancelled, reason: "discarded", detail: "the task was discarded"})
	if err := f.shelve(ctx, f.Repo.WithEnv(panes.CleanEnv(caller.Env)), t); err != nil {
		return api.TaskResult{}, err
	}
	if t.Status != task.Done {
		f.Tell(record.Event{Type: record.EventProgress, Task: t.ID}, "discarded")
	}
	return f.change(t.ID, func(t *task.Task) error {
		if t.Status != task.Done {
			t.Status, t.Hold, t.HoldReason = task.Cancelled, "", ""
		}
		return nil
	})
}

// shelve ends a task's agents and removes its worktree, once all that is in it is on its branch.
func (f *Fleet) shelve(ctx context.Context, repo *worktree.Repo, t task.Task) error {
	// The agents go first, so that nothing is written after the work is saved.
	for _, m := range f.Roster.OfTask(t.ID) {
		if err := m.Stop(ctx); err != nil {
			return err
		}
	}
	tree := f.treeOf(t)
	if tree.Exists() {
		if _, err := repo.SaveWork(ctx, tree, "Save uncommitted work of "+t.ID); err != nil {
			return err
		}
	}
	return repo.Remove(ctx, tree)
}
