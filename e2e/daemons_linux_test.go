package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"muster/internal/testkit/sandbox"
	"muster/panes/process"
)

// daemon is a command that leaves behind a process with no parent, session or
// environment of its starter's, and waits for that to write its pid to a file.
func daemon(file string) string {
	return `(setsid env -i /bin/sh -c 'trap "" HUP; echo $$ >$0; exec /bin/sleep 600' ` + file +
		` >/dev/null 2>&1 </dev/null &); until test -s ` + file + `; do sleep 0.01; done`
}

// daemonIn waits for the daemon of a file. The sandbox could not tell that one has leaked.
func daemonIn(t *testing.T, s *sandbox.Sandbox, file string) int {
	t.Helper()
	s.Eventually("the daemon", func() bool { return s.Exists(file) && strings.HasSuffix(s.Read(file), "\n") })
	pid := numberIn(t, strings.TrimSpace(s.Read(file)))
	handle, _ := os.FindProcess(pid) // a pidfd, which no later process can answer to
	t.Cleanup(func() { _ = handle.Kill() })
	return pid
}

func TestAgentsDaemonEndsWithItsRun(t *testing.T) {
	t.Parallel()
	for _, ending := range []string{"cancel t1", "discard t1", "land t1", "server stop --force"} {
		t.Run(ending, func(t *testing.T) {
			s := sandbox.New(t)
			file := s.Mark("pid")
			work := "sleep 10m"
			if ending == "land t1" || ending == "discard t1" {
				work = "write a a\ncommit Add a\nfinish done Added"
			}
			s.Muster("dispatch", "Serve"+sandbox.Script("", "sh "+daemon(file), work)).OK()
			pid := daemonIn(t, s, file)
			if work != "sleep 10m" {
				s.Muster("wait", "t1").OK()
			}
			killKeeper(t, s) // the next knows only what the server tells it
			if !process.Alive(pid) {
				t.Fatal("the daemon ended too soon")
			}
			s.Muster(strings.Fields(ending)...).OK()
			s.Eventually("the daemon's end", func() bool { return !process.Alive(pid) })
		})
	}
}

func TestChecksDaemonEndsThoughTheServerIsKilled(t *testing.T) {
	t.Parallel()
	sandbox.EachUser(t, func(t *testing.T) {
		s := sandbox.New(t)
		file := s.Mark("pid")
		s.Muster("config", "set", "check", "test -e "+file+" && exit; "+daemon(file)+"; sleep 600").OK()
		run := s.Start("run", "Work")
		pid := daemonIn(t, s, file)
		signalAll(t, syscall.SIGKILL, liveServer(s).PID)
		s.Eventually("the daemon's end", func() bool { return !process.Alive(pid) })
		run.Wait().OK()
	})
}

func TestServerStartedFromAPaneOutlivesItWithAllThatItStarted(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	other, file := s.In(s.Root+"/other"), s.Mark("pid")
	other.Git("clone", "-q", s.Repo, ".")
	// The other server's own git runs this, with a caller's environment that has no mark.
	if err := os.Chmod(other.Write(".git/hooks/post-checkout", "#!/bin/sh\ntest -e "+file+" && exit\n"+daemon(file)+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	pane := s.JSON("workspace", "create").OK().Field("root_pane.pane_id")
	s.JSON("pane", "send-text", pane, "cd ../other && env -u MUSTER_SOCKET muster agent start a && echo $((6*7000))\n").OK()
	s.Muster("pane", "wait-output", pane, "--regex", "42000").OK()
	other.Muster("run", "Work").OK()
	server := liveServer(other)
	strangers := map[string]int{"server": server.PID, "keeper": server.KeeperPID, "agent": agentPID(t, other, "a"), "hook's daemon": daemonIn(t, s, file)}

	s.JSON("pane", "close", pane).OK()
	for name, pid := range strangers {
		if !process.Alive(pid) {
			t.Errorf("the other repository's %s was ended", name)
		}
	}
}
