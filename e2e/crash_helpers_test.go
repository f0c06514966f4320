package e2e

import (
	"syscall"
	"testing"

	"muster/internal/api"
	"muster/internal/testkit/sandbox"
)

// serverNow asks after the server, and starts none.
func serverNow(s *sandbox.Sandbox) api.Server {
	return sandbox.Result[struct{ Server api.Server }](s.JSON("status")).Server
}

func liveServer(s *sandbox.Sandbox) api.Server { return awaitNextServer(s, api.Server{}) }

func awaitNextServer(s *sandbox.Sandbox, last api.Server) (server api.Server) {
	s.Eventually("a server", func() bool {
		server = serverNow(s)
		return server.Running && server.PID != last.PID
	})
	return server
}

func signalAll(tb testing.TB, signal syscall.Signal, pids ...int) {
	tb.Helper()
	for _, pid := range pids {
		if pid <= 1 {
			tb.Fatalf("%d is no process of the sandbox", pid)
		}
		if err := syscall.Kill(pid, signal); err != nil {
			tb.Fatal(err)
		}
	}
}

// killServer returns once the keeper, or a client that was waiting, has started another.
func killServer(tb testing.TB, s *sandbox.Sandbox) {
	tb.Helper()
	server := liveServer(s)
	signalAll(tb, syscall.SIGKILL, server.PID)
	awaitNextServer(s, server)
}

// killKeeper returns once another has taken the panes over.
func killKeeper(tb testing.TB, s *sandbox.Sandbox) {
	tb.Helper()
	old := liveServer(s).KeeperPID
	signalAll(tb, syscall.SIGKILL, old)
	s.Eventually("another keeper", func() bool { return liveServer(s).KeeperPID != old })
}
