package work

import (
	"context"
	"sync"
	"time"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/work/github"
)

const (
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
	wanted bool
	later  *time.Timer
	// absent has, by task, the base commit that was found to lack it.
	absent map[string]string
}

// noticeLandings looks in the background: at once, or shortly if it has just done so.
func (s *scheduler) noticeLandings() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wanted = true; s.busy || s.ctx.Err() != nil {
		return
	}
	s.busy = true
	s.running.Go(func() {
		for s.stillWanted() {
			s.findArrivals(s.ctx)
			if sleep(s.ctx, nil, arrivalPause, false) != nil {
				return
			}
		}
	})
}

// stillWanted takes the request for a look. With none, the looker is no longer busy.
func (a *arrivals) stillWanted() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.busy, a.wanted = a.wanted, false
	return a.busy
}

func (s *scheduler) lookAgainLater() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.later != nil {
		s.later.Stop()
	}
	s.later = time.AfterFunc(pullRequestPoll, s.noticeLandings)
}

func (s *scheduler) findArrivals(ctx context.Context) {
	bases, absent := map[string]string{}, map[string]string{}
	for _, j := range s.jobs.all() {
		t, err := s.Board.Task(j.task)
		if err != nil || t.Status != task.Ready || t.Branch == "" || j.get().Phase != api.Parked {
			continue
		}
		if _, known := bases[t.Base]; !known {
			bases[t.Base], _ = s.Repo.Tip(ctx, t.Base)
		}
		landed := false
		if s.absent[t.ID] != bases[t.Base] {
			landed, _ = s.Repo.Landed(ctx, t.Branch, t.Base) // a failure is a no
		}
		if t.PR != "" && !landed {
			landed = github.CLI{Dir: s.Repo.Root, Env: j.currentBatch().env}.LookUp(ctx, t.PR).Ended()
			s.lookAgainLater()
		}
		if landed {
			s.between(func() { s.welcome(j) })
		} else {
			absent[t.ID] = bases[t.Base]
		}
	}
	s.absent = absent
}

// welcome queues a job whose work seems to have landed, for its worker to make
// sure and tear down. A hold that muster put on its landing no longer applies.
func (s *scheduler) welcome(j *job) {
	if j.get().Phase != api.Parked || s.jobs.get(j.task) != j {
		return
	}
	t, err := s.Board.Update(j.task, func(t *task.Task) error {
		if t.Status == task.Ready && j.ownsHold(*t) {
			t.Hold, t.HoldReason = "", ""
		}
		return nil
	})
	if err == nil && t.Status == task.Ready && t.Hold == "" {
		j.record(func(o *order) { o.Asked, o.Deadline = config.LandAsk, time.Time{} })
		j.enter(api.Queued, "it has landed", nil)
	}
}
