package fleet

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"muster/internal/api"
	"muster/internal/config"
	"muster/internal/record"
	"muster/internal/task"
)

// order is what is stored of a job: what was asked for, and what the board and
// git cannot tell about how far it has come.
type order struct {
	Task    string      `json:"task"`
	Batch   string      `json:"batch"`
	Options api.Options `json:"options"`
	// Call is the API call that last asked for it.
	Call string `json:"call,omitempty"`
	// Dir is the folder that the user asked from.
	Dir      string    `json:"dir"`
	Deadline time.Time `json:"deadline,omitzero"`
	// Named is set for a task from a plan that the user named, whose commands need no trust.
	Named bool `json:"named,omitempty"`

	Phase api.Phase `json:"phase"`
	Note  string    `json:"note,omitempty"`
	// Gate is where a parked job waits for a person's move or release, after
	// which it goes on by itself. Other parked jobs wait to be asked again.
	Gate *position `json:"gate,omitempty"`
	// Halted is how its last worker was stopped, if it was.
	Halted record.Outcome `json:"halted,omitempty"`

	// Holding is the hold that its worker is putting on the task as it ends.
	Holding *holding `json:"holding,omitempty"`

	// Creating is set while its worktree may be half made.
	Creating bool `json:"creating,omitempty"`
	SetUp    bool `json:"set_up,omitempty"`
	// Merges are commits to merge into the branch before the author goes on.
	Merges []string `json:"merges,omitempty"`
	// Merging is the one of them that git is at, having begun in a clean worktree.
	Merging string `json:"merging,omitempty"`
	// Rebase is the base commit among Merges, from which the change is then measured.
	Rebase  string `json:"rebase,omitempty"`
	Repairs int    `json:"repairs,omitempty"`
	// Mended is the commit in which a fixer joined the prerequisites. The task's change starts after it.
	Mended string `json:"mended,omitempty"`
	// Answer is a person's answer to the question of a fixer or a reviewer.
	Answer string `json:"answer,omitempty"`
	// BuiltOn are the tasks whose work had not landed when the branch took it in.
	BuiltOn []string `json:"built_on,omitempty"`

	// Answered is the author's last turn whose result has been acted on and
	// found wanting. Message is what the next turn must be told.
	Answered int    `json:"answered,omitempty"`
	Message  string `json:"message,omitempty"`
	// Rounds counts corrections; Rejected is the change that the last one was about.
	Rounds     int    `json:"rounds,omitempty"`
	Rejected   string `json:"rejected,omitempty"`
	BaseWasRed bool   `json:"base_was_red,omitempty"`
	// Judging is the review that is under way.
	Judging *judging `json:"judging,omitempty"`
	// Approved has, by gate, the id of the patch that passed it.
	Approved map[string]string `json:"approved,omitempty"`
	Checked  bool              `json:"checked,omitempty"`
	// Tested is the id of the patch that last passed testing.
	Tested string `json:"tested,omitempty"`

	// Probes are the hidden tasks that are looking into its question.
	Probes []string `json:"probes,omitempty"`

	// Asked is how a person asked for the task to land, whatever Options.Land says.
	Asked config.Land `json:"asked,omitempty"`
	// Merge is the commit that is about to become the base.
	Merge string `json:"merge,omitempty"`
}

type holding struct {
	Reason string `json:"reason"`
	Gate   bool   `json:"gate,omitempty"`
}

// judging is what a review began with, which the next server could not tell from what it finds.
type judging struct {
	Patch string `json:"patch"`
	// Earlier is the role's last run before it, whose verdict does not count.
	Earlier string `json:"earlier,omitempty"`
}

type position struct {
	Status task.Status `json:"status"`
	Hold   task.Hold   `json:"hold"`
}

func positionOf(t task.Task) *position { return &position{t.Status, t.Hold} }

// passedBy reports whether a person has let the task through, rather than sent it back.
func (p position) passedBy(t task.Task) bool {
	sentBack := t.Status != p.Status && (t.Status.Unstarted() || t.Status == task.Active)
	return t.Hold == "" && !sentBack && p != *positionOf(t)
}

// job is a task that a run was asked for.
type job struct {
	fleet *Fleet
	task  string

	mu    sync.Mutex
	order order
	batch *batch
	// waitsOn is the task that keeps a queued job waiting; with none, it waits for a slot.
	waitsOn string
	// run is the one under way, or else the author's, once it has been looked up.
	run *record.Run
	// briefed is set once this worker has delivered a briefing.
	briefed bool
	// patience is when a blocked run stops counting as work that is going on.
	patience time.Time
	stop     context.CancelCauseFunc // nil with no worker
	done     chan struct{}
}

func (j *job) get() order {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.order
}

// set changes and stores the order.
func (j *job) set(change func(*order)) error {
	defer j.fleet.Changes.Fire()
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.order)
	return j.fleet.orders.Put(j.task, j.order)
}

// enter changes the job's phase.
func (j *job) enter(phase api.Phase, note string, gate *position) {
	j.record(func(o *order) { o.enter(phase, note, gate) })
}

func (o *order) enter(phase api.Phase, note string, gate *position) {
	if o.Phase, o.Note, o.Gate, o.Halted = phase, note, gate, ""; phase != api.Working {
		o.Holding, o.Judging = nil, nil // they are for a worker that takes over after a crash
	}
}

// park leaves a job that was stopped until it is asked for again.
func (j *job) park(why halt) {
	j.record(func(o *order) {
		o.enter(api.Parked, why.detail, nil)
		o.Halted = why.outcome
	})
}

// record is set for what counts in memory until a crash, so that a failure to store it is only logged.
func (j *job) record(change func(*order)) {
	if err := j.set(change); err != nil {
		slog.Error("cannot store a job", "task", j.task, "error", err)
	}
}

// explain says what the job is doing or waiting for, without storing it.
func (j *job) explain(note, waitsOn string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.order.Note, j.waitsOn = note, waitsOn
}

// ownsHold reports whether muster put the task's hold on it, and not a person.
func (j *job) ownsHold(t task.Task) bool {
	return j != nil && t.HoldReason != "" && j.get().Note == t.HoldReason
}

func (j *job) hasWorker() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.stop != nil
}

// stuck reports whether the job's agent is at a dialog that nobody is attending to.
func (j *job) stuck() bool {
	j.mu.Lock()
	run := j.run
	j.mu.Unlock()
	if run == nil || run.Outcome != record.Blocked || run.Reason == string(draft) {
		return false
	}
	m := j.fleet.Roster.OfRun(run.ID)
	return m != nil && !m.Held()
}

// interrupt tells the worker to stop, and returns a channel that is closed once it has.
func (j *job) interrupt(why halt) <-chan struct{} {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stop == nil {
		done := make(chan struct{})
		close(done)
		return done
	}
	j.stop(why)
	return j.done
}

// halt is why a worker and its agent were stopped. The work stays as it is.
type halt struct {
	outcome record.Outcome
	reason  string
	detail  string
	// hold is put on the task; with none, asking for the task again resumes it.
	hold task.Hold
}

func (h halt) Error() string { return h.detail }

func timedOut(reason, detail string) halt { return halt{record.TimedOut, reason, detail, task.Failed} }
