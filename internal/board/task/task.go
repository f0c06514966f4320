// Package task defines the work on the board and the rules that govern it:
// which moves are allowed, what may start, and what comes next. Everything
// here is a pure function of its arguments.
package task

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/fault"
)

// Codes of the errors about tasks.
const (
	NotFound     fault.Code = "task_not_found"
	EpicNotFound fault.Code = "epic_not_found"
	Invalid      fault.Code = "invalid_task"
	InvalidMove  fault.Code = "invalid_move"
	InvalidGate  fault.Code = "invalid_gate"
	Cyclic       fault.Code = "dependency_cycle"
)

// Task is one piece of work. Only the title is required.
type Task struct {
	ID         string `json:"id"`
	Title      string `json:"title"`
	Status     Status `json:"status"`
	Hold       Hold   `json:"hold"`
	HoldReason string `json:"hold_reason,omitempty"`
	After      IDs    `json:"after"` // stated prerequisites; see Graph.Prerequisites for all of them
	Epic       string `json:"epic"`
	Role       string `json:"role"`
	Tier       string `json:"tier"`
	Branch     string `json:"branch"`

	Description string    `json:"description,omitempty"`
	Specs       string    `json:"specs,omitempty"`
	InScope     []string  `json:"in_scope,omitempty"`
	OutOfScope  []string  `json:"out_of_scope,omitempty"`
	Criteria    []string  `json:"criteria,omitempty"`
	Checks      []Check   `json:"checks,omitempty"`
	Steps       []Step    `json:"steps,omitempty"`
	Files       []string  `json:"files,omitempty"` // a directory stands for everything in it
	Notes       string    `json:"notes,omitempty"`
	Sections    []Section `json:"sections,omitempty"` // any others that a person wrote

	Priority int       `json:"priority,omitempty"` // higher starts first
	Wave     int       `json:"wave,omitempty"`     // from 1; orders the tasks of one plan and epic
	Source   Source    `json:"source,omitzero"`
	Hidden   bool      `json:"hidden,omitempty"` // a probe or comparison, left out of listings
	Created  time.Time `json:"created,omitzero"`
	Call     string    `json:"-"` // the API call that made it, by which a repeat of that call finds it

	Agent  string `json:"agent,omitempty"` // the person's choice, if any
	Model  string `json:"model,omitempty"`
	Base   string `json:"base,omitempty"`   // the branch it lands on
	Start  string `json:"start,omitempty"`  // the commit its work began from
	Landed string `json:"landed,omitempty"` // the commit that put it on the base
	PR     string `json:"pr,omitempty"`     // the pull request's URL
}

// IDs is a list of task ids. In JSON it is never null.
type IDs []string

// MarshalJSON writes an empty list as [].
func (ids IDs) MarshalJSON() ([]byte, error) {
	if len(ids) == 0 {
		return []byte("[]"), nil
	}
	return json.Marshal([]string(ids))
}

// Step is one line of a task's checklist.
type Step struct {
	Text string `json:"text"`
	Done bool   `json:"done"`
}

// Section is a part of a task's file that muster keeps but does not interpret.
type Section struct {
	Title string `json:"title"`
	Text  string `json:"text"`
}

// Source says where an imported task came from, so that importing again finds it.
type Source struct {
	Plan string `json:"plan"` // the plan's path, relative to the repository if inside it
	Key  string `json:"key"`  // the task's name within the plan
	// State is the status and hold that the plan last gave, so that only a change
	// there overrides what a person has since chosen on the board.
	State string `json:"state,omitempty"`
	// Given has digests of all else that the plan last gave, which tell a person's edits from the plan's text.
	Given string `json:"-"`
}

// Clone returns a copy that shares no memory that can be changed.
func (t Task) Clone() Task {
	t.After = slices.Clone(t.After)
	t.InScope = slices.Clone(t.InScope)
	t.OutOfScope = slices.Clone(t.OutOfScope)
	t.Criteria = slices.Clone(t.Criteria)
	t.Checks = slices.Clone(t.Checks)
	t.Steps = slices.Clone(t.Steps)
	t.Files = slices.Clone(t.Files)
	t.Sections = slices.Clone(t.Sections)
	return t
}

// Outline is a clone without the long text, for a listing.
func (t Task) Outline() Task {
	t.Description, t.Specs, t.Notes = "", "", ""
	t.InScope, t.OutOfScope, t.Criteria, t.Checks, t.Steps, t.Sections = nil, nil, nil, nil, nil, nil
	return t.Clone()
}

// Warnings says what an open task lacks for an agent to do it well.
func (t Task) Warnings() []string {
	if t.Status.Closed() || t.Hidden {
		return nil
	}
	var warnings []string
	if t.Description == "" && t.Specs == "" && len(t.Steps)+len(t.Sections)+len(t.InScope) == 0 {
		warnings = append(warnings, "has no description, so its agent must work from the title")
	}
	if len(t.Criteria)+len(t.Checks) == 0 {
		warnings = append(warnings, "has no acceptance criteria or commands, so nothing says when it is finished")
	}
	return warnings
}

// MaxIDLength bounds an id, which becomes part of paths and branch names.
const MaxIDLength = 64

// ValidID reports whether id is safe as a file name, a branch name and an
// argument: letters, digits, '-' and '_', starting with a letter or digit.
func ValidID(id string) bool {
	for i, r := range id {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		if !alphanumeric && (i == 0 || r != '-' && r != '_') {
			return false
		}
	}
	return id != "" && len(id) <= MaxIDLength
}

// ParsePriority reads a number, or one of the words that trackers use.
func ParsePriority(text string) (int, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	switch word {
	case "urgent", "critical", "p0":
		return 2, nil
	case "high", "p1":
		return 1, nil
	case "", "normal", "medium", "p2":
		return 0, nil
	case "low", "p3":
		return -1, nil
	}
	n, err := strconv.Atoi(word)
	if err != nil {
		return 0, fault.New(Invalid, "unknown priority %q", text).WithHint("use urgent, high, normal, low or a number (higher starts first)")
	}
	return n, nil
}

// SetSteps replaces the steps. One that was there before keeps its tick.
func (t *Task) SetSteps(steps []Step) {
	ticked := map[string]bool{}
	for _, step := range t.Steps {
		ticked[step.Text] = step.Done
	}
	t.Steps = nil
	for _, step := range steps {
		t.Steps = append(t.Steps, Step{Text: step.Text, Done: step.Done || ticked[step.Text]})
	}
}
