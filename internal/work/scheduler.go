package work

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/store/record"
)

var errHandover = errors.New("the server is handing over")

// handoverBound is how long a server that is leaving waits for its workers. One in a step
// that must not be stopped, such as a landing's slow hook, is left as a crash would leave it.
const handoverBound = 3 * time.Second

// scheduler gives workers to the jobs that can go on. It looks at the whole
// board after each change, and a burst of changes is one look.
type scheduler struct {
	*workshop
	ctx     context.Context
	stop    context.CancelCauseFunc
	kicks   chan struct{}
	running sync.WaitGroup
	// asked and answered count kicks, so that a waiter can tell when nothing more will start.
	asked, answered atomic.Uint64
	// looking is held during a look, so that a request can change jobs between two.
	looking sync.Mutex
	arrivals
}

func newScheduler(ctx context.Context, shop *workshop) *scheduler {
	s := &scheduler{workshop: shop, kicks: make(chan struct{}, 1)}
	s.ctx, s.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	return s
}

func (s *scheduler) start() {
	s.kick()
	s.running.Go(func() {
		for {
			select {
			case <-s.kicks:
			case <-s.ctx.Done():
				return
			}
			asked := s.asked.Load()
			s.look()
			s.answered.Store(asked)
			s.Changes.Fire()
		}
	})
	s.noticeLandings()
}

func (s *scheduler) close() {
	s.mu.Lock() // so that no look for them starts after this
	s.stop(errHandover)
	s.mu.Unlock()
	stopped := make(chan struct{})
	go func() {
		s.running.Wait()
		close(stopped)
	}()
	_ = sleep(context.Background(), stopped, handoverBound, false) // which fails only with its context
}

func (s *scheduler) kick() {
	s.asked.Add(1)
	select {
	case s.kicks <- struct{}{}:
	default:
	}
}

func (s *scheduler) pending() bool { return s.answered.Load() != s.asked.Load() }

func (s *scheduler) look() {
	s.looking.Lock()
	defer s.looking.Unlock()
	jobs := s.jobs.all()
	if len(jobs) == 0 {
		return
	}
	// Asked before the board is read, or a worker that ends in between would be judged by its task's past.
	working := make(map[*job]bool, len(jobs))
	for _, j := range jobs {
		working[j] = j.hasWorker()
	}
	all, err := s.Board.Tasks()
	if err != nil {
		slog.Warn("nothing starts until the board is mended", "error", err)
		for _, j := range jobs {
			if j.get().Phase == api.Queued {
				j.explain(err.Error(), j.task)
			}
		}
		return
	}
	byID := make(map[string]*task.Task, len(all))
	for i := range all {
		byID[all[i].ID] = &all[i]
	}
	starting := map[string]*job{}
	for _, j := range jobs {
		switch t := byID[j.task]; {
		case working[j] && (t == nil || t.Status == task.Cancelled):
			j.interrupt(taskCancelled)
		case !working[j] && s.tend(j, byID):
			starting[j.task] = j
		}
	}
	if len(starting) > 0 {
		s.fill(all, starting)
	}
}

// tend acts on what has become of the task of a job with no worker, and reports
// whether the job waits to start its author.
func (s *scheduler) tend(j *job, board map[string]*task.Task) bool {
	t, o := board[j.task], j.get()
	switch {
	case o.Phase == api.Working && t != nil:
		// The last server's. Its agent is still at work, so its slot must not go to a task in the queue.
		atWork := t.Status == task.Planned || t.Status == task.Active || s.runs.underWay(t.ID)
		s.launch(j, atWork && j.currentBatch().slots.TryAcquire(1))
	case t == nil || t.Status.Closed():
		s.jobs.forget(j.task)
		s.kick()
	case o.Phase == api.Parked:
		if o.Gate != nil && o.Gate.passedBy(*t) {
			s.jobs.liftDeadline(o.Batch)
			j.enter(api.Queued, "", nil)
			s.kick()
		}
	case t.Status == task.Icebox:
		j.enter(api.Parked, "", nil)
	case t.Hold != "":
		j.enter(api.Parked, "", positionOf(*t))
	case !o.Deadline.IsZero() && time.Now().After(o.Deadline):
		j.park(halt{outcome: record.TimedOut, detail: "the time given with --timeout (" + j.get().Options.Timeout.String() + ") ran out before it could go on"})
	case t.Status == task.Planned || t.Status == task.Active:
		return true
	case t.Status != task.Ready || !j.landsAfter(board[j.awaited()]):
		s.launch(j, false)
	}
	return false
}

