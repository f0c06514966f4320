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

// NotCreator is the code of ending what another started.
const NotCreator fault.Code = "not_creator"

// routeGuards gives a guard to each operation that is declared api.Checked.
func (s *server) routeGuards(r *api.Router) {
	r.Complete, r.Guarded, r.VetOptions = s.withUsersEnv, s.guarded, s.vetOptions
	vet(s, r, api.AsPerson, func(_ context.Context, _ api.Caller, what api.ID) error { return api.ForPerson(what.ID) })
	s.guardConfined(r)
	s.guardPanes(r)
	s.guardTasks(r)
}

// vet has check pass each call of op from a caller that is guarded.
func vet[Req, Res any](s *server, r *api.Router, op api.Op[Req, Res], check func(context.Context, api.Caller, Req) error) {
	vetIf(s.guarded, r, op, check)
}

func vetIf[Req, Res any](applies func(api.Caller) bool, r *api.Router, op api.Op[Req, Res], check func(context.Context, api.Caller, Req) error) {
	api.Intercept(r, op, func(ctx context.Context, caller api.Caller, req Req, next func(Req) (Res, error)) (none Res, _ error) {
		if applies(caller) {
			if err := check(ctx, caller, req); err != nil {
				return none, err
			}
		}
		return next(req)
	})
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
