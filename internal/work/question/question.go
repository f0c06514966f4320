// Package question has agents' questions, and the rules by which one is settled
// with no person: an answers file, then probes' opinions. It is pure.
package question

import (
	"time"

	"muster/fault"
)

// Codes of this package's errors.
const (
	NotFound fault.Code = "question_not_found"
	Invalid  fault.Code = "invalid_question"
)

// Status says whether a question still wants a person.
type Status string

// The statuses.
const (
	Open     Status = "open" // work may have gone on under an assumption
	Answered Status = "answered"
)

// Source says where an answer came from.
type Source string

// The sources.
const (
	ByPerson   Source = "person"
	ByFile     Source = "answers_file"
	ByProbes   Source = "probes"
	Assumption Source = "smallest_scope"
)

// Question is one thing that an agent asked. Only Text is required.
type Question struct {
	ID int `json:"id" yaml:"-"`
	// Text is one line, and Details any Markdown that came with it.
	Text    string `json:"text" yaml:"-"`
	Details string `json:"details,omitempty" yaml:"-"`

	Status Status `json:"status" yaml:"status"`
	Task   string `json:"task,omitempty" yaml:"task,omitempty"`
	Run    string `json:"run,omitempty" yaml:"run,omitempty"`
	Role   string `json:"role,omitempty" yaml:"role,omitempty"`
	// Stakes says why only a person may answer. Holds is set while its task waits for that answer.
	Stakes string `json:"stakes,omitempty" yaml:"stakes,omitempty"`
	Holds  bool   `json:"holds,omitempty" yaml:"holds,omitempty"`

	Answer     string     `json:"answer,omitempty" yaml:"answer,omitempty"`
	By         Source     `json:"answered_by,omitempty" yaml:"answered_by,omitempty"`
	Confidence Confidence `json:"confidence,omitempty" yaml:"confidence,omitempty"`
	// Why has the reasons for an answer that no person gave, or for there being none.
	Why   string    `json:"why,omitempty" yaml:"why,omitempty"`
	Asked time.Time `json:"asked,omitzero" yaml:"asked,omitempty"`
}
