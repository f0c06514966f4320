package fleet

import (
	"cmp"
	"context"
	"slices"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board"
	"muster/internal/config"
	"muster/internal/environ"
	"muster/internal/project"
	"muster/internal/record"
	"muster/internal/task"
	"muster/roles"
)

// boardSettings are the settings for work on the board, which runs no command and so needs no trust.
func (f *Fleet) boardSettings(caller api.Caller) (config.Settings, error) {
	settings, err := f.Settings(caller.Env)
	if fault.Is(err, config.Untrusted) {
		return settings, nil
	}
	return settings, err
}

// settingsAsWritten are for showing, which runs no command and so needs no trust.
func (f *Fleet) settingsAsWritten(env environ.Env) (config.Settings, error) {
	return config.Load(config.Sources{User: project.UserSettings(env), Root: f.Repo.Root, Trusted: true})
}

// baseNow is the base for a task made now. It is empty on a detached HEAD, so that its run must say.
func (f *Fleet) baseNow(ctx context.Context, caller api.Caller) (string, error) {
	settings, err := f.boardSettings(caller)
	if err != nil {
		return "", err
	}
	base, _ := f.defaultBase(ctx, settings, caller.Dir)
	return base, nil
}

// AddTask puts a task on the board.
func (f *Fleet) AddTask(ctx context.Context, caller api.Caller, t task.Task) (api.TaskResult, error) {
	base, err := f.baseNow(ctx, caller)
	if err != nil {
		return api.TaskResult{}, err
	}
	if _, err := roles.ParseTier(t.Tier); err != nil {
		return api.TaskResult{}, err
	}
	if _, err := f.role(authorRole(t)); err != nil {
		return api.TaskResult{}, err
	}
	if t.Status != "" && !t.Status.Unstarted() {
		return api.TaskResult{}, fault.New(task.InvalidMove, "a new task cannot be %s", t.Status).WithHint("add it as planned or icebox")
	}
	t.Base = cmp.Or(t.Base, base)
	if t, err = AddOnce(f.Board, t, caller.Call, false); err != nil {
		return api.TaskResult{}, err
	}
	return api.TaskResult{Task: t, Warnings: t.Warnings()}, nil
}

// AddOnce adds a task, or returns the one that an earlier attempt at the same call made.
// The call is written in the task's own file, so that no crash can part the two.
func AddOnce(b *board.Board, t task.Task, call string, dry bool) (added task.Task, err error) {
	write := b.Batch
	if t.Call = call; dry {
		write = b.Try
	}
	err = write(func(tx *board.Tx) (err error) {
		var made bool
		if added, made = b.MadeBy(call); !made {
			added, err = tx.Add(t)
		}
		return err
	})
	return added, err
}

// ShowTask gives a task with its runs and evidence.
func (f *Fleet) ShowTask(_ context.Context, caller api.Caller, id api.ID) (detail api.TaskDetail, _ error) {
	f.NoticeLandings()
	settings, err := f.boardSettings(caller)
	if err != nil {
		return detail, err
	}
	t, err := f.findTask(id.ID)
	if err != nil {
		return detail, err
	}
	detail = api.TaskDetail{Task: t, Path: f.Board.Path(t.ID), Work: f.work(t), Moves: settings.Flow.Moves(t.Status)}
	if t.Status.Unstarted() {
		detail.Warnings = t.Warnings()
	}
	if detail.Runs, err = f.Store.RunsOf(t.ID); err != nil {
		return detail, err
	}
	detail.Evidence, err = f.Store.Evidence(t.ID)
	return detail, err
}

// ListTasks lists the board.
func (f *Fleet) ListTasks(_ context.Context, caller api.Caller, req api.TaskListRequest) (api.Tasks, error) {
	f.NoticeLandings()
	settings, err := f.boardSettings(caller)
	if err != nil {
		return api.Tasks{}, err
	}
	if req.Epic != "" {
		epic, err := f.Board.Epic(req.Epic)
		if err != nil {
			return api.Tasks{}, err
		}
		req.Epic = epic.ID
	}
	all, err := f.Board.Outlines()
	if err != nil {
		return api.Tasks{}, err
	}
	list := api.Tasks{Statuses: settings.Flow.Statuses()}
	// A task may still be at a gate that the settings no longer have.
	if req.Status != "" && !slices.Contains(list.Statuses, req.Status) && !slices.ContainsFunc(all, func(t task.Task) bool { return t.Status == req.Status }) {
		return api.Tasks{}, settings.Flow.Unknown(req.Status)
	}
	list.Tasks = slices.DeleteFunc(all, func(t task.Task) bool {
		wanted := req.Status == t.Status || req.Status == "" && (req.All || !t.Status.Closed())
		return !wanted || t.Hidden || req.Epic != "" && req.Epic != t.Epic
	})
	return list, nil
}

// NextTask gives the one next action.
func (f *Fleet) NextTask(_ context.Context, caller api.Caller, _ api.None) (api.NextResult, error) {
	f.NoticeLandings()
	settings, err := f.boardSettings(caller)
	if err != nil {
		return api.NextResult{}, err
	}
	all, err := f.Board.Tasks()
	action, found := settings.Flow.Next(all)
	if !found {
		return api.NextResult{}, err
	}
	if next := f.work(action.Task).Next; len(next) > 0 && action.Kind != task.Land && action.Kind != task.Decide {
		action.Command = next[0]
	}
	return api.NextResult{Task: new(action.Task.Outline()), Action: action.Kind, Owner: action.Owner, Reason: action.Reason, Command: action.Command}, err
}

