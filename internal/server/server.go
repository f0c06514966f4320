// Package server is the one process that owns a project's screens, agents and
// work. It wires the packages that do so to the API, and holds no rules of its own.
package server

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/google/renameio/v2"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/changes"
	"muster/internal/base/environ"
	"muster/internal/config"
	"muster/internal/fleet"
	"muster/internal/project"
	"muster/internal/session/agents"
	"muster/internal/session/mux"
	"muster/internal/session/viewer"
	"muster/internal/site"
	"muster/internal/store"
	"muster/internal/work"
	"muster/panes"
	"muster/worktree"
)

type server struct {
	project project.Project
	tenancy *project.Tenancy
	binary  string
	runtime string
	env     environ.Env
	changes changes.Signal
	typists typists

	store   *store.Store
	site    *site.Site
	host    *panes.Host
	mux     *mux.Mux
	roster  *agents.Roster
	viewers *viewer.Hub
	// repo is nil outside a repository, and engine with it. With no engine, noEngine says why.
	repo     *worktree.Repo
	engine   *work.Engine
	noEngine error
	fleet    *fleet.Fleet
	lastGood config.LastGood

	calls  atomic.Int64
	pinned atomic.Bool
	called changes.Signal
	// leave takes the one decision to go.
	leave chan departure
	// inspections asks for a look at the surroundings. What is sent is closed if the server stays.
	inspections chan chan struct{}
}

// Run serves a project until it is stopped, replaced or has nothing to do.
// It calls ready once clients can connect. If another server has the project, it returns nil.
func Run(ctx context.Context, p project.Project, ready func()) error {
	if p.Confined() {
		return api.ErrConfined
	}
	p, err := p.Settle()
	if err != nil {
		return err
	}
	tenancy, err := p.Occupy(ctx)
	if tenancy == nil || err != nil {
		return err
	}
	defer tenancy.Close()

	s := &server{
		project: p, tenancy: tenancy, runtime: p.Runtime(), env: panes.CleanEnv(os.Environ()),
		leave: make(chan departure), inspections: make(chan chan struct{}),
	}
	if err := s.assemble(ctx); err != nil {
		return err
	}
	defer s.store.Close()
	return s.serve(ctx, ready)
}

func (s *server) assemble(ctx context.Context) (err error) {
	if s.binary, err = os.Executable(); err != nil {
		return err
	}
	if err := s.project.MakeRuntimeAt(s.runtime); err != nil {
		return err
	}
	if s.store, err = store.Open(s.project.Database()); err != nil {
		return err
	}
	s.noEngine = fault.New(worktree.NotARepository, "this folder is not in a git repository").WithHint("change to one, or make one with `git init`")
	if s.project.GitDir != "" {
		s.repo, s.noEngine = worktree.Open(ctx, s.project.GitDir)
	}
	s.site = site.New(s.project, s.repo, s.binary, s.link())
	if s.repo != nil {
		if err := errors.Join(s.repo.Relink(s.project.Data()), s.site.Follow(ctx)); err != nil {
			slog.Error("cannot mend the worktrees of a moved repository", "error", err)
		}
	}
	if err := s.openPanes(ctx); err != nil {
		return err
	}
	// Panes are served even if the board cannot be.
	if s.repo != nil {
		s.engine, s.noEngine = work.Open(ctx, work.Config{
			Project: s.project, Repo: s.repo, Store: s.store, Host: s.host, Mux: s.mux, Roster: s.roster, Site: s.site,
			Changes: &s.changes, Settings: s.settings, LastGood: s.lastGoodSettings, Binary: s.binary, Env: s.env,
		})
	}
	if s.engine != nil {
		s.fleet, s.noEngine = fleet.Open(ctx, s.engine)
	}
	return nil
}

// bin is a folder that holds only `muster`, for panes' PATH.
func (s *server) bin() string { return filepath.Join(s.runtime, "bin") }

func (s *server) link() string { return filepath.Join(s.bin(), "muster") }

// linkBinary replaces the link in one step, as agents use it while servers come and go.
func (s *server) linkBinary() error {
	return errors.Join(os.MkdirAll(s.bin(), 0o700), renameio.Symlink(s.binary, s.link()))
}

func (s *server) openPanes(ctx context.Context) (err error) {
	if err := s.linkBinary(); err != nil {
		return err
	}
	s.host, err = panes.Connect(panes.HostConfig{
		Dir: s.runtime, Keeper: []string{s.binary, "keeper"}, Server: s.project.ServerCommand(s.binary), Log: os.Stderr,
	})
	if err != nil {
		return err
	}
	s.mux = mux.New(mux.Config{Host: s.host, Store: s.store, Changes: &s.changes, Socket: s.socket(), Bin: s.bin(), Leaving: ctx.Done()})
	s.roster = agents.New(agents.Config{
		Mux: s.mux, Store: s.store, Changes: &s.changes, Site: s.site, Settings: s.launchSettings, TrustedRoot: s.trustedRoot,
		Binary: s.binary, Temp: s.project.Temp(), Env: s.env,
	})
	settings, _ := s.settings(s.env)
	if err := s.mux.Restore(s.roster, s.env, settings.Scrollback); err != nil {
		return err
	}
	if s.mux.Focused() == "" {
		s.forgetPanes()
		s.site.ReleaseAll()
	}
	if err := s.roster.Restore(ctx); err != nil {
		return err
	}
	s.mux.Follow()
	return nil
}

func (s *server) socket() string { return filepath.Join(s.runtime, project.SocketName) }

func (s *server) routes() *api.Router {
	r := new(api.Router)
	s.routeControl(r)
	s.routePanes(r)
	s.routeAgents(r)
	s.routeAttach(r)
	s.routeWork(r)
	s.routeFleet(r)
	s.routeBooks(r)
	s.routeGuards(r)
	return r
}
