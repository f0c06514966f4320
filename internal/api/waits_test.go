package api_test

import (
	"context"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/duration"
)

// piped is a client of a server that serves `agent wait` with the given function.
func piped(wait func(ctx context.Context, conn net.Conn, req api.AgentWaitRequest)) *api.Client {
	return &api.Client{Dial: func(context.Context) (net.Conn, error) {
		near, far := net.Pipe()
		router := new(api.Router)
		api.Handle(router, api.AgentWait, func(ctx context.Context, _ api.Caller, req api.AgentWaitRequest) (api.AgentResult, error) {
			wait(ctx, far, req)
			return api.AgentResult{}, nil
		})
		go router.Serve(context.Background(), far)
		return near, nil
	}}
}

func TestWaitEndsThoughTheServerHangs(t *testing.T) {
	for asked, lasts := range map[time.Duration]time.Duration{5 * time.Second: 5 * time.Second, 0: api.DefaultTurnWait} {
		synctest.Test(t, func(t *testing.T) {
			began, client := time.Now(), piped(func(ctx context.Context, _ net.Conn, _ api.AgentWaitRequest) { <-ctx.Done() })
			_, err := api.AgentWait.Call(t.Context(), client, api.AgentWaitRequest{Timeout: duration.Duration(asked)})
			if took := time.Since(began); !fault.Is(err, fault.Timeout) || took < lasts || took > lasts+15*time.Second {
				t.Errorf("a wait of %s gave %v after %s", lasts, err, took)
			}
		})
	}
}

func TestWaitSentAgainHasOnlyTheTimeThatIsLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var given []time.Duration
		client := piped(func(_ context.Context, conn net.Conn, req api.AgentWaitRequest) {
			if given = append(given, req.Timeout.Or(0).Round(time.Second)); len(given) < 3 {
				time.Sleep(25 * time.Second)
				conn.Close()
			}
		})
		_, err := api.AgentWait.Call(t.Context(), client, api.AgentWaitRequest{Timeout: duration.Duration(time.Minute)})
		if err != nil || !slices.Equal(given, []time.Duration{time.Minute, 35 * time.Second, 10 * time.Second}) {
			t.Errorf("the servers were given %v, and the call ended with %v", given, err)
		}
	})
}
