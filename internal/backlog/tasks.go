package backlog

import (
	"cmp"
	"context"
	"slices"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board"
	"muster/internal/charter"
	"muster/internal/task"
	"muster/roles"
)

// AddTask puts a task on the board.
func (b *Backlog) AddTask(ctx context.Context, caller api.Caller, t task.Task) (api.TaskResult, error) {
	base, err := b.baseNow(ctx, caller)
	if err != nil {
		return api.TaskResult{}, err
	}
	if _, err := roles.ParseTier(t.Tier); err != nil {
		return api.TaskResult{}, err
	}
	if _, err := b.Role(charter.AuthorOf(t)); err != nil {
		return api.TaskResult{}, err
	}
	if t.Status != "" && !t.Status.Unstarted() {
		return api.TaskResult{}, fault.New(task.InvalidMove, "a new task cannot be %s", t.Status).WithHint("add it as planned or icebox")
	}
	t.Base = cmp.Or(t.Base, base)
	if t, err = AddOnce(b.Board, t, caller.Call, false); err != nil {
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
func (b *Backlog) ShowTask(_ context.Context, caller api.Caller, id api.ID) (detail api.TaskDetail, _ error) {
	b.Jobs.NoticeLandings()
	settings, err := b.SettingsFor(caller)
	if err != nil {
		return detail, err
	}
	t, err := b.Find(id.ID)
	if err != nil {
		return detail, err
	}
	detail = api.TaskDetail{Task: t, Path: b.Board.Path(t.ID), Work: b.Jobs.WorkOn(t), Moves: settings.Flow.Moves(t.Status)}
	if t.Status.Unstarted() {
		detail.Warnings = t.Warnings()
	}
	if detail.Runs, err = b.Store.RunsOf(t.ID); err != nil {
		return detail, err
	}
	detail.Evidence, err = b.Store.Evidence(t.ID)
	return detail, err
}

// ListTasks lists the board.
func (b *Backlog) ListTasks(_ context.Context, caller api.Caller, req api.TaskListRequest) (api.Tasks, error) {
	b.Jobs.NoticeLandings()
	settings, err := b.SettingsFor(caller)
	if err != nil {
		return api.Tasks{}, err
	}
	if req.Epic != "" {
		epic, err := b.Board.Epic(req.Epic)
		if err != nil {
			return api.Tasks{}, err
		}
		req.Epic = epic.ID
	}
	all, err := b.Board.Outlines()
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
func (b *Backlog) NextTask(_ context.Context, caller api.Caller, _ api.None) (api.NextResult, error) {
	b.Jobs.NoticeLandings()
	settings, err := b.SettingsFor(caller)
	if err != nil {
		return api.NextResult{}, err
	}
	all, err := b.Board.Tasks()
	action, found := settings.Flow.Next(all)
	if !found {
		return api.NextResult{}, err
	}
	if next := b.Jobs.WorkOn(action.Task).Next; len(next) > 0 && action.Kind != task.Land && action.Kind != task.Decide {
		action.Command = next[0]
	}
	return api.NextResult{Task: new(action.Task.Outline()), Action: action.Kind, Owner: action.Owner, Reason: action.Reason, Command: action.Command}, err
}

// EditTask replaces some of a task's fields. A step that stays keeps its tick.
func (b *Backlog) EditTask(_ context.Context, _ api.Caller, edit api.TaskEditRequest) (api.TaskResult, error) {
	if edit.Role != nil && *edit.Role != "" {
		if _, err := b.Role(*edit.Role); err != nil {
			return api.TaskResult{}, err
		}
	}
	return b.Change(edit.ID, func(t *task.Task) error {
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

// HoldTask stops a task after the step that it is at.
func (b *Backlog) HoldTask(_ context.Context, _ api.Caller, req api.TaskHoldRequest) (api.TaskResult, error) {
	if _, err := task.ParseHold(string(req.Hold)); err != nil {
		return api.TaskResult{}, err
	}
	return b.Change(req.ID, func(t *task.Task) error {
		if t.Status.Closed() {
			return fault.New(task.InvalidMove, "task %s is %s, so there is nothing to hold", t.ID, t.Status).WithHint("`muster task list` shows the open ones")
		}
		t.Hold, t.HoldReason = req.Hold, req.Reason
		return nil
	})
}
