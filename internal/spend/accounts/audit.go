package accounts

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/spend/audit"
	"muster/internal/store"
	"muster/internal/store/record"
	"muster/roles"
)

// How many runs or events a listing has.
const (
	defaultLimit = 50
	MaxLimit     = 100_000
)

func (b *Books) window() store.Documents[time.Time] {
	return store.DocumentsOf[time.Time](b.Store, "report")
}

// Report adds up the work since a time, or else since the last reset.
func (b *Books) Report(ctx context.Context, caller api.Caller, req api.AuditRequest) (report api.Audit, err error) {
	if report.Since = req.Since; req.Since.IsZero() {
		if report.Since, err = b.window().Get("since"); err != nil {
			return report, err
		}
	}
	done, err := b.Store.Slices(report.Since)
	if err != nil {
		return report, err
	}
	report.Totals = audit.Tally(done, time.Local, b.upkeep())
	if report.Failures, err = b.Store.Failures(report.Since); err != nil {
		return report, err
	}
	report.Today, err = b.Today(ctx, caller, api.None{})
	return report, err
}

func (b *Books) upkeep() func(role string) bool {
	catalog, _ := roles.Load(b.Root) // a role whose file is broken counts as work
	return func(role string) bool { return catalog[role].Kind == roles.Upkeep }
}

// Reset starts a new window for reports, and returns the last on the old one.
func (b *Books) Reset(ctx context.Context, caller api.Caller, _ api.None) (api.Audit, error) {
	now := time.Now()
	report, err := b.Report(ctx, caller, api.AuditRequest{})
	if err != nil {
		return report, err
	}
	return report, b.window().Put("since", now)
}

func filterOf(s api.Search) (store.Filter, error) {
	if s.Limit < 0 || s.Limit > MaxLimit {
		return store.Filter{}, fault.New(fault.Usage, "--limit %d is not between 1 and %d", s.Limit, MaxLimit).WithHint("give a number in that range")
	}
	return store.Filter{Task: s.Task, Role: s.Role, Since: s.Since, Grep: s.Grep, Limit: cmp.Or(s.Limit, defaultLimit)}, nil
}

// History lists runs.
func (b *Books) History(_ context.Context, _ api.Caller, search api.Search) (list api.Runs, _ error) {
	filter, err := filterOf(search)
	if err != nil {
		return list, err
	}
	if search.Grep != "" {
		tasks, _ := b.Board.Tasks() // with the board damaged, runs are still found by their own words
		for _, t := range tasks {
			if strings.Contains(strings.ToLower(t.Title), strings.ToLower(search.Grep)) {
				filter.GrepTasks = append(filter.GrepTasks, t.ID)
			}
		}
	}
	list.Runs, err = b.Store.Runs(filter)
	list.Titles = map[string]string{}
	for _, run := range list.Runs {
		if t, err := b.Board.Task(run.Task); err == nil {
			list.Titles[t.ID] = t.Title
		}
	}
	return list, err
}

// run takes a run's id, or a task's for the last run of the role that began it.
func (b *Books) run(id string) (record.Run, error) {
	run, err := b.Store.Run(id)
	if err == nil {
		return run, nil
	}
	runs, _ := b.Store.RunsOf(id)
	for _, run := range slices.Backward(runs) {
		if run.Role == runs[0].Role {
			return run, nil
		}
	}
	return run, err
}

// Trail is one run, and all that happened to its task.
func (b *Books) Trail(_ context.Context, _ api.Caller, id api.ID) (trail api.Trail, err error) {
	if trail.Run, err = b.run(id.ID); err != nil {
		return trail, err
	}
	trail.Task, _ = b.Board.Task(trail.Run.Task) // a run outlasts its task
	if trail.Events, err = b.Store.EventsOf(0, trail.Run.Task); err != nil {
		return trail, err
	}
	trail.Evidence, err = b.Store.Evidence(trail.Run.Task)
	return trail, err
}

// Logs returns the newest events, or waits for some after a cursor.
func (b *Books) Logs(ctx context.Context, _ api.Caller, req api.LogsRequest) (found api.Events, err error) {
	filter, err := filterOf(req.Search)
	if err != nil {
		return found, err
	}
	if !req.Follow {
		if found.Next, err = b.Store.LastEvent(); err != nil {
			return found, err
		}
		found.Events, err = b.Store.Events(filter)
		if n := len(found.Events); n > 0 {
			found.Next = max(found.Next, found.Events[n-1].ID)
		}
		return found, err
	}
	found.Next = req.After
	stopped := b.Changes.Until(ctx, func() bool {
		after := found.Next
		if found.Next, err = b.Store.LastEvent(); err == nil && found.Next > after {
			found.Events, err = b.Store.EventsBetween(after, found.Next, filter)
		}
		return err != nil || len(found.Events) > 0
	})
	if len(found.Events) == filter.Limit {
		found.Next = found.Events[filter.Limit-1].ID
	}
	return found, cmp.Or(err, stopped)
}
