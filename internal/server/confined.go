package server

import (
	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/project"
	"muster/internal/site"
)

// The server is not confined, so these keep a confined caller from having it do what the caller may not.

func confined(what string) error {
	return fault.New(project.Confined, "a process that muster confines cannot %s", what).
		WithHint("the panes and agents that it starts are confined, and it may use those; the setting `confine.agents = false` turns confinement off")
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
func (s *server) mayDrive(caller api.Caller, pane string) error {
	if caller.Env.Confined() && !s.mux.Confined(pane) {
		return confined("type into or prompt pane " + pane + ", which is not confined")
	}
	return nil
}

func mayPermit(caller api.Caller, level dispatch.Permissions) error {
	if caller.Env.Confined() && level != "" && level != dispatch.Work {
		return confined("start an agent at the level " + string(level))
	}
	return nil
}

// mayEnter keeps a confined caller's panes out of the worktrees of tasks that are not its own.
func (s *server) mayEnter(caller api.Caller, worktree string) error {
	if _, err := s.engine.Board.Task(worktree); err != nil || !caller.Env.Confined() || s.created(caller, taskKey(worktree)) {
		return nil //nolint:nilerr // a name that is no task's is a worktree that anyone may have
	}
	if m := s.roster.InPane(caller.Pane); m != nil && m.Profile().Task == worktree {
		return nil
	}
	return confined("work in the worktree of task " + worktree)
}
