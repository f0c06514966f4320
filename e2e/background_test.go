package e2e

import (
	"strings"
	"testing"

	"muster/internal/store/record"
	"muster/internal/testkit"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
)

// serving is a turn that leaves a valid result, and a process that does not end.
var serving = sandbox.Script("turn=1", "write a.txt A", "commit Add a", "finish done Added a", "background 1h")

func TestAResultCountsThoughAServerStillRuns(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithCLI(clis.Claude), sandbox.WithSettings("check = 'test ! -f a.txt || test -f b.txt'"))
	task := "Do it" + serving + sandbox.Script("turn=2", "write b.txt B", "commit Add b", "finish done Added b", "background 1h")
	s.JSON("run", "--land", "merge", task).OK()
	wantText(t, "the base", s.Git("ls-tree", "--name-only", "main"), "a.txt", "b.txt")
	if n := s.Model.Record().Count("briefing has changed"); n != 1 {
		t.Errorf("the failed check was sent %d times", n)
	}
	if left := s.Git("worktree", "list"); strings.Contains(left, "muster/t1") {
		t.Errorf("its worktree stays:\n%s", left)
	}
}

func TestAnAgentWithAServerRestsAcrossARestartAndTakesAPrompt(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithCLI(clis.Claude))
	run, _ := soleRun(t, s.JSON("run", "Do it"+serving).OK())
	wantOutcome(t, run, record.Done, "")
	s.JSON("server", "restart").OK()
	s.JSON("agent", "wait", run.Name, "--until", "idle").OK()
	s.JSON("agent", "prompt", run.Name, "Still there? [[sh git status]]", "--wait").OK()
	if n := s.Model.Record().Count("Still there?"); n != 1 {
		t.Errorf("the prompt arrived %d times", n)
	}
}

func TestAnAgentWithAServerSleeps(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithCLI(clis.Claude), sandbox.WithSettings("[limits]\nsleep = '1s'"))
	run, _ := soleRun(t, s.JSON("run", "Do it"+serving).OK())
	testkit.Eventually(t, "sleep", func() bool {
		return s.JSON("agent", "get", run.Name).OK().Field("agent.agent_status") == "sleeping"
	})
}

func TestClaudeIsWaitedForWhileItHasNoResult(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithCLI(clis.Claude))
	run, _ := soleRun(t, s.JSON("run", "Do it"+sandbox.Script("", "background 2s", "write a.txt A", "commit Add a", "finish done Late")).OK())
	if prompts := s.Model.Record().Prompts; run.Summary != "Late" || len(prompts) != 1 {
		t.Errorf("the summary is %q after the prompts %q", run.Summary, prompts)
	}
}
