package record

import (
	"fmt"
	"slices"
	"time"

	"muster/roles"
)

// Cause is why a downgrade was recorded.
type Cause string

// The causes.
const (
	Untiered   Cause = "untiered" // a tier was asked for, and the seat has none
	OnFallback Cause = "fallback"
	Flagged    Cause = "flagged" // by a person
)

// DowngradeStatus is what a person has done about a downgrade.
type DowngradeStatus string

// The statuses.
const (
	Open      DowngradeStatus = "open"
	Requeued  DowngradeStatus = "requeued"
	Resolved  DowngradeStatus = "resolved"
	Dismissed DowngradeStatus = "dismissed"
)

// UnmarshalText checks the value, which may be empty.
func (s *DowngradeStatus) UnmarshalText(text []byte) error {
	if !slices.Contains([]DowngradeStatus{"", Open, Requeued, Resolved, Dismissed}, DowngradeStatus(text)) {
		return fmt.Errorf("%q is not one of open, requeued, resolved and dismissed", text)
	}
	*s = DowngradeStatus(text)
	return nil
}

// Downgrade is work that may have had a weaker model than it needed.
type Downgrade struct {
	ID      string `json:"id"`
	Project string `json:"project"`
	Plan    string `json:"plan,omitempty"`
	Task    string `json:"task"`
	Title   string `json:"title"`
	Run     string `json:"run"`
	Cause   Cause  `json:"cause"`

	Asked roles.Tier    `json:"asked"`
	Got   roles.Binding `json:"got"`

	Note     string          `json:"note,omitempty"`
	Priority int             `json:"priority"`
	Status   DowngradeStatus `json:"status"`
	// Rerun is the task that does the work again.
	Rerun string    `json:"rerun,omitempty"`
	At    time.Time `json:"at"`
}
