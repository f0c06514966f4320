package mcp

import (
	"cmp"
	"context"

	"muster/internal/api"
	"muster/internal/board/task"
)

// manageArgs has pointers where an edit must tell a field left out from one that is emptied.
type manageArgs struct {
	Action   string      `json:"action"`
	ID       string      `json:"id"`
	Title    *string     `json:"title"`
	Body     *string     `json:"body"`
	Epic     *string     `json:"epic"`
	Priority *int        `json:"priority"`
	After    *task.IDs   `json:"after"`
	Criteria *[]string   `json:"criteria"`
	Files    *[]string   `json:"files"`
	Steps    *[]string   `json:"steps"`
	Tick     []int       `json:"tick"`
	Untick   []int       `json:"untick"`
	Status   task.Status `json:"status"`
	Hold     task.Hold   `json:"hold"`
}

func valueOf[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}

func manage(ctx context.Context, client *api.Client, a manageArgs) (reply, error) {
	if adding := a.Action == "add" || a.Action == "add_epic"; a.ID == "" && !adding {
		return reply{}, usage("the action %q needs an id, or is not one of the tool's", a.Action)
	}
	id, body := api.ID{ID: a.ID}, valueOf(a.Body)
	switch a.Action {
	case "add":
		return written(api.TaskAdd.Call(ctx, client, task.Task{
			Title: valueOf(a.Title), Description: body, Epic: valueOf(a.Epic), Priority: valueOf(a.Priority), Status: a.Status,
			After: valueOf(a.After), Criteria: valueOf(a.Criteria), Files: valueOf(a.Files), Steps: steps(valueOf(a.Steps)),
		}))
	case "edit":
		return edit(ctx, client, a)
	case "move":
		return written(api.TaskMove.Call(ctx, client, api.TaskMoveRequest{ID: a.ID, Status: a.Status}))
	case "hold":
		return written(api.TaskHold.Call(ctx, client, api.TaskHoldRequest{ID: a.ID, Hold: cmp.Or(a.Hold, task.NeedsReview), Reason: body}))
	case "release":
		return written(api.TaskRelease.Call(ctx, client, id))
	case "remove":
		removed, err := api.TaskRemove.Call(ctx, client, id)
		return reply{ID: removed.Task.ID}, err
	case "evidence":
		return written(api.EvidenceAdd.Call(ctx, client, api.EvidenceRequest{Task: a.ID, Text: body}))
	case "add_epic":
		added, err := api.EpicAdd.Call(ctx, client, task.Epic{Title: valueOf(a.Title), Description: body})
		return reply{ID: added.Epic.ID}, err
	case "archive_epic":
		archived, err := api.EpicArchive.Call(ctx, client, api.EpicArchiveRequest{ID: a.ID, Archived: true})
		return reply{ID: archived.Epic.ID}, err
	}
	return reply{}, usage("unknown action %q", a.Action)
}

func written(result api.TaskResult, err error) (reply, error) {
	return reply{ID: result.Task.ID, Status: result.Task.Status, Hold: result.Task.Hold}, err
}

func edit(ctx context.Context, client *api.Client, a manageArgs) (reply, error) {
	if a.Status != "" || a.Hold != "" {
		return reply{}, usage("edit changes no status or hold; use move, hold or release")
	}
	req := api.TaskEditRequest{
		ID: a.ID, Title: a.Title, Description: a.Body, Epic: a.Epic, Priority: a.Priority,
		After: a.After, Criteria: a.Criteria, Files: a.Files, Tick: a.Tick, Untick: a.Untick,
	}
	if a.Steps != nil {
		req.Steps = new(steps(*a.Steps))
	}
	return written(api.TaskEdit.Call(ctx, client, req))
}

func steps(texts []string) []task.Step {
	list := []task.Step{}
	for _, text := range texts {
		list = append(list, task.Step{Text: text})
	}
	return list
}
