package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"muster/detect"
	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/project"
	"muster/internal/store/record"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/mockmodel"
	"muster/internal/testkit/sandbox"
	"muster/panes/keeper"
	"muster/panes/process"
)

func agentPID(t *testing.T, s *sandbox.Sandbox, name string) int {
	t.Helper()
	return numberIn(t, s.JSON("agent", "get", name).OK().Field("agent.pid"))
}

// slowWork is a task that leaves the mark "begun", and goes on once the sandbox's root has a file named "go".
func slowWork(s *sandbox.Sandbox) string {
	return "Work" + sandbox.Script("", "sh echo $MUSTER_RUN >>"+s.Mark("begun"), untilFile(s, "go"), "write a.txt A", "commit Add a", "finish done Added")
}

func awaitBegun(s *sandbox.Sandbox, times int) {
	s.Eventually(fmt.Sprint("the work to begin ", times, " times"), func() bool {
		begun, _ := os.ReadFile(s.Mark("begun"))
		return strings.Count(string(begun), "\n") == times
	})
}

func TestPendingCommandsAndTheScreenOutliveKills(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	run := s.Start("--json", "run", slowWork(s))
	awaitBegun(s, 1)
	waits := []*sandbox.Process{s.Start("wait", "r1"), s.Start("agent", "wait", "r1")}
	shell := s.JSON("workspace", "create").OK().Field("root_pane.pane_id")
	s.JSON("pane", "send-text", shell, "echo $((6*7)); exec cat\n").OK()
	s.Muster("pane", "wait-output", shell, "--regex", "42").OK()
	agent, screen := agentPID(t, s, "r1"), s.Muster("pane", "read", shell).OK().Stdout

	killServer(t, s)
	killKeeper(t, s)
	killServer(t, s)
	if now := s.Muster("pane", "read", shell).OK().Stdout; now != screen || s.JSON("agent", "get", "r1").Field("agent.agent_status") != "working" {
		t.Errorf("the agent is not working, or the screen was:\n%s\nand is:\n%s", screen, now)
	}
	s.Write(s.Root+"/go", "")
	if ended, _ := soleRun(t, run.Wait().OK()); ended.Turn != 1 || agentPID(t, s, "r1") != agent {
		t.Errorf("the agent was disturbed: %+v", ended)
	}
	for _, wait := range waits {
		wait.Wait().OK()
	}
}

func TestResultCommittedWhileTheServerIsDownIsCollected(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	run := s.Start("--json", "run", slowWork(s))
	awaitBegun(s, 1)
	server := liveServer(s)
	signalAll(t, syscall.SIGSTOP, server.PID)
	s.Write(s.Root+"/go", "")
	s.Eventually("the result", func() bool { return s.Exec("git", "cat-file", "-e", "muster/t1:.muster/results/r1.md").Status == 0 })
	signalAll(t, syscall.SIGKILL, server.PID)
	if ended, _ := soleRun(t, run.Wait().OK()); ended.Turn != 1 || ended.Summary != "Added" {
		t.Errorf("the run ended as %+v", ended)
	}
}

func TestKilledAgentIsResumedAFewTimes(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.JSON("dispatch", slowWork(s)).OK()
	for begun := 1; begun <= 4; begun++ {
		awaitBegun(s, begun)
		signalAll(t, syscall.SIGKILL, agentPID(t, s, "r1"))
	}
	wantOutcome(t, sandbox.Result[api.RunResult](s.JSON("wait", "r1").Exits(1)).Run, record.Errored, string(dispatch.NotRunning))

	s.JSON("retry", "t1").OK()
	awaitBegun(s, 5)
	s.JSON("agent", "stop", "r1").OK() // which is a person's wish, though it is a signal too
	s.JSON("wait", "r1").Exits(1)
	awaitBegun(s, 5)
}

