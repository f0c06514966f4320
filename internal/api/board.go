package api

import (
	"muster/internal/board/task"
	"muster/internal/store/record"
)

// Operations on the board.
var (
	TaskAdd     = Op[task.Task, TaskResult]{Name: "task.add", Repeatable: true, Access: Anyone}
	TaskShow    = Op[ID, TaskDetail]{Name: "task.show", Repeatable: true, Access: Anyone}
	TaskList    = Op[TaskListRequest, Tasks]{Name: "task.list", Repeatable: true, Access: Anyone}
	TaskNext    = Op[None, NextResult]{Name: "task.next", Repeatable: true, Access: Anyone}
	TaskEdit    = Op[TaskEditRequest, TaskResult]{Name: "task.edit", Repeatable: true, Access: Checked}
	TaskMove    = Op[TaskMoveRequest, TaskResult]{Name: "task.move", Repeatable: true, Access: Checked}
	TaskHold    = Op[TaskHoldRequest, TaskResult]{Name: "task.hold", Repeatable: true, Access: Checked}
	TaskRelease = Op[ID, TaskResult]{Name: "task.release", Repeatable: true, Access: Checked}
	TaskRemove  = Op[ID, TaskResult]{Name: "task.remove", Access: Anyone}

	EpicAdd     = Op[task.Epic, EpicResult]{Name: "epic.add", Repeatable: true, Access: Anyone}
	EpicList    = Op[TaskListRequest, Epics]{Name: "epic.list", Repeatable: true, Access: Anyone}
	EpicShow    = Op[ID, EpicResult]{Name: "epic.show", Repeatable: true, Access: Anyone}
	EpicArchive = Op[EpicArchiveRequest, EpicResult]{Name: "epic.archive", Repeatable: true, Access: Anyone}

	Import = Op[ImportRequest, Imported]{Name: "import", Repeatable: true, Access: Anyone}
)

// TaskResult is one task.
type TaskResult struct {
	Task     task.Task `json:"task"`
	Warnings []string  `json:"warnings,omitempty"`
}

// TaskDetail is a task and all that is known about it.
type TaskDetail struct {
	Task task.Task `json:"task"`
	// Path is its file, for a person to edit.
	Path     string            `json:"path"`
	Work     Work              `json:"work"`
	Moves    []task.Status     `json:"moves"`
	Runs     []record.Run      `json:"runs"`
	Evidence []record.Evidence `json:"evidence"`
	Warnings []string          `json:"warnings,omitempty"`
}

// TaskListRequest filters a list.
type TaskListRequest struct {
	// All includes what is done, cancelled or archived.
	All    bool        `json:"all"`
	Epic   string      `json:"epic"`
	Status task.Status `json:"status"`
	// Limit, if it is set, asks for a page of that many tasks, from Offset on.
	Limit  uint `json:"limit,omitempty"`
	Offset uint `json:"offset,omitempty"`
}

// Tasks lists tasks without their long text, which TaskShow gives.
type Tasks struct {
	Tasks []task.Task `json:"tasks"`
	// Statuses are the board's columns, in order.
	Statuses []task.Status `json:"statuses"`
	// Counts come with a page, and are of all the tasks that match.
	Counts map[task.Status]int `json:"counts,omitempty"`
}

// NextResult is the one next action, or none.
type NextResult struct {
	Task   *task.Task      `json:"task"`
	Action task.ActionKind `json:"action,omitempty"`
	Owner  task.Owner      `json:"owner,omitempty"`
	Reason string          `json:"reason,omitempty"`
	// Command is what to type.
	Command string `json:"command,omitempty"`
}

// TaskEditRequest replaces the fields that are set.
type TaskEditRequest struct {
	ID          string        `json:"id"`
	Title       *string       `json:"title,omitempty"`
	Description *string       `json:"description,omitempty"`
	Specs       *string       `json:"specs,omitempty"`
	Notes       *string       `json:"notes,omitempty"`
	Epic        *string       `json:"epic,omitempty"`
	Role        *string       `json:"role,omitempty"`
	Tier        *string       `json:"tier,omitempty"`
	Agent       *string       `json:"agent,omitempty"`
	Model       *string       `json:"model,omitempty"`
	Base        *string       `json:"base,omitempty"`
	Priority    *int          `json:"priority,omitempty"`
	After       *task.IDs     `json:"after,omitempty"`
	InScope     *[]string     `json:"in_scope,omitempty"`
	OutOfScope  *[]string     `json:"out_of_scope,omitempty"`
	Criteria    *[]string     `json:"criteria,omitempty"`
	Files       *[]string     `json:"files,omitempty"`
	Checks      *[]task.Check `json:"checks,omitempty"`
	Steps       *[]task.Step  `json:"steps,omitempty"`
	// Tick and Untick mark steps, counted from 1.
	Tick   []int `json:"tick,omitempty"`
	Untick []int `json:"untick,omitempty"`
}

// TaskMoveRequest moves a task by one gate.
type TaskMoveRequest struct {
	ID     string      `json:"id"`
	Status task.Status `json:"status"`
}

// TaskHoldRequest stops a task until a person releases it.
type TaskHoldRequest struct {
	ID     string    `json:"id"`
	Hold   task.Hold `json:"hold"`
	Reason string    `json:"reason"`
}

// EpicResult is an epic, with its tasks when it is shown.
type EpicResult struct {
	Epic  task.Epic   `json:"epic"`
	Tasks []task.Task `json:"tasks,omitempty"`
}

// Epics lists epics.
type Epics struct {
	Epics []task.Epic `json:"epics"`
}

// EpicArchiveRequest archives an epic, or brings it back.
type EpicArchiveRequest struct {
	ID       string `json:"id"`
	Archived bool   `json:"archived"`
}

// ImportRequest puts a plan on the board. Path is absolute.
type ImportRequest struct {
	Path   string `json:"path"`
	DryRun bool   `json:"dry_run"`
}

// Imported is a plan as the board has it.
type Imported struct {
	Tasks    []task.Task `json:"tasks"`
	Warnings []string    `json:"warnings"`
}
