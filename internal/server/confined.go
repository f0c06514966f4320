package server

import (
	"cmp"
	"context"

	"muster/dispatch"
	"muster/internal/api"
	"muster/internal/site"
)

// The server is not confined, so these keep a confined caller from having it do what the caller may not.

func (s *server) guardConfined(r *api.Router) {
	confined := func(caller api.Caller) bool { return caller.Env.Confined() }
	vetIf(confined, r, api.WorkspaceCreate, func(_ context.Context, caller api.Caller, req api.CreateRequest) error {
		return s.mayEnter(caller, req.Worktree)
	})
	vetIf(confined, r, api.AgentStart, func(_ context.Context, caller api.Caller, req api.AgentStartRequest) error {
		if err := cmp.Or(mayPermit(caller, req.Permissions), s.mayEnter(caller, req.Worktree)); err != nil || req.Pane == "" {
			return err
		}
		return s.mayDrive(req.Pane)
	})
	vetIf(confined, r, api.AgentPrompt, func(_ context.Context, _ api.Caller, req api.PromptRequest) error {
		m, err := s.roster.Find(req.Name)
		if err != nil {
			return err
		}
		return s.mayDrive(m.Profile().Pane)
	})
	vetIf(confined, r, api.PaneSend, func(_ context.Context, _ api.Caller, req api.SendRequest) error {
		term, err := s.mux.Terminal(s.paneID(req.Pane))
		if err != nil {
			return err
		}
		return s.mayDrive(term.ID())
	})
}

// withUsersEnv gives a restrained caller's request the environment that its pane was started with,
// where its rules changed that. The checks, signing and pushing that it asks for need
// the user's credentials, and the agents that it asks for get rules of their own.
func (s *server) withUsersEnv(caller api.Caller) api.Caller {
	if rules, err := site.RulesOf(caller.Env); err == nil {
		if term, err := s.mux.Terminal(caller.Pane); err == nil {
			caller.Env = rules.Undo(caller.Env, term.Env())
		}
	}
	return caller
}

// mayDrive guards typing into a pane, and prompting its agent.
func (s *server) mayDrive(pane string) error {
	if !s.mux.Confined(pane) {
		return api.ForUnconfined("type into or prompt pane " + pane + ", which is not confined")
	}
	return nil
}

func mayPermit(caller api.Caller, level dispatch.Permissions) error {
	if caller.Env.Confined() && level != "" && level != dispatch.Work {
		return api.ForUnconfined("start an agent at the level " + string(level))
	}
	return nil
}

// mayEnter keeps a confined caller's panes out of the worktrees of tasks that are not its own.
func (s *server) mayEnter(caller api.Caller, worktree string) error {
	if worktree == "" || s.engine == nil {
		return nil
	}
	if _, err := s.engine.Board.Task(worktree); err != nil || s.created(caller, taskKey(worktree)) {
		return nil //nolint:nilerr // a name that is no task's is a worktree that anyone may have
	}
	if m := s.roster.InPane(caller.Pane); m != nil && m.Profile().Task == worktree {
		return nil
	}
	return api.ForUnconfined("work in the worktree of task " + worktree)
}
