package api

import "muster/fault"

// NeedsPerson is the code of what an agent or a script may not do.
const NeedsPerson fault.Code = "needs_person"

// Access says who may call an operation. The zero value cannot be routed.
type Access struct {
	who     string
	refusal error
}

const (
	unconfined = "unconfined"
	person     = "person"
)

var (
	// Anyone who can reach the server may call.
	Anyone = Access{who: "anyone"}
	// Checked depends on what is asked, so the server decides: see Intercept and Router.VetOptions.
	Checked = Access{who: "checked"}
)

// Unconfined refuses a caller that muster confines.
func Unconfined(refusal error) Access { return Access{unconfined, refusal} }

// PersonOnly refuses agents and scripts, saying that they cannot do what.
func PersonOnly(what string) Access { return Access{person, ForPerson(what)} }

func (a Access) String() string { return a.who }

// refuses returns the error for a caller that the declaration alone rules out. guarded may be nil.
func (a Access) refuses(caller Caller, guarded func(Caller) bool) error {
	if a.who == unconfined && caller.Env.Confined() || a.who == person && guarded != nil && guarded(caller) {
		return a.refusal
	}
	return nil
}

// ForPerson refuses an agent or a script.
func ForPerson(what string) error {
	return fault.New(NeedsPerson, "an agent, or a script inside a pane, cannot %s", what).
		WithHint("leave it to the user, who can type this at a prompt of their own")
}

// ForUnconfined refuses a confined caller.
func ForUnconfined(what string) error {
	return fault.New(fault.Confined, "a process that muster confines cannot %s", what).
		WithHint("the panes and agents that it starts are confined, and it may use those; the setting `confine.agents = false` turns confinement off")
}

// ErrConfined keeps a server, with every pane that it would start, out of an agent's confinement.
var ErrConfined = fault.New(fault.Confined, "a process that muster confines cannot start or replace a server").
	WithHint("leave it to the user, who can run muster at a prompt of their own")
