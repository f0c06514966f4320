package task

import "time"

// Epic groups tasks. Its description is context for the agent of each of them:
// for an imported plan, the text around the tasks.
type Epic struct {
	ID          string    `json:"id"`
	Title       string    `json:"title"`
	Description string    `json:"description,omitempty"`
	Archived    bool      `json:"archived"`
	Source      Source    `json:"source,omitzero"`
	Created     time.Time `json:"created,omitzero"`
	Call        string    `json:"-"` // as Task.Call

	// These come from its tasks and are never stored.
	Status Status `json:"status"`
	Tasks  int    `json:"tasks"` // not counting cancelled ones
	Done   int    `json:"done"`
}

// Derive sets the status and counts of an epic from its tasks' statuses. An
// epic is never ahead of its slowest task.
func (e Epic) Derive(statuses []Status) Epic {
	count := map[Status]int{}
	for _, s := range statuses {
		count[s]++
	}
	e.Tasks, e.Done = len(statuses)-count[Cancelled], count[Done]
	switch e.Tasks {
	case 0:
		e.Status = Planned
		if len(statuses) > 0 {
			e.Status = Cancelled
		}
	case count[Done]:
		e.Status = Done
	case count[Done] + count[Ready]:
		e.Status = Ready
	case count[Icebox]:
		e.Status = Icebox
	case count[Icebox] + count[Planned]:
		e.Status = Planned
	default:
		e.Status = Active
	}
	return e
}
