package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"muster/internal/base/duration"
	"muster/internal/base/hours"
	"muster/roles"
)

// MaxInstances is the most ticks that one role runs at once.
const MaxInstances = 8

// Fleet is the [fleet] table: how the unattended fleet paces itself.
type Fleet struct {
	QuietHours hours.Span `toml:"quiet_hours"`
	// Upkeep turns on every upkeep role that is not turned off by name.
	Upkeep           bool `toml:"upkeep"`
	UpkeepAfter      int  `toml:"upkeep_after"`       // tasks done in a new project before any upkeep
	UpkeepPerLanding int  `toml:"upkeep_per_landing"` // upkeep landings that each landing of work earns that day
	UpkeepPerDay     int  `toml:"upkeep_per_day"`     // and those that a day has anyway

	IdleRest    duration.Duration `toml:"idle_rest"`    // the first rest after a tick with nothing to do
	ErrorRest   duration.Duration `toml:"error_rest"`   // the first rest after an error
	ErrorStreak int               `toml:"error_streak"` // errors in a row that pause a role
	Drain       duration.Duration `toml:"drain"`        // for runs to end once the fleet has

	MinFree      Size              `toml:"min_free"`
	ReclaimAfter duration.Duration `toml:"reclaim_after"`
}

// Role is a [roles.NAME] table. What it leaves out comes from the role's own file.
type Role struct {
	Enabled    *bool             `toml:"enabled"`
	Instances  *int              `toml:"instances"`
	Interval   duration.Duration `toml:"interval"`
	QuietHours hours.Span        `toml:"quiet_hours"`
	Tier       roles.Tier        `toml:"tier"`
}

func defaultFleet() Fleet {
	return Fleet{
		UpkeepAfter: 5, UpkeepPerLanding: 2, UpkeepPerDay: 12,
		IdleRest: duration.Duration(2 * time.Minute), ErrorRest: duration.Duration(30 * time.Second), ErrorStreak: 5,
		Drain: duration.Duration(30 * time.Minute), MinFree: humanize.GByte, ReclaimAfter: duration.Duration(72 * time.Hour),
	}
}

func (s *Settings) checkFleet() error {
	err := within("fleet.error_streak", s.Fleet.ErrorStreak, 100)
	for key, count := range map[string]int{
		"upkeep_after": s.Fleet.UpkeepAfter, "upkeep_per_landing": s.Fleet.UpkeepPerLanding, "upkeep_per_day": s.Fleet.UpkeepPerDay,
	} {
		if count < 0 {
			return fmt.Errorf("fleet.%s: %d is negative", key, count)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Roles)) {
		role := s.Roles[name]
		if _, bad := roles.ParseTier(string(role.Tier)); bad != nil {
			return fmt.Errorf("roles.%s.tier: %q is not one of low, medium and high", name, role.Tier)
		}
		switch {
		case role.Instances == nil:
		case name == roles.Feature || name == roles.Bugfix:
			err = cmp.Or(err, within("roles."+name+".instances", *role.Instances, MaxInstances))
		case *role.Instances != 1:
			return fmt.Errorf("roles.%s.instances: only feature and bugfix can have more than one", name)
		}
	}
	return err
}

// Size is a number of bytes, written as "2GB" or "500 MiB".
type Size uint64

func (s Size) String() string { return humanize.Bytes(uint64(s)) }

// MarshalText implements encoding.TextMarshaler.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	count, err := humanize.ParseBytes(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a size; write it as 2GB or 500MB", text)
	}
	*s = Size(count)
	return nil
}
