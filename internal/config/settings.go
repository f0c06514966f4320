// Package config reads settings: the user's own, overlaid by the project's.
// Settings that can run a command, loosen a gate or spend money count only in
// a trusted repository.
package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/detect"
	"muster/dispatch"
	"muster/internal/base/duration"
	"muster/internal/board/task"
	"muster/roles"
)

// Land is the setting land. Its type lives with tasks, so that the API can name it without this package.
type Land = task.LandMode

// The values of land.
const (
	LandAsk   = task.LandAsk
	LandMerge = task.LandMerge
	LandPR    = task.LandPR
)

// NoCheck as the check lets work land automatically without one.
const NoCheck = "none"

// Settings mirrors config.toml.
type Settings struct {
	Agent       string               `toml:"agent"`
	Base        string               `toml:"base"`
	Check       string               `toml:"check"`
	Setup       string               `toml:"setup"`
	Permissions dispatch.Permissions `toml:"permissions"`
	Allow       []string             `toml:"allow"`
	Writable    []string             `toml:"writable"`
	Readable    []string             `toml:"readable"`
	Land        Land                 `toml:"land"`
	Review      *bool                `toml:"review"`
	Parallel    int                  `toml:"parallel"`
	Scrollback  int                  `toml:"scrollback"`

	Confine Confine                `toml:"confine"`
	Limits  Limits                 `toml:"limits"`
	Gates   []task.Gate            `toml:"gates"`
	Agents  map[string]detect.Kind `toml:"agents"`
	Seats   roles.Seats            `toml:"seats"`
	Fleet   Fleet                  `toml:"fleet"`
	Roles   map[string]Role        `toml:"roles"`

	Spending
	Session Session            `toml:"session"`
	Keys    map[string]KeyList `toml:"keys"`

	// These are derived from the keys above.
	Kinds detect.Kinds `toml:"-"`
	Flow  task.Flow    `toml:"-"`
	// LandChosen is set if a file gives land, rather than the default.
	LandChosen bool `toml:"-"`
}

// Confine says whose writes muster confines.
type Confine struct {
	Agents   bool `toml:"agents"`   // at the level work
	Commands bool `toml:"commands"` // the setup and checks
}

// Limits bound every part of a run.
type Limits struct {
	Start   duration.Duration `toml:"start"`   // for an agent to be ready
	Silence duration.Duration `toml:"silence"` // for a working agent to print nothing
	Run     duration.Duration `toml:"run"`     // for one briefing, from delivery to result
	Command duration.Duration `toml:"command"` // for a checkout, the setup, or one check
	Grace   duration.Duration `toml:"grace"`   // for a person to answer a headless run's dialog
	Sleep   duration.Duration `toml:"sleep"`   // before an agent parked on finished work is put to sleep
	Checks  int               `toml:"checks"`  // checks at once
}

// Stated limits on the settings.
const (
	MaxParallel   = 128
	MaxScrollback = 1_000_000
)

// DefaultSleep is how long a parked agent stays awake.
const DefaultSleep = 10 * time.Minute

func defaults() Settings {
	return Settings{
		Spending:   defaultSpending(),
		Land:       LandAsk,
		Confine:    Confine{Agents: true, Commands: true},
		Parallel:   3,
		Scrollback: 10_000,
		Fleet:      defaultFleet(),
		Limits: Limits{
			Start:   duration.Duration(time.Minute),
			Silence: duration.Duration(30 * time.Minute),
			Run:     duration.Duration(4 * time.Hour),
			Command: duration.Duration(30 * time.Minute),
			Grace:   duration.Duration(15 * time.Second),
			Sleep:   duration.Duration(DefaultSleep),
			Checks:  2,
		},
	}
}

// CheckCommand is the check to run, or "".
func (s Settings) CheckCommand() string {
	if s.Check == NoCheck {
		return ""
	}
	return s.Check
}

// Reviews reports whether work that lands in the given way gets a reviewer.
func (s Settings) Reviews(land Land) bool {
	if s.Review != nil {
		return *s.Review
	}
	return land != LandAsk
}

// derive checks the values and fills in what follows from them.
func (s *Settings) derive() (err error) {
	if err := cmp.Or(
		within("parallel", s.Parallel, MaxParallel),
		within("scrollback", s.Scrollback, MaxScrollback),
		within("limits.checks", s.Limits.Checks, MaxParallel),
		s.checkSpending(),
		s.checkFleet(),
	); err != nil {
		return err
	}
	if err := s.Session.check(); err != nil {
		return err
	}
	if s.Kinds, err = detect.Builtin().Overlay(s.Agents); err != nil {
		return err
	}
	if s.Flow, err = task.NewFlow(s.Gates); err != nil {
		return fmt.Errorf("gates: %w", err)
	}
	if _, known := s.Kinds[s.Agent]; !known && s.Agent != "" {
		return fmt.Errorf("agent: %q is not one of %s", s.Agent, strings.Join(slices.Sorted(maps.Keys(s.Kinds)), ", "))
	}
	return nil
}

func within(key string, value, most int) error {
	if value < 1 || value > most {
		return fmt.Errorf("%s: %d is not between 1 and %d", key, value, most)
	}
	return nil
}
