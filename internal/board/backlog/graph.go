package backlog

import (
	"muster/fault"
	"muster/internal/board"
	"muster/internal/board/task"
)

// Prerequisites are the tasks that one follows. One that had nothing to
// land passes on its own, as it may be done while they are not.
func Prerequisites(b *board.Board, t task.Task) ([]task.Task, error) {
	if len(t.After) == 0 && t.Wave <= 1 {
		return nil, nil
	}
	all, err := b.Tasks()
	if err != nil {
		return nil, err
	}
	graph, seen := task.NewGraph(all), map[string]bool{}
	var found []task.Task
	for next := graph.Prerequisites(t.ID); len(next) > 0; next = next[1:] {
		p := next[0]
		switch {
		case seen[p.ID]:
		case p.Status == task.Done && p.Branch != "" && p.Landed == "":
			next = append(next, graph.Prerequisites(p.ID)...)
		default:
			found = append(found, p)
		}
		seen[p.ID] = true
	}
	return found, nil
}

// DeadEnd says why a task can never start, if that is so.
func DeadEnd(b *board.Board, t task.Task) (task.DeadEnd, bool) {
	return t.DeadEnd(func(id string) task.Status {
		before, err := b.Task(id)
		if err != nil && !fault.Is(err, task.NotFound) {
			return task.Planned // its file can yet be mended
		}
		return before.Status
	})
}
