package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"muster/detect"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/project"
	"muster/panes"
)

const (
	// linger keeps an idle server for the next command of a script or a person.
	linger = 30 * time.Second
	// farewell is how long the last answers have to reach their callers.
	farewell = time.Second
)

// AgentsWorking means that stopping the server would cut agents off.
const AgentsWorking fault.Code = "agents_working"

// departure is a decision to go.
type departure struct {
	// successor is the binary that takes over the panes; with none, they end.
	successor string
	// idle leaves the places of sleeping agents for a later server.
	idle bool
	// abrupt leaves the panes with the keeper, and the runs as they stand.
	abrupt bool
	// done gets the outcome, and answered is closed once the caller has that.
	done     chan<- error
	answered <-chan struct{}
}

func (s *server) serve(ctx context.Context, ready func()) error {
	present, left := context.WithCancel(context.WithoutCancel(ctx))
	defer left()
	router := s.routes()
	// A call for a project that has moved waits here, so that its caller finds the way clear.
	router.Admit = func() bool { return s.tenancy.InPlace() || s.inspect(present) }
	door := &door{path: s.socket(), admit: func(conn net.Conn) {
		s.calls.Add(1)
		go func() {
			router.Serve(context.WithoutCancel(ctx), conn)
			s.calls.Add(-1)
			s.called.Fire()
		}()
	}}
	if err := s.project.Register(s.socket()); err != nil {
		slog.Warn("`muster ls` will not list this server", "error", err)
	}
	if err := door.open(); err != nil {
		return err
	}
	ready()
	slog.Info("serving", "pid", os.Getpid(), "socket", s.socket())
	fault.Go("watching the socket and the repository", func() { s.keepVigil(present) })
	going := s.awaitDeparture(ctx, door)
	door.close()
	if going.idle {
		s.awaitCalls(ctx)
		if !s.idle() {
			going = departure{successor: s.binary} // a call slipped in, and left something to serve
		}
	}
	if going.successor != "" || going.abrupt {
		router.Hush()
	}
	err := s.depart(going)
	if going.done != nil {
		going.done <- err
		<-going.answered
		if going.successor == "" {
			s.awaitCalls(ctx)
		}
	}
	return err
}

// awaitCalls gives the calls in progress a moment to end.
func (s *server) awaitCalls(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	_ = s.called.Until(ctx, func() bool { return s.calls.Load() == 0 })
}

func (s *server) awaitDeparture(ctx context.Context, door *door) departure {
	timer := time.NewTimer(linger)
	busy := false
	for {
		changed, called := s.changes.Next(), s.called.Next()
		if timer.Stop(); s.idle() && s.calls.Load() == 0 {
			timer.Reset(linger)
		}
		if now := s.busy(); now != busy {
			busy = now
			if err := s.host.KeepAlive(busy); err != nil {
				slog.Warn("cannot reach the keeper", "error", err)
			}
		}
		select {
		case going := <-s.leave:
			return going
		case staying := <-s.inspections:
			if !s.tenancy.InPlace() {
				return s.displacement()
			}
			s.mend(door)
			close(staying)
		case <-ctx.Done():
			// A signal, as at a shutdown: leave everything stored as it is, so that the next server resumes it.
			return departure{abrupt: true}
		case <-timer.C:
			if s.calls.Load() == 0 {
				return departure{idle: true}
			}
		case <-changed:
		case <-called:
		}
	}
}

func (s *server) busy() bool {
	return s.fleet != nil && s.fleet.Busy() || s.crew != nil && s.crew.Busy()
}

func (s *server) idle() bool { return !s.pinned.Load() && s.mux.Occupied() == 0 && !s.busy() }

