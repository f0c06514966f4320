// Package dispatch launches an agent CLI, delivers prompts to it and waits for
// its turns.
//
// A prompt is delivered once or the call fails: no byte is written unless the
// agent is known to be at rest with an empty composer, success means that a turn
// was seen to begin, and nothing is ever pasted twice, even across a restart.
// Waits are driven by events and end with their context. An idle Agent holds two
// parked goroutines and no timer. Everything is safe for concurrent use.
package dispatch

import (
	"context"
	"sync"
	"time"

	"muster/detect"
	"muster/fault"
	"muster/panes"
	"muster/panes/screen"
)

// Codes of this package's errors.
const (
	NotInstalled fault.Code = "agent_not_installed"
	NotRunning   fault.Code = "agent_not_running"
	NotReady     fault.Code = "agent_not_ready"
	Busy         fault.Code = "agent_busy"
	Blocked      fault.Code = "agent_blocked"
	InputBusy    fault.Code = "agent_input_busy"
	Stalled      fault.Code = "agent_prompt_stalled"
	NotSaved     fault.Code = "agent_prompt_not_saved"
	InDoubt      fault.Code = "agent_prompt_in_doubt"
	TurnNotFound fault.Code = "turn_not_found"
)

// Pane is the terminal that an agent runs in, such as a *panes.Pane.
type Pane interface {
	View(func(*screen.Screen))
	Observe(func(*screen.Screen, []screen.Event)) (cancel func())
	Send(context.Context, []byte) error
	Type([]byte) error
	Done() <-chan struct{}
	ForegroundGroup() int
	Tally() panes.Tally
}

// Options says what to follow and whom to tell.
type Options struct {
	Kind      detect.Kind
	SessionID string // if the launch chose it
	Answered  bool   // a hook answers its requests for permission

	// Saved is the last value given to Save, for an agent that outlived its server
	// or is being resumed. Save must store the value before it returns, and must
	// not call Prompt or Close.
	Saved []byte
	Save  func([]byte) error
	// Sync, if set, makes what was saved outlast a power cut. It is called before a prompt is sent or receipted.
	Sync func() error

	// OnChange gets each new Snapshot in order, with no lock held.
	OnChange func(Snapshot)
}

func (o Options) tracker(memory detect.Memory, now time.Time) *detect.Tracker {
	tracker := detect.NewTracker(o.Kind, memory, now)
	if o.Answered {
		tracker.ExpectAnswers()
	}
	return tracker
}

// Snapshot is an agent at one moment.
type Snapshot struct {
	State          detect.State `json:"state"`
	Since          time.Time    `json:"since"`              // when the status last changed
	LastTurn       Turn         `json:"last_turn,omitzero"` // the latest to begin
	Queued         int          `json:"queued,omitempty"`   // prompts that wait their turn
	SessionID      string       `json:"session_id,omitempty"`
	TranscriptPath string       `json:"transcript_path,omitempty"`
	Message        string       `json:"message,omitempty"` // the last reply or error, as one short line
}

// change is one link in an agent's history. Whoever holds one can follow every
// later change in order; the rest are garbage.
type change struct {
	Snapshot
	next *change // set before done is closed
	done chan struct{}
}

// Agent follows one agent process in a pane.
type Agent struct {
	pane    Pane
	options Options
	inbox   *inbox
	ctx     context.Context // ends at Close
	cancel  context.CancelFunc
	workers sync.WaitGroup

	saveMu sync.Mutex // orders calls of Save; taken before mu

	mu       sync.Mutex // taken before the pane's lock
	tracker  *detect.Tracker
	state    detect.State
	view     detect.View // as of the last refresh that needed it
	tally    panes.Tally // as of the last refresh
	reseed   bool        // the tracker has had no report yet
	ledger   ledger
	latest   *change
	looked   chan struct{} // closed at the next refresh
	watchers int           // callers that need every change of the screen
	keyboard keyboard
	sending  *submission
	closing  bool
}

