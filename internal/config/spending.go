package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/fault"
	"muster/internal/base/duration"
	"muster/internal/spend/budget"
	"muster/internal/spend/provider"
	"muster/internal/spend/usage"
	"muster/roles"
)

// Spending has the keys that say what unattended work may cost, and what to do when it is stuck.
type Spending struct {
	Budget    budget.Caps     `toml:"budget"`
	Prices    usage.Prices    `toml:"prices"`
	Providers provider.Policy `toml:"providers"`
	Questions Questions       `toml:"questions"`
	// Notify is a command that is run when a person is needed.
	Notify string `toml:"notify"`
	// Preset names the one of Presets that serves in place of the seats.
	Preset  string                 `toml:"preset"`
	Presets map[string]roles.Seats `toml:"presets"`

	// Overrides are one request's seats.
	Overrides roles.Seats `toml:"-"`
}

// Questions says how an unattended agent's questions are looked into.
type Questions struct {
	Probes    bool              `toml:"probes"`
	ProbeTime duration.Duration `toml:"probe_time"`
}

func defaultSpending() Spending {
	return Spending{Budget: budget.Default(), Providers: provider.Default(), Questions: Questions{true, duration.Duration(time.Minute)}}
}

func (s Spending) checkSpending() error {
	if err := s.Budget.Check(); err != nil {
		return fmt.Errorf("budget.%w", err)
	}
	if err := s.Prices.Check(); err != nil {
		return fmt.Errorf("prices.%w", err)
	}
	if err := s.checkPreset(s.Preset); err != nil {
		return fmt.Errorf("preset: %w", err)
	}
	return within("providers.errors", s.Providers.Errors, 10)
}

func (s Spending) checkPreset(name string) error {
	if _, known := s.Presets[name]; known || name == "" {
		return nil
	}
	if len(s.Presets) == 0 {
		return fmt.Errorf("there is no preset %q, nor any other", name)
	}
	return fmt.Errorf("there is no preset %q; there is %s", name, strings.Join(slices.Sorted(maps.Keys(s.Presets)), ", "))
}

// Seated returns the settings as one request sees them: with its preset, or else the default one, and its overrides.
func (s Settings) Seated(preset string, overrides roles.Seats) (Settings, error) {
	if err := s.checkPreset(preset); err != nil {
		return s, fault.New(fault.Usage, "%w", err).WithHint("declare it in the settings, as [presets.%s.coder]", preset)
	}
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		for _, tier := range roles.Tiers() {
			if agent := roles.Resolve(overrides, nil, name, tier).Agent; agent != "" {
				if _, err := s.Kinds.Get(agent); err != nil {
					return s, err
				}
			}
		}
	}
	if s.Preset, s.Overrides = cmp.Or(preset, s.Preset), overrides; s.Preset != "" {
		s.Seats = s.Presets[s.Preset]
	}
	return s, nil
}

// LintSeats says what is wrong with the seats and with every preset.
func (s Settings) LintSeats() []string { return s.lintSeats(roles.Seats.Lint) }

func (s Settings) lintSeats(find func(roles.Seats, []string) []string) (problems []string) {
	lint := func(prefix string, seats roles.Seats) {
		for _, problem := range find(seats, s.Kinds.Names()) {
			problems = append(problems, prefix+"."+problem)
		}
	}
	lint("seats", s.Seats)
	for _, name := range slices.Sorted(maps.Keys(s.Presets)) {
		lint("presets."+name, s.Presets[name])
	}
	return problems
}
