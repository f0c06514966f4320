package work

import (
	"cmp"
	"context"
	"slices"
	"time"

	"muster/internal/api"
	"muster/internal/board/task"
)

// Follow returns the tasks' new events as soon as there are any or anything
// else about them changes, and says when they can go no further.
func (m Monitor) Follow(ctx context.Context, _ api.Caller, req api.FollowRequest) (progress api.Progress, err error) {
	var first []api.Work
	for looked := false; ; looked = true {
		changed := m.Changes.Next()
		var patience time.Time
		// Decided before the events are read, so that none comes after the end.
		progress.Over, patience = m.over(req)
		if progress.Events, err = m.Store.EventsOf(req.After, req.Tasks...); err != nil {
			return progress, err
		}
		if progress.Active, progress.Queued = m.active(req.Tasks); !looked {
			first = progress.Active
		}
		if progress.Over || len(progress.Events) > 0 || !slices.EqualFunc(first, progress.Active, func(a, b api.Work) bool { return a.Note == b.Note }) {
			return progress, nil
		}
		if err := sleep(ctx, changed, time.Until(patience), patience.IsZero()); err != nil {
			return progress, err
		}
	}
}

// over reports whether a wait on some tasks is over. If time alone can end it, patience says when.
func (m Monitor) over(req api.FollowRequest) (_ bool, patience time.Time) {
	asked := m.scheduler.asked.Load()
	if m.scheduler.pending() {
		return false, patience
	}
	for _, id := range req.Tasks {
		j := m.jobs.get(id)
		if j == nil || req.Delivered && j.isBriefed() {
			continue
		}
		if moving, until := m.moving(j, map[*job]bool{}); moving {
			return false, until
		}
	}
	return asked == m.scheduler.asked.Load(), patience
}

// moving reports whether a job will get further with no person's help, or a
// person may still be about to give it. If that ends with time, it says when.
func (m Monitor) moving(j *job, seen map[*job]bool) (bool, time.Time) {
	if j == nil || seen[j] {
		return false, time.Time{}
	}
	seen[j] = true
	j.mu.Lock()
	working, patience, o, waitsOn, run := j.stop != nil, j.patience, j.order, j.waitsOn, j.run
	j.mu.Unlock()
	switch {
	case working && !patience.IsZero():
		if agent := m.Roster.OfRun(run.ID); agent != nil && agent.Held() {
			return true, time.Time{}
		}
		return time.Now().Before(patience), patience
	case working && o.Note != slotNote:
		return true, time.Time{}
	case o.Phase == api.Parked:
		return false, time.Time{}
	case waitsOn != "":
		return m.moving(m.jobs.get(waitsOn), seen)
	}
	return m.slotWillFree(j.currentBatch())
}

// slotWillFree is moving for a job that waits for a slot: it gets one unless
// every slot has an agent that is blocked.
func (m Monitor) slotWillFree(b *batch) (bool, time.Time) {
	stuck := 0
	var soonest time.Time
	for _, j := range m.jobs.all() {
		j.mu.Lock()
		blocked := j.batch == b && !j.patience.IsZero()
		j.mu.Unlock()
		if !blocked {
			continue
		}
		if moving, until := m.moving(j, map[*job]bool{}); !moving {
			stuck++
		} else if soonest.IsZero() || !until.IsZero() && until.Before(soonest) {
			soonest = until
		}
	}
	return stuck < b.size, soonest
}

func (m Monitor) active(ids []string) (active []api.Work, queued int) {
	for _, id := range ids {
		switch j := m.jobs.get(id); {
		case j == nil:
		case j.get().Phase == api.Queued:
			queued++
		case j.hasWorker():
			if t, err := m.Board.Task(id); err == nil {
				active = append(active, m.WorkOn(t))
			}
		}
	}
	return active, queued
}

// Report says where some tasks stand.
func (m Monitor) Report(_ context.Context, _ api.Caller, ids api.TaskIDs) (api.Report, error) {
	runs, err := m.Store.RunsOf(ids.Tasks...)
	report := api.Report{Runs: runs, Tasks: []task.Task{}, Work: []api.Work{}}
	for _, id := range ids.Tasks {
		if t, err := m.Board.Task(id); err == nil {
			report.Tasks, report.Work = append(report.Tasks, t), append(report.Work, m.WorkOn(t))
		}
	}
	return report, err
}

// Work lists the open tasks that a run was asked for, in the board's order.
func (m Monitor) Work() []api.Work {
	list := []api.Work{}
	for _, j := range m.jobs.all() {
		if t, err := m.Board.Task(j.task); err == nil && !t.Status.Closed() {
			list = append(list, m.WorkOn(t))
		}
	}
	slices.SortFunc(list, func(a, b api.Work) int {
		return cmp.Or(cmp.Compare(len(a.Task), len(b.Task)), cmp.Compare(a.Task, b.Task))
	})
	return list
}

// Moving reports whether a task will get further with no person's help.
func (m Monitor) Moving(id string) bool {
	over, _ := m.over(api.FollowRequest{Cursor: api.Cursor{Tasks: []string{id}}})
	return !over
}