func (s *server) depart(going departure) error {
	var errs []error
	ending := going.successor == "" && !going.abrupt
	s.viewers.Close(going.successor == "")
	if s.crew != nil {
		s.crew.Close(ending && !going.idle)
	}
	if s.fleet != nil {
		if ending && !going.idle {
			s.fleet.StopAll()
		}
		errs = append(errs, s.fleet.Close())
	}
	if ending && !going.idle {
		_, err := s.mux.CloseAll()
		errs = append(errs, err)
	}
	s.roster.Close()
	switch {
	case going.successor != "":
		now, _ := s.tenancy.Whereabouts() // the successor reports one that is gone
		errs = append(errs, s.host.Handover(now.ServerCommand(going.successor)))
	case ending:
		errs = append(errs, s.host.Shutdown(), os.RemoveAll(s.runtime))
		s.project.Unregister()
		// These succeed only if nothing else is in them.
		_, _ = os.Remove(filepath.Dir(s.runtime)), os.Remove(s.project.Temp())
	}
	return errors.Join(errs...)
}

func (s *server) routeLifetime(r *api.Router) {
	api.Handle(r, api.ServerStatus, func(context.Context, api.Caller, api.None) (api.Server, error) { return s.describe(), nil })
	api.Handle(r, api.ServerStart, func(context.Context, api.Caller, api.None) (api.Server, error) {
		s.pinned.Store(true)
		return s.describe(), nil
	})
	api.Handle(r, api.ServerStop, s.stop)
	api.Handle(r, api.ServerRestart, s.restart)
	api.Handle(r, api.Watch, s.watch)
	api.Handle(r, api.ProjectList, func(ctx context.Context, caller api.Caller, _ api.None) (api.Projects, error) {
		return project.Survey(ctx, caller.Env)
	})
}

func (s *server) describe() api.Server {
	described := api.Server{
		Running: true, PID: os.Getpid(), KeeperPID: s.host.KeeperPID(), APIVersion: api.Version,
		Socket: s.socket(), Panes: s.mux.Occupied(), Agents: len(s.roster.Members()), Goroutines: runtime.NumGoroutine(),
	}
	if s.repo != nil {
		described.Repository = s.repo.Root
	}
	return described
}

func (s *server) stop(ctx context.Context, _ api.Caller, req api.StopRequest) (api.Server, error) {
	var working []string
	for _, agent := range s.roster.List() {
		if agent.Status == detect.Working || agent.Status == detect.Blocked {
			working = append(working, agent.Name)
		}
	}
	if s.fleet != nil {
		for _, work := range s.fleet.Monitor.Work() {
			if work.Phase == api.Working {
				working = append(working, "task "+work.Task)
			}
		}
	}
	if len(working) > 0 && !req.Force {
		return api.Server{}, fault.New(AgentsWorking, "work is going on: %s", strings.Join(working, ", ")).
			WithHint("wait for it, or pass --force; `muster server restart` keeps it running").Temporary()
	}
	return s.quit(ctx, departure{})
}

func (s *server) restart(ctx context.Context, caller api.Caller, req api.RestartRequest) (api.Server, error) {
	if _, err := panes.LookPath(req.Binary, "/", caller.Env); err != nil {
		return api.Server{}, err
	}
	return s.quit(ctx, departure{successor: req.Binary})
}

// quit has the server leave, and returns what it was.
func (s *server) quit(ctx context.Context, going departure) (api.Server, error) {
	was, done := s.describe(), make(chan error, 1)
	going.done, going.answered = done, ctx.Done()
	select {
	case s.leave <- going:
		return was, <-done
	case <-ctx.Done():
		return was, fault.New(project.NotRunning, "the server is already leaving")
	}
}

// watch returns the overview once it differs from the caller's.
func (s *server) watch(ctx context.Context, _ api.Caller, req api.WatchRequest) (overview api.Overview, _ error) {
	err := s.changes.Until(ctx, func() bool {
		overview.Revision = fmt.Sprintf("%d.%d", os.Getpid(), s.changes.Count())
		return overview.Revision != req.Revision
	})
	if overview.Agents, overview.Work = s.roster.List(), []api.Work{}; s.fleet != nil {
		overview.Work = s.fleet.Monitor.Work()
	}
	return overview, err
}
