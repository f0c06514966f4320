package api

import "muster/internal/board/task"

// Awaited is what a task at rest needs of a person.
type Awaited int

// What may be awaited. A task that was only stopped awaits nothing.
const (
	NoPerson Awaited = iota
	AtHold
	AtLanding
	AtGate
)

// Awaits says what the task needs of a person, for every front end alike.
func (w Work) Awaits() Awaited {
	switch {
	case w.Phase != Parked:
		return NoPerson
	case w.Hold != "":
		return AtHold
	case w.Status == task.Ready:
		return AtLanding
	case w.Gate:
		return AtGate
	}
	return NoPerson
}
