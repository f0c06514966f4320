// Package budget decides whether a run may spend more. It is pure: the caller
// gives it the caps, what has been spent, and a time, whose zone says when the day ends.
package budget

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"muster/internal/base/hours"
	"muster/internal/store/record"
)

// WarnAt is the share of a cap at which a person is told.
const WarnAt = 0.8

// Caps limit what unattended runs spend in a day, in US dollars.
type Caps struct {
	Daily float64            `toml:"daily" json:"daily"`
	Roles map[string]float64 `toml:"roles" json:"roles,omitempty"`
	// Tokens with no known price use up the daily cap, and any other cap in proportion.
	Tokens int64 `toml:"tokens" json:"tokens"`
	// Turns do the same for agents that leave no record of their tokens.
	Turns int64 `toml:"turns" json:"turns"`
}

// Default returns the caps of a user who has set none.
func Default() Caps { return Caps{Daily: 50, Tokens: 50_000_000, Turns: 2000} }

// Check returns an error that starts with the bad key.
func (c Caps) Check() error {
	if err := CheckAmount(c.Daily); err != nil {
		return fmt.Errorf("daily: %w", err)
	}
	if c.Tokens < 1 {
		return fmt.Errorf("tokens: %d is not above zero", c.Tokens)
	}
	if c.Turns < 1 {
		return fmt.Errorf("turns: %d is not above zero", c.Turns)
	}
	for _, role := range slices.Sorted(maps.Keys(c.Roles)) {
		if err := CheckAmount(c.Roles[role]); err != nil {
			return fmt.Errorf("roles.%s: %w", role, err)
		}
	}
	return nil
}

// CheckAmount refuses what cannot be a cap. Zero is refused, as some would mean "nothing" by it and others "no limit".
func CheckAmount(usd float64) error {
	if !(usd > 0) || math.IsInf(usd, 0) {
		return fmt.Errorf("%v is not a number of dollars above zero", usd)
	}
	return nil
}

// Kind names a cap. It is also the reason of a run that the cap stops.
type Kind string

// The kinds of cap.
const (
	Daily   Kind = "daily_cap"
	Role    Kind = "role_cap"
	Request Kind = "budget"
)

// Gauge is spending against one cap.
type Gauge struct {
	Kind  Kind         `json:"kind"`
	Role  string       `json:"role,omitempty"`
	Cap   float64      `json:"cap_usd"`
	Spent record.Usage `json:"spent"`
	// Share is 1 or more once the cap is reached.
	Share float64 `json:"share"`
}

// Gauge measures spending against the cap of a kind: the daily one, or a role's. Use [Caps.OfRequest] for --budget.
func (c Caps) Gauge(role string, spent record.Usage) Gauge {
	if role == "" {
		return c.measure(Gauge{Kind: Daily, Cap: c.Daily, Spent: spent})
	}
	return c.measure(Gauge{Kind: Role, Role: role, Cap: c.Roles[role], Spent: spent})
}

// OfRequest measures spending against the budget of one command.
func (c Caps) OfRequest(usd float64, spent record.Usage) Gauge {
	return c.measure(Gauge{Kind: Request, Cap: usd, Spent: spent})
}

func (c Caps) measure(g Gauge) Gauge {
	if g.Cap > 0 {
		unknown := float64(g.Spent.Unpriced)/float64(c.Tokens) + float64(g.Spent.Unmetered)/float64(max(c.Turns, 1))
		g.Share = (g.Spent.USD + unknown*c.Daily) / g.Cap
	}
	return g
}

// Name is the cap in words, with its setting.
func (g Gauge) Name() string {
	switch g.Kind {
	case Daily:
		return "the daily cap of " + record.Dollars(g.Cap) + " (budget.daily)"
	case Role:
		return "the " + g.Role + " role's cap of " + record.Dollars(g.Cap) + " (budget.roles." + g.Role + ")"
	}
	return "the budget of " + record.Dollars(g.Cap) + " (--budget)"
}

func (g Gauge) String() string {
	spent := g.Spent.Cost()
	if g.Spent.Unpriced > 0 {
		spent += fmt.Sprintf(", with %d tokens of no known price (budget.tokens)", g.Spent.Unpriced)
	}
	if g.Spent.Unmetered > 0 {
		spent += fmt.Sprintf(", with %d turns that left no record (budget.turns)", g.Spent.Unmetered)
	}
	if g.Share >= 1 {
		return g.Name() + " is reached; spent: " + spent
	}
	return fmt.Sprintf("%d%% of %s is used; spent: %s", int(g.Share*100), g.Name(), spent)
}

// Decision says whether a run may go on. The zero value lets it.
type Decision struct {
	// Reached is the cap in the way, or nil.
	Reached *Gauge
	// Until is when that cap lifts. It is zero for a request's budget, which never does.
	Until time.Time
	// Near has the other caps that are past WarnAt.
	Near []Gauge
}

// Decide judges a run by the caps that apply to it. One that never lifts comes first.
func Decide(now time.Time, gauges ...Gauge) (d Decision) {
	for _, g := range gauges {
		switch {
		case g.Share >= 1 && (d.Reached == nil || g.Kind == Request):
			d.Reached = &g
		case g.Share >= WarnAt && g.Share < 1:
			d.Near = append(d.Near, g)
		}
	}
	if d.Reached != nil && d.Reached.Kind != Request {
		_, d.Until = hours.Day(now)
	}
	return d
}