func TestCrashLoopIsBoundedAndReported(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.JSON("agent", "start", "a").OK()
	agent, socket := agentPID(t, s, "a"), liveServer(s).Socket
	gaveUp := func() bool { return strings.Contains(s.Muster("status").Stdout, "no longer being restarted") }
	s.Eventually("the keeper to give up", func() bool {
		if server := serverNow(s); server.Running {
			signalAll(t, syscall.SIGKILL, server.PID)
		}
		return gaveUp()
	})
	count := fmt.Sprint("died ", keeper.MaxCrashes, " times in a row")
	wantText(t, "status", s.Muster("status").Stdout, "not running", count, "server.log")
	wantText(t, "doctor", s.Muster("doctor").Exits(1).Stdout, count)
	list := s.Cmd("muster", "--json", "pane", "list")
	list.Env = append(list.Env, "MUSTER_SOCKET="+socket)
	s.StartCmd(list).Wait().Fails(project.CrashLoop)
	if !process.Alive(agent) {
		t.Error("the agent did not outlive the loop")
	}
	s.Muster("server", "stop").OK()
	wantNothingLeft(t, s)
}

func TestFleetAndItsDashboardCarryOnThroughAKill(t *testing.T) {
	s := fleetBox(t, "")
	s.JSON("task", "add", "Slow work", "--body", slowWork(s)).OK()
	s.Muster("fleet", "start", "--for", "1h", "--land", "merge").OK()
	d := openDashboard(t, s, "web")
	awaitBegun(s, 1)
	killServer(t, s)
	d.get("/", http.StatusOK, "Slow work")
	before := d.revision()
	s.Write(s.Root+"/go", "")
	awaitLandings(s, 1)
	s.JSON("task", "add", "Later work").OK()
	s.Eventually("both tasks to land", func() bool { return s.Exists("a.txt") && s.Exists("later-work.txt") })
	if awaitBegun(s, 1); d.revision() == before {
		t.Error("the dashboard's stream has stopped")
	}
	d.stop()
}

func TestWaitOnASleepingAgentMeansWhatItSays(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings("[limits]\nsleep = '50ms'"))
	s.JSON("run", "Do it").OK()
	s.Eventually("sleep", func() bool {
		return s.JSON("agent", "get", "r1").Field("agent.agent_status") == string(detect.Sleeping)
	})
	s.JSON("agent", "wait", "r1").OK()
	s.JSON("agent", "wait", "r1", "--turn", "bogus").Fails(dispatch.TurnNotFound)
	s.JSON("agent", "wait", "r1", "--until", "working", "--timeout", "100ms").Fails(fault.Timeout)
	wait := s.Start("agent", "wait", "r1", "--until", "working")
	s.JSON("agent", "prompt", "r1", "[[sleep 10m]]").OK()
	wait.Wait().OK()
}

func TestRealRunFinishesThoughItsServerIsKilled(t *testing.T) {
	eachRealCLI(t, func(t *testing.T, cli clis.CLI) {
		s := sandbox.New(t, sandbox.WithCLI(cli))
		run := s.Start("--json", "run", "Work"+sandbox.Script("", "stream 2s", "write a.txt A", "commit Add a", "finish done Added"))
		s.Model.Await(t, "the prompt", func(r mockmodel.Record) bool { return len(r.Prompts) > 0 })
		agent := agentPID(t, s, "r1")
		killServer(t, s)
		s.Eventually("the commit", func() bool { return s.Exec("git", "cat-file", "-e", "muster/t1:a.txt").Status == 0 })
		killServer(t, s) // as the turn ends
		ended, _ := soleRun(t, run.Wait().OK())
		if prompts := s.Model.Record().Prompts; len(prompts) != 1 || ended.Turn != 1 || agentPID(t, s, "r1") != agent {
			t.Errorf("the model got %q, in %+v", prompts, ended)
		}
	})
}

func TestMergeThatOutlivesItsServerIsTakenUp(t *testing.T) {
	p := newPlanBox(t, "")
	for _, id := range []string{"t1", "t2"} {
		p.add("Task "+id, p.commits("", "write "+id+".txt x", "write shared.txt "+id))
	}
	// The first merge into a task's worktree kills the server, and then goes on to its conflict.
	p.Write(".git/info/attributes", "shared.txt merge=fatal\n")
	p.Write(p.home("server"), fmt.Sprint(liveServer(p.Sandbox).PID))
	p.Git("config", "merge.fatal.driver",
		`case $PWD in */t[12]) if mv ~/server ~/killed; then kill -9 $(cat ~/killed); sleep 1; fi ;; esac; git merge-file %A %O %B || exit 1`)
	p.runAll(0)
	p.has(p.Read("shared.txt"), "t1\n", "t2\n")
	p.same("the server was killed", p.Exists(p.home("killed")), true)
}
