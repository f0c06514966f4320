// Package fleet takes tasks through the run lifecycle:
//
//	claim → worktree → spawn → dispatch → wait → collect → check → review → ready → land → tear down
//
// Each task that a run was asked for has a job. The scheduler gives a job a
// worker when it can go on, and the worker performs one step for each status
// until the task is done or needs a person. A step reads its position from the
// board, the store and git, and so can be repeated: after a crash, the next
// server only has to start the workers again.
package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"muster/internal/api"
	"muster/internal/board"
	"muster/internal/books"
	"muster/internal/config"
	"muster/internal/environ"
	"muster/internal/mux"
	"muster/internal/notify"
	"muster/internal/project"
	"muster/internal/pulse"
	"muster/internal/record"
	"muster/internal/roster"
	"muster/internal/store"
	"muster/panes"
	"muster/worktree"
)

// Config is what a Fleet needs from its server.
type Config struct {
	Project project.Project
	Repo    *worktree.Repo
	Store   *store.Store
	Host    *panes.Host
	Mux     *mux.Mux
	Roster  *roster.Roster
	Changes *pulse.Pulse
	// Settings reads the settings that a client with the environment would have.
	Settings func(environ.Env) (config.Settings, error)
	Binary   string
	// Env serves jobs whose own was lost in a reboot.
	Env environ.Env
}

// Fleet is one repository's work. It is safe for concurrent use.
type Fleet struct {
	Config
	Board *board.Board
	Books *books.Books

	notifier  *notify.Notifier
	orders    store.Documents[order]
	scheduler *scheduler
	benches   benches
	catalog   catalog
	// landing is the one queue of merges.
	landing chan struct{}
	// steering is held by each request that stops, starts or changes jobs.
	steering  sync.Mutex
	enlisting sync.Mutex

	mu      sync.Mutex
	jobs    map[string]*job   // by task
	batches map[string]*batch // by id
}

// Open reads the board, and resumes the jobs that the last server left.
func Open(ctx context.Context, c Config) (*Fleet, error) {
	f := &Fleet{
		Config: c, orders: store.DocumentsOf[order](c.Store, "job"),
		benches: benches{taken: map[int]bool{}}, landing: make(chan struct{}, 1),
		jobs: map[string]*job{}, batches: map[string]*batch{},
	}
	f.scheduler = newScheduler(ctx, f)
	var err error
	f.Board, err = board.Open(ctx, c.Repo, board.Options{
		OnChange: f.scheduler.kick,
		OnError:  func(err error) { slog.Error("board", "error", err) },
	})
	if err != nil {
		return nil, err
	}
	if err := f.restore(); err != nil {
		_ = f.Board.Close()
		return nil, err
	}
	f.Books = &books.Books{Project: c.Project, Root: c.Repo.Root, Store: c.Store, Board: f.Board, Changes: c.Changes, Settings: f.settingsAsWritten}
	f.notifier = notify.Start(f.notifyFailed)
	f.scheduler.start()
	return f, nil
}

func (f *Fleet) restore() error {
	orders, err := f.orders.All()
	if err != nil {
		return err
	}
	var envs map[string]environ.Env
	if state := f.Host.State(); len(state) > 0 {
		if err := json.Unmarshal(state, &envs); err != nil {
			return err
		}
	}
	for _, o := range orders {
		if f.batches[o.Batch] == nil {
			env, kept := envs[o.Batch]
			if !kept {
				env = f.Env
			}
			f.batches[o.Batch] = newBatch(o.Batch, o.Options.Parallel, env)
		}
		f.jobs[o.Task] = &job{fleet: f, task: o.Task, order: o, batch: f.batches[o.Batch]}
	}
	return nil
}

// Close stops every worker where it stands. Their agents carry on, for the next server to find.
func (f *Fleet) Close() error {
	f.scheduler.close()
	f.notifier.Close()
	return f.Board.Close()
}

// Busy reports whether any task is being worked on, or is about to be.
func (f *Fleet) Busy() bool {
	if f.scheduler.pending() {
		return true
	}
	for _, j := range f.allJobs() {
		if j.get().Phase == api.Working {
			return true
		}
	}
	return false
}

func (f *Fleet) job(task string) *job {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.jobs[task]
}

func (f *Fleet) allJobs() []*job {
	f.mu.Lock()
	defer f.mu.Unlock()
	jobs := make([]*job, 0, len(f.jobs))
	for _, j := range f.jobs {
		jobs = append(jobs, j)
	}
	return jobs
}

// forget drops the job of a task that is closed, gone or discarded.
func (f *Fleet) forget(task string) {
	if err := f.orders.Delete(task); err != nil {
		slog.Error("cannot delete a job", "task", task, "error", err)
	}
	f.mu.Lock()
	delete(f.jobs, task)
	f.mu.Unlock()
	f.scheduler.kick()
}

// Tell adds a line to the trail. Work goes on without it, so a failure is only logged.
func (f *Fleet) Tell(e record.Event, format string, args ...any) {
	e.At, e.Message = time.Now(), fmt.Sprintf(format, args...)
	if err := f.Store.AddEvent(e); err != nil {
		slog.Error("cannot store an event", "message", e.Message, "error", err)
	}
	if e.Type.WantsPerson() {
		f.notify(e)
	}
	f.Changes.Fire()
}
