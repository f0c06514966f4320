package charter

import (
	"slices"

	"muster/internal/board/task"
	"muster/roles"
)

// First marks a new project's first task.
func First() task.Source { return task.Source{Plan: "(init)", Key: "first"} }

// FirstOf finds that task on a board. It is nil for an adopted project.
func FirstOf(all []task.Task) *task.Task {
	if i := slices.IndexFunc(all, func(t task.Task) bool { return t.Source == First() }); i >= 0 {
		return &all[i]
	}
	return nil
}

// BeforeFirst reports whether a role can work in a project that has no check yet, as it only files tasks.
func BeforeFirst(role string) bool { return role == roles.Director || role == roles.Triage }

// Follows reports whether a task that is about to start must come after the first
// task, which may be nil. Until that has landed, only its branch has the check.
func Follows(t task.Task, first *task.Task) bool {
	switch {
	case first == nil, first.Status.Closed(), first.Status == task.Icebox:
		return false
	case t.ID == first.ID, t.Branch != "", t.Status.Closed(), slices.Contains(first.After, t.ID):
		return false
	}
	return first.Status == task.Ready || !BeforeFirst(t.Role)
}
