// Package record holds what muster remembers about work: runs, the evidence
// from gates, and events. The store keeps these types and the API returns them.
package record

import (
	"time"

	"muster/roles"
)

// Outcome is how a run ended, or that it has not.
type Outcome string

// The five that an agent can report come first; the rest are muster's own findings.
const (
	Done     Outcome = "done"
	Nothing  Outcome = "nothing"
	Refused  Outcome = "refused"
	Question Outcome = "question"
	Failed   Outcome = "failed"

	Running    Outcome = "running"
	Blocked    Outcome = "blocked"
	Incomplete Outcome = "incomplete"
	TimedOut   Outcome = "timeout"
	Cancelled  Outcome = "cancelled"
	Errored    Outcome = "error"
)

// Final reports whether the run has ended.
func (o Outcome) Final() bool { return o != Running && o != Blocked }

// Run is one role working on one task. Feedback or a retry gives it another turn.
type Run struct {
	ID       string  `json:"id"`
	Task     string  `json:"task"`
	Role     string  `json:"role"`
	Agent    string  `json:"agent"`
	Model    string  `json:"model,omitempty"`
	Branch   string  `json:"branch"`
	Worktree string  `json:"worktree"`
	Commit   string  `json:"commit"`
	Summary  string  `json:"summary"`
	Outcome  Outcome `json:"outcome"`
	// Reason is a code; Detail says it in words, and Hint gives the next step.
	Reason string `json:"reason"`
	Detail string `json:"detail,omitempty"`
	Hint   string `json:"hint,omitempty"`

	Body    string   `json:"body,omitempty"`
	Verdict string   `json:"verdict,omitempty"`
	Denied  []string `json:"denied,omitempty"`

	// Tier and Rung say how its seat was filled. StandsInFor names the agent whose fallback it is.
	Tier        roles.Tier `json:"tier,omitempty"`
	Rung        int        `json:"rung,omitempty"`
	StandsInFor string     `json:"fallback_for,omitempty"`
	// ReplacedBy is the run of the fallback that took over from this one.
	ReplacedBy string `json:"replaced_by,omitempty"`
	Usage      Usage  `json:"usage,omitzero"`
	// Until is when a run that waits for a cap or a provider goes on by itself.
	Until time.Time `json:"until,omitzero"`

	// Name is the agent's name, for `attach` and the agent verbs.
	Name    string `json:"name"`
	Session string `json:"session_id,omitempty"`
	// Start is the commit that the run's change is measured from.
	Start string `json:"start,omitempty"`
	// Turn counts briefings; Delivered is the last one that the agent confirmed.
	Turn      int `json:"turn"`
	Delivered int `json:"delivered"`
	// Reminders counts requests for a missing result since the last real briefing.
	Reminders int `json:"reminders,omitempty"`
	// Seen is set once a person has looked at the finished work.
	Seen bool `json:"seen,omitempty"`

	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
}

// By names the run's agent as every view does: "claude", or "codex (fallback for claude:opus)".
func (r Run) By() string {
	if r.StandsInFor == "" {
		return r.Agent
	}
	return roles.Occupant{Agent: r.Agent, Model: r.Model}.String() + " (fallback for " + r.StandsInFor + ")"
}

// Verdict is what a gate found. Unknown never lands, and is never held against a change.
type Verdict string

// The verdicts. Noted evidence is output for a reviewer to judge.
const (
	Pass    Verdict = "pass"
	Fail    Verdict = "fail"
	Unknown Verdict = "unknown"
	Noted   Verdict = "noted"
)

// Evidence is one command that muster ran, or one verdict that it was given.
type Evidence struct {
	Task    string  `json:"task"`
	Gate    string  `json:"gate"`
	Command string  `json:"command,omitempty"`
	Expect  string  `json:"expect,omitempty"`
	Commit  string  `json:"commit"`
	Exit    int     `json:"exit_status"`
	Verdict Verdict `json:"verdict"`
	// Output is the tail of what the command printed, or a reviewer's findings.
	Output string    `json:"output"`
	At     time.Time `json:"at"`
}

// EventType says what an Event is about.
type EventType string

// The event types.
const (
	EventProgress    EventType = "progress"
	EventWarning     EventType = "warning"
	EventRunStarted  EventType = "run_started"
	EventRunEnded    EventType = "run_ended"
	EventGate        EventType = "gate"
	EventNeedsPerson EventType = "needs_person"
	EventHeld        EventType = "held"
	EventReady       EventType = "ready"
	EventFleetEnded  EventType = "fleet_ended"
	EventLanded      EventType = "landed"

	EventBudgetWarning EventType = "budget_warning"
	EventCapReached    EventType = "cap_reached"
	EventWaiting       EventType = "waiting" // for a provider
	EventFallback      EventType = "fallback"
	EventDowngrade     EventType = "downgrade"
	EventDecision      EventType = "decision" // a question was settled
	EventQuestion      EventType = "question" // work goes on, and a question stays open
)

// WantsPerson tells the events that the notify command is run for.
func (t EventType) WantsPerson() bool {
	switch t {
	case EventNeedsPerson, EventHeld, EventBudgetWarning, EventCapReached, EventQuestion, EventFleetEnded:
		return true
	}
	return false
}

// Event is one line of the trail.
type Event struct {
	ID      int64     `json:"id"`
	At      time.Time `json:"at"`
	Type    EventType `json:"type"`
	Task    string    `json:"task,omitempty"`
	Run     string    `json:"run,omitempty"`
	Role    string    `json:"role,omitempty"`
	Message string    `json:"message"`
}
