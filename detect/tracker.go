package detect

import (
	"cmp"
	"time"

	"muster/panes/screen"
)

const (
	// repaintTime is how far the screen may lag behind a report.
	repaintTime = 250 * time.Millisecond
	// stillTime is how long a screen must stand before it alone can end a turn.
	// Any spinner, recognised or not, moves faster.
	stillTime = 600 * time.Millisecond
	// answerTime is longer than a hook may take to answer a request for permission.
	answerTime = 5 * time.Second
	// startTime is how long an unrecognised screen counts as starting.
	startTime = 15 * time.Second
)

// Memory is what a Tracker cannot learn again from a running agent.
type Memory struct {
	Started  bool  `json:"started,omitempty"`
	InTurn   bool  `json:"in_turn,omitempty"`
	SaysDone bool  `json:"says_done,omitempty"` // it has reported done, so idle means interrupted
	Failure  State `json:"failure,omitzero"`    // stands until the next turn
	// Left has the ids, one a line, of the background tasks that no turn waits for.
	Left string `json:"left,omitempty"`
}

// Edge is the beginning of a turn or, with an Outcome, its end.
type Edge struct {
	Outcome Outcome
	State   State  // the agent's, just after
	Message string // the reply or the error as one line, if it is known
}

// Tracker turns the evidence about one agent into its state and its turns. Feed
// it with Report, Hook, Escape and See, then call Update. It is not safe for
// concurrent use.
type Tracker struct {
	reader *reader
	memory Memory
	state  State
	source string // the evidence that decided state
	edges  []Edge

	records map[string]Report

	hook    Hook   // the latest
	moment  Moment // the latest that concerns this turn
	message string
	escaped bool

	reading  Reading
	trailing bool

	answered bool
	asking   State // as the evidence has it
	askedAt  time.Time

	born       time.Time
	reportedAt time.Time // the latest report
	composerAt time.Time // the composer came or went
	movedAt    time.Time // the latest sign of work
	endedAt    time.Time
	deadline   time.Time
}

// NewTracker starts to follow an agent. memory is zero for a new process. The
// kind must be valid, as those from Builtin and Overlay are.
func NewTracker(kind Kind, memory Memory, now time.Time) *Tracker {
	reader, _ := compile(kind) // Overlay has refused bad patterns
	return &Tracker{
		reader: reader, memory: memory, state: State{Status: Starting},
		records: map[string]Report{}, born: now, movedAt: now,
	}
}

// Memory returns what to give NewTracker to carry on with the same process.
func (t *Tracker) Memory() Memory { return t.memory }

// Reading returns what the rules made of the last View.
func (t *Tracker) Reading() Reading { return t.reading }

// Hooked reports whether the agent's hooks have been heard from.
func (t *Tracker) Hooked() bool { return t.hook.Event != "" }

// Reporting reports whether the agent tells its state by OSC 7501.
func (t *Tracker) Reporting() bool { return t.records[""].State != "" }

// Missed says that a turn began while nobody was looking. What the agent has
// reported and shown since decides whether it is over.
func (t *Tracker) Missed(now time.Time) {
	t.begin(now)
	if root := t.records[""]; t.Reporting() {
		t.Report(screen.Status{State: root.State, Kind: root.Kind, Message: root.Message}, now)
	}
}

// Trailing reports whether the screen still shows a turn that a hook has ended.
// A quick turn can be over before its spinner is even painted.
func (t *Tracker) Trailing() bool { return t.trailing }

// HasComposer reports whether the kind has rules to find its composer.
func (t *Tracker) HasComposer() bool { return t.reader.bottom != nil }

// NeedsScreen reports whether the screen could change the state. While it cannot,
// the caller may skip See, so that an agent's output costs nothing here.
func (t *Tracker) NeedsScreen() bool {
	return (t.HasComposer() || len(t.reader.rules) > 0) && t.records[""].State != screen.StateWorking
}

// Deadline returns when Update must be called again with no new evidence. It is
// zero once the state is stable.
func (t *Tracker) Deadline() time.Time { return t.deadline }

// See takes in the screen.
func (t *Tracker) See(v View, now time.Time) {
	reading := t.reader.read(v)
	if reading.Composer != t.reading.Composer {
		t.composerAt = now
	}
	if reading.backdrop != t.reading.backdrop {
		t.movedAt = now
	}
	t.reading = reading
}

// Escape notes that a person pressed a key that interrupts.
func (t *Tracker) Escape(now time.Time) {
	t.escaped, t.movedAt = true, now
}

// Update returns the state, and the turns that began and ended since the last call.
func (t *Tracker) Update(now time.Time) (State, []Edge) {
	t.deadline, t.trailing = time.Time{}, false
	if state, ok := t.fromReports(now); ok {
		t.state = state
	} else {
		t.state = t.fromHooksAndScreen(now)
	}
	t.awaitAnswer(now)
	edges := t.edges
	t.edges = nil
	return t.state, edges
}

// ExpectAnswers says that a hook answers the agent's requests for permission.
func (t *Tracker) ExpectAnswers() { t.answered = true }

// awaitAnswer passes over a request for permission that a hook is about to answer. The CLI reports it all the same.
func (t *Tracker) awaitAnswer(now time.Time) {
	if t.state != t.asking {
		t.asking, t.askedAt = t.state, now
	}
	if t.answered && t.state.Reason == Permission && t.memory.InTurn && !t.passed(t.askedAt, answerTime, now) {
		t.state = State{Status: Working}
	}
}

// passed reports whether d has gone by since an event, and if not, asks for an
// Update when it has.
func (t *Tracker) passed(since time.Time, d time.Duration, now time.Time) bool {
	due := since.Add(d)
	if !now.Before(due) {
		return true
	}
	if t.deadline.IsZero() || due.Before(t.deadline) {
		t.deadline = due
	}
	return false
}

func (t *Tracker) begin(now time.Time) {
	if t.memory.InTurn {
		return
	}
	t.memory.Started, t.memory.InTurn, t.memory.Failure = true, true, State{}
	t.moment, t.message, t.escaped, t.movedAt = "", "", false, now
	t.edges = append(t.edges, Edge{State: State{Status: Working}})
}

func (t *Tracker) end(outcome Outcome, state State, now time.Time) State {
	if state.Status == Error {
		t.memory.Failure = state
	}
	if t.memory.InTurn {
		t.memory.InTurn, t.endedAt = false, now
		t.edges = append(t.edges, Edge{Outcome: outcome, State: state, Message: cmp.Or(state.Detail, t.message)})
	}
	return state
}

// atRest is the state of an agent between turns.
func (t *Tracker) atRest() State { return cmp.Or(t.memory.Failure, State{Status: Idle}) }

func (t *Tracker) unrecognised(now time.Time) State {
	t.source = "nothing recognises the screen"
	if !t.memory.Started && !t.passed(t.born, startTime, now) {
		return State{Status: Starting}
	}
	return State{Status: Unknown}
}
