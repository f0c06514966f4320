package e2e

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/fault"
	"muster/internal/setup/doctor"
	"muster/internal/store/record"
	"muster/internal/testkit/sandbox"
)

// wantDiagnosis requires doctor's report to have a finding with the code, a remedy and the texts.
func wantDiagnosis(t *testing.T, report sandbox.Output, code fault.Code, texts ...string) {
	t.Helper()
	for _, check := range sandbox.Result[doctor.Report](report).Checks {
		if check.Code == code && check.Remedy != "" {
			wantText(t, "the finding", check.Detail+check.Remedy, texts...)
			return
		}
	}
	t.Errorf("doctor does not find %s:\n%s", code, report.Stdout)
}

func signalProcess(t *testing.T, pid int, signal syscall.Signal) {
	t.Helper()
	if pid <= 1 {
		t.Fatalf("%d is no process of this test's", pid)
	}
	if err := syscall.Kill(pid, signal); err != nil {
		t.Fatal(err)
	}
}

func TestStaleGitLockIsNamed(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.JSON("run", "Greet").OK()
	for _, name := range []string{"index.lock", "refs/heads/main.lock"} {
		lock, before := s.Write(".git/"+name, ""), s.Git("rev-parse", "main")
		if err := os.Chtimes(lock, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
		out := s.Muster("land", "t1")
		if wantText(t, "the refusal", out.Stdout+out.Stderr, "delete "+lock); out.Status == 0 || s.Git("rev-parse", "main") != before {
			t.Errorf("it landed past %s", name)
		}
		wantDiagnosis(t, s.JSON("doctor").Exits(1), "git_locked", lock)
		s.Exec("rm", lock).OK()
	}
	if s.JSON("land", "t1").OK(); !s.Exists("greet.txt") || s.Git("status", "--porcelain") != "" {
		t.Error("the work is not in the checkout, or that is not clean")
	}
}

func TestWorktreeAndBoardDeletedByHandComeBack(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	run, _ := soleRun(t, s.JSON("run", "Greet").OK())
	s.Exec("rm", "-rf", run.Worktree).OK()
	wantDiagnosis(t, s.JSON("doctor"), "worktree_missing", run.Worktree, "muster retry t1")
	s.JSON("retry", "t1", "--wait", "--message", "Once more").OK()
	if !s.Exists(run.Worktree + "/greet.txt") {
		t.Error("the worktree is not back with its work")
	}

	s.JSON("server", "stop").OK()
	s.Exec("rm", "-rf", ".muster").OK()
	wantDiagnosis(t, s.JSON("doctor"), "worktree_missing", ".muster/board", "muster task list")
	wantText(t, "the board", s.Muster("task", "list").OK().Stdout, "Greet")
	if s.JSON("land", "t1").OK(); !s.Exists("greet.txt") || strings.Contains(s.JSON("doctor").Stdout, "worktree_missing") {
		t.Error("the work did not land, or doctor still complains")
	}
}

func TestRewrittenBaseDoesNotGetItsOldCommitsBack(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithFiles(map[string]string{"leaked.key": "secret"}))
	dropped := s.Git("rev-parse", "--short=10", "main")
	run, _ := soleRun(t, s.JSON("run", "Greet").OK())
	s.Git("reset", "--hard", "main~")

	remedy := "git rebase --onto main " + dropped
	out := s.Muster("land", "t1").Exits(1)
	wantText(t, "the refusal", out.Stdout+out.Stderr, "main was rewritten", remedy, run.Worktree)
	wantDiagnosis(t, s.JSON("doctor"), "base_rewritten", remedy)
	s.In(run.Worktree).Exec("sh", "-c", remedy).OK()
	if s.JSON("land", "t1").OK(); !s.Exists("greet.txt") || s.Git("log", "--oneline", "main", "--", "leaked.key") != "" {
		t.Error("the work did not land, or the dropped commit did")
	}
}

