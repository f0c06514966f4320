package e2e

import (
	"strings"
	"syscall"
	"testing"

	"muster/detect"
	"muster/internal/api"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/mockmodel"
	"muster/internal/testkit/sandbox"
)

func TestRebootRestoresTheLayoutAndTheWork(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithFake("slow", "-start-delay", "500ms"))
	shell := s.JSON("workspace", "create").OK().Field("root_pane.pane_id")
	s.JSON("pane", "split", "--pane", shell).OK()
	s.JSON("agent", "start", "a", "--kind", "slow").OK()
	before, _ := soleRun(t, s.JSON("dispatch", slowWork(s)).OK())
	awaitBegun(s, 1)
	s.In(before.Worktree).Write("unsaved.txt", "kept")
	layout := s.JSON("pane", "layout", "--pane", shell).OK().Stdout

	realAgent{s, t}.cutPower()
	s.JSON("agent", "prompt", "a", "hello", "--wait").OK() // which starts the server, and waits for the agent to be back
	if now := s.JSON("pane", "layout", "--pane", shell).OK().Stdout; now != layout {
		t.Errorf("the layout was %s, and is %s", layout, now)
	}
	awaitBegun(s, 2)
	s.Write(s.Root+"/go", "")
	after := sandbox.Result[api.RunResult](s.JSON("wait", "r1").OK()).Run
	if after.Worktree != before.Worktree || s.Git("show", after.Branch+":unsaved.txt") != "kept" || len(s.Fake("slow").Prompts()) != 1 {
		t.Errorf("the run was %+v, and is %+v; the agent got %q", before, after, s.Fake("slow").Prompts())
	}
}

func TestOrderlyShutdownKeepsTheLayoutAndStartsNothing(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	first := s.JSON("workspace", "create").OK()
	shell, second := first.Field("root_pane.pane_id"), s.JSON("pane", "split").OK()
	server := liveServer(s)

	signalAll(t, syscall.SIGTERM, server.KeeperPID)
	s.JSON("pane", "split").OK() // by when the keeper has had its signal
	layout := s.JSON("pane", "layout", "--pane", shell).OK().Stdout
	signalAll(t, syscall.SIGTERM, server.PID)
	for _, pid := range []int{sandbox.Result[api.Created](first).RootPane.PID, sandbox.Result[api.PaneResult](second).Pane.PID} {
		_ = syscall.Kill(pid, syscall.SIGHUP) // its terminal may have hung up already
	}
	s.Eventually("every process to end", func() bool { return len(s.Processes()) == 0 })
	if now := s.JSON("pane", "layout", "--pane", shell).OK().Stdout; now != layout {
		t.Errorf("the layout was %s, and is %s", layout, now)
	}
}

func TestRealRunResumesItsConversationAfterAReboot(t *testing.T) {
	eachRealCLI(t, func(t *testing.T, cli clis.CLI) {
		s := sandbox.New(t, sandbox.WithCLI(cli))
		s.JSON("dispatch", "Take long"+sandbox.Script("turn=1", "stream 10m")).OK()
		s.Muster("pane", "wait-output", "r1", "--regex", "word").OK()
		session := s.JSON("agent", "get", "r1").OK().Field("agent.session_id")
		realAgent{s, t}.cutPower()
		run := sandbox.Result[api.RunResult](s.JSON("wait", "r1").OK()).Run
		if prompts := s.Model.Record().Prompts; session == "" || run.Session != session || len(prompts) != 2 || !strings.Contains(prompts[1], "has changed") {
			t.Errorf("the conversation was %q, and is now %q; the model got %q", session, run.Session, prompts)
		}
	})
}

func TestRealAgentResumesItsNewestConversation(t *testing.T) {
	eachRealCLI(t, func(t *testing.T, cli clis.CLI) {
		a := newRealAgent(t, sandbox.WithCLI(cli))
		a.start(cli.Kind).OK()
		first := a.turn("[[say Remember Ozymandias]]", detect.Finished)
		a.prompt(map[bool]string{true: "/new", false: "/clear"}[cli.Kind == "pi"], "--raw").OK()
		turn := a.prompt("[[say Remember Xanadu]]", "--queue").OK().Field("turn.id")
		a.Model.Await(t, "the prompt", func(r mockmodel.Record) bool { return r.Count(turn) > 0 })
		newest := a.settles(turn, detect.Finished)
		a.awaitTranscript("Xanadu")
		a.cutPower()
		after := a.turn("again", detect.Finished)
		screen := a.Muster("agent", "read", "a", "--source", "visible").OK().Stdout
		if newest.Session == first.Session || after.Session != newest.Session || !strings.Contains(screen, "Xanadu") {
			t.Errorf("the conversations were %q, %q and %q:\n%s", first.Session, newest.Session, after.Session, screen)
		}
	})
}
