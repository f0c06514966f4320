package task

import (
	"cmp"
	"fmt"
	"slices"
)

// Wait says why a planned task cannot start.
type Wait struct {
	Task   string `json:"task"`
	On     string `json:"on,omitempty"` // the task in its way, if any
	Reason string `json:"reason"`
	// Stuck means that finishing the work under way and the wanted tasks will
	// not free it: a person has to act.
	Stuck bool `json:"stuck"`
}

// Startable returns the planned tasks that can start now, and why each other
// planned task waits. It considers only those that want accepts (nil is all),
// but all must be the whole board.
//
// No two of them name the same file, so any prefix can start together. They are
// ordered by priority, then by the longest chain of work waiting on them, which
// shortens a parallel run, then as on the board.
func Startable(all []Task, want func(Task) bool) (start []Task, waiting []Wait) {
	s := newSchedule(all, want)
	var free []int
	for i := range all {
		if !s.wanted[i] {
			continue
		}
		if s.blockers[i].kind == unblocked && all[i].Hold == "" {
			free = append(free, i)
		} else {
			waiting = append(waiting, s.wait(i))
		}
	}
	slices.SortFunc(free, s.compare)
	taken := claimsInProgress(all)
	for _, i := range free {
		t := &all[i]
		if mark, file := taken.highest(t.Files); mark > 0 {
			other := &all[mark-1]
			waiting = append(waiting, Wait{t.ID, other.ID, fmt.Sprintf("waits for %s, which also changes %s", other.ID, file), other.Hold != ""})
			continue
		}
		taken.add(t.Files, i+1)
		start = append(start, *t)
	}
	return start, waiting
}

func (t *Task) claimsFiles() bool { return t.Status.InProgress() && !t.Hold.abandoned() && !t.Hidden }

// claimsInProgress marks each file being changed with its task's index plus one.
func claimsInProgress(all []Task) claims {
	taken := newClaims()
	for i := range all {
		if all[i].claimsFiles() {
			taken.add(all[i].Files, i+1)
		}
	}
	return taken
}

// blockKind is how firmly a node is kept from starting; a higher one is firmer.
type blockKind uint8

const (
	unblocked blockKind = iota
	pending             // by work that is on its way
	stuck               // by a task that nothing is going to finish
	missing             // by an id that is not on the board
	circular
)

type blocker struct {
	kind  blockKind
	on    int // the prerequisite
	cause int // the task at the root of it
}

type schedule struct {
	*Graph
	wanted   []bool    // by task: planned, and asked for
	blockers []blocker // by node
	chain    []int     // by node: the longest run of wanted tasks that follows it
}

func newSchedule(all []Task, want func(Task) bool) *schedule {
	g := NewGraph(all)
	s := &schedule{g, make([]bool, len(all)), make([]blocker, len(g.needs)), make([]int, len(g.needs))}
	for i := range all {
		s.wanted[i] = all[i].Status == Planned && (want == nil || want(all[i]))
	}
	order, _ := g.sorted()
	seen := make([]bool, len(g.needs))
	for _, node := range order {
		if g.isTask(node) && s.absent(node) != "" {
			s.blockers[node] = blocker{missing, node, node}
		}
		for _, need := range g.needs[node] {
			if b := s.blockedBy(need, node, seen[need]); b.kind > s.blockers[node].kind {
				s.blockers[node] = b
			}
		}
		seen[node] = true
	}
	for _, node := range slices.Backward(order) {
		length := s.chain[node]
		if g.isTask(node) {
			if !s.wanted[node] {
				continue
			}
			length++
		}
		for _, need := range g.needs[node] {
			s.chain[need] = max(s.chain[need], length)
		}
	}
	return s
}

// absent returns a prerequisite of task i that is not on the board, or "".
func (s *schedule) absent(i int) string {
	for _, id := range s.tasks[i].After {
		if _, ok := s.index[id]; !ok {
			return id
		}
	}
	return ""
}

// blockedBy says how need, already judged if seen, keeps node from starting.
func (s *schedule) blockedBy(need, node int, seen bool) blocker {
	if !s.isTask(need) {
		if !seen {
			return blocker{circular, node, node}
		}
		return s.blockers[need]
	}
	t := &s.tasks[need]
	switch {
	case t.Status == Done, t.Status == Ready && !t.Hold.abandoned():
		return blocker{}
	case t.Hold != "", !t.Status.InProgress() && !s.wanted[need]:
		return blocker{stuck, need, need}
	case t.Status.InProgress():
		return blocker{pending, need, need}
	case !seen:
		return blocker{circular, need, need}
	case s.blockers[need].kind > pending:
		return blocker{s.blockers[need].kind, need, s.blockers[need].cause}
	}
	return blocker{pending, need, need}
}

func (s *schedule) compare(i, j int) int {
	return cmp.Or(cmp.Compare(s.tasks[j].Priority, s.tasks[i].Priority), cmp.Compare(s.chain[j], s.chain[i]), cmp.Compare(i, j))
}

// wait explains task i, which is held or blocked.
func (s *schedule) wait(i int) Wait {
	t, b := &s.tasks[i], s.blockers[i]
	switch {
	case t.Hold != "":
		return Wait{Task: t.ID, Reason: "is " + t.state(), Stuck: true}
	case b.kind == circular:
		return Wait{Task: t.ID, Reason: "waits on a cycle of prerequisites", Stuck: true}
	case b.kind == missing && b.cause == i:
		return Wait{t.ID, s.absent(i), "waits for " + s.absent(i) + ", which is not on the board", true}
	}
	on, cause := &s.tasks[b.on], &s.tasks[b.cause]
	reason := "waits for " + on.ID
	if !slices.Contains(t.After, on.ID) {
		reason += fmt.Sprintf(" in wave %d", on.Wave)
	}
	if on != cause {
		reason += " and so for " + cause.ID
	}
	switch {
	case b.kind == missing:
		reason += ", which names a task that is not on the board"
	case b.kind == stuck && cause.Status == Planned && cause.Hold == "":
		reason += ", which is planned but not part of this run"
	default:
		reason += ", which is " + cause.state()
	}
	return Wait{t.ID, on.ID, reason, b.kind > pending}
}

// state completes the sentence "the task is …".
func (t *Task) state() string {
	switch {
	case t.Hold != "":
		return "held (" + string(t.Hold) + ")"
	case t.Status == Planned, t.Status == Active, t.Status == Ready, t.Status.Closed():
		return string(t.Status)
	}
	return "in " + string(t.Status)
}
