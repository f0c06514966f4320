package task

import "fmt"

// ActionKind is what a task needs next.
type ActionKind string

// The kinds of action, most urgent first.
const (
	Resolve  ActionKind = "resolve"  // it is held, or follows a task that will never be done
	Decide   ActionKind = "decide"   // it is at a person's gate
	Land     ActionKind = "land"     // it is ready
	Continue ActionKind = "continue" // it is under way
	Start    ActionKind = "start"
)

// Action is the one next thing to do on a board.
type Action struct {
	Kind    ActionKind `json:"kind"`
	Task    Task       `json:"task"`
	Owner   Owner      `json:"owner"`
	Reason  string     `json:"reason"`
	Command string     `json:"command"` // what to type
}

// Next returns the next action: a failed or manual gate, else unblocked work
// under way, else the first startable task. A task that was held before it ever
// started, or is at a dead end, comes last: nothing is lost while it waits. Within each
// of those, priority decides, then board order. It reports false if nothing is left to do.
func (f Flow) Next(all []Task) (Action, bool) {
	s := newSchedule(all, nil)
	taken := claimsInProgress(all)
	best, bestRank := -1, rankNone
	for i := range all {
		rank := f.rank(&all[i], s.blockers[i], taken)
		if _, found := all[i].DeadEnd(s.statusOf); found && rank == rankNone && !all[i].Hidden {
			rank = rankDeadEnd
		}
		if rank < bestRank || rank == bestRank && best >= 0 && all[i].Priority > all[best].Priority {
			best, bestRank = i, rank
		}
	}
	if best < 0 {
		return Action{}, false
	}
	if bestRank == rankDeadEnd {
		end, _ := all[best].DeadEnd(s.statusOf)
		return Action{Resolve, all[best], ByPerson, end.Reason, end.Command}, true
	}
	return f.action(all[best]), true
}

const (
	rankHeld = iota
	rankGate
	rankReady
	rankUnderWay
	rankStartable
	rankHeldUnstarted
	rankDeadEnd
	rankNone
)

func (f Flow) rank(t *Task, b blocker, taken claims) int {
	switch {
	case t.Hidden, t.Status.Closed(), t.Status == Icebox:
		return rankNone
	case t.Hold == Failed, t.Hold == Question, t.Hold == NeedsReview, t.Hold != "" && t.Status != Planned:
		return rankHeld
	case t.Hold != "":
		return rankHeldUnstarted
	case t.Status == Ready:
		return rankReady
	case f.Stage(t.Status).Owner == ByPerson:
		return rankGate
	case b.kind != unblocked:
		return rankNone
	case t.Status != Planned:
		return rankUnderWay
	}
	if mark, _ := taken.highest(t.Files); mark > 0 {
		return rankNone
	}
	return rankStartable
}

func (f Flow) action(t Task) Action {
	a := Action{Task: t, Owner: f.Stage(t.Status).Owner, Reason: t.ID + " is " + t.state()}
	switch {
	case t.Hold != "":
		a.Kind, a.Owner, a.Command = Resolve, ByPerson, "muster task release "+t.ID
		if t.Hold == Failed {
			a.Command = "muster retry " + t.ID
		}
		if t.HoldReason != "" {
			a.Reason += ": " + t.HoldReason
		}
	case t.Status == Ready:
		a.Kind, a.Command = Land, "muster land "+t.ID
	case a.Owner == ByPerson:
		a.Kind, a.Command = Decide, fmt.Sprintf("muster task move %s %s", t.ID, f.Moves(t.Status)[0])
		a.Reason += ", which is a person's gate"
	case t.Status == Planned:
		a.Kind, a.Reason, a.Command = Start, t.ID+" can start", "muster run --task "+t.ID
	default:
		a.Kind, a.Command = Continue, "muster task show "+t.ID
	}
	return a
}
