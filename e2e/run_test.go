package e2e

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/testkit/sandbox"
)

// soleRun returns the one run of a report, and its task.
func soleRun(t *testing.T, out sandbox.Output) (record.Run, task.Task) {
	t.Helper()
	report := sandbox.Result[api.Report](out)
	if len(report.Runs) != 1 || len(report.Tasks) != 1 {
		t.Fatalf("want one run of one task:\n%s", out)
	}
	return report.Runs[0], report.Tasks[0]
}

func wantOutcome(t *testing.T, run record.Run, outcome record.Outcome, reason string) {
	t.Helper()
	if run.Outcome != outcome || run.Reason != reason {
		t.Fatalf("the run ended %s (%s): %s; want %s (%s)", run.Outcome, run.Reason, run.Detail, outcome, reason)
	}
}

func wantText(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

// untilFile is a script step that lasts until the test makes a file in the sandbox's root.
func untilFile(s *sandbox.Sandbox, name string) string {
	return "sh until [ -e " + s.Root + "/" + name + " ]; do sleep 0.02; done"
}

func TestRunCommitsOnItsOwnBranch(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithFiles(map[string]string{"sub dír/keep": ""}))
	base := s.Git("rev-parse", "main")
	out := s.In("sub dír").JSON("run", "Say hello"+sandbox.Script("",
		`sh env | grep ^MUSTER_ > env.txt`, `sh cp "$MUSTER_BRIEF" brief.txt`, "commit Say hello", "finish done Said hello")).OK()
	run, done := soleRun(t, out)
	wantOutcome(t, run, record.Done, "")
	if run.Summary != "Said hello" || run.Branch != "muster/t1" || done.Status != task.Ready || done.Title != "Say hello" {
		t.Errorf("unexpected report:\n%s", out)
	}
	if pinned, tip := s.Git("rev-parse", "refs/muster/runs/r1"), s.Git("rev-parse", "muster/t1"); pinned != run.Commit || tip != run.Commit {
		t.Errorf("the run's commit is %s, its pin %s and its branch %s", run.Commit, pinned, tip)
	}
	if s.Git("rev-parse", "main") != base || s.Git("status", "--porcelain") != "" || strings.HasPrefix(run.Worktree, s.Repo) {
		t.Errorf("the user's checkout was touched; the worktree is %s", run.Worktree)
	}
	wantText(t, "the agent's environment", s.Git("show", "muster/t1:env.txt"), "MUSTER_ENV=1", "MUSTER_RUN=r1", "MUSTER_ROLE=coder", "MUSTER_PANE_ID=w1:p1")
	wantText(t, "the briefing", s.Git("show", "muster/t1:brief.txt"), "`sub dír`", "the whole spec", sandbox.Binary()+" finish")
	wantText(t, "the output for people", s.Muster("collect", "r1").OK().Stdout, "done: Said hello", "muster/t1", "muster land t1", "unchecked")
}

func TestRunOutcomes(t *testing.T) {
	t.Parallel()
	work := []string{"write a.txt A", "commit Add a"}
	for name, c := range map[string]struct {
		steps   []string
		exit    int
		outcome record.Outcome
		reason  string
		status  task.Status
		hold    task.Hold
		prompts int
	}{
		"nothing to do":        {[]string{"finish nothing It holds already"}, 0, record.Nothing, "", task.Done, "", 1},
		"refused":              {[]string{"finish refused Too risky"}, 4, record.Refused, "", task.Active, task.Refused, 1},
		"failed":               {[]string{"finish failed It will not build"}, 1, record.Failed, "", task.Active, task.Failed, 1},
		"prose is no result":   {[]string{"say done; refused: none"}, 1, record.Incomplete, "no_result", task.Active, task.Failed, 3},
		"work not committed":   {[]string{"write a.txt A", "finish done Added a"}, 1, record.Incomplete, "uncommitted", task.Active, task.Failed, 3},
		"done with no change":  {[]string{"finish done Nothing really"}, 1, record.Incomplete, "no_changes", task.Active, task.Failed, 3},
		"a malformed result":   {append(work, "write .muster/results/r1.md garbage", "sh git add -f .muster/results", "commit Result"), 1, record.Incomplete, "invalid_result", task.Active, task.Failed, 3},
		"code after a result":  {append(work, "finish done Added a", "sh date +%N >> a.txt; echo >> a.txt", "commit More"), 1, record.Incomplete, "no_result", task.Active, task.Failed, 3},
		"the agent exits":      {[]string{"write a.txt A", "exit 3"}, 1, record.Errored, "agent_not_running", task.Active, task.Failed, 1},
		"exit after finishing": {append(work, "finish done Added a", "exit"), 0, record.Done, "", task.Ready, "", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sandbox.New(t, sandbox.WithFake("fake"))
			run, got := soleRun(t, s.JSON("run", "--agent", "fake", "Do it"+sandbox.Script("", c.steps...)).Exits(c.exit))
			wantOutcome(t, run, c.outcome, c.reason)
			if prompts := len(s.Fake("fake").Prompts()); got.Status != c.status || got.Hold != c.hold || prompts != c.prompts {
				t.Errorf("the task is %s, held %q, after %d prompts; want %s, %q, %d", got.Status, got.Hold, prompts, c.status, c.hold, c.prompts)
			}
			if slices.Contains(c.steps, "write a.txt A") && !s.Exists(run.Worktree+"/a.txt") {
				t.Error("the agent's file is gone")
			}
			s.JSON("collect", run.ID).Exits(c.exit)
		})
	}
}

