// Package detect says which agent runs in a pane, what state it is in, and
// whether this process is itself inside muster.
//
// It is pure: agent kinds are data, and a Tracker is a function of the evidence
// and the times that it is given. Evidence ranks, best first: OSC 7501 reports,
// hooks, screen rules. A screen that nothing recognises is Unknown, never Idle.
package detect

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"muster/fault"
	"muster/printable"
)

// Status is what an agent is doing. It never depends on who is looking.
type Status string

// The statuses. Sleeping is set by whoever parks an agent, never by evidence.
const (
	Starting Status = "starting"
	Idle     Status = "idle"
	Working  Status = "working"
	Blocked  Status = "blocked"
	Error    Status = "error"
	Sleeping Status = "sleeping"
	Exited   Status = "exited"
	Unknown  Status = "unknown"
)

// ParseStatus returns the status of that name.
func ParseStatus(name string) (Status, error) {
	all := []Status{Starting, Idle, Working, Blocked, Error, Sleeping, Exited, Unknown}
	if !slices.Contains(all, Status(name)) {
		return "", fault.New(fault.Usage, "unknown agent status %q", name).WithHint("use one of %v", all)
	}
	return Status(name), nil
}

// Reason refines a status.
type Reason string

// The reasons.
const (
	Permission Reason = "permission" // a tool call awaits approval
	Question   Reason = "question"   // the question tool awaits an answer
	Auth       Reason = "auth"       // not logged in, or the key was refused
	Dialog     Reason = "dialog"     // any other dialog, such as folder trust
	RateLimit  Reason = "rate_limit" // the provider rejected the turn for quota
	Background Reason = "background" // the reply is over, but work that it started is not
)

// State is a status with its reason and a line of detail for people.
type State struct {
	Status Status `json:"status"`
	Reason Reason `json:"reason,omitempty"`
	Detail string `json:"detail,omitempty"`
}

func (s State) String() string {
	text := string(s.Status)
	if s.Reason != "" {
		text += " (" + string(s.Reason) + ")"
	}
	if s.Detail != "" {
		text += ": " + s.Detail
	}
	return text
}

// Outcome is how a turn ended.
type Outcome string

// The outcomes.
const (
	Finished    Outcome = "finished"
	Interrupted Outcome = "interrupted"
	Failed      Outcome = "error"
)

var (
	quotaWords = lazyRegexp(`(?i)\b429\b|rate.?limit|too many requests|usage limit|quota|hit your .*limit|credit balance`)
	authWords  = lazyRegexp(`(?i)\b401\b|authentication|unauthorized|/login|no api key|invalid api key`)
)

// failure classifies the message of a rejected turn. Only such messages come
// here, so the same words in a tool's output change nothing.
func failure(message string) State {
	s := State{Status: Error, Detail: brief(message)}
	switch {
	case quotaWords().MatchString(message):
		s.Reason = RateLimit
	case authWords().MatchString(message):
		s.Reason = Auth
	}
	return s
}

// brief makes an agent's text one short line that is safe to print.
func brief(text string) string {
	const limit = 400
	line := printable.Line(clip(text, 4*limit))
	if len(line) > limit {
		return clip(line, limit) + "…"
	}
	return line
}

func clip(text string, size int) string {
	return strings.ToValidUTF8(text[:min(len(text), size)], "")
}

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
