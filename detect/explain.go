package detect

import (
	"fmt"
	"strings"
)

// Explanation is a state with the evidence behind it.
type Explanation struct {
	Kind      string   `json:"agent"`
	State     State    `json:"state"`
	DecidedBy string   `json:"decided_by"`
	InTurn    bool     `json:"in_turn"`
	Reports   []Report `json:"reports"`
	Hook      Hook     `json:"hook,omitzero"` // the latest
	Reading   Reading  `json:"reading"`
	Screen    []string `json:"screen,omitempty"` // the rows that the rules read
}

// Explain returns the evidence as of the last Update.
func (t *Tracker) Explain() Explanation {
	return Explanation{
		Kind: t.reader.kind.Name, State: t.state, DecidedBy: t.source, InTurn: t.memory.InTurn,
		Reports: append([]Report{}, t.reports()...), Hook: t.hook, Reading: t.reading,
	}
}

// String lays out the evidence for people, without the screen.
func (e Explanation) String() string {
	var b strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&b, "%-11s %s\n", label+":", fmt.Sprintf(format, args...))
	}
	line("agent", "%s", e.Kind)
	line("state", "%s", e.State)
	line("decided by", "%s", e.DecidedBy)
	if len(e.Reports) == 0 {
		line("report", "none")
	}
	for _, r := range e.Reports {
		line("report", "%s", brief(fmt.Sprintf("%s %s %s %s", r.ID, r.State, r.Kind, r.Message)))
	}
	if e.Hook.Event == "" {
		line("hook", "none")
	} else {
		line("hook", "%s", brief(e.Hook.Event+" "+e.Hook.Message))
	}
	switch {
	case !e.Reading.Composer:
		line("composer", "not seen")
	case e.Reading.Draft == "":
		line("composer", "empty")
	default:
		line("composer", "holds %q", brief(e.Reading.Draft))
	}
	if e.Reading.Rule == "" {
		line("rule", "none matches")
	} else {
		line("rule", "%s, from %s", e.Reading.State, e.Reading.Rule)
	}
	return b.String()
}
