package task

import (
	"fmt"
	"slices"
)

// LandMode is what happens to a task that has passed its gates.
type LandMode string

// The ways to land. LandAsk leaves the branch for a person.
const (
	LandAsk   LandMode = "ask"
	LandMerge LandMode = "merge"
	LandPR    LandMode = "pr"
)

// UnmarshalText checks the value.
func (l *LandMode) UnmarshalText(text []byte) error {
	if !slices.Contains([]LandMode{LandAsk, LandMerge, LandPR}, LandMode(text)) {
		return fmt.Errorf("%q is not one of ask, merge and pr", text)
	}
	*l = LandMode(text)
	return nil
}
