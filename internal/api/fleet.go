package api

import (
	"time"

	"muster/internal/base/duration"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/roles"
)

// Operations on the unattended fleet.
var (
	// FleetStart turns the fleet on. If it is on, it takes the new choices.
	FleetStart = Op[FleetStartRequest, Fleet]{Name: "fleet.start", Repeatable: true, Access: PersonOnly("start the fleet")}
	// FleetStatus reads the fleet as it is. Watch returns whenever that changes.
	FleetStatus  = Op[None, Fleet]{Name: "fleet.status", Repeatable: true, Access: Anyone}
	FleetControl = Op[FleetControlRequest, Fleet]{Name: "fleet.control", Repeatable: true, Access: PersonOnly("steer the fleet")}
	// FleetFollow returns as soon as there are new events, or the fleet is off.
	FleetFollow = Op[FleetCursor, FleetProgress]{Name: "fleet.follow", Repeatable: true, Access: Anyone}

	RoleList = Op[None, Roles]{Name: "role.list", Repeatable: true, Access: Anyone}
	RoleShow = Op[ID, RoleDetail]{Name: "role.show", Repeatable: true, Access: Anyone}

	// RequestAdd queues a person's request, by default for the director, who takes it for the owner's own word.
	RequestAdd    = Op[NewRequest, RequestResult]{Name: "request.add", Access: PersonOnly("queue a prompt in the user's name")}
	RequestEdit   = Op[RequestEditRequest, RequestResult]{Name: "request.edit", Repeatable: true, Access: PersonOnly("change the user's prompt")}
	RequestCancel = Op[ID, RequestResult]{Name: "request.cancel", Access: PersonOnly("cancel the user's prompt")}
	// FileTask makes a task from text for a role, such as bugfix or plan, and wakes the role.
	FileTask = Op[FileTaskRequest, FiledTask]{Name: "task.file", Repeatable: true, Access: Anyone}

	// Triage returns once the inbox has been turned into tasks.
	Triage  = Op[Options, Triaged]{Name: "triage", Repeatable: true, Access: Checked}
	Reclaim = Op[ReclaimRequest, Reclaimed]{Name: "reclaim", Repeatable: true, Access: Anyone}
	// BoardInit stores a project's brief, inbox and first task, each only if it has none.
	BoardInit = Op[BoardInitRequest, BoardInitialised]{Name: "board.init", Repeatable: true, Access: Anyone}
)

// FleetStartRequest holds the choices for one spell of the fleet.
type FleetStartRequest struct {
	// For ends the spell; with none, it lasts until it is stopped.
	For duration.Duration `json:"for,omitempty"`
	// Remember keeps Land as this project's answer, so that it is asked only once.
	Remember bool `json:"remember,omitempty"`
	Options
}

// FleetState is whether the fleet starts work.
type FleetState string

// The fleet's states. Draining starts nothing, and ends when its runs have.
const (
	FleetOff      FleetState = "off"
	FleetRunning  FleetState = "running"
	FleetPaused   FleetState = "paused"
	FleetDraining FleetState = "draining"
)

// Fleet is the unattended fleet as it stands.
type Fleet struct {
	State FleetState `json:"state"`
	// Note says why nothing starts, where that holds for every role.
	Note string `json:"note,omitempty"`
	// Land is empty until a way to land has been chosen, and FleetStart then needs one.
	Land     task.LandMode `json:"land,omitempty"`
	Until    time.Time     `json:"until,omitzero"`
	Roles    []Role        `json:"roles"`
	Requests []Request     `json:"requests"`
	// Summary is of the spell under way, or else the last one.
	Summary  *FleetSummary `json:"summary,omitempty"`
	Warnings []string      `json:"warnings,omitempty"`
}

// RoleState is what a role is doing.
type RoleState string

// The states of a role.
const (
	RoleOff     RoleState = "off"     // not enabled, stopped or retired
	RoleIdle    RoleState = "idle"    // it has nothing to do
	RoleWaiting RoleState = "waiting" // for a time, a slot, a quota or a cap
	RoleWorking RoleState = "working"
	RoleBlocked RoleState = "blocked" // one of its agents needs a person
	RoleFailing RoleState = "failing" // it rests after an error
	RolePaused  RoleState = "paused"
)

// Role is one role's settings and state.
type Role struct {
	Name       string            `json:"name"`
	Kind       roles.Kind        `json:"kind"`
	Purpose    string            `json:"purpose"`
	Enabled    bool              `json:"enabled"`
	Instances  int               `json:"instances"`
	Interval   duration.Duration `json:"interval,omitempty"`
	QuietHours string            `json:"quiet_hours,omitempty"`
	Seat       string            `json:"seat"`
	Tier       roles.Tier        `json:"tier,omitempty"`

	State RoleState `json:"state"`
	Note  string    `json:"note,omitempty"`
	// Next is when its wait ends, if time ends it.
	Next time.Time `json:"next,omitzero"`
	// Tasks are those that it is at; Overview.Work has their runs.
	Tasks []string `json:"tasks,omitempty"`
	// Last is how its last tick ended, and Errors how many have failed in a row.
	Last   string `json:"last,omitempty"`
	Errors int    `json:"errors,omitempty"`
}

