package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/api"
	"muster/internal/store/record"
	"muster/internal/testkit/sandbox"
	"muster/panes/process"
	"muster/worktree"
)

// leaveUncommittedWork runs t1, which fails with draft.txt uncommitted, and returns its worktree.
func leaveUncommittedWork(t *testing.T, s *sandbox.Sandbox) string {
	t.Helper()
	run, _ := soleRun(t, s.JSON("run", "Begin"+sandbox.Script("", "sh test -e draft.txt && git add -A && git commit -qm Draft", "write draft.txt Precious", "exit 1")).Exits(1))
	return run.Worktree
}

func serverOf(s *sandbox.Sandbox) api.Server {
	return sandbox.Result[struct{ Server api.Server }](s.JSON("status").OK()).Server
}

func moveRepository(s *sandbox.Sandbox, from, to string) *sandbox.Sandbox {
	s.In(s.Root).Exec("mv", s.Root+"/"+from, s.Root+"/"+to).OK()
	return s.In(s.Root + "/" + to)
}

func TestRepositoryMovedWithNoServerKeepsItsWork(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	tree := leaveUncommittedWork(t, s)
	s.JSON("server", "stop").OK()
	moved := moveRepository(s, "repo", "renamed")

	wantText(t, "the diff", moved.Muster("diff", "t1").OK().Stdout, "+Precious")
	moved.JSON("retry", "t1", "--wait").Exits(1)
	wantText(t, "the branch", moved.Git("log", "--format=%s", "muster/t1"), "Draft")
	s.Write(tree+"/later.txt", "Later")
	if moved.JSON("discard", "t1").OK(); moved.Git("show", "muster/t1:later.txt") != "Later" || s.Exists(tree) || s.Exists(s.Repo) {
		t.Error("uncommitted work is not on the branch, or the worktree or the old path is there")
	}
}

func TestRepositoryMovedUnderARunKeepsItsAgent(t *testing.T) {
	t.Parallel()
	for name, rename := range map[string][2]string{"itself": {"above/repo", "above/renamed"}, "a folder above it": {"above", "elsewhere"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sandbox.New(t)
			s.In(s.Root + "/above")
			s = moveRepository(s, "repo", "above/repo")
			s.JSON("dispatch", "Go on"+sandbox.Script("", untilFile(s, "go"), "write new.txt New", "commit Add",
				"sh git branch muster/other", "finish done Added")).OK()
			writeProgram(t, s, ".git/hooks/post-commit", "#!/bin/sh\ntouch $MARKS/hooked\n")
			agent := s.JSON("agent", "get", "t1").Field("agent.pid")

			moveRepository(s, rename[0], rename[1])
			moved := s.In(s.Root + "/" + strings.Replace("above/repo", rename[0], rename[1], 1))
			if now := moved.JSON("agent", "get", "t1").OK().Field("agent.pid"); now != agent {
				t.Errorf("the agent was process %s, and is %s", agent, now)
			}
			s.Write(s.Root+"/go", "")
			if moved.JSON("wait", "t1").OK(); moved.Git("branch", "--list", "muster/other") != "" || !s.Exists(s.Mark("hooked")) {
				t.Error("the guard on refs, or the repository's own hooks, were left behind")
			}
			if moved.JSON("land", "t1").OK(); moved.Read("new.txt") != "New\n" || s.Exists(s.Root+"/"+rename[0]) {
				t.Error("the work did not land in the new place, or the old one is back")
			}
		})
	}
}

func TestCommandThatWaitsInAMovedRepositorySaysWhereToGoOn(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	run := s.Start("--json", "run", slowWork(s))
	awaitBegun(s, 1)
	moved := moveRepository(s, "repo", "renamed")
	moved.JSON("agent", "get", "t1").OK()
	failure := run.Wait().Fails(worktree.NotARepository)
	wantText(t, "the cause", failure.Message, s.Repo+"/.git was moved")
	wantText(t, "the remedy", failure.Hint, "from its new place")
	s.Write(s.Root+"/go", "")
	moved.JSON("wait", "t1").OK()
}

