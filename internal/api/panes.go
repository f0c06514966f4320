package api

import (
	"muster/internal/base/duration"
	"muster/panes/layout"
)

// Operations on workspaces, tabs and panes.
var (
	WorkspaceCreate = Op[CreateRequest, Created]{Name: "workspace.create", Access: Checked}
	WorkspaceList   = Op[None, Workspaces]{Name: "workspace.list", Repeatable: true, Access: Anyone}
	WorkspaceClose  = Op[ID, Closed]{Name: "workspace.close", Access: Checked}

	TabCreate = Op[CreateRequest, Created]{Name: "tab.create", Access: Anyone}
	TabList   = Op[ID, Tabs]{Name: "tab.list", Repeatable: true, Access: Anyone}
	TabClose  = Op[ID, Closed]{Name: "tab.close", Access: Checked}

	PaneSplit      = Op[SplitRequest, PaneResult]{Name: "pane.split", Access: Anyone}
	PaneList       = Op[ID, Panes]{Name: "pane.list", Repeatable: true, Access: Anyone}
	PaneLayout     = Op[ID, LayoutResult]{Name: "pane.layout", Repeatable: true, Access: Anyone}
	PaneProcesses  = Op[ID, ProcessResult]{Name: "pane.process_info", Repeatable: true, Access: Anyone}
	PaneClose      = Op[ID, Closed]{Name: "pane.close", Access: Checked}
	PaneFocus      = Op[ID, PaneResult]{Name: "pane.focus", Repeatable: true, Access: Anyone}
	PaneSend       = Op[SendRequest, PaneResult]{Name: "pane.send", Access: Checked}
	PaneRead       = Op[ReadRequest, Text]{Name: "pane.read", Repeatable: true, Access: Anyone}
	PaneWaitOutput = Op[WaitOutputRequest, Match]{Name: "pane.wait_output", Repeatable: true, Access: Anyone}
)

// ID names one thing. Where a pane is wanted, an agent's name serves too, and
// an empty ID means the caller's pane, or else the focused one.
type ID struct {
	ID string `json:"id"`
}

// Workspace is a group of tabs around one folder.
type Workspace struct {
	ID      string `json:"workspace_id"`
	Label   string `json:"label"`
	Cwd     string `json:"cwd"`
	Task    string `json:"task,omitempty"`
	Tabs    int    `json:"tab_count"`
	Focused bool   `json:"focused"`
}

// Tab is a screenful of panes.
type Tab struct {
	ID          string `json:"tab_id"`
	WorkspaceID string `json:"workspace_id"`
	Label       string `json:"label"`
	Panes       int    `json:"pane_count"`
	Focused     bool   `json:"focused"`
}

// Pane is a terminal.
type Pane struct {
	ID          string `json:"pane_id"`
	TabID       string `json:"tab_id"`
	WorkspaceID string `json:"workspace_id"`
	Label       string `json:"label"`
	Title       string `json:"title"`
	Cwd         string `json:"cwd"`
	PID         int    `json:"pid"`
	Focused     bool   `json:"focused"`
	// Exit is set once the pane's command has ended.
	Exit *int `json:"exit_status,omitempty"`
}

// Program is what a new pane runs; the zero value is the caller's shell in the caller's folder.
type Program struct {
	Cwd     string   `json:"cwd"`
	Command []string `json:"command"`
}

// CreateRequest makes a workspace or a tab.
type CreateRequest struct {
	Program
	// Workspace is where a tab goes.
	Workspace string `json:"workspace_id"`
	// Worktree names a worktree, made if need be, for a workspace.
	Worktree string `json:"worktree"`
	Label    string `json:"label"`
	Focus    bool   `json:"focus"`
}

// Created is a new workspace or tab.
type Created struct {
	Workspace Workspace `json:"workspace"`
	Tab       Tab       `json:"tab"`
	RootPane  Pane      `json:"root_pane"`
}

// SplitRequest adds a pane beside another.
type SplitRequest struct {
	Program
	Pane      string           `json:"pane_id"`
	Direction layout.Direction `json:"direction"`
	Focus     bool             `json:"focus"`
}

// SendRequest types text, then presses keys, as a person would.
type SendRequest struct {
	Pane string   `json:"pane_id"`
	Text string   `json:"text"`
	Keys []string `json:"keys"`
}

// Source is a way to read a pane.
type Source string

// The sources. Detection is the screen that state detection reads.
const (
	Visible         Source = "visible"
	Recent          Source = "recent"
	RecentUnwrapped Source = "recent-unwrapped"
	Detection       Source = "detection"
)

// ReadRequest reads a pane as plain text.
type ReadRequest struct {
	Pane   string `json:"pane_id"`
	Source Source `json:"source"`
	Lines  int    `json:"lines"`
}

// WaitOutputRequest waits for text in a pane, which may be there already.
type WaitOutputRequest struct {
	ReadRequest
	Regex   string            `json:"regex"`
	Timeout duration.Duration `json:"timeout"`
}

// The results of the operations above.
type (
	// Workspaces lists workspaces.
	Workspaces struct {
		Workspaces []Workspace `json:"workspaces"`
	}
	// Tabs lists tabs.
	Tabs struct {
		Tabs []Tab `json:"tabs"`
	}
	// Panes lists panes.
	Panes struct {
		Panes []Pane `json:"panes"`
	}
	// PaneResult is one pane.
	PaneResult struct {
		Pane Pane `json:"pane"`
	}
	// Closed lists the panes that were closed.
	Closed struct {
		Panes []string `json:"closed"`
	}
	// Text is a pane's content.
	Text struct {
		Text string `json:"text"`
	}
	// Match is the output that was waited for.
	Match struct {
		Pane  string `json:"pane_id"`
		Match string `json:"match"`
		Line  string `json:"matched_line"`
	}
	// LayoutResult is one tab's layout.
	LayoutResult struct {
		Layout Layout `json:"layout"`
	}
	// ProcessResult is what runs in a pane.
	ProcessResult struct {
		Info ProcessInfo `json:"process_info"`
	}
)

// Layout places a tab's panes.
type Layout struct {
	TabID string       `json:"tab_id"`
	Area  layout.Rect  `json:"area"`
	Panes []PlacedPane `json:"panes"`
}

// PlacedPane is a pane's place in its tab.
type PlacedPane struct {
	ID      string      `json:"pane_id"`
	Rect    layout.Rect `json:"rect"`
	Focused bool        `json:"focused"`
}

// ProcessInfo is a pane's own process and its foreground group.
type ProcessInfo struct {
	Pane       string    `json:"pane_id"`
	PID        int       `json:"shell_pid"`
	Foreground []Process `json:"foreground_processes"`
}

// Process is a running process.
type Process struct {
	PID  int      `json:"pid"`
	Name string   `json:"name"` // the kernel's, cut to about 15 bytes
	Argv []string `json:"argv"`
}
