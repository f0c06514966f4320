package api

// Operations on the server itself.
var (
	ServerStatus  = Op[None, Server]{Name: "server.status", Repeatable: true, AnyVersion: true, Access: Anyone}
	ServerStart   = Op[None, Server]{Name: "server.start", Repeatable: true, Access: Anyone}
	ServerStop    = Op[StopRequest, Server]{Name: "server.stop", AnyVersion: true, Access: PersonOnly("stop the server, which would end every pane")}
	ServerRestart = Op[RestartRequest, Server]{Name: "server.restart", AnyVersion: true, Access: Unconfined(ErrConfined)}

	// AsPerson fails unless the caller is a person, who may do what the ID says.
	AsPerson = Op[ID, None]{Name: "server.as_person", Repeatable: true, Access: Checked}

	// Watch returns the overview once it differs from the one that the caller has.
	Watch = Op[WatchRequest, Overview]{Name: "server.watch", Repeatable: true, Access: Anyone}
)

// Server describes a server process.
type Server struct {
	Running    bool   `json:"running"`
	PID        int    `json:"pid"`
	KeeperPID  int    `json:"keeper_pid"`
	APIVersion int    `json:"api_version,omitempty"`
	Socket     string `json:"socket"`
	Repository string `json:"repository,omitempty"`
	Panes      int    `json:"panes"`
	Agents     int    `json:"agents"`
	Goroutines int    `json:"goroutines,omitempty"`
}

// StopRequest ends the server and every pane.
type StopRequest struct {
	// Force stops even while agents work.
	Force bool `json:"force"`
}

// RestartRequest replaces the server with one run from Binary, keeping every pane.
type RestartRequest struct {
	Binary string `json:"binary"`
}

// WatchRequest names the overview that the caller has; the zero value has none.
type WatchRequest struct {
	Revision string `json:"revision"`
}

// Overview is what a live view shows.
type Overview struct {
	Revision string  `json:"revision"`
	Agents   []Agent `json:"agents"`
	// Work has each open task that a run was asked for.
	Work []Work `json:"work"`
}
