package work

import (
	"slices"

	"muster/internal/board/task"
	"muster/internal/store"
	"muster/internal/store/record"
	"muster/internal/work/charter"
)

// runs looks up a task's runs.
type runs struct{ store *store.Store }

// author returns the latest run of a task's own role, or the zero Run.
func (r runs) author(t task.Task) (record.Run, error) {
	return r.latest(t.ID, charter.AuthorOf(t))
}

func (r runs) latest(task, role string) (record.Run, error) {
	all, err := r.store.RunsOf(task)
	for _, run := range slices.Backward(all) {
		if run.Role == role {
			return run, nil
		}
	}
	return record.Run{}, err
}

// last returns a task's latest run of any role, or the zero Run.
func (r runs) last(task string) record.Run {
	all, _ := r.store.RunsOf(task) // a store that fails does so louder elsewhere
	if len(all) == 0 {
		return record.Run{}
	}
	return all[len(all)-1]
}

// underWay reports whether a task's latest run has yet to end.
func (r runs) underWay(task string) bool {
	run := r.last(task)
	return run.ID != "" && !run.Outcome.Final()
}
