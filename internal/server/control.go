package server

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"muster/detect"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/project"
	"muster/panes"
)

// AgentsWorking means that stopping the server would cut agents off.
const AgentsWorking fault.Code = "agents_working"

func (s *server) routeControl(r *api.Router) {
	api.Handle(r, api.ServerStatus, func(context.Context, api.Caller, api.None) (api.Server, error) { return s.describe(), nil })
	api.Handle(r, api.ServerStart, func(context.Context, api.Caller, api.None) (api.Server, error) {
		s.pinned.Store(true)
		return s.describe(), nil
	})
	api.Handle(r, api.ServerStop, s.stop)
	api.Handle(r, api.ServerRestart, s.restart)
	api.Handle(r, api.AsPerson, func(context.Context, api.Caller, api.ID) (api.None, error) { return api.None{}, nil })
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
	if s.engine != nil {
		for _, work := range s.engine.Monitor.Work() {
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
	if overview.Agents, overview.Work = s.roster.List(), []api.Work{}; s.engine != nil {
		overview.Work = s.engine.Monitor.Work()
	}
	return overview, err
}
