package e2e

import (
	"bufio"
	"context"
	"io"
	"net"
	"strings"
	"testing"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/testkit/sandbox"
)

// unanswered is a connection on which the server's greeting arrives, and its answer is lost.
type unanswered struct {
	net.Conn
	greeting io.Reader
}

func (c *unanswered) Read(p []byte) (int, error) {
	if c.greeting == nil {
		lines := bufio.NewReader(c.Conn)
		greeting, _ := lines.ReadString('\n')
		if _, err := lines.ReadString('\n'); err != nil {
			return 0, err
		}
		c.greeting = strings.NewReader(greeting)
	}
	return c.greeting.Read(p)
}

// crashingClient has the server killed once it has performed the first call, and after meanwhile.
func crashingClient(t *testing.T, s *sandbox.Sandbox, meanwhile func()) *api.Client {
	attempts := 0
	return &api.Client{Caller: api.Caller{Dir: s.Repo, Env: s.Env}, Dial: func(context.Context) (net.Conn, error) {
		if attempts++; attempts == 2 {
			meanwhile()
			killServer(t, s)
		}
		conn, err := net.Dial("unix", liveServer(s).Socket)
		if attempts == 1 {
			conn = &unanswered{Conn: conn}
		}
		return conn, err
	}}
}

func TestACallWhoseAnswerIsLostInACrashHappensOnce(t *testing.T) {
	p := newPlanBox(t, "")
	p.JSON("workspace", "create").OK() // which keeps a server up
	started, err := api.WorkStart.Call(t.Context(), crashingClient(t, p.Sandbox, func() {
		awaitBegun(p.Sandbox, 1)
		p.JSON("cancel", "r1")
		p.JSON("task", "release", "t1").OK()
	}), api.WorkRequest{Text: slowWork(p.Sandbox)})
	p.same("what was started", []any{started.Tasks, err}, []any{[]string{"t1"}, nil})
	p.same("the task that a person has stopped since", p.show("t1").Work.Phase, api.Parked)

	for _, want := range []string{"t2", "t3"} {
		added, err := api.TaskAdd.Call(t.Context(), crashingClient(t, p.Sandbox, func() {}), task.Task{Title: "The same words"})
		p.same("what was added", []any{added.Task.ID, err}, []any{want, nil})
	}
	p.same("tasks", len(p.list()), 3)

	epic, err := api.EpicAdd.Call(t.Context(), crashingClient(t, p.Sandbox, func() {}), task.Epic{Title: "Search"})
	p.same("the epic", []any{epic.Epic.ID, err}, []any{"search", nil})
	p.JSON("epic", "add", "Search").Exits(1)
}
