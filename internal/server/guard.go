package server

import (
	"context"
	"sync"

	"muster/fault"
	"muster/internal/api"
)

// The guards keep agents and scripts from ending what is not theirs, and from
// deciding what is a person's to decide. They stop mistakes, and are no sandbox:
// a caller says for itself where it runs.

// Codes of the guards.
const (
	NotCreator  fault.Code = "not_creator"
	NeedsPerson fault.Code = "needs_person"
)

func (s *server) routeGuards(r *api.Router) {
	r.Complete = s.withUsersEnv
	reserve(s, r, api.ServerStop, "stop the server, which would end every pane")
	reserve(s, r, api.QuestionAnswer, "answer a question that was put to a person")
	api.Handle(r, api.AsPerson, func(_ context.Context, caller api.Caller, what api.ID) (api.None, error) {
		if s.guarded(caller) {
			return api.None{}, reserved(what.ID)
		}
		return api.None{}, nil
	})
	s.guardPanes(r)
	if s.engine != nil {
		s.guardTasks(r)
	}
}

// vet has check pass each call of op from a caller that is guarded.
func vet[Req, Res any](s *server, r *api.Router, op api.Op[Req, Res], check func(context.Context, api.Caller, Req) error) {
	api.Intercept(r, op, func(ctx context.Context, caller api.Caller, req Req, next func(Req) (Res, error)) (none Res, _ error) {
		if s.guarded(caller) {
			if err := check(ctx, caller, req); err != nil {
				return none, err
			}
		}
		return next(req)
	})
}

// reserve keeps an operation for people.
func reserve[Req, Res any](s *server, r *api.Router, op api.Op[Req, Res], what string) {
	vet(s, r, op, func(context.Context, api.Caller, Req) error { return reserved(what) })
}

func reserved(what string) error {
	return fault.New(NeedsPerson, "an agent, or a script inside a pane, cannot %s", what).
		WithHint("leave it to the user, who can type this at a prompt of their own")
}

// guarded is true of an agent's front end, and of everything inside a pane but
// a command that a person typed at the prompt of a shell.
func (s *server) guarded(caller api.Caller) bool {
	if caller.Agent || caller.Pane == "" {
		return caller.Agent || caller.Env.Confined()
	}
	term, err := s.mux.Terminal(caller.Pane)
	return err != nil || !s.typists.isPerson(caller.Pane) || term.ForegroundGroup() != caller.PID
}

// typists knows the panes whose latest input came from a person's keyboard.
type typists struct{ people sync.Map }

func (t *typists) person(pane string)  { t.people.Store(pane, struct{}{}) }
func (t *typists) program(pane string) { t.people.Delete(pane) }

func (t *typists) isPerson(pane string) bool {
	_, known := t.people.Load(pane)
	return known
}

func (s *server) guardPanes(r *api.Router) {
	rootPane := func(made api.Created) string { return made.RootPane.ID }
	creates(s, r, api.WorkspaceCreate, rootPane)
	creates(s, r, api.TabCreate, rootPane)
	creates(s, r, api.PaneSplit, func(made api.PaneResult) string { return made.Pane.ID })
	api.Intercept(r, api.AgentStart, func(_ context.Context, caller api.Caller, req api.AgentStartRequest, next func(api.AgentStartRequest) (api.AgentResult, error)) (api.AgentResult, error) {
		// An agent that is not ready is an error, but is left running.
		started, err := next(req)
		if a := started.Agent; a.PaneID != "" && req.Pane == "" {
			s.credit(caller, a.PaneID)
		} else if a.PaneID != "" {
			s.credit(caller, agentKey(a.PaneID, a.Name))
		}
		return started, err
	})

	vet(s, r, api.PaneClose, func(_ context.Context, caller api.Caller, id api.ID) error {
		pane, err := s.mux.Pane(s.paneID(id.ID))
		if err != nil {
			return err
		}
		return s.mayClose(caller, func(p api.Pane) bool { return p.ID == pane.ID })
	})
	vet(s, r, api.TabClose, func(_ context.Context, caller api.Caller, tab api.ID) error {
		return s.mayClose(caller, func(p api.Pane) bool { return p.TabID == tab.ID })
	})
	vet(s, r, api.WorkspaceClose, func(_ context.Context, caller api.Caller, workspace api.ID) error {
		return s.mayClose(caller, func(p api.Pane) bool { return p.WorkspaceID == workspace.ID })
	})
	vet(s, r, api.AgentStop, func(_ context.Context, caller api.Caller, name api.ID) error {
		m, err := s.roster.Find(name.ID)
		if err != nil {
			return err
		}
		if p := m.Profile(); !s.created(caller, agentKey(p.Pane, p.Name)) && !s.ownsPane(caller, p.Pane) {
			return notCreator("agent", p.Name)
		}
		return nil
	})
}

// creates credits the caller with the pane that op makes.
func creates[Req, Res any](s *server, r *api.Router, op api.Op[Req, Res], pane func(Res) string) {
	api.Intercept(r, op, func(_ context.Context, caller api.Caller, req Req, next func(Req) (Res, error)) (Res, error) {
		made, err := next(req)
		if err == nil && identity(caller) != "" {
			s.credit(caller, pane(made))
		}
		return made, err
	})
}

func (s *server) ownsPane(caller api.Caller, pane string) bool {
	if m := s.roster.InPane(pane); m != nil && s.created(caller, taskKey(m.Profile().Task)) {
		return true
	}
	return s.created(caller, pane)
}

func (s *server) mayClose(caller api.Caller, closing func(api.Pane) bool) error {
	all, err := s.mux.Panes("")
	for _, pane := range all {
		if closing(pane) && !s.ownsPane(caller, pane.ID) {
			return notCreator("pane", pane.ID)
		}
	}
	return err
}
