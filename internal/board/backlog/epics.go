package backlog

import (
	"context"
	"slices"
	"strings"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board"
	"muster/internal/board/plan"
	"muster/internal/board/task"
)

// AddEpic puts an epic on the board, unless an earlier attempt at the same call has.
func (b *Backlog) AddEpic(_ context.Context, caller api.Caller, epic task.Epic) (api.EpicResult, error) {
	var added task.Epic
	err := b.Board.Batch(func(tx *board.Tx) error {
		all, err := tx.Epics()
		if err != nil {
			return err
		}
		for _, other := range all {
			if other.Call != "" && other.Call == caller.Call {
				added = other
				return nil
			}
			if !other.Archived && strings.EqualFold(other.Title, strings.TrimSpace(epic.Title)) {
				return fault.New(task.Invalid, "epic %s already has the title %q", other.ID, other.Title).
					WithHint("add to it with `muster task add TITLE --epic %s`, or choose another title", other.ID)
			}
		}
		epic.Call = caller.Call
		added, err = tx.AddEpic(epic)
		return err
	})
	return api.EpicResult{Epic: added}, err
}

// ListEpics lists the epics.
func (b *Backlog) ListEpics(_ context.Context, _ api.Caller, req api.TaskListRequest) (api.Epics, error) {
	epics, err := b.Board.Epics()
	return api.Epics{Epics: slices.DeleteFunc(append([]task.Epic{}, epics...), func(e task.Epic) bool { return e.Archived && !req.All })}, err
}

// ShowEpic gives an epic with its tasks.
func (b *Backlog) ShowEpic(ctx context.Context, caller api.Caller, id api.ID) (api.EpicResult, error) {
	epic, err := b.Board.Epic(id.ID)
	if err != nil {
		return api.EpicResult{}, err
	}
	list, err := b.ListTasks(ctx, caller, api.TaskListRequest{All: true, Epic: epic.ID})
	return api.EpicResult{Epic: epic, Tasks: list.Tasks}, err
}

// ArchiveEpic archives an epic, or brings it back.
func (b *Backlog) ArchiveEpic(_ context.Context, _ api.Caller, req api.EpicArchiveRequest) (api.EpicResult, error) {
	epic, err := b.Board.ArchiveEpic(req.ID, req.Archived)
	return api.EpicResult{Epic: epic}, err
}

// Import puts a plan's epics and tasks on the board.
func (b *Backlog) Import(ctx context.Context, caller api.Caller, req api.ImportRequest) (api.Imported, error) {
	base, err := b.baseNow(ctx, caller)
	if err != nil {
		return api.Imported{}, err
	}
	read, err := plan.Read(req.Path)
	if err != nil {
		return api.Imported{}, err
	}
	read.Base = base
	result, err := plan.Apply(b.Board, read, req.DryRun)
	return api.Imported{Tasks: result.Tasks, Warnings: result.Warnings}, err
}
