package roles

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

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

// PlannerSeat is the one seat that is not named after a role of the lifecycle.
const PlannerSeat = "planner"

// The roles that look into an unattended agent's question.
const (
	ResearchProbe = "probe-research"
	PremiseProbe  = "probe-premise"
)

// Pause as a fallback waits for the agent to recover.
const Pause = "pause"

// LastRung is the flat setting, or the default agent.
const LastRung = 4

// SeatNames lists the seats.
func SeatNames() []string { return []string{Coder, Reviewer, Fixer, PlannerSeat} }

// Tiers lists the tiers, weakest first.
func Tiers() []Tier { return []Tier{Low, Medium, High} }

// Occupant is the agent that sits in a seat.
type Occupant struct {
	Agent  string `toml:"agent" json:"agent"`
	Model  string `toml:"model" json:"model"`
	Effort string `toml:"effort" json:"effort,omitempty"`
	// Fallback serves while this one's provider fails: SEAT, SEAT.TIER, AGENT[:MODEL] or Pause.
	Fallback string `toml:"fallback" json:"fallback,omitempty"`
}

// String is AGENT[:MODEL].
func (o Occupant) String() string { return strings.TrimSuffix(o.Agent+":"+o.Model, ":") }

func parseOccupant(text string) (o Occupant) {
	o.Agent, o.Model, _ = strings.Cut(text, ":")
	return o
}

// Seat is flat, or has an occupant for each tier.
type Seat struct {
	Occupant
	Low    *Occupant `toml:"low" json:"low,omitempty"`
	Medium *Occupant `toml:"medium" json:"medium,omitempty"`
	High   *Occupant `toml:"high" json:"high,omitempty"`
}

func (s *Seat) slot(tier Tier) **Occupant {
	switch tier {
	case Low:
		return &s.Low
	case High:
		return &s.High
	}
	return &s.Medium
}

func (s Seat) at(tier Tier) Occupant { return *cmp.Or(*s.slot(tier), &Occupant{}) }

// Seats are keyed by the seat's name.
type Seats map[string]Seat

// With returns the seats and one more, given as SEAT[.TIER]=AGENT[:MODEL].
func (s Seats) With(text string) (Seats, error) {
	place, who, _ := strings.Cut(text, "=")
	occupant := parseOccupant(who)
	if occupant.Agent == "" {
		return nil, fault.New(fault.Usage, "%q names no agent", text).WithHint("write SEAT[.TIER]=AGENT[:MODEL], as in coder.high=claude:opus")
	}
	name, tier, err := ParsePlace(place)
	if err != nil {
		return nil, err
	}
	seat, seats := s[name], Seats{}
	if tier == "" {
		seat.Occupant = occupant
	} else {
		*seat.slot(tier) = &occupant
	}
	maps.Copy(seats, s)
	seats[name] = seat
	return seats, nil
}

// ParsePlace reads SEAT or SEAT.TIER.
func ParsePlace(text string) (seat string, tier Tier, err error) {
	seat, name, tiered := strings.Cut(text, ".")
	if !slices.Contains(SeatNames(), seat) {
		return "", "", fault.New(fault.Usage, "unknown seat %q", seat).WithHint("the seats are %s", strings.Join(SeatNames(), ", "))
	}
	if tiered {
		tier, err = ParseTier(name)
	}
	return seat, tier, err
}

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
		// A rung that names only a model keeps the agent from the rungs below, and an agent keeps its fallback.
		for _, below := range ladder[i+1:] {
			if occupant.Agent = cmp.Or(occupant.Agent, below.Agent); below.Agent == "" || below.Agent == occupant.Agent {
				occupant.Fallback = cmp.Or(occupant.Fallback, below.Fallback)
			}
		}
		return Binding{occupant, tier, i + 1}
	}
	return Binding{Tier: tier, Rung: LastRung}
}

// Fallbacks lists who stands behind a binding, in order. cycle reports that
// the last one's fallback leads back to another, and so is not followed.
func Fallbacks(overrides, settings Seats, first Binding) (chain []Binding, cycle bool) {
	seen := []Occupant{first.Occupant}
	for at := first; at.Fallback != "" && at.Fallback != Pause; {
		next := Binding{parseOccupant(at.Fallback), at.Tier, at.Rung}
		if seat, tier, err := ParsePlace(at.Fallback); err == nil {
			next = Resolve(overrides, settings, seat, cmp.Or(tier, at.Tier))
		}
		if slices.Contains(seen, next.Occupant) {
			return chain, true
		}
		at, seen, chain = next, append(seen, next.Occupant), append(chain, next)
	}
	return chain, false
}

// Lint says what is wrong with some seats, each problem starting with its key. kinds are the known agents.
func (s Seats) Lint(kinds []string) []string { return s.lint(kinds, true) }

// Misnamed is Lint for seats that are being filled a key at a time, and so may lack a tier.
func (s Seats) Misnamed(kinds []string) []string { return s.lint(kinds, false) }

func (s Seats) lint(kinds []string, whole bool) (problems []string) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if _, tier, err := ParsePlace(name); err != nil || tier != "" {
			problems = append(problems, fmt.Sprintf("%s: there is no such seat; the seats are %s", name, strings.Join(SeatNames(), ", ")))
			continue
		}
		seat := s[name]
		var missing []string
		problems = append(problems, s.lintOccupant(name, Binding{Occupant: seat.Occupant}, kinds)...)
		for _, tier := range Tiers() {
			if seat.at(tier) == (Occupant{}) {
				missing = append(missing, string(tier))
			} else {
				problems = append(problems, s.lintOccupant(name+"."+string(tier), Resolve(nil, s, name, tier), kinds)...)
			}
		}
		if whole && len(missing)%len(Tiers()) != 0 {
			problems = append(problems, fmt.Sprintf("%s: it is tiered, but lacks %s; give all three tiers or none", name, strings.Join(missing, " and ")))
		}
	}
	return problems
}

func (s Seats) lintOccupant(key string, b Binding, kinds []string) (problems []string) {
	if b.Agent != "" && !slices.Contains(kinds, b.Agent) {
		problems = append(problems, fmt.Sprintf("%s.agent: %q is not one of %s", key, b.Agent, strings.Join(kinds, ", ")))
	}
	if _, _, err := ParsePlace(b.Fallback); err != nil && b.Fallback != "" && b.Fallback != Pause && !slices.Contains(kinds, parseOccupant(b.Fallback).Agent) {
		problems = append(problems, fmt.Sprintf("%s.fallback: %q is not a seat, a seat's tier (low, medium, high), an agent or %q", key, b.Fallback, Pause))
	}
	if chain, cycle := Fallbacks(nil, s, b); cycle {
		path := []string{key, b.Fallback}
		for _, link := range chain {
			path = append(path, link.Fallback)
		}
		problems = append(problems, fmt.Sprintf("%s.fallback: the fallbacks form a cycle: %s", key, strings.Join(path, " → ")))
	}
	return problems
}

// ParseTier checks a tier's name. The empty name is the default, Medium.
func ParseTier(name string) (Tier, error) {
	if tier := cmp.Or(Tier(name), Medium); slices.Contains(Tiers(), tier) {
		return tier, nil
	}
	return "", fault.New(fault.Usage, "unknown tier %q", name).WithHint("use low, medium or high")
}
