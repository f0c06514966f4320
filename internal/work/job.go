package work

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/session/agents"
	"muster/internal/store/record"
)

// job is a task that a run was asked for.
type job struct {
	registry *registry
	task     string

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
	defer j.registry.changes.Fire()
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.order)
	return j.registry.orders.Put(j.task, j.order)
}

// enter changes the job's phase.
func (j *job) enter(phase api.Phase, note string, gate *position) {
	j.record(func(o *order) { o.enter(phase, note, gate) })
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
func (j *job) stuck(agents *agents.Roster) bool {
	j.mu.Lock()
	run := j.run
	j.mu.Unlock()
	if run == nil || run.Outcome != record.Blocked || run.Reason == string(draft) {
		return false
	}
	m := agents.OfRun(run.ID)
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

func (j *job) currentBatch() *batch {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.batch
}

// isBriefed reports whether the job's agent has its briefing, or is not about to get one.
func (j *job) isBriefed() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.briefed || j.stop == nil || !j.patience.IsZero()
}

func (j *job) awaited() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.waitsOn
}
