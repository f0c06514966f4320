package backlog

import (
	"cmp"
	"context"
	"slices"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/work/charter"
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
	if err := b.checkAgent(caller, t.Agent); err != nil {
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

func (b *Backlog) checkAgent(caller api.Caller, name string) error {
	if name == "" {
		return nil
	}
	settings, err := b.SettingsFor(caller)
	if err == nil {
		_, err = settings.Kinds.Get(name)
	}
	return err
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
	if req.Limit > 0 {
		list.Counts = map[task.Status]int{}
		for i := range list.Tasks {
			list.Counts[list.Tasks[i].Status]++
		}
		rest := list.Tasks[min(req.Offset, uint(len(list.Tasks))):]
		list.Tasks = rest[:min(req.Limit, uint(len(rest)))]
	}
	return list, nil
}

// NextTask gives the one next action.
func (b *Backlog) NextTask(_ context.Context, caller api.Caller, _ api.None) (api.NextResult, error) {
	b.Jobs.NoticeLandings()
	settings, err := b.SettingsFor(caller)
	if err != nil {
		return api.NextResult{}, err
	}
	all, err := b.Board.Outlines()
	if err != nil {
		return api.NextResult{}, err
	}
	if action, found := b.blocked(all); found {
		return nextResult(action), nil
	}
	action, found := settings.Flow.Next(all)
	if !found {
		return api.NextResult{}, nil
	}
	if next := b.Jobs.WorkOn(action.Task).Next; len(next) > 0 && action.Kind != task.Land && action.Kind != task.Decide {
		action.Command = next[0]
	}
	return nextResult(action), nil
}

func nextResult(a task.Action) api.NextResult {
	return api.NextResult{Task: &a.Task, Action: a.Kind, Owner: a.Owner, Reason: a.Reason, Command: a.Command}
}

// blocked finds an agent that waits for a person, which the board does not show.
func (b *Backlog) blocked(all []task.Task) (task.Action, bool) {
	for i := range all {
		t := &all[i]
		if t.Hidden || t.Status.Unstarted() || t.Status.Closed() {
			continue
		}
		if w := b.Jobs.WorkOn(*t); w.Phase == api.Working && w.Run != nil && w.Run.Outcome == record.Blocked && w.Run.Until.IsZero() {
			return task.Action{Kind: task.Resolve, Task: *t, Owner: task.ByPerson, Reason: t.ID + "'s agent waits at a dialog", Command: "muster attach " + w.Run.Name}, true
		}
	}
	return task.Action{}, false
}

// EditTask replaces some of a task's fields. A step that stays keeps its tick.
func (b *Backlog) EditTask(_ context.Context, caller api.Caller, edit api.TaskEditRequest) (api.TaskResult, error) {
	if edit.Role != nil && *edit.Role != "" {
		if _, err := b.Role(*edit.Role); err != nil {
			return api.TaskResult{}, err
		}
	}
	if edit.Agent != nil {
		if err := b.checkAgent(caller, *edit.Agent); err != nil {
			return api.TaskResult{}, err
		}
	}
	return b.Change(edit.ID, func(t *task.Task) error {
		if edit.Base != nil && *edit.Base != t.Base && t.Branch != "" {
			return fault.New(task.Invalid, "task %s has started from %s, and its base stays", t.ID, t.Base).
				WithHint("to land its branch elsewhere all the same, edit base in %s", b.Board.Path(t.ID))
		}
		if edit.Agent != nil && *edit.Agent != t.Agent {
			t.Agent, t.Model = *edit.Agent, "" // a model is one agent's
		}
		replace(&t.Model, edit.Model)
		replace(&t.Base, edit.Base)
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
