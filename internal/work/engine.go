// Package work takes tasks through the run lifecycle:
//
//	claim → worktree → spawn → dispatch → wait → collect → check → review → ready → land → tear down
//
// Each task that a run was asked for has a job. The scheduler gives a job a
// worker when it can go on, and the worker performs one step for each status
// until the task is done or needs a person. A step reads its position from the
// board, the store and git, and so can be repeated: after a crash, the next
// server only has to start the workers again.
//
// [Engine] takes the requests that start and stop work, and [Monitor] those that watch it.
// A worker can reach neither: it has the workshop, which is only the parts that they share.
package work

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"

	"muster/internal/api"
	"muster/internal/base/changes"
	"muster/internal/base/environ"
	"muster/internal/board"
	"muster/internal/board/backlog"
	"muster/internal/config"
	"muster/internal/project"
	"muster/internal/session/agents"
	"muster/internal/session/mux"
	"muster/internal/site"
	"muster/internal/spend/accounts"
	"muster/internal/spend/seats"
	"muster/internal/store"
	"muster/internal/work/briefing"
	"muster/internal/work/notify"
	"muster/panes"
	"muster/worktree"
)

// Config is what an Engine needs from its server.
type Config struct {
	Project project.Project
	Repo    *worktree.Repo
	Store   *store.Store
	Host    *panes.Host
	Mux     *mux.Mux
	Roster  *agents.Roster
	Site    *site.Site
	Changes *changes.Signal
	// Settings reads the settings that a client with the environment would have.
	Settings func(environ.Env) (config.Settings, error)
	// LastGood gives the last that Settings read without error.
	LastGood func(environ.Env) (_ config.Settings, found bool)
	Binary   string
	// Env serves jobs whose own was lost in a reboot.
	Env environ.Env
}

// workshop is the parts that workers and requests share. It starts and stops nothing.
type workshop struct {
	Project  project.Project
	Repo     *worktree.Repo
	Store    *store.Store
	Mux      *mux.Mux
	Roster   *agents.Roster
	Site     *site.Site
	Changes  *changes.Signal
	Settings func(environ.Env) (config.Settings, error)
	lastGood func(environ.Env) (_ config.Settings, found bool)

	Board   *board.Board
	Backlog *backlog.Backlog
	Books   *accounts.Books
	Briefs  *briefing.Writer
	Trail   *Trail

	jobs      *registry
	runs      runs
	trees     trees
	scheduler *scheduler
	benches   benches
	// landing is the one queue of merges.
	landing   chan struct{}
	enlisting sync.Mutex
}

// Engine starts, stops and steers one repository's work; its parts do the rest. It is safe for concurrent use.
type Engine struct {
	*workshop
	Monitor Monitor
	Seats   seats.Desk
	Envs    *Envs

	// steering is held by each request that stops, starts or changes jobs.
	steering sync.Mutex
	// edits fires when the board changes.
	edits *changes.Signal
}

// Open reads the board, and resumes the jobs that the last server left.
func Open(ctx context.Context, c Config) (*Engine, error) {
	envs := &Envs{keeper: c.Host, own: c.Env}
	shop := &workshop{
		Project: c.Project, Repo: c.Repo, Store: c.Store, Mux: c.Mux, Roster: c.Roster, Site: c.Site, Changes: c.Changes, Settings: c.Settings, lastGood: c.LastGood,
		jobs: &registry{orders: store.DocumentsOf[order](c.Store, "job"), envs: envs, changes: c.Changes, jobs: map[string]*job{}},
		runs: runs{c.Store}, trees: trees{c.Project, c.Roster}, benches: benches{taken: map[int]bool{}}, landing: make(chan struct{}, 1),
	}
	shop.scheduler = newScheduler(ctx, shop)
	err := shop.jobs.restore()
	if err != nil {
		return nil, err
	}
	edits := new(changes.Signal)
	shop.Board, err = board.Open(ctx, c.Repo, board.Options{
		OnChange: func() { shop.scheduler.kick(); edits.Fire() },
		OnError:  func(err error) { slog.Error("board", "error", err) },
	})
	if err != nil {
		return nil, err
	}
	if err := shop.skipUsedIDs(ctx); err != nil {
		return nil, errors.Join(err, shop.Board.Close())
	}
	// The books only show settings, which runs no command and so needs no trust.
	asWritten := func(env environ.Env) (config.Settings, error) {
		return config.Load(config.Sources{User: project.UserSettings(env), Root: c.Repo.Root, Trusted: true})
	}
	shop.Books = &accounts.Books{Project: c.Project, Root: c.Repo.Root, Store: c.Store, Board: shop.Board, Changes: c.Changes, Settings: asWritten}
	shop.Briefs = &briefing.Writer{Board: shop.Board, Binary: c.Binary, Attachments: filepath.Join(c.Project.State, "attachments")}
	shop.Backlog = &backlog.Backlog{
		Board: shop.Board, Store: c.Store, Repo: c.Repo, Changes: c.Changes, Settings: c.Settings, Role: shop.Briefs.Role, Jobs: Monitor{shop},
	}
	shop.Trail = &Trail{store: c.Store, changes: c.Changes, settings: c.Settings, envOf: shop.jobs.envOf, root: c.Repo.Root}
	shop.Trail.notifier = notify.Start(shop.Trail.notifyFailed)
	shop.scheduler.start()
	e := &Engine{workshop: shop, Monitor: Monitor{shop}, Seats: seats.Desk{Books: shop.Books}, Envs: envs, edits: edits}
	shop.scheduler.running.Go(func() { e.clearAbandoned(shop.scheduler.ctx) })
	return e, nil
}

// Close stops every worker where it stands. Their agents carry on, for the next server to find.
func (e *Engine) Close() error {
	e.scheduler.close()
	e.Trail.notifier.Close()
	return e.Board.Close()
}

// Busy reports whether any task is being worked on, or is about to be.
func (e *Engine) Busy() bool {
	return e.scheduler.pending() || slices.ContainsFunc(e.jobs.all(), func(j *job) bool { return j.get().Phase == api.Working })
}
