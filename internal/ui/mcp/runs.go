package mcp

import (
	"cmp"
	"context"
	"time"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/duration"
)

// patience keeps a call within the minute that codex and others give a tool.
const patience = 50 * time.Second

type runsArgs struct {
	Action  string            `json:"action"`
	ID      string            `json:"id"`
	Text    string            `json:"text"`
	Agent   string            `json:"agent"`
	Timeout duration.Duration `json:"timeout"`
}

type runner struct{ web *dashboard }

func (r runner) run(ctx context.Context, client *api.Client, a runsArgs) (reply, error) {
	switch a.Action {
	case "web_start":
		url, err := r.web.start(ctx)
		return reply{URL: url}, err
	case "web_stop":
		if !r.web.stop() {
			return reply{}, fault.New(NotOurDashboard, "this process has started no dashboard").WithHint("leave one that runs to whoever started it")
		}
		return reply{Note: "stopped"}, nil
	case "dispatch":
		req := api.WorkRequest{Text: a.Text, Options: api.Options{Agent: a.Agent}}
		if (a.ID == "") == (a.Text == "") {
			return reply{}, usage("dispatch takes either id or text")
		} else if a.ID != "" {
			req.Tasks = []string{a.ID}
		}
		return begin(ctx, client, a, api.WorkStart, req)
	}
	if a.ID == "" {
		return reply{}, usage("the action %q needs an id, or is not one of the tool's", a.Action)
	}
	switch a.Action {
	case "retry":
		return begin(ctx, client, a, api.WorkRetry, api.RetryRequest{Task: a.ID, Message: a.Text, Options: api.Options{Agent: a.Agent}})
	case "wait":
		return outcome(api.RunWait.Call(ctx, client, api.RunWaitRequest{Run: a.ID, Timeout: cmp.Or(a.Timeout, duration.Duration(patience))}))
	case "collect":
		return outcome(api.RunCollect.Call(ctx, client, api.ID{ID: a.ID}))
	case "cancel":
		return outcome(api.RunCancel.Call(ctx, client, api.ID{ID: a.ID}))
	}
	return reply{}, usage("unknown action %q", a.Action)
}

// begin starts one task, and returns once its agent has the briefing, or it is plain that this will take long.
func begin[Req any](ctx context.Context, client *api.Client, a runsArgs, op api.Op[Req, api.Cursor], req Req) (reply, error) {
	cursor, err := op.Call(ctx, client, req)
	if err != nil {
		return reply{}, err
	}
	bounded, cancel := context.WithTimeout(ctx, a.Timeout.Or(patience))
	defer cancel()
	// The work has started whatever happens here, so the report below is the answer.
	_ = api.Follow(bounded, client, api.FollowRequest{Cursor: cursor, Delivered: true}, nil)
	report, err := api.WorkReport.Call(ctx, client, api.TaskIDs{Tasks: cursor.Tasks})
	if err != nil || len(report.Work) == 0 {
		return reply{}, err
	}
	work := report.Work[0]
	r := standing(work)
	if work.Run != nil {
		r.Runs = []run{runOf(*work.Run)}
	}
	return r, nil
}

func outcome(result api.RunResult, err error) (reply, error) {
	r, found := standing(result.Work), runOf(result.Run)
	found.Body, found.Branch, found.Commit = clip(result.Run.Body, 4*maxNote), result.Run.Branch, result.Run.Commit
	r.Runs = []run{found}
	return r, err
}

func standing(work api.Work) reply {
	r := reply{ID: work.Task, Status: work.Status, Hold: work.Hold, Note: clip(work.Note, maxNote)}
	r.advise(work)
	return r
}
