package roles

import (
	"cmp"

	"muster/fault"
)

// Tier is how strong a model a task asks for.
type Tier string

// The tiers.
const (
	Low    Tier = "low"
	Medium Tier = "medium"
	High   Tier = "high"
)

// Occupant is the agent that sits in a seat.
type Occupant struct {
	Agent  string `toml:"agent" json:"agent,omitempty"`
	Model  string `toml:"model" json:"model,omitempty"`
	Effort string `toml:"effort" json:"effort,omitempty"`
}

// Seat is flat, or has an occupant for each tier.
type Seat struct {
	Occupant
	Low    *Occupant `toml:"low" json:"low,omitempty"`
	Medium *Occupant `toml:"medium" json:"medium,omitempty"`
	High   *Occupant `toml:"high" json:"high,omitempty"`
}

// Seats are keyed by the seat's name: coder, reviewer or fixer.
type Seats map[string]Seat

// Binding is a resolved seat. Agent is empty where the default agent serves.
type Binding struct {
	Occupant
	Tier Tier `json:"tier"`
	// Rung says what decided: 1, a run's override for seat and tier; 2, its
	// override for the seat; 3, the tiered setting; 4, the flat setting or the default.
	Rung int `json:"rung"`
}

// Resolve finds who sits in a seat for a tier.
func Resolve(overrides, settings Seats, seat string, tier Tier) Binding {
	tier = cmp.Or(tier, Medium)
	ladder := []Occupant{overrides[seat].at(tier), overrides[seat].Occupant, settings[seat].at(tier), settings[seat].Occupant}
	for i, occupant := range ladder {
		if occupant == (Occupant{}) {
			continue
		}
		// A rung that names only a model keeps the agent from the rungs below.
		for _, below := range ladder[i+1:] {
			occupant.Agent = cmp.Or(occupant.Agent, below.Agent)
		}
		return Binding{occupant, tier, i + 1}
	}
	return Binding{Tier: tier, Rung: len(ladder)}
}

func (s Seat) at(tier Tier) Occupant {
	if occupant := map[Tier]*Occupant{Low: s.Low, Medium: s.Medium, High: s.High}[tier]; occupant != nil {
		return *occupant
	}
	return Occupant{}
}

// ParseTier checks a tier's name. The empty name is the default, Medium.
func ParseTier(name string) (Tier, error) {
	switch tier := cmp.Or(Tier(name), Medium); tier {
	case Low, Medium, High:
		return tier, nil
	}
	return "", fault.New(fault.Usage, "unknown tier %q", name).WithHint("use low, medium or high")
}
