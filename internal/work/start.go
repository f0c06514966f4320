package work

import (
	"cmp"
	"context"
	"slices"
	"time"

	"muster/internal/api"
	"muster/internal/board"
	"muster/internal/board/task"
)

// Start gives each of a request's tasks a job. A task that is already being
// worked on is left to its worker, and one that was stopped is resumed.
func (e *Engine) Start(ctx context.Context, caller api.Caller, req api.WorkRequest) (api.Cursor, error) {
	r, err := e.newRequest(caller, req)
	if err != nil {
		return api.Cursor{}, err
	}
	e.steering.Lock()
	defer e.steering.Unlock()
	// A request that is refused must leave nothing on the board.
	tasks, warnings, err := r.choose(true)
	if err != nil {
		return api.Cursor{}, err
	}
	base, err := r.vet(ctx, tasks)
	if err != nil {
		return api.Cursor{}, err
	}
	var preview api.Preview
	if r.Previewed && !slices.ContainsFunc(tasks, r.repeats) {
		if preview, err = r.preview(ctx, tasks, warnings); err != nil {
			return api.Cursor{}, err
		}
	}
	if tasks, _, err = r.choose(false); err != nil {
		return api.Cursor{}, err
	}
	if err := r.assignAll(tasks, base); err != nil {
		return api.Cursor{}, err
	}
	options := r.options()
	cursor, err := r.enqueue(tasks, func(t task.Task, o *order) error {
		o.Options, o.Dir, o.Named, o.Asked = options, r.caller.Dir, o.Named || r.Plan != "", ""
		if t.Branch != "" && len(o.Merges) == 0 && (t.Status == task.Active || t.Status.Unstarted()) {
			return r.wantNewTurn(t, o)
		}
		return nil
	})
	cursor.Warnings = preview.Warnings
	return cursor, err
}

// takesUp reports whether the request has to set a task going.
func (r *request) takesUp(t task.Task) bool {
	j := r.jobs.get(t.ID)
	return !t.Status.Closed() && (j == nil || !j.hasWorker()) && !r.repeats(t)
}

// repeats reports whether an earlier attempt at the same call took a task up. It is then left as far as it has come since.
func (r *request) repeats(t task.Task) bool {
	j := r.jobs.get(t.ID)
	return j != nil && r.caller.Call != "" && j.get().Call == r.caller.Call
}

func (r *request) assignAll(tasks []task.Task, base string) error {
	return r.Board.Batch(func(tx *board.Tx) (err error) {
		for i, t := range tasks {
			if !r.takesUp(t) {
				continue
			}
			if tasks[i], err = tx.Update(t.ID, func(t *task.Task) error {
				r.assign(t, base)
				return nil
			}); err != nil {
				return err
			}
		}
		return nil
	})
}

// enqueue queues the open tasks that have no worker, as one batch. prepare
// adapts each one's order, which is its last if it has had one.
func (r *request) enqueue(tasks []task.Task, prepare func(task.Task, *order) error) (cursor api.Cursor, err error) {
	if cursor.After, err = r.Store.LastEvent(); err != nil {
		return cursor, err
	}
	options := r.options()
	b, err := r.jobs.openBatch(options.Parallel, r.env)
	if err != nil {
		return cursor, err
	}
	var deadline time.Time
	if options.Timeout != 0 {
		deadline = time.Now().Add(time.Duration(options.Timeout))
	}
	r.scheduler.between(func() {
		orders := map[string]order{}
		for _, t := range tasks {
			cursor.Tasks = append(cursor.Tasks, t.ID)
			j, o := r.jobs.get(t.ID), order{Task: t.ID, Options: options, Dir: r.caller.Dir}
			if !r.takesUp(t) {
				continue
			}
			if j != nil {
				o = j.get()
			}
			o.enter(api.Queued, "", nil)
			o.Batch, o.Call, o.Deadline, o.Options.Timeout = b.id, r.caller.Call, deadline, options.Timeout
			if err = cmp.Or(r.passOverSetback(t, &o), prepare(t, &o)); err != nil {
				return
			}
			orders[t.ID] = o
		}
		err = r.jobs.put(orders, b)
	})
	return cursor, err
}

// wantNewTurn keeps the author's last result from standing for the work that is now asked for.
func (r *request) wantNewTurn(t task.Task, o *order) error {
	run, err := r.runs.author(t)
	o.Answered = run.Turn
	return err
}

// passOverSetback is wantNewTurn if the author last refused, asked or failed.
func (r *request) passOverSetback(t task.Task, o *order) error {
	if t.Branch == "" {
		return nil
	}
	run, err := r.runs.author(t)
	if reported(run.Outcome) && !delivers(run.Outcome) {
		o.Answered = run.Turn
	}
	return err
}
