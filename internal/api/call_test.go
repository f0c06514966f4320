package api_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/environ"
)

var (
	once  = api.Op[api.ID, api.Caller]{Name: "once", Access: api.Anyone}
	again = api.Op[api.ID, api.Caller]{Name: "again", Repeatable: true, Access: api.Anyone}
)

// listen serves each connection, counted from 1, and returns a client.
func listen(t *testing.T, serve func(n int64, conn net.Conn)) *api.Client {
	t.Helper()
	listener, err := net.Listen("unix", filepath.Join(t.TempDir(), "s"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for n := int64(1); ; n++ {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(n, conn)
		}
	}()
	return &api.Client{Dial: func(context.Context) (net.Conn, error) { return net.Dial("unix", listener.Addr().String()) }}
}

func echoRouter(served *atomic.Int64) *api.Router {
	r := new(api.Router)
	for _, op := range []api.Op[api.ID, api.Caller]{once, again} {
		api.Handle(r, op, func(_ context.Context, caller api.Caller, req api.ID) (api.Caller, error) {
			if served.Add(1); req.ID == "panic" {
				panic("on purpose")
			}
			return caller, nil
		})
	}
	return r
}

func TestOnlyWhatIsSafeIsSentAgain(t *testing.T) {
	for _, c := range []struct {
		op      api.Op[api.ID, api.Caller]
		greeted bool
		resent  bool
	}{{once, false, true}, {once, true, false}, {again, true, true}} {
		var served atomic.Int64
		router := echoRouter(&served)
		client := listen(t, func(n int64, conn net.Conn) {
			if n > 1 {
				router.Serve(t.Context(), conn)
				return
			}
			defer conn.Close()
			if _, _ = bufio.NewReader(conn).ReadString('\n'); c.greeted {
				fmt.Fprintf(conn, "{\"version\":%d}\n", api.Version)
			}
		})
		_, err := c.op.Call(t.Context(), client, api.ID{})
		if resent := served.Load() == 1; resent != c.resent || fault.Is(err, api.Disconnected) == c.resent {
			t.Errorf("%s, greeted %v: sent again %v, with the error %v", c.op.Name, c.greeted, resent, err)
		}
	}
}

func TestBadCallsAreRefusedAndTheServerLivesOn(t *testing.T) {
	var served atomic.Int64
	router := echoRouter(&served)
	client := listen(t, func(_ int64, conn net.Conn) { router.Serve(t.Context(), conn) })
	for line, code := range map[string]fault.Code{
		"not json":                             fault.Usage,
		`{"version":99,"op":"once","body":{}}`: api.Incompatible,
		fmt.Sprintf(`{"version":%d,"op":"other"}`, api.Version):          api.Incompatible,
		fmt.Sprintf(`{"version":%d,"op":"once","body":[]}`, api.Version): fault.Usage,
		strings.Repeat("x", api.MaxRequest+1):                            fault.TooLarge,
	} {
		conn, err := client.Dial(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		go fmt.Fprintln(conn, line)
		reader := bufio.NewReader(conn)
		_, _ = reader.ReadString('\n')
		if answer, _ := reader.ReadString('\n'); !strings.Contains(answer, string(code)) || served.Load() != 0 {
			t.Errorf("%.40s was answered %s", line, answer)
		}
		conn.Close()
	}
	if _, err := once.Call(t.Context(), client, api.ID{ID: "panic"}); !fault.Is(err, fault.Internal) {
		t.Errorf("a panic gave %v", err)
	}
	client.Caller.Env = environ.Env{"LATIN=caf\xe9", "LINES=a\nb"}
	if caller, err := once.Call(t.Context(), client, api.ID{}); err != nil || !slices.Equal(caller.Env, client.Caller.Env) {
		t.Errorf("the environment arrived as %q, %v", caller.Env, err)
	}
}

func TestHangingUpCancelsTheCall(t *testing.T) {
	router, began, ended := new(api.Router), make(chan struct{}), make(chan struct{})
	api.Handle(router, again, func(ctx context.Context, caller api.Caller, _ api.ID) (api.Caller, error) {
		close(began)
		<-ctx.Done()
		close(ended)
		return caller, ctx.Err()
	})
	client := listen(t, func(_ int64, conn net.Conn) { router.Serve(context.Background(), conn) })
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-began
		cancel()
	}()
	if _, err := again.Call(ctx, client, api.ID{}); !fault.Is(err, fault.Cancelled) {
		t.Errorf("the call gave %v", err)
	}
	<-ended
}
