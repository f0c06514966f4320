package api

import (
	"muster/dispatch"
	"muster/fault"
	"muster/panes/layout"
	"muster/panes/screen"
)

// Attach opens a live view of the panes. The connection then carries frames: see Frame.
var Attach = Op[AttachRequest, Attached]{Name: "attach", Repeatable: true, Access: Unconfined(ForUnconfined("attach, as it could then type into any pane"))}

// AttachRequest says where a client starts, and how much room it has for panes.
type AttachRequest struct {
	// Target is an agent, run, task or pane; with none, the focused pane.
	Target string `json:"target"`
	Watch  bool   `json:"watch"`
	Take   bool   `json:"take"`
	// Again marks a client that lost its server. Its target may be gone, and it needs no new shell.
	Again  bool `json:"again"`
	Width  int  `json:"width"`
	Height int  `json:"height"`
}

// Attached is what a client needs to know of a project to offer work in it.
type Attached struct {
	Project    string `json:"project"`
	Repository bool   `json:"repository"`
	// Remote is set if the repository has one to push to.
	Remote bool `json:"remote"`
	// Kinds are the agents that can be started, the default first.
	Kinds       []string             `json:"kinds"`
	Permissions dispatch.Permissions `json:"permissions,omitempty"`
	Base        string               `json:"base"`
	// History has the latest prompts written in a session, oldest first.
	History []string `json:"history"`
}

// Scene is what one client sees. Each client has its own focus.
type Scene struct {
	Workspaces []WorkspaceOutline `json:"workspaces"`
	Workspace  string             `json:"workspace_id"`
	Tab        string             `json:"tab_id"`
	Focus      string             `json:"pane_id"`
	Panes      []ShownPane        `json:"panes"`
	Borders    []layout.Border    `json:"borders"`
	Zoomed     bool               `json:"zoomed"`
	Watching   bool               `json:"watching"`
	Holding    bool               `json:"holding"`
	Copy       *CopyState         `json:"copy"`
	// Synced is the N of the last Sync command, so the scene is from after it.
	Synced int `json:"synced"`
}

// WorkspaceOutline is a workspace and all that it holds.
type WorkspaceOutline struct {
	ID    string       `json:"id"`
	Label string       `json:"label"`
	Task  string       `json:"task"`
	Focus string       `json:"focus"`
	Tabs  []TabOutline `json:"tabs"`
}

// TabOutline is a tab and its panes.
type TabOutline struct {
	ID    string        `json:"id"`
	Label string        `json:"label"`
	Focus string        `json:"focus"`
	Panes []PaneOutline `json:"panes"`
}

// PaneOutline names a pane: by its label, or else by what runs in it.
type PaneOutline struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

// ShownPane is a pane on a client's screen.
type ShownPane struct {
	PaneOutline
	Rect  layout.Rect `json:"rect"`
	Title string      `json:"title"`
	Exit  *int        `json:"exit_status"`
	// Cropped is set when the terminal is larger than Rect.
	Cropped bool `json:"cropped"`
}

// CopyState describes copy mode.
type CopyState struct {
	// Back is how many of the History rows the view has scrolled up by.
	Back      int  `json:"back"`
	History   int  `json:"history"`
	Selecting bool `json:"selecting"`
	// Casual is set when the mouse began it, so that typing ends it.
	Casual bool `json:"casual"`
	// Prompt is a search being typed, after its / or ?.
	Prompt string `json:"prompt"`
}

// Verb is what a Command does, to the client's focused pane unless it says otherwise.
type Verb string

// The verbs, with the fields that each one reads.
const (
	Resize       Verb = "resize"    // Width, Height
	SetPalette   Verb = "palette"   // Palette
	SetPresent   Verb = "present"   // On: a person is looking at the panes
	Remember     Verb = "remember"  // Text: a prompt, for the history
	Sync         Verb = "sync"      // N
	GoTo         Verb = "go-to"     // ID: a pane
	GoToward     Verb = "go-toward" // Direction
	GoToTab      Verb = "go-to-tab" // N, from 1
	StepPane     Verb = "step-pane" // N: 1 or -1, as for the next three
	StepTab      Verb = "step-tab"
	StepSpace    Verb = "step-workspace"
	SwapPane     Verb = "swap-pane"
	LastPane     Verb = "last-pane"
	LastTab      Verb = "last-tab"
	SplitPane    Verb = "split" // Direction
	NewTab       Verb = "new-tab"
	NewWorkspace Verb = "new-workspace"
	ResizePane   Verb = "resize-pane" // Direction, N
	ZoomPane     Verb = "zoom"
	BreakPane    Verb = "break-pane"
	NextLayout   Verb = "next-layout"
	Rename       Verb = "rename" // ID: a pane, tab or workspace; Text
	ClosePane    Verb = "close-pane"
	CloseTab     Verb = "close-tab"
	CloseSurely  Verb = "close-surely" // ID: a pane or tab
	ToggleHold   Verb = "toggle-hold"
	HandBack     Verb = "hand-back"
	ToggleWatch  Verb = "toggle-watch"
	CopyMode     Verb = "copy-mode" // N: pages to go up
	SearchBack   Verb = "search"
	PasteCopied  Verb = "paste-copied"
)

// Command is an order from an attached client. It travels with the keys, so
// that what is typed after a split reaches the new pane.
type Command struct {
	Verb      Verb             `json:"verb"`
	ID        string           `json:"id,omitempty"`
	Text      string           `json:"text,omitempty"`
	Direction layout.Direction `json:"direction,omitempty"`
	N         int              `json:"n,omitempty"`
	On        bool             `json:"on,omitempty"`
	Width     int              `json:"width,omitempty"`
	Height    int              `json:"height,omitempty"`
	Palette   *screen.Palette  `json:"palette,omitempty"`
}

// Signal is something that happened, for an attached client to pass on.
type Signal struct {
	Notice    string       `json:"notice,omitempty"`
	Error     *fault.Error `json:"error,omitempty"`
	Bell      bool         `json:"bell,omitempty"`
	Clipboard string       `json:"clipboard,omitempty"`
	// Question is put to the person; if they agree, the client sends Then.
	Question string   `json:"question,omitempty"`
	Then     *Command `json:"then,omitempty"`
	// End says why there is nothing left to attach to.
	End string `json:"end,omitempty"`
}
