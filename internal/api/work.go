package api

import (
	"muster/dispatch"
	"muster/internal/base/duration"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/work/question"
	"muster/roles"
)

// Operations that start, follow and steer runs.
var (
	// WorkPreview changes nothing: it checks a request, and says what it would do.
	WorkPreview = Op[WorkRequest, Preview]{Name: "work.preview", Repeatable: true, Access: Checked}
	WorkStart   = Op[WorkRequest, Cursor]{Name: "work.start", Repeatable: true, Access: Checked}
	// WorkFollow returns as soon as there are new events, or the wait is over.
	WorkFollow = Op[FollowRequest, Progress]{Name: "work.follow", Repeatable: true, Access: Anyone}
	WorkReport = Op[TaskIDs, Report]{Name: "work.report", Repeatable: true, Access: Anyone}
	// WorkStop ends the tasks' agents and landings. Asking for the tasks again resumes them.
	WorkStop    = Op[TaskIDs, Report]{Name: "work.stop", Repeatable: true, Access: Checked}
	WorkRetry   = Op[RetryRequest, Cursor]{Name: "work.retry", Access: Checked}
	WorkDiscard = Op[ID, TaskResult]{Name: "work.discard", Repeatable: true, Access: Checked}
	WorkLand    = Op[LandRequest, Cursor]{Name: "work.land", Repeatable: true, Access: Checked}
	WorkDiff    = Op[DiffRequest, Diff]{Name: "work.diff", Repeatable: true, Access: Anyone}

	RunWait    = Op[RunWaitRequest, RunResult]{Name: "run.wait", Repeatable: true, Access: Anyone}
	RunCollect = Op[ID, RunResult]{Name: "run.collect", Repeatable: true, Access: Anyone}
	RunCancel  = Op[ID, RunResult]{Name: "run.cancel", Repeatable: true, Access: Checked}
	// RunSeen records that a person has looked at a finished run.
	RunSeen = Op[ID, None]{Name: "run.seen", Repeatable: true, Access: Anyone}
)

// Options are the choices for a set of tasks. What is unset comes from the settings.
type Options struct {
	Agent       string               `json:"agent,omitempty"`
	Model       string               `json:"model,omitempty"`
	Tier        roles.Tier           `json:"tier,omitempty"`
	Permissions dispatch.Permissions `json:"permissions,omitempty"`
	Base        string               `json:"base,omitempty"`
	Parallel    int                  `json:"parallel,omitempty"`
	Land        task.LandMode        `json:"land,omitempty"`
	Push        bool                 `json:"push,omitempty"`
	WithChanges bool                 `json:"with_changes,omitempty"`
	// Timeout stops whatever is still going when it runs out.
	Timeout duration.Duration `json:"timeout,omitempty"`
	// Preset names the seats to use in place of the settings', and Seats overrides those.
	Preset string      `json:"preset,omitempty"`
	Seats  roles.Seats `json:"seats,omitempty"`
	// Budget is the most that the request may spend, in US dollars.
	Budget float64 `json:"budget,omitempty"`
	// Answers are given to the agents that ask for them.
	Answers question.Answers `json:"answers,omitempty"`
	// Account is what Budget is spent from. Requests that name the same one share it; by default each has its own.
	Account string `json:"account,omitempty"`
	// Attended says that a person is there to answer the agents.
	Attended bool `json:"attended,omitempty"`
}

// WorkRequest asks for one of: a new task from text, tasks on the board, a plan, or the whole backlog.
type WorkRequest struct {
	Text  string   `json:"text,omitempty"`
	Tasks []string `json:"tasks,omitempty"`
	Plan  string   `json:"plan,omitempty"`
	All   bool     `json:"all,omitempty"`
	// Previewed has WorkStart refuse and warn as WorkPreview would.
	Previewed bool `json:"previewed,omitempty"`
	Options
}

// Preview is what a request would do.
type Preview struct {
	Tasks []task.Task `json:"tasks"`
	// Order has the ids of the tasks that would run together, round by round.
	Order    [][]string  `json:"order"`
	Waiting  []task.Wait `json:"waiting"`
	Warnings []string    `json:"warnings"`
}

