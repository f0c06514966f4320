package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"muster/internal/api"
	"muster/internal/record"
	"muster/internal/task"
)

// Follow returns the tasks' new events as soon as there are any or anything
// else about them changes, and says when they can go no further.
func (f *Fleet) Follow(ctx context.Context, _ api.Caller, req api.FollowRequest) (progress api.Progress, err error) {
	var first []api.Work
	for looked := false; ; looked = true {
		changed := f.Changes.Next()
		var patience time.Time
		// Decided before the events are read, so that none comes after the end.
		progress.Over, patience = f.over(req)
		if progress.Events, err = f.Store.EventsOf(req.After, req.Tasks...); err != nil {
			return progress, err
		}
		if progress.Active, progress.Queued = f.active(req.Tasks); !looked {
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
func (f *Fleet) over(req api.FollowRequest) (_ bool, patience time.Time) {
	asked := f.scheduler.asked.Load()
	if f.scheduler.pending() {
		return false, patience
	}
	for _, id := range req.Tasks {
		j := f.job(id)
		if j == nil || req.Delivered && j.isBriefed() {
			continue
		}
		if moving, until := f.moving(j, map[*job]bool{}); moving {
			return false, until
		}
	}
	return asked == f.scheduler.asked.Load(), patience
}

// isBriefed reports whether the job's agent has its briefing, or is not about to get one.
func (j *job) isBriefed() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.briefed || j.stop == nil || !j.patience.IsZero()
}

// moving reports whether a job will get further with no person's help, or a
// person may still be about to give it. If that ends with time, it says when.
func (f *Fleet) moving(j *job, seen map[*job]bool) (bool, time.Time) {
	if j == nil || seen[j] {
		return false, time.Time{}
	}
	seen[j] = true
	j.mu.Lock()
	working, patience, o, waitsOn, run := j.stop != nil, j.patience, j.order, j.waitsOn, j.run
	j.mu.Unlock()
	switch {
	case working && !patience.IsZero():
		if m := f.Roster.OfRun(run.ID); m != nil && m.Held() {
			return true, time.Time{}
		}
		return time.Now().Before(patience), patience
	case working && o.Note != slotNote:
		return true, time.Time{}
	case o.Phase == api.Parked:
		return false, time.Time{}
	case waitsOn != "":
		return f.moving(f.job(waitsOn), seen)
	}
	return f.slotWillFree(j.currentBatch())
}

// slotWillFree is moving for a job that waits for a slot: it gets one unless
// every slot has an agent that is blocked.
func (f *Fleet) slotWillFree(b *batch) (bool, time.Time) {
	stuck := 0
	var soonest time.Time
	for _, j := range f.allJobs() {
		j.mu.Lock()
		blocked := j.batch == b && !j.patience.IsZero()
		j.mu.Unlock()
		if !blocked {
			continue
		}
		if moving, until := f.moving(j, map[*job]bool{}); !moving {
			stuck++
		} else if soonest.IsZero() || !until.IsZero() && until.Before(soonest) {
			soonest = until
		}
	}
	return stuck < b.size, soonest
}

func (f *Fleet) active(ids []string) (active []api.Work, queued int) {
	for _, id := range ids {
		switch j := f.job(id); {
		case j == nil:
		case j.get().Phase == api.Queued:
			queued++
		case j.hasWorker():
			if t, err := f.Board.Task(id); err == nil {
				active = append(active, f.work(t))
			}
		}
	}
	return active, queued
}

// Report says where some tasks stand.
func (f *Fleet) Report(_ context.Context, _ api.Caller, ids api.TaskIDs) (api.Report, error) {
	runs, err := f.Store.RunsOf(ids.Tasks...)
	report := api.Report{Runs: runs, Tasks: []task.Task{}, Work: []api.Work{}}
	for _, id := range ids.Tasks {
		if t, err := f.Board.Task(id); err == nil {
			report.Tasks, report.Work = append(report.Tasks, t), append(report.Work, f.work(t))
		}
	}
	return report, err
}

// Work lists the open tasks that a run was asked for, in the board's order.
func (f *Fleet) Work() []api.Work {
	list := []api.Work{}
	for _, j := range f.allJobs() {
		if t, err := f.Board.Task(j.task); err == nil && !t.Status.Closed() {
			list = append(list, f.work(t))
		}
	}
	slices.SortFunc(list, func(a, b api.Work) int {
		return cmp.Or(cmp.Compare(len(a.Task), len(b.Task)), cmp.Compare(a.Task, b.Task))
	})
	return list
}

// WaitRun returns once a run has ended and its task has come to rest, or the run is blocked.
func (f *Fleet) WaitRun(ctx context.Context, caller api.Caller, req api.RunWaitRequest) (api.RunResult, error) {
	run, err := f.findRun(req.Run)
	if err != nil {
		return api.RunResult{}, err
	}
	bounded, cancel := context.WithTimeout(ctx, req.Timeout.Or(api.DefaultRunWait))
	defer cancel()
	err = f.Changes.Until(bounded, func() bool {
		j := f.job(run.Task)
		if j == nil {
			return true
		}
		j.mu.Lock()
		blocked := !j.patience.IsZero()
		j.mu.Unlock()
		over, _ := f.over(api.FollowRequest{Cursor: api.Cursor{Tasks: []string{run.Task}}})
		return blocked || over
	})
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return api.RunResult{}, err
	}
	result, collectErr := f.CollectRun(ctx, caller, api.ID{ID: run.ID})
	for collectErr == nil && result.Run.ReplacedBy != "" {
		result, collectErr = f.CollectRun(ctx, caller, api.ID{ID: result.Run.ReplacedBy})
	}
	result.TimedOut = err != nil
	return result, collectErr
}

// CollectRun gives a run's verdict as its branch now shows it.
func (f *Fleet) CollectRun(ctx context.Context, _ api.Caller, id api.ID) (result api.RunResult, err error) {
	if result.Run, err = f.findRun(id.ID); err != nil {
		return result, err
	}
	// While its agent works, a result may yet be overtaken by more commits.
	if result.Run.Outcome.Final() {
		if result.Run, err = verdict(ctx, f.Repo, result.Run); err != nil {
			return result, err
		}
	}
	if t, err := f.Board.Task(result.Run.Task); err == nil {
		result.Task, result.Work = t, f.work(t)
	}
	return result, nil
}

// MarkSeen records that a person has looked at a finished run.
func (f *Fleet) MarkSeen(_ context.Context, _ api.Caller, id api.ID) (api.None, error) {
	var err error
	f.scheduler.between(func() {
		var run record.Run
		if run, err = f.findRun(id.ID); err != nil || run.Seen || !run.Outcome.Final() {
			return
		}
		j := f.job(run.Task)
		if j == nil || j.hasWorker() {
			return
		}
		run.Seen = true
		err = f.Store.SaveRun(run)
		j.mu.Lock()
		j.run = nil
		j.mu.Unlock()
	})
	return api.None{}, err
}
