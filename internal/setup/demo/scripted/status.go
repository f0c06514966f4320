package scripted

import (
	"encoding/base64"
	"fmt"
)

// State is a state of the Program Status Protocol (OSC 7501).
type State string

// The states that the agent reports.
const (
	Idle    State = "idle"
	Working State = "working"
	Blocked State = "blocked"
	Done    State = "done"
	Failed  State = "error"
	Cleared State = "clear"
)

// Status is one OSC 7501 report. One with an ID is a record apart from the agent's own.
type Status struct {
	State             State
	Kind, ID, Message string
}

func (s Status) sequence() string {
	report := "state=" + string(s.State) + ":app=scripted"
	if s.Kind != "" {
		report += ":kind=" + s.Kind
	}
	if s.ID != "" {
		report += ":id=" + s.ID
	}
	if s.Message != "" {
		// A terminal drops a report that is long or holds control characters.
		report += ":msg=" + base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%.200s", plain(s.Message)))
	}
	return "\x1b]7501;" + report + "\x1b\\"
}
