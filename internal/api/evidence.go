package api

// EvidenceAdd records what somebody saw. It passes no gate: only muster's own checks do.
var EvidenceAdd = Op[EvidenceRequest, TaskResult]{Name: "evidence.add", Access: Anyone}

// EvidenceRequest is an observation about a task.
type EvidenceRequest struct {
	Task string `json:"task"`
	Text string `json:"text"`
}
