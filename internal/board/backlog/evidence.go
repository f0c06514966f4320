package backlog

import (
	"context"
	"strings"
	"time"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/site/shell"
	"muster/internal/store/record"
)

// AddEvidence keeps a caller's observation beside muster's own, marked so that no gate counts it.
func (b *Backlog) AddEvidence(_ context.Context, _ api.Caller, req api.EvidenceRequest) (api.TaskResult, error) {
	t, err := b.Find(req.Task)
	switch {
	case err != nil:
		return api.TaskResult{}, err
	case strings.TrimSpace(req.Text) == "":
		return api.TaskResult{}, fault.New(fault.Usage, "the evidence is empty").WithHint("say what was run, and what it showed")
	case len(req.Text) > shell.TailSize:
		return api.TaskResult{}, fault.New(fault.TooLarge, "the evidence has %d bytes, and the limit is %d", len(req.Text), shell.TailSize).
			WithHint("keep the lines that matter")
	}
	defer b.Changes.Fire()
	return api.TaskResult{Task: t}, b.Store.AddEvidence(record.Evidence{Task: t.ID, Gate: "reported", Verdict: record.Noted, Output: req.Text, At: time.Now()})
}
