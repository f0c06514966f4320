package api

import (
	"muster/internal/store/record"
	"muster/roles"
)

// Operations on seats, and on the work that got less than it asked of one.
var (
	// SeatsList resolves every seat at every tier.
	SeatsList    = Op[SeatRequest, Seats]{Name: "seats.list", Repeatable: true, Access: Checked}
	SeatsResolve = Op[SeatRequest, Seat]{Name: "seats.resolve", Repeatable: true, Access: Checked}
	// SeatsLint fails, with every problem in its message, if there is any.
	SeatsLint = Op[None, None]{Name: "seats.lint", Repeatable: true, Access: Anyone}

	DowngradeList = Op[DowngradeFilter, Downgrades]{Name: "downgrade.list", Repeatable: true, Access: Anyone}
	DowngradeFlag = Op[FlagRequest, DowngradeResult]{Name: "downgrade.flag", Repeatable: true, Access: Anyone}
	DowngradeSet  = Op[DowngradeChange, DowngradeResult]{Name: "downgrade.set", Repeatable: true, Access: Anyone}
	// DowngradeRerun starts a new task that does the work again.
	DowngradeRerun = Op[RerunRequest, Cursor]{Name: "downgrade.rerun", Access: Checked}
)

// SeatRequest asks who would sit in a seat, given a run's options.
type SeatRequest struct {
	Seat string `json:"seat,omitempty"`
	Options
}

// Seat is who sits in a seat at one tier.
type Seat struct {
	Seat      string          `json:"seat"`
	Binding   roles.Binding   `json:"binding"`
	Fallbacks []roles.Binding `json:"fallbacks"`
	// Serving is the fallback that takes new runs, while there is one.
	Serving *roles.Binding `json:"serving,omitempty"`
}

// Seats lists seats.
type Seats struct {
	Seats   []Seat   `json:"seats"`
	Preset  string   `json:"preset,omitempty"`
	Presets []string `json:"presets"`
}

// DowngradeFilter narrows a listing. Project is another project's name.
type DowngradeFilter struct {
	Plan        string                 `json:"plan,omitempty"`
	Project     string                 `json:"project,omitempty"`
	AllProjects bool                   `json:"all_projects,omitempty"`
	Status      record.DowngradeStatus `json:"status,omitempty"`
}

// Downgrades lists downgrades, by priority and then age.
type Downgrades struct {
	Downgrades []record.Downgrade `json:"downgrades"`
}

// DowngradeResult is one downgrade.
type DowngradeResult struct {
	Downgrade record.Downgrade `json:"downgrade"`
}

// FlagRequest marks a run as weaker than its task needed.
type FlagRequest struct {
	Run  string `json:"run"`
	Note string `json:"note"`
}

// DowngradeChange sets the fields that it has.
type DowngradeChange struct {
	ID       string                 `json:"id"`
	Status   record.DowngradeStatus `json:"status,omitempty"`
	Priority *int                   `json:"priority,omitempty"`
	Note     string                 `json:"note,omitempty"`
}

// RerunRequest does a downgrade's work again. The tier defaults to the one that was asked for.
type RerunRequest struct {
	ID string `json:"id"`
	Options
}
