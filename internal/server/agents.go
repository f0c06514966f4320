package server

import (
	"cmp"
	"context"

	"muster/detect"
	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/session/agents"
	"muster/internal/session/mux"
	"muster/panes"
	"muster/worktree"
)

func (s *server) routeAgents(r *api.Router) {
	api.Handle(r, api.AgentStart, s.startAgent)
	api.Handle(r, api.AgentPrompt, s.prompt)
	api.Handle(r, api.AgentWait, s.waitAgent)
	api.Handle(r, api.AgentExplain, s.explain)
	api.Handle(r, api.AgentHook, s.hook)
	api.Handle(r, api.AgentList, func(context.Context, api.Caller, api.None) (api.Agents, error) {
		return api.Agents{Agents: s.roster.List()}, nil
	})
	api.Handle(r, api.AgentGet, func(_ context.Context, _ api.Caller, name api.ID) (api.AgentResult, error) {
		m, err := s.roster.Find(name.ID)
		if err != nil {
			return api.AgentResult{}, err
		}
		return api.AgentResult{Agent: m.Describe()}, nil
	})
	api.Handle(r, api.AgentStop, func(ctx context.Context, _ api.Caller, name api.ID) (api.AgentResult, error) {
		m, err := s.roster.Find(name.ID)
		if err != nil {
			return api.AgentResult{}, err
		}
		err = m.Stop(ctx)
		return api.AgentResult{Agent: m.Describe()}, err
	})
}

func (s *server) startAgent(ctx context.Context, caller api.Caller, req api.AgentStartRequest) (api.AgentResult, error) {
	env := panes.CleanEnv(caller.Env)
	settings, err := s.settings(env)
	if err != nil {
		return api.AgentResult{}, err
	}
	profile := agents.Profile{
		Name: req.Name, Kind: req.Kind, Dir: caller.Abs(req.Cwd), Model: req.Model,
		Permissions: cmp.Or(req.Permissions, settings.Permissions), Args: req.Args,
	}
	if profile.Kind == "" {
		if profile.Kind, err = agents.DefaultKind(settings, env); err != nil {
			return api.AgentResult{}, err
		}
	}
	place := mux.Place{Workspace: s.here(caller)}
	if req.Worktree != "" {
		profile.Checkout, _ = worktree.Top(caller.Dir) // outside a checkout there is none to leave
		tree, err := s.namedWorktree(ctx, caller, req.Worktree)
		if err != nil {
			return api.AgentResult{}, err
		}
		profile.Dir, profile.Branch, place = tree.Path, tree.Branch, mux.Place{Worktree: true, Label: req.Worktree}
	}

	ctx, cancel := context.WithTimeout(ctx, req.Timeout.Or(settings.Limits.Start.Or(0)))
	defer cancel()
	var m *agents.Member
	if req.Pane == "" {
		m, err = s.roster.Start(profile, place, env)
	} else {
		m, err = s.roster.StartInShell(ctx, profile, req.Pane)
	}
	if err != nil {
		return api.AgentResult{}, err
	}
	agent, err := m.Agent()
	if err == nil {
		err = agent.Ready(ctx)
	}
	// An agent that is not ready is an error, but is left running.
	started := m.Describe()
	if req.Pane == "" {
		s.credit(caller, started.PaneID)
	} else {
		s.credit(caller, agentKey(started.PaneID, started.Name))
	}
	return api.AgentResult{Agent: started}, err
}

func (s *server) prompt(ctx context.Context, _ api.Caller, req api.PromptRequest) (api.AgentResult, error) {
	m, err := s.roster.Find(req.Name)
	if err != nil {
		return api.AgentResult{}, err
	}
	bound := api.DefaultDelivery
	if req.Wait {
		bound = api.DefaultTurnWait
	}
	ctx, cancel := context.WithTimeout(ctx, req.Timeout.Or(bound))
	defer cancel()
	agent, turn, err := m.Prompt(ctx, dispatch.Prompt{Text: req.Text, ID: req.ID, Queue: req.Queue, Raw: req.Raw})
	if err != nil {
		return api.AgentResult{}, err
	}
	if !req.Wait {
		return api.AgentResult{Agent: agents.WithSnapshot(m.Describe(), agent.Snapshot()), Turn: &turn}, nil
	}
	result, err := s.await(ctx, m, dispatch.Until{Turn: turn.ID})
	if now, known := agent.Turn(turn.ID); known {
		turn = now
	}
	result.Turn = &turn
	return result, err
}

func (s *server) waitAgent(ctx context.Context, _ api.Caller, req api.AgentWaitRequest) (api.AgentResult, error) {
	m, err := s.roster.Find(req.Name)
	if err != nil {
		return api.AgentResult{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, req.Timeout.Or(api.DefaultTurnWait))
	defer cancel()
	return s.await(ctx, m, dispatch.Until{Turn: req.Turn, Statuses: req.Until})
}

func (s *server) await(ctx context.Context, m *agents.Member, until dispatch.Until) (api.AgentResult, error) {
	at, err := m.Wait(ctx, until)
	if now := m.Describe(); err != nil && now.Status == detect.Exited && !fault.Is(err, dispatch.NotRunning) {
		err = fault.New(dispatch.NotRunning, "agent %s was stopped", now.Name).WithHint("start it again with `muster agent start`")
	}
	return api.AgentResult{Agent: agents.WithSnapshot(m.Describe(), at)}, err
}

func (s *server) explain(_ context.Context, _ api.Caller, name api.ID) (api.Explanation, error) {
	m, err := s.roster.Find(name.ID)
	if err != nil {
		return api.Explanation{}, err
	}
	agent, err := m.Agent()
	if err != nil {
		return api.Explanation{}, err
	}
	return api.Explanation{Agent: m.Describe(), Evidence: agent.Explain()}, nil
}

// hook passes an event to the agent in the caller's pane.
func (s *server) hook(_ context.Context, caller api.Caller, hook detect.Hook) (api.None, error) {
	if m := s.roster.InPane(caller.Pane); m != nil {
		if agent, err := m.Agent(); err == nil {
			agent.Hook(hook)
		}
	}
	return api.None{}, nil
}
