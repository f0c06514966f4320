package detect

// Place is where in a muster session a process runs.
type Place struct {
	PaneID      string `json:"pane_id"`
	TabID       string `json:"tab_id"`
	WorkspaceID string `json:"workspace_id"`
	Socket      string `json:"socket"`

	// Set only for a run's agent.
	Run   string `json:"run,omitempty"`
	Role  string `json:"role,omitempty"`
	Brief string `json:"brief,omitempty"`
}

// Inside reads a pane's variables. Any doubt answers false. Whether the server
// behind Socket still lives is for the caller to ask it.
func Inside(getenv func(string) string) (Place, bool) {
	p := Place{
		PaneID:      getenv("MUSTER_PANE_ID"),
		TabID:       getenv("MUSTER_TAB_ID"),
		WorkspaceID: getenv("MUSTER_WORKSPACE_ID"),
		Socket:      getenv("MUSTER_SOCKET"),
		Run:         getenv("MUSTER_RUN"),
		Role:        getenv("MUSTER_ROLE"),
		Brief:       getenv("MUSTER_BRIEF"),
	}
	if getenv("MUSTER_ENV") != "1" || p.PaneID == "" || p.Socket == "" {
		return Place{}, false
	}
	return p, true
}
