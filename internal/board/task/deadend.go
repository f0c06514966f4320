package task

import (
	"cmp"
	"strings"
)

// DeadEnd is a prerequisite that will never be met, and the way past it.
type DeadEnd struct {
	Reason  string
	Command string // what to type
}

// DeadEnd reports whether a planned task names a prerequisite that is cancelled
// or gone. statusOf is empty for an id that is not on the board.
func (t *Task) DeadEnd(statusOf func(id string) Status) (end DeadEnd, found bool) {
	if t.Status != Planned {
		return end, false
	}
	var kept []string
	for _, id := range t.After {
		if status := cmp.Or(statusOf(id), gone); status == Cancelled || status == gone {
			end.Reason = cmp.Or(end.Reason, t.ID+" waits for "+id+", which is "+string(status))
		} else {
			kept = append(kept, id)
		}
	}
	if end.Reason == "" {
		return end, false
	}
	end.Command = "muster task edit " + t.ID + " --after " + cmp.Or(strings.Join(kept, ","), `""`)
	return end, true
}

const gone Status = "not on the board"

func (g *Graph) statusOf(id string) Status {
	if i, ok := g.index[id]; ok {
		return g.tasks[i].Status
	}
	return ""
}