func TestRunAsksForAMissingResult(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	run, _ := soleRun(t, s.JSON("run", "Do it"+sandbox.Script("turn=1", "write a.txt A")+
		sandbox.Script("turn=2", `sh cp "$MUSTER_BRIEF" brief.txt`, "commit Add a", "finish done Added a")).OK())
	wantOutcome(t, run, record.Done, "")
	wantText(t, "the second briefing", s.Git("show", "muster/t1:brief.txt"), "without a result", "a.txt")
}

func TestRunOutlastsBackgroundWork(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithFake("fake"))
	run, _ := soleRun(t, s.JSON("run", "--agent", "fake", "Do it"+sandbox.Script("", "background 700ms", "write a.txt A", "commit Add a", "finish done Late")).OK())
	if prompts := s.Fake("fake").Prompts(); run.Summary != "Late" || len(prompts) != 1 {
		t.Errorf("the summary is %q after the prompts %q", run.Summary, prompts)
	}
}

func TestRunNeverNagsAfterEscape(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithFake("fake"))
	s.JSON("dispatch", "--agent", "fake", "Do it"+sandbox.Script("", "sleep 10m")).OK()
	s.Muster("agent", "send-keys", "r1", "esc").OK()
	wantOutcome(t, sandbox.Result[api.RunResult](s.JSON("wait", "r1").Exits(1)).Run, record.Incomplete, "no_result")
	if prompts := s.Fake("fake").Prompts(); len(prompts) != 1 {
		t.Errorf("the agent was sent %q", prompts)
	}
}

func TestRunAtADialogExitsAndGoesOnOnceAnswered(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithFake("fake", "-dialog"), sandbox.WithSettings("[limits]\ngrace = '200ms'"))
	out := s.JSON("run", "--agent", "fake", "Do it").Exits(4)
	run, _ := soleRun(t, out)
	if run.Outcome != record.Blocked || strings.ContainsAny(s.Fake("fake").Received(), "\r\n") {
		t.Fatalf("the run is %s, and the dialog was sent %q", run.Outcome, s.Fake("fake").Received())
	}
	wantText(t, "the progress", out.Stderr, "blocked", "muster attach r1")
	s.JSON("wait", "r1").Exits(4)
	s.JSON("task", "add", "Held").OK()
	s.JSON("task", "hold", "t2").OK()
	wantText(t, "the next action", s.Muster("task", "next").OK().Stdout, "muster attach r1")
	wantText(t, "a started task's new base", s.Muster("task", "edit", "t1", "--base", "other").Exits(1).Stderr, "has started")
	s.Muster("agent", "send-keys", "r1", "Enter").OK()
	s.Eventually("the run is done", func() bool { return s.JSON("wait", "r1").Status == 0 })
}