// Follow starts to track the agent in a pane. Call Close when done with it.
func Follow(pane Pane, options Options) *Agent {
	a := &Agent{pane: pane, options: options, reseed: true, looked: make(chan struct{})}
	a.ctx, a.cancel = context.WithCancel(context.Background())
	a.ledger = restore(options.Saved, pane)
	if options.SessionID != "" && !a.ledger.Memory.Started {
		a.ledger.SessionID = options.SessionID
	}
	now := time.Now()
	a.tracker = options.tracker(a.ledger.Memory, now)
	a.state = detect.State{Status: detect.Starting}
	first := &change{Snapshot: Snapshot{State: a.state, Since: now}, done: make(chan struct{})}
	a.latest = first
	a.inbox = listen(pane)

	a.mu.Lock()
	defer a.mu.Unlock()
	if r := a.ledger.first(sending); r != nil {
		a.recoverSubmission(r)
	}
	a.refresh()
	a.workers.Go(a.follow)
	go a.announce(first)
	return a
}

// Close lets a submit under way finish, stops following and saves. The agent and
// its queue carry on under the next Follow. Waits in progress fail.
func (a *Agent) Close() {
	a.mu.Lock()
	a.closing = true
	a.watch(a.ctx, recoveryLimit, func() bool { return a.sending == nil })
	a.cancel()
	a.mu.Unlock()
	a.finish()
}

// CloseIfResting is Close for an agent that has exited, or has been at rest for
// some time with no prompt on its way and nothing that a person typed. Nothing can
// come between the test and the closing. To any other agent it does nothing.
func (a *Agent) CloseIfResting(rested time.Duration) bool {
	a.mu.Lock()
	a.watchers++ // a draft is on the screen
	a.refresh()
	a.watchers--
	typed := a.keyboard.unechoed() || a.tracker.Reading().Draft != "" && !a.leftover() || !a.tracker.HasComposer() && a.ledger.Draft
	resting := a.state.Status == detect.Exited || a.atRest() && !typed && a.ledger.newest() == nil
	if resting = resting && !a.keyboard.held && time.Since(a.latest.Since) >= rested; resting {
		a.closing = true
		a.cancel()
	}
	a.mu.Unlock()
	if resting {
		a.finish()
	}
	return resting
}

func (a *Agent) finish() {
	a.workers.Wait()
	a.inbox.stop()
	_ = a.save() // the last that could be stored is safe to go on from
}

// Snapshot returns the agent as it is now.
func (a *Agent) Snapshot() Snapshot { return a.current().Snapshot }

// Changed returns a channel that is closed at the next change. Take it before
// the Snapshot that it guards.
func (a *Agent) Changed() <-chan struct{} { return a.current().done }

func (a *Agent) current() *change {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.latest
}

// Turn returns the turn with that id.
func (a *Agent) Turn(id string) (Turn, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if r := a.ledger.byID(id); r != nil {
		return r.turn(), true
	}
	return Turn{}, false
}

// Hook takes in an event from the agent's hooks.
func (a *Agent) Hook(h detect.Hook) {
	defer func() { _ = a.save() }() // no later hook need name the conversation again
	a.mu.Lock()
	defer a.mu.Unlock()
	a.refresh() // what the agent printed before the hook comes before it
	moment := a.tracker.Hook(h, time.Now())
	if moment != "" && !h.Subagent {
		a.ledger.noteSession(h)
	}
	if moment == detect.OnSubmit {
		a.noteSubmitted(h.Prompt)
	}
	a.refresh()
}

// LeaveBackground ends a turn whose reply is over, so that the agent is at rest
// while the tasks that it started run on. To an agent in any other state it does nothing.
func (a *Agent) LeaveBackground() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.refresh()
	a.tracker.LeaveBackground(time.Now())
	a.refresh()
}

// Ended says that the agent's process is gone, though its pane lives on.
func (a *Agent) Ended() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.refresh()
	a.state = detect.State{Status: detect.Exited}
	a.contain(func() { a.ledger.abandon(a.notRunning()) })
	a.refresh()
}

// Explain returns the evidence for the agent's state.
func (a *Agent) Explain() detect.Explanation {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.watchers++
	a.refresh()
	a.watchers--
	e := a.tracker.Explain()
	e.Screen = a.view.Rows
	if a.state.Status == detect.Exited {
		e.State, e.DecidedBy, e.InTurn = a.state, "the process ended", false
	}
	return e
}
