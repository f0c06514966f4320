package api

import (
	"time"

	"muster/detect"
	"muster/dispatch"
	"muster/internal/base/duration"
)

// Operations on agents. An agent's name, its pane's id and its run's id all name it.
var (
	AgentStart   = Op[AgentStartRequest, AgentResult]{Name: "agent.start", Access: Checked}
	AgentWait    = Op[AgentWaitRequest, AgentResult]{Name: "agent.wait", Repeatable: true, Access: Anyone}
	AgentGet     = Op[ID, AgentResult]{Name: "agent.get", Repeatable: true, Access: Anyone}
	AgentList    = Op[None, Agents]{Name: "agent.list", Repeatable: true, Access: Anyone}
	AgentExplain = Op[ID, Explanation]{Name: "agent.explain", Repeatable: true, Access: Anyone}
	AgentStop    = Op[ID, AgentResult]{Name: "agent.stop", Access: Checked}
	AgentHook    = Op[detect.Hook, None]{Name: "agent.hook", Access: Anyone}

	// AgentPrompt can be repeated because every request carries an ID.
	AgentPrompt = Op[PromptRequest, AgentResult]{Name: "agent.prompt", Repeatable: true, Access: Checked}
)

// Agent is a recognised process in a pane.
type Agent struct {
	Name     string         `json:"name"`
	PaneID   string         `json:"pane_id"`
	Kind     string         `json:"agent"`
	Cwd      string         `json:"cwd"`
	PID      int            `json:"pid"`
	Status   detect.Status  `json:"agent_status"`
	Reason   detect.Reason  `json:"reason"`
	Detail   string         `json:"detail,omitempty"`
	Since    time.Time      `json:"since,omitzero"`
	LastTurn *dispatch.Turn `json:"last_turn"`
	Session  string         `json:"session_id,omitempty"`
	Run      string         `json:"run,omitempty"`
	Task     string         `json:"task,omitempty"`
	// Held is set while a person has taken the pane over.
	Held bool `json:"held,omitempty"`
	// Restraint is "confined", "fallback" where the CLI's own rules serve instead, "watched", or empty for none.
	Restraint string `json:"restraint,omitempty"`
}

// AgentStartRequest starts an agent in a pane's shell, in a worktree, or in a new tab.
type AgentStartRequest struct {
	Name        string               `json:"name"`
	Kind        string               `json:"kind"`
	Pane        string               `json:"pane_id"`
	Worktree    string               `json:"worktree"`
	Cwd         string               `json:"cwd"`
	Model       string               `json:"model"`
	Permissions dispatch.Permissions `json:"permissions,omitempty"`
	Args        []string             `json:"args"`
	Timeout     duration.Duration    `json:"timeout"`
}

// PromptRequest delivers text to an agent.
type PromptRequest struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// ID is required: a repeat sends nothing, and returns the first receipt.
	ID      string            `json:"id"`
	Queue   bool              `json:"queue"`
	Raw     bool              `json:"raw"`
	Wait    bool              `json:"wait"`
	Timeout duration.Duration `json:"timeout"`
}

// AgentWaitRequest waits for a turn to settle, or for one of some statuses.
type AgentWaitRequest struct {
	Name    string            `json:"name"`
	Turn    string            `json:"turn"`
	Until   []detect.Status   `json:"until"`
	Timeout duration.Duration `json:"timeout"`
}

// AgentResult is one agent, and the turn that the call was about.
type AgentResult struct {
	Agent Agent          `json:"agent"`
	Turn  *dispatch.Turn `json:"turn,omitempty"`
}

// Agents lists agents.
type Agents struct {
	Agents []Agent `json:"agents"`
}

// Explanation is the evidence behind an agent's state.
type Explanation struct {
	Agent    Agent              `json:"agent"`
	Evidence detect.Explanation `json:"evidence"`
}