func TestRunStoppedLosesNothingAndResumes(t *testing.T) {
	t.Parallel()
	type stopper func(*sandbox.Sandbox, *sandbox.Process)
	for name, c := range map[string]struct {
		stop    stopper
		exit    int
		outcome record.Outcome
		reason  string
	}{
		"Ctrl-C":      {func(_ *sandbox.Sandbox, p *sandbox.Process) { p.Signal(os.Interrupt) }, 1, record.Cancelled, "stopped"},
		"SIGTERM":     {func(_ *sandbox.Sandbox, p *sandbox.Process) { p.Signal(syscall.SIGTERM) }, 1, record.Cancelled, "stopped"},
		"cancel":      {func(s *sandbox.Sandbox, _ *sandbox.Process) { s.JSON("cancel", "r1").OK() }, 1, record.Cancelled, "cancelled"},
		"pane closed": {func(s *sandbox.Sandbox, _ *sandbox.Process) { s.JSON("pane", "close", "r1").OK() }, 1, record.Errored, "agent_not_running"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sandbox.New(t)
			running := s.Start("--json", "run", "Do it"+sandbox.Script("",
				"sh [ -e half.txt ] || { echo half > half.txt; touch $MARKS/begun; sleep 600; }", "commit Finish", "finish done Finished"))
			s.Eventually("the agent has begun", func() bool { return s.Exists(s.Mark("begun")) })
			pid, _ := strconv.Atoi(s.JSON("agent", "get", "r1").Field("agent.pid"))
			c.stop(s, running)
			run, _ := soleRun(t, running.Wait().Exits(c.exit))
			wantOutcome(t, run, c.outcome, c.reason)
			s.Eventually("the agent has ended", func() bool { return syscall.Kill(pid, 0) != nil })

			again := sandbox.Result[api.RunResult](s.JSON("retry", "t1").OK()).Run
			if s.JSON("wait", again.ID).OK(); again.Worktree != run.Worktree || s.Git("show", "muster/t1:half.txt") != "half" {
				t.Errorf("the retry was in %s, not %s", again.Worktree, run.Worktree)
			}
		})
	}
}

func TestRunEndsAtEachLimit(t *testing.T) {
	t.Parallel()
	for reason, c := range map[string]struct{ settings, timeout, step string }{
		"timeout":   {"", "5s", "stream 10m"},
		"run_limit": {"[limits]\nrun = '1s'", "1h", "stream 10m"},
		"silence":   {"[limits]\nsilence = '1s'", "1h", "sh kill -STOP $PPID"},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			s := sandbox.New(t, sandbox.WithSettings(c.settings))
			run, held := soleRun(t, s.JSON("run", "--timeout", c.timeout, "Do it"+sandbox.Script("", c.step)).Exits(3))
			if wantOutcome(t, run, record.TimedOut, reason); held.Hold != task.Failed {
				t.Errorf("the task's hold is %q", held.Hold)
			}
		})
	}
}

func TestWaitTimesOutAndLeavesTheRun(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.JSON("dispatch", "Do it"+sandbox.Script("", untilFile(s, "go"), "write a.txt A", "commit Add a", "finish done Added a")).OK()
	wantOutcome(t, sandbox.Result[api.RunResult](s.JSON("wait", "r1", "--timeout", "50").Exits(3)).Run, record.Running, "")
	s.JSON("server", "stop").Fails("agents_working")
	s.Write(s.Root+"/go", "")
	s.JSON("wait", "r1").OK()
}

func TestResultCountsWithNoServerAndOnlyForItsTurn(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	run, _ := soleRun(t, s.JSON("dispatch", "Do it"+sandbox.Script("", "sleep 10m")).OK())
	s.JSON("server", "stop", "--force").OK()
	wantOutcome(t, sandbox.Result[api.RunResult](s.JSON("collect", "r1").Exits(1)).Run, record.Cancelled, "server_stopped")

	tree := s.In(run.Worktree)
	tree.Write("a.txt", "A")
	tree.JSON("finish", "--status", "done", "--summary", "Too soon").Fails("uncommitted")
	tree.Commit("Add a")
	tree.JSON("finish", "--status", "perfect", "--summary", "No such status").Fails("invalid_result")
	tree.JSON("finish", "--status", "done", "--summary", "By hand").OK()
	if got := s.JSON("collect", "r1").OK().Field("run.summary"); got != "By hand" || s.JSON("status").Field("server.running") != "false" {
		t.Fatalf("collect gave %q, or started a server", got)
	}

	s.JSON("retry", "t1", "--wait").OK() // the result stands, so no agent is needed
	s.JSON("retry", "t1", "--message", "Once more").OK()
	s.JSON("cancel", "r1").OK()
	wantOutcome(t, sandbox.Result[api.RunResult](s.JSON("collect", "r1").Exits(1)).Run, record.Cancelled, "cancelled")
}

