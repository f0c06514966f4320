// Package schedule decides what the unattended fleet starts, and when. It is a pure
// function of the stored State, the Rules, a view of the World and a time: it
// reads no clock and starts nothing.
package schedule

import (
	"fmt"
	"slices"
	"time"

	"muster/internal/api"
	"muster/internal/base/hours"
	"muster/internal/config"
	"muster/roles"
)

// Version is that of State's stored form.
const Version = 1

// Rules are the settings, as they bear on scheduling.
type Rules struct {
	config.Fleet
	// Slots is how many authors work at once. The director needs none.
	Slots int
	Roles []Role
}

// Role is a role with its settings applied.
type Role struct {
	roles.Role
	Enabled   bool
	Instances int
	Quiet     hours.Span
}

// State is all that the fleet remembers. It is stored whole, so that a request
// and the tick that serves it can never disagree.
type State struct {
	Version int `json:"version"`
	// Spell is the one under way, or else the last.
	Spell Spell                `json:"spell,omitzero"`
	Pause *Pause               `json:"pause,omitempty"`
	Roles map[string]*Standing `json:"roles,omitempty"`
	Ticks []Tick               `json:"ticks,omitempty"`

	Requests    []api.Request `json:"requests,omitempty"`
	LastRequest int           `json:"last_request,omitempty"`

	Today      Tally     `json:"today,omitzero"`
	LastUpkeep time.Time `json:"last_upkeep,omitzero"`
	// Tip is the base's commit, as last seen.
	Tip string `json:"tip,omitempty"`
	// Triaged is inbox text that a run made no tasks of, and that is not worth paying for again.
	Triaged string `json:"triaged,omitempty"`
	// Land is the answer that a person gave when asked.
	Land config.Land `json:"land,omitempty"`
}

// Spell is one time that the fleet was on.
type Spell struct {
	api.FleetSummary
	On      bool        `json:"on"`
	Options api.Options `json:"options"`
	Until   time.Time   `json:"until,omitzero"`
	// Draining is when it began to end.
	Draining time.Time `json:"draining,omitzero"`
	// Tasks are those that it started.
	Tasks []string `json:"tasks,omitempty"`
	// FirstEvent is where in the trail it began.
	FirstEvent int64 `json:"first_event"`
}

// Pause keeps new ticks from starting, until a time or until it is lifted.
type Pause struct {
	Reason string    `json:"reason,omitempty"`
	Until  time.Time `json:"until,omitzero"`
}

func (p *Pause) over(now time.Time) bool {
	return p != nil && !p.Until.IsZero() && !now.Before(p.Until)
}

// Describe says why, and for how long.
func (p *Pause) Describe(now time.Time) string {
	text := "paused"
	if !p.Until.IsZero() {
		text += " until " + hours.Brief(p.Until, now)
	}
	if p.Reason != "" {
		text += ": " + p.Reason
	}
	return text
}

// Standing is one role's recent past.
type Standing struct {
	LastStart time.Time `json:"last_start,omitzero"`
	LastTask  string    `json:"last_task,omitempty"`
	Last      string    `json:"last,omitempty"`
	// Denied has the commands that its last tick says it was not allowed to run.
	Denied []string `json:"denied,omitempty"`

	// Finding nothing and failing climb separate ladders, so that an outage never looks like a quiet fleet.
	Idles      int       `json:"idles,omitempty"`
	IdleUntil  time.Time `json:"idle_until,omitzero"`
	Errors     int       `json:"errors,omitempty"`
	ErrorUntil time.Time `json:"error_until,omitzero"`

	WakeAt time.Time `json:"wake_at,omitzero"`
	// Woken lets the next tick start within the interval. Summoned lets it start even if nothing calls for it.
	Woken    bool `json:"woken,omitempty"`
	Summoned bool `json:"summoned,omitempty"`

	Pause   *Pause `json:"pause,omitempty"`
	Stopped bool   `json:"stopped,omitempty"`
	Retired bool   `json:"retired,omitempty"`
}

// Tick is a role's turn at one task. It is kept until that has an outcome.
type Tick struct {
	Role string `json:"role"`
	// Task is empty in a Decision if the tick needs a hidden one.
	Task    string `json:"task"`
	Request string `json:"request,omitempty"`
	// Inbox is the text that a triage was given.
	Inbox string `json:"inbox,omitempty"`
	// Upkeep marks a tick that nobody asked for, which counts against the quota.
	Upkeep bool `json:"upkeep,omitempty"`
	// Running is false while it waits to be resumed, after Errors errors or after being stopped.
	Running bool `json:"running"`
	Errors  int  `json:"errors,omitempty"`
}

// Tally counts one day's landings.
type Tally struct {
	Day    string `json:"day"`
	Work   int    `json:"work"`
	Upkeep int    `json:"upkeep"`
}

// Of returns a role's standing, to read or change.
func (s *State) Of(role string) *Standing {
	if s.Roles[role] == nil {
		if s.Roles == nil {
			s.Roles = map[string]*Standing{}
		}
		s.Roles[role] = new(Standing)
	}
	return s.Roles[role]
}

// Tick returns the tick that is at a task, or nil.
func (s *State) Tick(task string) *Tick {
	if i := slices.IndexFunc(s.Ticks, func(t Tick) bool { return t.Task == task }); i >= 0 {
		return &s.Ticks[i]
	}
	return nil
}

// Request returns a request that is in the queue, or nil.
func (s *State) Request(id string) *api.Request {
	if i := slices.IndexFunc(s.Requests, func(r api.Request) bool { return r.ID == id }); i >= 0 {
		return &s.Requests[i]
	}
	return nil
}

// Running lists the tasks of the ticks under way, for one role or with none for all.
func (s *State) Running(role string) (tasks []string) {
	for _, t := range s.Ticks {
		if t.Running && (role == "" || t.Role == role) {
			tasks = append(tasks, t.Task)
		}
	}
	return tasks
}

// Enqueue puts a request at the end of the queue.
func (s *State) Enqueue(request api.NewRequest, now time.Time) api.Request {
	s.LastRequest++
	s.Requests = append(s.Requests, api.Request{ID: fmt.Sprintf("p%d", s.LastRequest), Queued: now, NewRequest: request})
	return s.Requests[len(s.Requests)-1]
}

// Dequeue takes a request out of the queue.
func (s *State) Dequeue(id string) {
	s.Requests = slices.DeleteFunc(s.Requests, func(r api.Request) bool { return r.ID == id })
}

// Mode is whether the fleet starts work.
func (s *State) Mode() api.FleetState {
	switch {
	case !s.Spell.On:
		return api.FleetOff
	case !s.Spell.Draining.IsZero():
		return api.FleetDraining
	case s.Pause != nil:
		return api.FleetPaused
	}
	return api.FleetRunning
}