func TestPausedMachineIsNoStall(t *testing.T) {
	t.Parallel()
	const silence = 10 * time.Second
	s := sandbox.New(t, sandbox.WithSettings("[limits]\nsilence = '"+silence.String()+"'"))
	s.JSON("dispatch", "Go on"+sandbox.Script("", untilFile(s, "go"), "finish nothing Rested")).OK()
	agent, _ := strconv.Atoi(s.JSON("agent", "get", "t1").Field("agent.pid"))
	server := serverOf(s).PID
	signalProcess(t, agent, syscall.SIGSTOP)
	serverOf(s) // so that it has read the agent's last output
	signalProcess(t, server, syscall.SIGSTOP)
	awake := time.After(silence + time.Second)
	wantDiagnosis(t, s.JSON("doctor"), "server_start_failed", "kill -9 "+strconv.Itoa(server))
	s.Write(s.Root+"/go", "")
	<-awake

	signalProcess(t, server, syscall.SIGCONT)
	serverOf(s)
	signalProcess(t, agent, syscall.SIGCONT)
	if outcome := s.JSON("wait", "t1").Field("run.outcome"); outcome != string(record.Nothing) {
		t.Errorf("the outcome is %s", outcome)
	}
}

func TestHungKeeperHoldsUpOnlyThePaneThatIsOpening(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	first, keeper := newShellPane(s), serverOf(s).KeeperPID
	signalProcess(t, keeper, syscall.SIGSTOP)
	opening := s.Start("--json", "agent", "start", "late")
	s.Eventually("its pane has a place", func() bool { return s.JSON("pane", "list").Field("panes.length") == "2" })
	if s.JSON("pane", "read", first).OK(); opening.Exited() {
		t.Error("the other pane was served only once the keeper had been given up")
	}
	// An agent that is stopped before it has a pane takes no other with it.
	stopping := s.Start("--json", "agent", "stop", "late")
	s.JSON("agent", "get", "late")
	signalProcess(t, keeper, syscall.SIGCONT)
	stopping.Wait().OK()
	opening.Wait()
	if left := s.JSON("pane", "list"); left.Field("panes.length") != "1" || left.Field("panes.0.pane_id") != first {
		t.Errorf("the panes left are %s", left.Stdout)
	}
}

func TestSettingsTypoDoesNotFailTheRestOfAPlan(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.JSON("task", "add", "First").OK()
	s.Write(".muster/board/tasks/t2.md", "# Second\n")
	s.Write(".muster/board/tasks/t1.md", "# First\n"+sandbox.Script("", "sh echo >>$MARKS/begun", untilFile(s, "go"), "finish nothing Slipped"))
	s.JSON("server", "stop").OK()
	run := s.Start("--json", "run", "--all", "--parallel", "1")
	awaitBegun(s, 1)
	s.Write(".muster/config.toml", "parallax = 2\n")
	s.Write(s.Root+"/go", "")
	wantText(t, "the progress", run.Wait().OK().Stderr, "last good settings")
	s.Git("cat-file", "-e", "muster/t2:second.txt")
	s.JSON("agent", "start", "mine").Fails("invalid_settings")
}

func TestRetryRestartsAnAgentThatWaitsAtADialog(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithFake("fake"), sandbox.WithSettings("[limits]\ngrace = '200ms'\n[agents.keyed]\ncommand = ['~/keyed.sh']"))
	executable(t, s.Dir+"/keyed.sh", "[ -n \"$API_KEY\" ] || set -- -dialog\nexec "+strings.Join(s.Fake("fake").Command, " ")+" \"$@\"\n")
	run, _ := soleRun(t, s.JSON("run", "--agent", "keyed", "Greet").Exits(4))
	wantOutcome(t, run, record.Blocked, "dialog")
	s.Exec("env", "API_KEY=exported", "muster", "retry", "t1", "--wait").OK()
	s.Git("cat-file", "-e", "muster/t1:greet.txt")
}

func TestSmallMistakesAreExplained(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	out := s.Muster("run", "Rest"+sandbox.Script("", "sleep 10m"), "--timeout", "30").Exits(3)
	wantText(t, "the timeout", out.Stdout+out.Stderr, "(30ms)")
	wantText(t, "the hint", s.JSON("pane", "send-text", "w1:p1", "-la").Fails(fault.Usage).Hint, "put -- before")
	s.JSON("dispatch", "Rest again"+sandbox.Script("", "sleep 10m")).OK()
	s.JSON("retry", "t2").Fails("task_busy")
	if out := s.JSON("wait", "t2", "--timeout", "10").Exits(3); out.Stderr != "" || out.Field("timed_out") != "true" {
		t.Errorf("a wait that timed out gave %s", out)
	}
}