func (f *Fleet) change(id string, change func(*task.Task) error) (api.TaskResult, error) {
	t, err := f.Board.Update(id, change)
	f.scheduler.kick() // at once, so that a wait that follows sees the job move
	return api.TaskResult{Task: t, Warnings: f.stranded(t)}, err
}

// stranded warns of the tasks that follow a cancelled one.
func (f *Fleet) stranded(t task.Task) (warnings []string) {
	if t.Status != task.Cancelled {
		return nil
	}
	all, _ := f.Board.Tasks() // the change itself has succeeded
	for _, other := range all {
		if end, found := f.deadEnd(other); found && slices.Contains(other.After, t.ID) {
			warnings = append(warnings, end.Reason+"; to do it anyway, run `"+end.Command+"`")
		}
	}
	return warnings
}

// EditTask replaces some of a task's fields. A step that stays keeps its tick.
func (f *Fleet) EditTask(_ context.Context, _ api.Caller, edit api.TaskEditRequest) (api.TaskResult, error) {
	if edit.Role != nil && *edit.Role != "" {
		if _, err := f.role(*edit.Role); err != nil {
			return api.TaskResult{}, err
		}
	}
	return f.change(edit.ID, func(t *task.Task) error {
		replace(&t.Title, edit.Title)
		replace(&t.Description, edit.Description)
		replace(&t.Specs, edit.Specs)
		replace(&t.Notes, edit.Notes)
		replace(&t.Epic, edit.Epic)
		replace(&t.Role, edit.Role)
		replace(&t.Tier, edit.Tier)
		replace(&t.Priority, edit.Priority)
		replace(&t.After, edit.After)
		replace(&t.InScope, edit.InScope)
		replace(&t.OutOfScope, edit.OutOfScope)
		replace(&t.Criteria, edit.Criteria)
		replace(&t.Files, edit.Files)
		replace(&t.Checks, edit.Checks)
		if edit.Steps != nil {
			t.SetSteps(*edit.Steps)
		}
		for _, number := range slices.Concat(edit.Tick, edit.Untick) {
			if number < 1 || number > len(t.Steps) {
				return fault.New(task.Invalid, "task %s has no step %d; it has %d", t.ID, number, len(t.Steps)).WithHint("`muster task show %s` lists them", t.ID)
			}
			t.Steps[number-1].Done = slices.Contains(edit.Tick, number)
		}
		_, err := roles.ParseTier(t.Tier)
		return err
	})
}

func replace[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// MoveTask moves a task by one gate. Cancelling it stops its agents first.
func (f *Fleet) MoveTask(_ context.Context, caller api.Caller, req api.TaskMoveRequest) (api.TaskResult, error) {
	settings, err := f.boardSettings(caller)
	if err != nil {
		return api.TaskResult{}, err
	}
	f.steering.Lock()
	defer f.steering.Unlock()
	if j := f.job(req.ID); j != nil && j.hasWorker() && req.Status != task.Cancelled {
		return api.TaskResult{}, fault.New(TaskBusy, "task %s is being worked on, and muster moves it", req.ID).WithHint("stop it first with `muster cancel %s`", req.ID)
	}
	if req.Status == task.Cancelled {
		f.halt([]string{req.ID}, halt{outcome: record.Cancelled, reason: "task_cancelled", detail: "the task was cancelled"})
	}
	return f.change(req.ID, func(t *task.Task) error {
		if t.Hold == task.NeedsReview && t.Status != req.Status {
			t.Hold, t.HoldReason = "", "" // moving it on is the review that it waited for
		}
		return settings.Flow.Move(t, req.Status)
	})
}

// HoldTask stops a task after the step that it is at.
func (f *Fleet) HoldTask(_ context.Context, _ api.Caller, req api.TaskHoldRequest) (api.TaskResult, error) {
	if _, err := task.ParseHold(string(req.Hold)); err != nil {
		return api.TaskResult{}, err
	}
	return f.change(req.ID, func(t *task.Task) error {
		if t.Status.Closed() {
			return fault.New(task.InvalidMove, "task %s is %s, so there is nothing to hold", t.ID, t.Status).WithHint("`muster task list` shows the open ones")
		}
		t.Hold, t.HoldReason = req.Hold, req.Reason
		return nil
	})
}

// Release lifts a task's hold. Work that had stopped, with nothing waiting to take
// it up, goes back among the planned tasks with its branch and its conversation.
func (f *Fleet) Release(_ context.Context, _ api.Caller, id api.ID) (api.TaskResult, error) {
	j, replanned := f.job(id.ID), false
	stopped := j == nil || !j.hasWorker() && j.get().Phase == api.Parked && j.get().Gate == nil
	result, err := f.change(id.ID, func(t *task.Task) error {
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
func (f *Fleet) RemoveTask(_ context.Context, _ api.Caller, id api.ID) (api.TaskResult, error) {
	f.steering.Lock()
	defer f.steering.Unlock()
	t, err := f.Board.Task(id.ID)
	if err != nil {
		return api.TaskResult{}, err
	}
	if j := f.job(t.ID); f.treeOf(t).Exists() || j != nil && j.hasWorker() {
		return api.TaskResult{}, fault.New(board.InUse, "task %s has a worktree", t.ID).WithHint("run `muster discard %s` first; its branch stays", t.ID)
	}
	return api.TaskResult{Task: t}, f.Board.Remove(t.ID)
}
