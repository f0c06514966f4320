package e2e

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"muster/internal/api"
	"muster/internal/testkit/sandbox"
	"muster/panes/process"
)

func TestLsListsServersAndWhoNeedsAPerson(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	outside, calm := s.In(s.Root), s.In(s.Root+"/calm")
	list := func() []api.Project { return sandbox.Result[api.Projects](outside.JSON("ls").OK()).Projects }
	if got := outside.JSON("ls").OK().Field("projects"); got != "[]" {
		t.Fatalf("with no server, ls gives %s", got)
	}

	calm.Git("init")
	pid, _ := strconv.Atoi(calm.JSON("server", "start").OK().Field("server.pid"))
	s.JSON("run", "Choose"+sandbox.Script("", "finish question Which one?")).Exits(4)
	for _, name := range []string{"asker", "quiet"} {
		s.JSON("agent", "start", name).OK()
	}
	s.JSON("agent", "prompt", "asker", "[[ask Tabs?]]", "--wait").Exits(4)

	got := list()
	if len(got) != 2 || got[0].Dir != s.Repo || got[1].Name != "calm" || got[1].NeedsPerson() != 0 ||
		len(got[0].Agents) != 1 || got[0].Agents[0].Name != "asker" || len(got[0].Tasks) != 1 {
		t.Fatalf("want repo with asker and t1, then calm: %+v", got)
	}
	if text := outside.Muster("ls").OK().Stdout; !strings.Contains(text, "muster attach asker") || strings.Contains(text, "quiet") {
		t.Errorf("ls prints:\n%s", text)
	}

	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	s.Eventually("the server's end", func() bool { return !process.Alive(pid) })
	if got := list(); len(got) != 1 {
		t.Errorf("a dead server is listed: %+v", got)
	}
}
