package record

import (
	"encoding/json"
	"fmt"
	"time"
)

// Usage is what some runs have used. Its cost may be known only in part, so
// show it with [Usage.Cost]; in JSON, cost_usd is null unless all of it is known.
type Usage struct {
	// Input leaves out what was read from or written to the provider's cache.
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_tokens"`
	CacheWrite int64 `json:"cache_write_tokens"`
	// USD is the cost of all but the Unpriced tokens.
	USD      float64 `json:"known_usd"`
	Unpriced int64   `json:"unpriced_tokens"`
	// Unmetered counts turns of which the agent left no record.
	Unmetered int64 `json:"unmetered_turns"`
}

// Plus adds two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		u.Input + v.Input, u.Output + v.Output, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite,
		u.USD + v.USD, u.Unpriced + v.Unpriced, u.Unmetered + v.Unmetered,
	}
}

// Tokens counts tokens of every kind.
func (u Usage) Tokens() int64 { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// Known reports whether USD is the whole cost.
func (u Usage) Known() bool { return u.Unpriced == 0 && u.Unmetered == 0 }

// Cost is "$1.20", "unknown" or "$1.20 + unknown".
func (u Usage) Cost() string {
	switch {
	case u.Known():
		return Dollars(u.USD)
	case u.USD == 0:
		return "unknown"
	}
	return Dollars(u.USD) + " + unknown"
}

// MarshalJSON adds cost_usd.
func (u Usage) MarshalJSON() ([]byte, error) {
	type plain Usage
	whole := struct {
		plain
		Cost *float64 `json:"cost_usd"`
	}{plain: plain(u)}
	if u.Known() {
		whole.Cost = &u.USD
	}
	return json.Marshal(whole)
}

// Dollars shows an amount in cents, or more finely where that would show something as nothing.
func Dollars(usd float64) string {
	if usd > 0 && usd < 0.01 {
		return fmt.Sprintf("$%.4f", max(usd, 0.0001))
	}
	return fmt.Sprintf("$%.2f", usd)
}

// Charge is one response of a model.
type Charge struct {
	// ID is the same however often the response is read.
	ID    string
	At    time.Time
	Model string
	Usage Usage
}

// Account says whose a charge is.
type Account struct {
	Run string
	// Role is the run's own, and Owner its task's: a review is part of what the task cost.
	Role, Owner string
	// Request is the command that asked for the work, which --budget limits.
	Request  string
	Attended bool
}

// Attempt is a run from one briefing to its outcome. A run keeps only its last.
type Attempt struct {
	Account
	At      time.Time
	Outcome Outcome
	Reason  string
	Detail  string
	Worked  time.Duration
}