func TestServerOfAMovedRepositoryCanBeStopped(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.In(s.Root + "/above")
	s = moveRepository(s, "repo", "above/repo")
	newShellPane(s)
	moveRepository(s, "above", "elsewhere")
	wantText(t, "the answer", s.In(s.Root+"/elsewhere/repo").Muster("server", "stop", "--force").OK().Stdout, "has stopped")
	s.Eventually("every process has ended", func() bool { return len(s.Processes()) == 0 })
}

func TestFreshCloneAtTheSamePathStartsAfresh(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]bool{"server up": false, "server stopped": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sandbox.New(t)
			s.Git("clone", "--bare", ".", s.Root+"/origin.git")
			old, server := leaveUncommittedWork(t, s), serverOf(s)
			if stop {
				s.JSON("server", "stop").OK()
			}
			s.In(s.Root).Exec("sh", "-ec", "until rm -rf repo; do :; done; git clone -q origin.git repo").OK()

			run, added := soleRun(t, s.JSON("run", "Again").OK())
			if wantOutcome(t, run, record.Done, ""); added.ID != "t1" || s.JSON("task", "list", "--all").Field("tasks.length") != "1" {
				t.Error("the clone has a task of the repository before it")
			}
			s.JSON("discard", "t1").OK()
			s.Eventually("the old server has gone", func() bool { return !process.Alive(server.PID) && !process.Alive(server.KeeperPID) })
			if s.Read(old+"/draft.txt") != "Precious\n" {
				t.Error("the old uncommitted work is lost")
			}
			wantText(t, "doctor", s.Muster("doctor").Stdout, old)
		})
	}
}

func TestCopyOfARepositoryIsAnotherProject(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	tree := leaveUncommittedWork(t, s)
	s.JSON("server", "stop").OK()
	s.Exec("cp", "-a", s.Repo, s.Root+"/backup").OK()
	// The original is no longer where the copy last saw it.
	original, backup := moveRepository(s, "repo", "renamed"), s.In(s.Root+"/backup")
	original.JSON("server", "start").OK()

	if backup.JSON("discard", "t1").OK(); serverOf(backup).PID == serverOf(original).PID {
		t.Error("they share a server")
	}
	wantText(t, "the original's diff", original.Muster("diff", "t1").OK().Stdout, "+Precious")
	if common := s.In(tree).Git("rev-parse", "--git-common-dir"); common != s.Root+"/renamed/.git" {
		t.Errorf("the original's worktree belongs to %s", common)
	}
}

func TestSocketRemovedByATempCleanerComesBack(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	pane, before := newShellPane(s), serverOf(s)
	for _, path := range []string{before.Socket, filepath.Dir(before.Socket), before.Socket} {
		s.Eventually("it is removed", func() bool { return os.RemoveAll(path) == nil })
		if s.JSON("pane", "list").OK(); serverOf(s).PID != before.PID {
			t.Fatalf("another server took over once %s was removed", path)
		}
	}
	s.JSON("server", "restart").OK()
	s.JSON("pane", "send-text", pane, "muster status\n").OK()
	s.JSON("pane", "wait-output", pane, "--regex", "inside: yes").OK()
	if now := serverOf(s); now.KeeperPID != before.KeeperPID {
		t.Error("the next server did not find the keeper")
	}
}

func TestTwentyClientsStartOneServer(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	var clients []*sandbox.Process
	for range 20 {
		clients = append(clients, s.Start("--json", "server", "start"))
	}
	servers := map[string]bool{}
	for _, client := range clients {
		servers[client.Wait().OK().Field("server.pid")] = true
	}
	if len(servers) != 1 {
		t.Errorf("they reached %v", servers)
	}
}

func TestEmptyPaneIDTouchesNoPane(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	pane := newShellPane(s)
	for _, muster := range []func(...string) sandbox.Output{s.JSON, callerIn(s, pane)} {
		for _, args := range [][]string{{"close", ""}, {"send-text", "", "x"}, {"send-keys", "", "C-d"}, {"focus", ""}, {"read", ""}, {"wait-output", "", "--regex", "."}} {
			muster(append([]string{"pane"}, args...)...).Fails("pane_not_found")
		}
		wantText(t, "the layout", muster("pane", "layout").OK().Stdout, pane)
		wantText(t, "the processes", muster("pane", "process-info").OK().Stdout, pane)
	}
}
