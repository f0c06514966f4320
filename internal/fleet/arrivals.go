package fleet

import (
	"context"
	"sync"
	"time"

	"muster/internal/api"
	"muster/internal/config"
	"muster/internal/task"
)

const (
	remoteBound = time.Minute
	// arrivalPause spaces out the looks that reads of the board ask for.
	arrivalPause = 2 * time.Second
	// pullRequestPoll is the one poll in muster, as GitHub cannot call back.
	pullRequestPoll = 2 * time.Minute
)

// arrivals is the state of the look for ready tasks that have landed without
// muster: by a merged pull request, or by a person's own merge.
type arrivals struct {
	mu     sync.Mutex
	busy   bool
	looked time.Time
	later  *time.Timer
	// absent has, by task, the base commit that was found to lack it.
	absent map[string]string
}

// NoticeLandings looks in the background, unless it has just done so.
func (f *Fleet) NoticeLandings() {
	s := f.scheduler
	s.arrivals.mu.Lock()
	defer s.arrivals.mu.Unlock()
	if s.busy || time.Since(s.looked) < arrivalPause || s.ctx.Err() != nil {
		return
	}
	s.busy = true
	go func() {
		s.findArrivals(s.ctx)
		s.arrivals.mu.Lock()
		defer s.arrivals.mu.Unlock()
		s.busy, s.looked = false, time.Now()
	}()
}

func (s *scheduler) lookAgainLater() {
	s.arrivals.mu.Lock()
	defer s.arrivals.mu.Unlock()
	if s.later != nil {
		s.later.Stop()
	}
	s.later = time.AfterFunc(pullRequestPoll, s.fleet.NoticeLandings)
}

func (s *scheduler) findArrivals(ctx context.Context) {
	f, bases, absent := s.fleet, map[string]string{}, map[string]string{}
	for _, j := range f.allJobs() {
		t, err := f.Board.Task(j.task)
		if err != nil || t.Status != task.Ready || t.Branch == "" || j.get().Phase != api.Parked {
			continue
		}
		if _, known := bases[t.Base]; !known {
			bases[t.Base], _ = f.Repo.Tip(ctx, t.Base)
		}
		landed := false
		if absent[t.ID] = bases[t.Base]; s.absent[t.ID] != bases[t.Base] {
			landed, _ = f.Repo.Landed(ctx, t.Branch, t.Base) // a failure is a no
		}
		if t.PR != "" && !landed {
			landed = f.mergedAs(ctx, t.PR, j.currentBatch().env) != ""
			s.lookAgainLater()
		}
		if landed && t.Hold == "" {
			s.between(func() {
				if j.get().Phase == api.Parked && f.job(t.ID) == j {
					_ = j.set(func(o *order) { o.Asked, o.Deadline = config.LandAsk, time.Time{} })
					j.enter(api.Queued, "it has landed", nil)
				}
			})
		}
	}
	s.absent = absent
}
