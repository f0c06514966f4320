package work

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/questionfile"
	"muster/internal/board/task"
	"muster/internal/store/record"
)

// Retry takes a stopped task up where it stands. With a message, it goes back to its author.
func (e *Engine) Retry(ctx context.Context, caller api.Caller, req api.RetryRequest) (api.Cursor, error) {
	r, err := e.newRequest(caller, api.WorkRequest{Options: req.Options})
	if err != nil {
		return api.Cursor{}, err
	}
	e.steering.Lock()
	defer e.steering.Unlock()
	t, err := e.Backlog.Find(req.Task)
	if err != nil {
		return api.Cursor{}, err
	}
	message, j := strings.TrimSpace(req.Message), e.jobs.get(t.ID)
	switch {
	case t.Status.Closed():
		return api.Cursor{}, fault.New(task.InvalidMove, "task %s is %s, and stays so", t.ID, t.Status).WithHint("add a new task with `muster task add`")
	case j != nil && j.hasWorker() && !j.stuck(e.Roster):
		return api.Cursor{}, fault.New(TaskBusy, "task %s is being worked on", t.ID).WithHint("see it with `muster attach %s`, or stop it with `muster cancel %[1]s`", t.ID)
	case t.Status == task.Ready && t.Hold == "" && message == "":
		return api.Cursor{}, fault.New(task.InvalidMove, "task %s is ready, so there is nothing to retry", t.ID).
			WithHint("say what to change with `muster retry %s --message TEXT`, or run `muster land %[1]s`", t.ID)
	}
	base, err := r.vet(ctx, []task.Task{t})
	if err != nil {
		return api.Cursor{}, err
	}
	if j != nil && j.hasWorker() {
		// An agent reads its keys and the folder's trust only as it starts.
		e.halt([]string{t.ID}, halt{outcome: record.Cancelled, reason: "restarted", detail: "it was waiting at a dialog, and is started again"})
	}
	answers := t.Hold == task.Question && message != ""
	// The answer to a reviewer's question is the reviewer's, and the task stays at its gate.
	forReviewer := answers && t.Status != task.Active && t.Status != task.Ready && !t.Status.Unstarted() && e.runs.last(t.ID).Outcome == record.Question
	if answers {
		e.closeQuestion(t, message)
		message = "You asked: " + t.HoldReason + "\n\nThe answer:\n\n" + message
	} else if message != "" {
		message = "A person has looked at your work, and says:\n\n" + message
	}
	e.closeGate(t.ID)
	if t, err = e.Board.Update(t.ID, func(t *task.Task) error {
		r.assign(t, base)
		if t.Hold, t.HoldReason = "", ""; message != "" && !t.Status.Unstarted() && !forReviewer {
			t.Status = task.Active
		}
		return nil
	}); err != nil {
		return api.Cursor{}, err
	}
	if j != nil {
		e.jobs.liftDeadline(j.get().Batch)
	}
	if run, _ := e.runs.author(t); run.Outcome == record.Cancelled {
		if err := e.Books.LiftLimit(run.Agent); err != nil {
			return api.Cursor{}, err
		}
	}
	return r.enqueue([]task.Task{t}, func(t task.Task, o *order) error {
		o.Options.Permissions, o.Options.Land = cmp.Or(req.Permissions, o.Options.Permissions), cmp.Or(req.Land, o.Options.Land)
		o.Options.Preset, o.Options.Budget = cmp.Or(req.Preset, o.Options.Preset), cmp.Or(req.Budget, o.Options.Budget)
		if req.Seats != nil {
			o.Options.Seats = req.Seats
		}
		if req.Answers != nil {
			o.Options.Answers = req.Answers
		}
		if o.Options.Attended = req.Attended; req.Budget != 0 {
			o.Options.Account = r.Account
		}
		if o.Rounds, o.Repairs, o.Rejected = 0, 0, ""; forReviewer || answers && len(o.Merges) > 0 {
			o.Answer = message
			return nil
		}
		if t.Status != task.Active || len(o.Merges) > 0 && message == "" {
			return nil
		}
		o.Message, o.Asked = strings.TrimSpace(message+"\n\n"+o.Message), ""
		return r.wantNewTurn(t, o)
	})
}

// closeQuestion records an answer that a person gave with `retry`.
func (e *Engine) closeQuestion(t task.Task, answer string) {
	asked, _ := questionfile.List(e.Board)
	for _, q := range slices.Backward(asked) {
		if q.Task == t.ID && q.Holds {
			if _, err := questionfile.Answer(e.Board, q.ID, answer); err != nil {
				slog.Warn("cannot record an answer", "question", q.ID, "error", err)
			}
			return
		}
	}
}
