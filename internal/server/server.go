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
	"time"

	"github.com/gofrs/flock"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/config"
	"muster/internal/crew"
	"muster/internal/environ"
	"muster/internal/fleet"
	"muster/internal/mux"
	"muster/internal/project"
	"muster/internal/pulse"
	"muster/internal/roster"
	"muster/internal/store"
	"muster/internal/viewer"
	"muster/panes"
	"muster/worktree"
)

// lockBound is how long a new server waits for the last one to finish leaving.
const lockBound = 20 * time.Second

type server struct {
	project project.Project
	binary  string
	runtime string
	env     environ.Env
	changes pulse.Pulse
	typists typists

	store   *store.Store
	host    *panes.Host
	mux     *mux.Mux
	roster  *roster.Roster
	viewers *viewer.Hub
	// repo is nil outside a repository, and fleet with it. With no fleet, noFleet says why.
	repo     *worktree.Repo
	fleet    *fleet.Fleet
	noFleet  error
	crew     *crew.Crew
	lastGood crew.LastGood

	calls  atomic.Int64
	pinned atomic.Bool
	called pulse.Pulse
	// leave takes the one decision to go.
	leave chan departure
}

// Run serves a project until it is stopped, replaced or has nothing to do.
// It calls ready once clients can connect. If another server has the project, it returns nil.
func Run(ctx context.Context, p project.Project, ready func()) error {
	if err := os.MkdirAll(p.State, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(p.State, "server.lock"))
	if won, err := takeLock(ctx, p, lock); !won {
		return err
	}
	defer lock.Close()

	s := &server{project: p, env: panes.CleanEnv(os.Environ()), leave: make(chan departure)}
	if err := s.assemble(ctx); err != nil {
		return err
	}
	defer s.store.Close()
	listener, err := s.listen()
	if err != nil {
		return err
	}
	ready()
	slog.Info("serving", "pid", os.Getpid(), "socket", s.socket())
	return s.serve(ctx, listener)
}

func takeLock(ctx context.Context, p project.Project, lock *flock.Flock) (bool, error) {
	for deadline := time.Now().Add(lockBound); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if won, err := lock.TryLock(); won || err != nil {
			return won, err
		}
		if conn, err := project.Dial(ctx, p.Socket()); err == nil {
			return false, conn.Close()
		}
	}
	return false, fault.New(project.StartFailed, "another server has this project, and does not answer on %s", p.Socket()).WithHint("run `muster doctor`")
}

func (s *server) assemble(ctx context.Context) (err error) {
	if s.binary, err = os.Executable(); err != nil {
		return err
	}
	if s.runtime, err = s.project.MakeRuntime(); err != nil {
		return err
	}
	if s.store, err = store.Open(s.project.Database()); err != nil {
		return err
	}
	s.noFleet = fault.New(worktree.NotARepository, "this folder is not in a git repository").WithHint("change to one, or make one with `git init`")
	if s.project.GitDir != "" {
		s.repo, s.noFleet = worktree.Open(ctx, s.project.GitDir)
	}
	if err := s.openPanes(ctx); err != nil {
		return err
	}
	// Panes are served even if the board cannot be.
	if s.repo != nil {
		s.fleet, s.noFleet = fleet.Open(ctx, fleet.Config{
			Project: s.project, Repo: s.repo, Store: s.store, Host: s.host, Mux: s.mux, Roster: s.roster,
			Changes: &s.changes, Settings: s.settings, Binary: s.binary, Env: s.env,
		})
	}
	if s.fleet != nil {
		s.crew, s.noFleet = crew.Open(ctx, s.fleet)
	}
	return nil
}

func (s *server) openPanes(ctx context.Context) (err error) {
	bin := filepath.Join(s.runtime, "bin")
	if err := errors.Join(os.RemoveAll(bin), os.Mkdir(bin, 0o700), os.Symlink(s.binary, filepath.Join(bin, "muster"))); err != nil {
		return err
	}
	s.host, err = panes.Connect(panes.HostConfig{
		Dir: s.runtime, Keeper: []string{s.binary, "keeper"}, Server: s.project.ServerCommand(s.binary), Log: os.Stderr,
	})
	if err != nil {
		return err
	}
	s.mux = mux.New(mux.Config{Host: s.host, Store: s.store, Changes: &s.changes, Socket: s.socket(), Bin: bin})
	s.roster = roster.New(roster.Config{
		Mux: s.mux, Store: s.store, Changes: &s.changes, Settings: s.settings, TrustedRoot: s.trustedRoot,
		Binary: s.binary, Temp: s.project.Temp(), Env: s.env,
	})
	settings, _ := s.settings(s.env)
	if err := s.mux.Restore(s.roster, s.env, settings.Scrollback); err != nil {
		return err
	}
	if err := s.roster.Restore(ctx); err != nil {
		return err
	}
	s.mux.Follow()
	return nil
}

func (s *server) socket() string { return filepath.Join(s.runtime, project.SocketName) }

func (s *server) settings(env environ.Env) (config.Settings, error) {
	from := config.Sources{User: project.UserSettings(env), Trusted: s.project.Trusted()}
	if s.repo != nil {
		from.Root = s.repo.Root
	}
	settings, err := config.Load(from)
	return s.lastGood.Or(env, settings, err)
}

func (s *server) trustedRoot() string {
	if s.repo == nil || !s.project.Trusted() {
		return ""
	}
	return s.repo.Root
}

func (s *server) routes() *api.Router {
	r := new(api.Router)
	s.routeLifetime(r)
	s.routePanes(r)
	s.routeAgents(r)
	s.routeAttach(r)
	s.routeWork(r)
	s.routeCrew(r)
	s.routeBooks(r)
	s.routeGuards(r)
	return r
}