func TestDiscardSavesWorkOnTheBranch(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	run, _ := soleRun(t, s.JSON("dispatch", "Do it"+sandbox.Script("", "write draft.txt Draft", "sleep 10m")).OK())
	s.Eventually("the draft is written", func() bool { return s.Exists(run.Worktree + "/draft.txt") })
	s.JSON("discard", "t1").OK()
	if s.Exists(run.Worktree) || s.JSON("pane", "list").Field("panes.length") != "0" || s.Git("show", "muster/t1:draft.txt") != "Draft" {
		t.Error("the worktree or the pane is left, or the draft is not on the branch")
	}
}

func TestParkedAgentSleepsAndWakesForFeedback(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings("[limits]\nsleep = '100ms'"))
	s.JSON("run", "Do it"+sandbox.Script("", `sh cp "$MUSTER_BRIEF" brief.txt`, "commit Copy", "finish done Copied")).OK()
	s.Eventually("the agent sleeps", func() bool { return s.JSON("agent", "get", "t1").Field("agent.agent_status") == "sleeping" })
	s.JSON("server", "restart").OK()
	s.JSON("retry", "t1", "--wait", "-m", "Use more colour").OK()
	wantText(t, "the briefing", s.Git("show", "muster/t1:brief.txt"), "Use more colour")
	if got := s.JSON("agent", "get", "t1").Field("agent.pane_id"); got != "w1:p1" {
		t.Errorf("the agent woke in pane %s", got)
	}
}

func TestReminderKeepsTheFeedback(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.JSON("run", "Do it"+sandbox.Script("turn=2", "say Later")+
		sandbox.Script("turn=3", `sh cp "$MUSTER_BRIEF" brief.txt`, "commit Copy", "finish done Copied")).OK()
	s.JSON("retry", "t1", "--wait", "-m", "Use more colour").OK()
	wantText(t, "the reminder", s.Git("show", "muster/t1:brief.txt"), "without a result", "Use more colour")
}

func TestRetryAfterAnErrorHasTheNewEnvironment(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.JSON("run", "Do it"+sandbox.Script("", `sh echo "$KEY" > key.txt`, "error request")).Exits(1)
	run := sandbox.Result[api.RunResult](s.Exec("env", "KEY=mended", "muster", "--json", "retry", "t1", "--wait").Exits(1)).Run
	if got := s.Read(run.Worktree + "/key.txt"); got != "mended\n" {
		t.Errorf("the agent had the key %q", got)
	}
}

func TestCollectGivesATasksLatestAuthorWithOrWithoutAServer(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithFake("fake"))
	s.JSON("run", "Do it"+sandbox.Script("", "finish failed No")).Exits(1)
	s.JSON("retry", "t1", "--wait", "--agent", "fake").Exits(1)
	served := s.JSON("collect", "t1").Field("run.id")
	s.JSON("server", "stop").OK()
	if alone := s.JSON("collect", "t1").Field("run.id"); served != "r2" || alone != "r2" {
		t.Errorf("collect gave %s with a server and %s without", served, alone)
	}
}

func TestARefusedBriefingIsOfferedAgain(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	// Its first turn ends while a child has the terminal, so the reminder is refused. Nothing tells of the child's end.
	agent := s.Write(s.Root+"/agent", `stty -icanon -echo; printf '\033[?2004h'
say='printf \033]7501;state=%s\033\\'
hear() { while read -r line && [ -z "$line" ]; do :; done; } # past any repeated Enter
$say idle; hear; $say working
set -m; sh -c '$0 done; sleep 2' "$say"; set +m
hear; $say working; muster finish --status nothing --summary Reminded; $say done
hear
`)
	if err := s.AddKind("brief", "sh", agent); err != nil {
		t.Fatal(err)
	}
	if run, _ := soleRun(t, s.JSON("run", "--agent", "brief", "--timeout", "45s", "Do it").OK()); run.Delivered != 2 {
		t.Errorf("the run ended as %+v", run)
	}
}