// Roles lists roles.
type Roles struct {
	Roles []Role `json:"roles"`
}

// RoleDetail is a role with what it would be told next.
type RoleDetail struct {
	Role Role `json:"role"`
	// Source is the project's file for it, if it has one.
	Source string `json:"source,omitempty"`
	// Memory is the note that it left for its next tick.
	Memory   string `json:"note"`
	Briefing string `json:"briefing"`
}

// FleetAction is a way to steer the fleet or one role.
type FleetAction string

// The actions.
const (
	Pause  FleetAction = "pause"  // start nothing new
	Resume FleetAction = "resume" // undo any of the others
	Wake   FleetAction = "wake"   // cut a rest short
	Abort  FleetAction = "abort"  // stop its agents now, resumably, and pause
	Stop   FleetAction = "stop"   // let its runs end, and start no more in this spell
	Retire FleetAction = "retire" // stop, and give up its unfinished ticks; a role stays off in later spells
)

// FleetControlRequest steers one role, or with none the fleet.
type FleetControlRequest struct {
	Action FleetAction `json:"action"`
	Role   string      `json:"role,omitempty"`
	// For is the length of a pause, or the delay of a wake.
	For    duration.Duration `json:"for,omitempty"`
	Reason string            `json:"reason,omitempty"`
}

// FleetCursor is a place in the trail. The zero value is the start of the spell.
type FleetCursor struct {
	After int64 `json:"after"`
}

// FleetProgress is what happened after a cursor.
type FleetProgress struct {
	Events []record.Event `json:"events"`
	Fleet  Fleet          `json:"fleet"`
}

// FleetSummary is what one spell did, and what it needs of a person.
type FleetSummary struct {
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Reason is why it ended.
	Reason string `json:"reason,omitempty"`
	// Ticks counts those that ended; Idle of them found nothing to do, and Errors failed.
	Ticks  int `json:"ticks"`
	Idle   int `json:"idle"`
	Errors int `json:"errors"`
	// Denied counts the ticks that changed and filed nothing, and say that commands were denied.
	Denied int `json:"denied,omitempty"`
	// Filed counts the tasks that roles proposed, and Backlog those that are still planned.
	Filed   int `json:"filed"`
	Backlog int `json:"backlog"`
	// Spent is the cost of its runs, in words.
	Spent  string    `json:"spent,omitempty"`
	Landed []Landing `json:"landed"`
	Needs  []Need    `json:"needs"`
}

// Landing is a change that reached its base.
type Landing struct {
	Task   string `json:"task"`
	Title  string `json:"title"`
	Role   string `json:"role"`
	Commit string `json:"commit"`
}

// Need is something that only a person can do.
type Need struct {
	// About is a task, a question or a role.
	About   string `json:"about"`
	What    string `json:"what"`
	Command string `json:"command,omitempty"`
}

// NewRequest is what a person asks of a role.
type NewRequest struct {
	Text string `json:"text"`
	Role string `json:"role,omitempty"`
	// At holds it back until then.
	At time.Time `json:"at,omitzero"`
	// Attach has the absolute paths of files that go with it. They are copied as it is queued.
	Attach []string `json:"attach,omitempty"`
}

// Request is in the queue, which it leaves only once its run is over.
type Request struct {
	ID     string    `json:"id"`
	Queued time.Time `json:"queued"`
	NewRequest
	// Task is set once its run has begun.
	Task string `json:"task,omitempty"`
}

// RequestEditRequest replaces the text of a request that has not begun.
type RequestEditRequest struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// RequestResult is one request, and the state of the fleet that is to take it.
type RequestResult struct {
	Request Request    `json:"prompt"`
	Fleet   FleetState `json:"fleet"`
}

// FileTaskRequest is a task as text, whose first line is its title.
type FileTaskRequest struct {
	Role string `json:"role"`
	Text string `json:"text"`
}

// FiledTask is a new task, and the state of the fleet that is to take it.
type FiledTask struct {
	Task  task.Task  `json:"task"`
	Fleet FleetState `json:"fleet"`
}

// Triaged is what came of the inbox. With an empty one there is no run.
type Triaged struct {
	Inbox string      `json:"inbox"` // its path
	Run   *record.Run `json:"run,omitempty"`
	Tasks []task.Task `json:"tasks"`
}

// ReclaimRequest drops the ignored build output of idle worktrees.
type ReclaimRequest struct {
	DryRun bool `json:"dry_run"`
}

// Reclaimed is what was dropped, or would be.
type Reclaimed struct {
	Worktrees []ReclaimedWorktree `json:"worktrees"`
	Bytes     int64               `json:"bytes"`
}

// ReclaimedWorktree is one worktree's share.
type ReclaimedWorktree struct {
	Task  string `json:"task,omitempty"`
	Path  string `json:"path"`
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"`
}

// BoardInitRequest starts a board. First is set for a new project.
type BoardInitRequest struct {
	Brief string     `json:"brief"`
	First *task.Task `json:"first,omitempty"`
}

// BoardInitialised says what BoardInit wrote and what it kept, as paths.
type BoardInitialised struct {
	Created  []string   `json:"created"`
	Kept     []string   `json:"kept"`
	First    *task.Task `json:"first,omitempty"`
	Warnings []string   `json:"warnings,omitempty"`
}
