package record

import "time"

// Slice is some of what one role did for another's tasks, or its own, within a
// quarter of an hour. No time zone's midnight falls inside one.
type Slice struct {
	At          time.Time
	Role, Owner string
	Usage       Usage
	Runs        int
	Landings    int
	Worked      time.Duration
}

// Failure is the attempts of one role that went wrong in one way.
type Failure struct {
	Role    string  `json:"role"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason"`
	Count   int     `json:"count"`
	Hours   float64 `json:"hours_lost"`
	// Run and Detail are those of the latest, at Last.
	Run    string    `json:"run"`
	Detail string    `json:"detail"`
	Last   time.Time `json:"last"`
}