// cleared reports whether a prerequisite no longer keeps an order from landing.
func cleared(prerequisite *task.Task, o order) bool {
	return prerequisite == nil || prerequisite.Status == task.Done || prerequisite.PR != "" && o.landing() == config.LandPR
}

// landsAfter reports whether a ready job has still to wait for the task that it last waited for.
func (j *job) landsAfter(t *task.Task) bool {
	return !cleared(t, j.get()) && t.ID != j.task && t.Status != task.Cancelled
}

const slotNote = "waits for a free slot"

// landingSuffix marks the stand-in that holds a landing task's files.
const landingSuffix = " (landing)"

// waitedTask is the task in the way. With none, the task is in its own.
func waitedTask(wait task.Wait) string {
	return strings.TrimSuffix(cmp.Or(wait.On, wait.Task), landingSuffix)
}

// fill starts as many authors as prerequisites, files and slots allow.
func (s *scheduler) fill(all []task.Task, starting map[string]*job) {
	for i := range all {
		t := &all[i]
		j := s.jobs.get(t.ID)
		switch {
		case starting[t.ID] != nil:
			t.Status = task.Planned // a task that is taken up again waits its turn like a new one
		case j == nil || !j.hasWorker():
		case t.Status == task.Planned:
			t.Status = task.Active // its worker is about to say so
		case t.Status == task.Ready && len(t.Files) > 0:
			// Until it has landed, starting on the same files would only make a conflict.
			all = append(all, task.Task{ID: t.ID + landingSuffix, Status: task.Review, Files: t.Files})
		}
	}
	free, waiting := task.Startable(all, func(t task.Task) bool { return starting[t.ID] != nil })
	for _, wait := range waiting {
		starting[wait.Task].explain(wait.Reason, waitedTask(wait))
	}
	for _, t := range free {
		if j := starting[t.ID]; j.currentBatch().slots.TryAcquire(1) {
			s.launch(j, true)
		} else {
			j.explain(slotNote, "")
		}
	}
}

func (s *scheduler) launch(j *job, hasSlot bool) {
	ctx, stop := context.WithCancelCause(s.ctx)
	done := make(chan struct{})
	j.mu.Lock()
	j.stop, j.done, j.waitsOn, j.briefed = stop, done, "", false
	w := &worker{workshop: s.workshop, job: j, batch: j.batch, repo: s.Repo.WithEnv(j.batch.env), hasSlot: hasSlot}
	j.mu.Unlock()
	j.enter(api.Working, "starting", nil)
	s.running.Go(func() {
		defer stop(nil)
		if bug := fault.Contain("task "+j.task, func() { w.work(ctx) }); bug != nil {
			j.enter(api.Parked, bug.Message, nil)
		}
		// Counted first, so that no waiter sees the job at rest with nothing about to follow it.
		s.asked.Add(1)
		j.mu.Lock()
		j.stop, j.run, j.patience = nil, nil, time.Time{}
		j.mu.Unlock()
		s.kick()
		close(done)
	})
}

// between changes jobs while the scheduler is not looking, and then has it look.
func (s *scheduler) between(change func()) {
	s.looking.Lock()
	defer s.looking.Unlock()
	s.kick()
	change()
}
