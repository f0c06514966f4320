package api_test

import (
	"context"
	"io"
	"net"
	"testing"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/environ"
)

type plainOp = api.Op[api.ID, api.None]

func nothing[Req any](context.Context, api.Caller, Req) (api.None, error) { return api.None{}, nil }

func refuseAgents(_ context.Context, caller api.Caller, req api.ID, next func(api.ID) (api.None, error)) (api.None, error) {
	if caller.Agent {
		return api.None{}, fault.New("refused", "not for agents")
	}
	return next(req)
}

func TestAccessHoldsForCallsAndStreams(t *testing.T) {
	person, agent, confined := api.Caller{}, api.Caller{Agent: true}, api.Caller{Env: environ.Env{environ.ConfinedVariable + "=1"}}
	for _, c := range []struct {
		access api.Access
		caller api.Caller
		want   fault.Code
	}{
		{api.Anyone, agent, ""},
		{api.Anyone, confined, ""},
		{api.Unconfined(api.ErrConfined), agent, ""},
		{api.Unconfined(api.ErrConfined), confined, fault.Confined},
		{api.PersonOnly("do that"), person, ""},
		{api.PersonOnly("do that"), agent, api.NeedsPerson},
		{api.Checked, person, ""},
		{api.Checked, agent, "refused"},
	} {
		router, performed := &api.Router{Guarded: func(c api.Caller) bool { return c.Agent }}, make(chan struct{}, 2)
		call, stream := plainOp{Name: "call", Access: c.access}, plainOp{Name: "stream", Access: c.access}
		api.Handle(router, call, func(context.Context, api.Caller, api.ID) (api.None, error) {
			performed <- struct{}{}
			return api.None{}, nil
		})
		api.HandleStream(router, stream, func(context.Context, api.Caller, api.ID) (api.None, func(*api.Stream), error) {
			performed <- struct{}{}
			return api.None{}, func(s *api.Stream) { _, _ = io.Copy(io.Discard, s) }, nil
		})
		if c.access == api.Checked {
			api.Intercept(router, call, refuseAgents)
			api.Intercept(router, stream, refuseAgents)
		}
		client := listen(t, func(_ int64, conn net.Conn) { router.Serve(t.Context(), conn) })
		client.Caller = c.caller
		for _, op := range []plainOp{call, stream} {
			before := len(performed)
			_, err := op.Call(t.Context(), client, api.ID{})
			if done, allowed := len(performed) > before, c.want == ""; done != allowed || allowed && err != nil || !allowed && !fault.Is(err, c.want) {
				t.Errorf("%s, %s, by %+v: performed %t, with the error %v", op.Name, c.access, c.caller, done, err)
			}
		}
	}
}

func TestMistakesInRoutingPanic(t *testing.T) {
	checked := plainOp{Name: "checked", Access: api.Checked}
	for mistake, route := range map[string]func(*api.Router){
		"no access":               func(r *api.Router) { api.Handle(r, plainOp{Name: "bare"}, nothing) },
		"a stream with no access": func(r *api.Router) { api.HandleStream(r, plainOp{Name: "bare"}, nil) },
		"an undeclared guard":     func(r *api.Router) { api.Intercept(r, plainOp{Name: "open", Access: api.Anyone}, refuseAgents) },
		"a second guard": func(r *api.Router) {
			api.Intercept(r, checked, refuseAgents)
			api.Intercept(r, checked, refuseAgents)
		},
	} {
		t.Run(mistake, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("it was accepted")
				}
			}()
			route(new(api.Router))
		})
	}
}

func TestAuditFindsAccessThatIsNotAsDeclared(t *testing.T) {
	for mistake, route := range map[string]func(*api.Router){
		"checked, with no guard": func(r *api.Router) { api.Handle(r, plainOp{Name: "a", Access: api.Checked}, nothing) },
		"nothing tells a person": func(r *api.Router) { api.Handle(r, plainOp{Name: "a", Access: api.PersonOnly("do that")}, nothing) },
		"for anyone, yet has checks": func(r *api.Router) {
			api.Handle(r, api.Op[api.Options, api.None]{Name: "a", Access: api.Anyone}, nothing)
		},
	} {
		router := &api.Router{VetOptions: func(api.Caller, api.Options) error { return nil }}
		route(router)
		if _, err := router.Audit(); err == nil {
			t.Errorf("%s: it passed", mistake)
		}
	}
}
