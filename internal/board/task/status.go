package task

import (
	"slices"

	"muster/fault"
)

// Status is a task's column: one of those below, or a gate that the project added.
type Status string

// The built-in statuses, in order.
const (
	Icebox    Status = "icebox"
	Planned   Status = "planned"
	Active    Status = "active"
	Testing   Status = "testing"
	Review    Status = "review"
	Ready     Status = "ready"
	Done      Status = "done"
	Cancelled Status = "cancelled"
)

// Closed reports whether the task will never move again.
func (s Status) Closed() bool { return s == Done || s == Cancelled }

// Satisfied reports whether the task's dependents may start.
func (s Status) Satisfied() bool { return s == Ready || s == Done }

// Unstarted reports whether the task is still in the backlog.
func (s Status) Unstarted() bool { return s == Icebox || s == Planned }

// InProgress reports whether the task is being worked on or is at a gate before ready.
func (s Status) InProgress() bool { return !s.Unstarted() && !s.Closed() && s != Ready }

// Hold stops a task, whatever its status, until a person releases it. Empty is no hold.
type Hold string

// The holds.
const (
	Refused     Hold = "refused"
	NeedsReview Hold = "needs-review"
	NeedsReplan Hold = "needs-replan"
	Question    Hold = "question"
	Failed      Hold = "failed"
)

// Holds lists every hold.
func Holds() []Hold { return []Hold{Refused, NeedsReview, NeedsReplan, Question, Failed} }

// ParseHold checks the name of a hold.
func ParseHold(name string) (Hold, error) {
	if !slices.Contains(Holds(), Hold(name)) {
		return "", fault.New(Invalid, "unknown hold %q", name).WithHint("use one of: %s", join(Holds()))
	}
	return Hold(name), nil
}

// abandoned reports whether the work stopped with no turn about to resume it.
func (h Hold) abandoned() bool { return h == Failed || h == Refused || h == NeedsReplan }

func join[S ~string](names []S) string {
	var text []byte
	for i, name := range names {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = append(text, name...)
	}
	return string(text)
}
