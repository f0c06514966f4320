package e2e

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"muster/internal/base/environ"
	"muster/internal/project"
	"muster/internal/testkit/sandbox"
	"muster/panes/process"
)

// wantNothingLeft requires that a stopped server has left no process, socket or temporary file.
func wantNothingLeft(t *testing.T, s *sandbox.Sandbox) {
	t.Helper()
	s.Eventually("every process to end", func() bool { return len(s.Processes()) == 0 })
	env := environ.Env(s.Cmd("true").Env)
	p := project.Find(s.Repo, env)
	for _, dir := range []string{p.Runtime(), p.Temp(), env.Get("TMPDIR")} {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // mostly there is no such folder
			if err == nil && !entry.IsDir() {
				t.Errorf("%s is left", path)
			}
			return nil
		})
	}
}

func TestClosedPaneTakesItsTreeAndNoStrangerAfterCrashes(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("needs setsid")
	}
	setsid, err := exec.LookPath("setsid")
	if err != nil {
		t.Skip("needs setsid")
	}
	s := sandbox.New(t)
	stranger := s.StartCmd(s.Cmd("sleep", "600"))
	s.JSON("agent", "start", "neighbour").OK()
	pane := s.JSON("workspace", "create").OK().Field("root_pane.pane_id")
	s.Write("../tree", `sh -c 'trap "" HUP; echo $$ >>../pids; exec sleep 600' &
		(`+setsid+` sh -c 'trap "" HUP; echo $$ >>../pids; exec sleep 600' &)
		wait`)
	s.JSON("pane", "send-text", pane, "sh ../tree\n").OK()
	s.Eventually("both children", func() bool { return s.Exists("../pids") && len(strings.Fields(s.Read("../pids"))) == 2 })
	killKeeper(t, s)
	killServer(t, s)
	alive := func(pid string) bool {
		n, _ := strconv.Atoi(pid)
		return process.Alive(n)
	}
	pids := strings.Fields(s.Read("../pids"))
	if !alive(pids[0]) || !alive(pids[1]) {
		t.Fatal("a crash ended a pane's child")
	}

	s.JSON("pane", "close", pane).OK()
	if slices.ContainsFunc(pids, alive) || stranger.Exited() || !alive(s.JSON("agent", "get", "neighbour").Field("agent.pid")) {
		t.Errorf("of %v, alive: %v %v; the stranger exited: %v", pids, alive(pids[0]), alive(pids[1]), stranger.Exited())
	}
	s.JSON("server", "stop").OK()
	if stranger.Exited() {
		t.Error("stopping the server ended a stranger")
	}
	stranger.Signal(syscall.SIGKILL)
	wantNothingLeft(t, s)
}

func TestStopInTheMiddleOfWorkLeavesNothing(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Checked", p.commits("", "write a x"))
	p.add("Working", sandbox.Script("", "sh sleep 600"))
	run := p.runPaused()
	p.killServer()
	run.Signal(syscall.SIGKILL)
	p.Muster("server", "stop", "--force").OK()
	wantNothingLeft(t, p.Sandbox)
}
