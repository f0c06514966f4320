package task

import (
	"cmp"
	"slices"

	"muster/fault"
)

// Gate is a status that a project adds between active and ready. A command or
// an agent role owns it; with neither, a person does.
type Gate struct {
	Name    string `toml:"name" json:"name"`
	After   string `toml:"after,omitempty" json:"after,omitempty"` // default: just before ready
	Command string `toml:"command,omitempty" json:"command,omitempty"`
	Role    string `toml:"role,omitempty" json:"role,omitempty"`
}

// Owner is who moves a task on from a status.
type Owner string

// The owners.
const (
	ByMuster  Owner = "muster" // a built-in step of the run lifecycle
	ByCommand Owner = "command"
	ByRole    Owner = "role"
	ByPerson  Owner = "person"
)

// Stage is a status and its owner.
type Stage struct {
	Status  Status `json:"status"`
	Owner   Owner  `json:"owner"`
	Command string `json:"command,omitempty"` // set for ByCommand
	Role    string `json:"role,omitempty"`    // set for ByRole
}

// Flow is the order of statuses in a project. The zero value has no added gates.
type Flow struct {
	stages []Stage
}

var builtIn = []Stage{
	{Status: Icebox, Owner: ByPerson},
	{Status: Planned, Owner: ByMuster},
	{Status: Active, Owner: ByMuster},
	{Status: Testing, Owner: ByMuster},
	{Status: Review, Owner: ByMuster},
	{Status: Ready, Owner: ByPerson},
	{Status: Done, Owner: ByPerson},
}

// NewFlow places a project's gates. Gates after the same status keep their order.
func NewFlow(gates []Gate) (Flow, error) {
	flow := Flow{slices.Clone(builtIn)}
	lastAfter := map[Status]Status{}
	for _, gate := range gates {
		stage, err := flow.stageOf(gate)
		if err != nil {
			return Flow{}, err
		}
		at := flow.index(Ready)
		if after := Status(gate.After); after != "" {
			open := flow.Statuses()[flow.index(Active):at]
			if !slices.Contains(open, after) {
				return Flow{}, fault.New(InvalidGate, "gate %q cannot come after %q", gate.Name, after).WithHint("set after to one of: %s", join(open))
			}
			at = flow.index(cmp.Or(lastAfter[after], after)) + 1
			lastAfter[after] = stage.Status
		}
		flow.stages = slices.Insert(flow.stages, at, stage)
	}
	return flow, nil
}

func (f Flow) stageOf(gate Gate) (Stage, error) {
	stage := Stage{Status: Status(gate.Name), Owner: ByPerson, Command: gate.Command, Role: gate.Role}
	switch {
	case !ValidID(gate.Name):
		return stage, fault.New(InvalidGate, "%q is not a valid gate name", gate.Name).WithHint("use letters, digits, '-' and '_'")
	case slices.Contains(f.Statuses(), stage.Status):
		return stage, fault.New(InvalidGate, "gate %q is already a status", gate.Name).WithHint("give it another name")
	case gate.Command != "" && gate.Role != "":
		return stage, fault.New(InvalidGate, "gate %q has both a command and a role", gate.Name).WithHint("keep one, or make two gates")
	case gate.Command != "":
		stage.Owner = ByCommand
	case gate.Role != "":
		stage.Owner = ByRole
	}
	return stage, nil
}

func (f Flow) all() []Stage {
	if f.stages == nil {
		return builtIn
	}
	return f.stages
}

func (f Flow) index(s Status) int {
	return slices.IndexFunc(f.all(), func(stage Stage) bool { return stage.Status == s })
}

// Statuses lists the columns in order, cancelled last.
func (f Flow) Statuses() []Status {
	var statuses []Status
	for _, stage := range f.all() {
		statuses = append(statuses, stage.Status)
	}
	return append(statuses, Cancelled)
}

// Unknown is the error for a status that is not one of Statuses.
func (f Flow) Unknown(s Status) error {
	return fault.New(fault.Usage, "unknown status %q", s).WithHint("use one of: %s", join(f.Statuses()))
}

// Stage returns the owner of a status. An unknown status is a person's.
func (f Flow) Stage(s Status) Stage {
	if i := f.index(s); i >= 0 {
		return f.all()[i]
	}
	return Stage{Status: s, Owner: ByPerson}
}

// After returns the stage that follows s. A closed or unknown status has none.
func (f Flow) After(s Status) (Stage, bool) {
	i := f.index(s)
	if i < 0 || s == Done {
		return Stage{}, false
	}
	return f.all()[i+1], true
}

// Moves lists where a task may go: on by one gate, back for more work, or cancelled.
func (f Flow) Moves(from Status) []Status {
	if from.Closed() {
		return nil
	}
	var moves []Status
	if next, ok := f.After(from); ok {
		moves = append(moves, next.Status)
	}
	switch from {
	case Icebox:
	case Planned:
		moves = append(moves, Icebox)
	case Active:
		moves = append(moves, Planned)
	default:
		moves = append(moves, Active, Planned)
	}
	return append(moves, Cancelled)
}

// Move sets the task's status if the move is allowed; staying put always is.
// A task with a branch is done only once a commit has landed it. Closing a task
// lifts its hold.
func (f Flow) Move(t *Task, to Status) error {
	moves := f.Moves(t.Status)
	switch {
	case to == t.Status:
		return nil
	case t.Status.Closed():
		return fault.New(InvalidMove, "task %s is %s, and stays so", t.ID, t.Status).WithHint("add a new task with `muster task add`")
	case !slices.Contains(moves, to):
		return fault.New(InvalidMove, "task %s cannot move from %s to %q; allowed: %s", t.ID, t.Status, to, join(moves)).
			WithHint("tasks move one gate at a time: `muster task move %s %s`", t.ID, moves[0])
	case to == Done && t.Branch != "" && t.Landed == "":
		return fault.New(InvalidMove, "task %s is not done until %s has landed", t.ID, t.Branch).WithHint("run `muster land %s`", t.ID)
	}
	t.Status = to
	if to.Closed() {
		t.Hold, t.HoldReason = "", ""
	}
	return nil
}