// Cursor is a place in the trail of some tasks.
type Cursor struct {
	Tasks []string `json:"tasks"`
	After int64    `json:"after"`
	// Warnings come with the first cursor of a request that is Previewed.
	Warnings []string `json:"warnings,omitempty"`
}

// FollowRequest waits until the tasks can go no further without a person.
type FollowRequest struct {
	Cursor
	// Delivered ends the wait as soon as the first briefings are confirmed.
	Delivered bool `json:"delivered"`
}

// Progress is what happened after a cursor.
type Progress struct {
	Events []record.Event `json:"events"`
	// Active has the tasks that are being worked on.
	Active []Work `json:"active"`
	Queued int    `json:"queued"`
	Over   bool   `json:"over"`
}

// Phase is what muster is doing about a task.
type Phase string

// The phases.
const (
	Queued  Phase = "queued"  // it waits for a slot or another task
	Working Phase = "working" // an agent, a gate or a landing is at it
	Parked  Phase = "parked"  // it waits for a person
)

// Work is a task that a run was asked for.
type Work struct {
	Task   string      `json:"task"`
	Title  string      `json:"title"`
	Status task.Status `json:"status"`
	Hold   task.Hold   `json:"hold"`
	Phase  Phase       `json:"phase"`
	// Note says what is happening, or what the task waits for.
	Note string `json:"note"`
	// Gate is set while it waits at a person's gate.
	Gate bool `json:"gate,omitempty"`
	// Next lists the commands that move it on.
	Next []string `json:"next,omitempty"`
	// Halted is timeout or cancelled if the task was stopped on its way, in a run or between runs.
	Halted record.Outcome `json:"halted,omitempty"`
	// Unchecked marks finished work that no check has passed.
	Unchecked bool `json:"unchecked,omitempty"`
	// Run is the one under way, or else the author's.
	Run *record.Run `json:"run,omitempty"`
}

// TaskIDs names tasks.
type TaskIDs struct {
	Tasks []string `json:"tasks"`
}

// Report is where some tasks stand.
type Report struct {
	Runs  []record.Run `json:"runs"`
	Tasks []task.Task  `json:"tasks"`
	// Work is in the order of Tasks.
	Work []Work `json:"work"`
}

// RetryRequest takes a stopped task up again, in its worktree and conversation.
type RetryRequest struct {
	Task string `json:"task"`
	// Message is feedback, or an answer, for the task's author.
	Message string `json:"message"`
	Options
}

// LandRequest lands tasks that are ready. The mode task.LandAsk leaves their branches be.
type LandRequest struct {
	Tasks []string      `json:"tasks"`
	All   bool          `json:"all"`
	Mode  task.LandMode `json:"mode"`
	Push  bool          `json:"push"`
}

// DiffRequest asks for the change of a task, or of a run's task.
type DiffRequest struct {
	ID       string `json:"id"`
	StatOnly bool   `json:"stat_only"`
}

// Diff is a task's change so far, uncommitted edits included.
type Diff struct {
	Task  string     `json:"task"`
	Files []FileStat `json:"files"`
	// Patch holds the files' own bytes; escape it for a terminal.
	Patch string `json:"patch"`
	// PatchBytes is Patch again if that is not all UTF-8, which a JSON string cannot carry.
	PatchBytes []byte `json:"patch_base64,omitempty"`
	Truncated  bool   `json:"truncated"`
}

// FileStat is the change to one file.
type FileStat struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"` // set for a rename
	Status  string `json:"status"`             // git's letter: A, D, M, R or T
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
	Binary  bool   `json:"binary,omitempty"`
}

// RunWaitRequest waits for a run to end and its task to pass or fail its gates, or for it to block.
type RunWaitRequest struct {
	Run     string            `json:"run"`
	Timeout duration.Duration `json:"timeout"`
}

// RunResult is a run and its task.
type RunResult struct {
	Run  record.Run `json:"run"`
	Task task.Task  `json:"task,omitzero"`
	Work Work       `json:"work,omitzero"`
	// TimedOut is set if the wait ended first.
	TimedOut bool `json:"timed_out,omitempty"`
}
