package api

import (
	"time"

	"muster/internal/board/task"
	"muster/internal/spend/audit"
	"muster/internal/spend/budget"
	"muster/internal/spend/provider"
	"muster/internal/store/record"
)

// Operations that say what was done, and at what cost.
var (
	SpendToday = Op[None, Spend]{Name: "spend.today", Repeatable: true, Access: Anyone}
	// AuditReport has usage by day and role, and the failures.
	AuditReport = Op[AuditRequest, Audit]{Name: "audit.report", Repeatable: true, Access: Anyone}
	// AuditReset starts a new window, and returns the report on the old one. It frees nothing of a cap.
	AuditReset = Op[None, Audit]{Name: "audit.reset", Access: Anyone}
	History    = Op[Search, Runs]{Name: "history.list", Repeatable: true, Access: Anyone}
	// HistoryShow takes a run's id, or a task's for its author's run.
	HistoryShow = Op[ID, Trail]{Name: "history.show", Repeatable: true, Access: Anyone}
	Logs        = Op[LogsRequest, Events]{Name: "logs", Repeatable: true, Access: Anyone}
)

// Spend is what unattended runs have used today, and what keeps them waiting.
type Spend struct {
	Daily budget.Gauge `json:"daily"`
	// Roles has those with a cap of their own.
	Roles  []budget.Gauge `json:"roles"`
	Resets time.Time      `json:"resets"`
	// Outages are the agents that are out of their seats now.
	Outages []Outage `json:"outages"`
}

// Outage is an agent that is not used until a time.
type Outage struct {
	provider.Outage
	Until time.Time `json:"until"`
}

// AuditRequest asks about the time since Since, or else since the last reset.
type AuditRequest struct {
	Since time.Time `json:"since,omitzero"`
}

// Audit is a report on a window of time.
type Audit struct {
	Since time.Time `json:"since,omitzero"`
	audit.Totals
	// Failures are ranked by the agent-hours that they cost.
	Failures []record.Failure `json:"failures"`
	Today    Spend            `json:"today"`
}

// Search narrows runs or events to the newest Limit that match; 0 is 50.
type Search struct {
	Task  string    `json:"task,omitempty"`
	Role  string    `json:"role,omitempty"`
	Since time.Time `json:"since,omitzero"`
	Grep  string    `json:"grep,omitempty"`
	Limit int       `json:"limit,omitempty"`
}

// Runs lists runs, oldest first.
type Runs struct {
	Runs []record.Run `json:"runs"`
	// Titles are their tasks', by id.
	Titles map[string]string `json:"titles"`
}

// Trail is a run, with all that happened to its task.
type Trail struct {
	Run      record.Run        `json:"run"`
	Task     task.Task         `json:"task,omitzero"`
	Events   []record.Event    `json:"events"`
	Evidence []record.Evidence `json:"evidence"`
}

// LogsRequest asks for the newest events or, with Follow, waits for any after the id After.
type LogsRequest struct {
	Search
	Follow bool  `json:"follow,omitempty"`
	After  int64 `json:"after,omitempty"`
}

// Events lists events, oldest first. Next is the After that continues from them.
type Events struct {
	Events []record.Event `json:"events"`
	Next   int64          `json:"next"`
}
