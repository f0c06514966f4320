package e2e

import (
	"strings"
	"testing"

	"muster/dispatch"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
	"muster/internal/testkit/tmux"
)

func awaitHeld(s *sandbox.Sandbox, name string, held bool) {
	s.Eventually("the hold on "+name+" to change", func() bool {
		return strings.Contains(s.JSON("agent", "get", name).OK().Stdout, `"held":true`) == held
	})
}

func TestRealAgentIsDispatchedAndTakenOverFromTheSession(t *testing.T) {
	t.Parallel()
	clis.Claude.Require(t)
	s := sessionBox(t, sandbox.WithCLI(clis.Claude), sandbox.WithSettings("[agents.claude.permissions]\nask = ['--permission-mode', 'default']"))
	s.Muster("trust").OK()
	term := openSession(t, s, 130, 40, "")
	term.Press(prefixKey, "a")
	term.Await("New task", "● claude", "● ask")
	left := s.Root + "/left" // work that finishes in view is not new, so this waits for the person to go
	term.Paste("Say hello" + sandbox.Script("", "sh echo hello >hello.txt && git add -A && git commit -qm Hello && muster finish --status done --summary 'It greets'"+
		" && until [ -e "+left+" ]; do sleep 0.1; done"))
	term.Press("Enter")
	term.Await("NEEDS YOU 1", "blocked · permission", "in>")
	if term.Show("#{window_bell_flag}") != "1" {
		t.Error("no bell rang")
	}

	term.Press(prefixKey, "Tab")
	term.Await("Do you want to proceed")
	s.Eventually("the command to be allowed", func() bool {
		term.Press("Enter") // claude ignores keys while its dialog is new
		return !strings.Contains(term.Screen(), "Do you want to proceed")
	})
	term.Await("you have control")
	awaitHeld(s, "r1", true)
	term.Press(prefixKey, "t")
	awaitHeld(s, "r1", false)
	term.Press(prefixKey, "d")
	term.Await("left with 0")
	s.Write(left, "")

	s.Eventually("the task to be ready", func() bool { return s.JSON("task", "show", "t1").Field("task.status") == "ready" })
	s.JSON("pane", "focus", "w1:p1").OK()
	term.Line("muster")
	term.Await("FINISHED 1", "ready • new", `\+1`)
	term.Press(prefixKey, "Tab")
	term.Await("It greets", `1 \+ hello`)
	term.Press("Escape")
	term.Await("FINISHED 1")
	term.AwaitGone("• new")
}

func TestRealAgentsTakeShiftEnterInTheSession(t *testing.T) {
	t.Parallel()
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		s := sessionBox(t, sandbox.WithCLI(cli))
		s.JSON("agent", "start", "a", "--kind", cli.Kind).OK()
		term := openSession(t, s, 120, 36, "attach a")
		term.Await("you have control")
		term.Type("first")
		term.Await("first")
		term.Type("\x1b[13;2usecond")
		term.Await(`first *\n.*│ *second`)
		if status := s.JSON("agent", "get", "a").Field("agent.last_turn"); status != "null" {
			t.Errorf("the line was submitted: %s", status)
		}
	})
}

func TestSessionKeepsADraftFromPrompts(t *testing.T) {
	t.Parallel()
	s := sessionBox(t, sandbox.WithFake("fake"))
	s.JSON("workspace", "create").OK()
	s.JSON("agent", "start", "a", "--kind", "fake").OK()
	term := openSession(t, s, 120, 30, "attach a")
	awaitHeld(s, "a", true)
	term.Type("half a li")
	term.Await("half a li")
	s.JSON("agent", "prompt", "a", "held").Fails(dispatch.InputBusy)
	s.JSON("agent", "send-keys", "a", "Enter").Fails(dispatch.InputBusy)
	s.JSON("pane", "focus", "w1:p1").OK()
	term.Await("asks for your attention")

	// Moving away hands the pane back, and the draft still keeps prompts out.
	term.Press(prefixKey, "p")
	awaitHeld(s, "a", false)
	s.JSON("agent", "prompt", "a", "drafted").Fails(dispatch.InputBusy)
	term.Press(prefixKey, "n", prefixKey, "m")
	term.Line("composed")
	term.Await("Queued for a")
	term.Line("ne")
	awaitHeld(s, "a", true)
	term.Press(prefixKey, "d")
	s.Eventually("both prompts", func() bool { return len(s.Fake("fake").Prompts()) == 2 })
	if got := s.Fake("fake").Prompts(); got[0] != "half a line" || !strings.Contains(got[1], "composed") {
		t.Errorf("the agent got %q", got)
	}
}

func TestSessionPromptsMarkedAgentsAndKeepsRefusedText(t *testing.T) {
	t.Parallel()
	s := sessionBox(t, sandbox.WithFake("fake"), sandbox.WithEnv(`EDITOR=sh -c 'echo "$(cat "$0"), edited" >"$0"'`))
	for _, name := range []string{"a", "b", "c"} {
		s.JSON("agent", "start", name, "--kind", "fake").OK()
	}
	term := openSession(t, s, 120, 30, "")
	term.Await("IDLE 3")
	term.Press(prefixKey, "s", "Space", "j", "j", "Space", "m", "h", "i", "C-j", "x", "C-g")
	term.Await("Prompt a, c", "x, edited")
	term.Press("Enter")
	term.Await("Confirmed by a", "Confirmed by c")
	if got := s.Fake("fake").Prompts(); len(got) != 2 || !strings.Contains(got[1], "hi\nx, edited") {
		t.Errorf("the agents got %q", got)
	}

	term.Press(prefixKey, "a", "Up")
	term.Await("New task", "x, edited")
	term.Press("BTab")
	term.Line("nowhere")
	term.Await("Refused.*nowhere", "kept as a")
	term.Press(prefixKey, "a")
	term.Await("New task", "x, edited")
}

func TestSessionSendsAgainOnlyToThoseThatRefused(t *testing.T) {
	t.Parallel()
	s := sessionBox(t, sandbox.WithFake("fake"))
	s.JSON("agent", "start", "a", "--kind", "fake").OK()
	s.JSON("agent", "start", "b").OK()
	term := openSession(t, s, 160, 30, "")
	term.Await("IDLE 2")
	term.Press(prefixKey, "s", "Space", "j", "Space", "m", "h", "i")
	term.Await("Prompt a, b")
	s.JSON("agent", "prompt", "b", "[[sleep 100ms]] [[exit]]", "--wait").Fails(dispatch.NotRunning)
	term.Press("Enter")
	term.Await("Confirmed by a", "Refused")
	term.Press("m")
	term.Await("Prompt a, b")
	term.Press("Enter")
	term.Await("a has it already")
	if got := s.Fake("fake").Prompts(); len(got) != 1 {
		t.Errorf("the agent got %q", got)
	}
}

func TestSessionComparesAgentsThenReviewsAndLands(t *testing.T) {
	t.Parallel()
	s := sessionBox(t, sandbox.WithFake("fake"), sandbox.WithSettings("check = 'echo all good'"))
	term := openSession(t, s, 140, 36, "")
	term.Press(prefixKey, "a")
	term.Paste("Greet" + sandbox.Script("turn=1", "write hello.txt Hullo there", "commit Greet", "finish done First try") +
		sandbox.Script("turn=2", "write hello.txt Hello there", "commit Spell", "finish done Second try"))
	term.Press("Tab", "Space", "Right", "Space", "Enter")
	term.Await("FINISHED 2", "in>")

	term.Press(prefixKey, "r")
	term.Await("task t1", "First try", "GATES", "✓ echo all good", `1 \+ Hullo there`)
	term.Press("v")
	term.Await("task t2", "First try")
	term.Press("f")
	term.Line("Spell it right")
	term.Await("Second try", `1 \+ Hello there`, "✓ ready")
	term.Press("P")
	term.Await(`discard \w+'s \(task t1\)`)
	term.Press("y")
	term.Await("Discarded task t1")
	term.Press("L")
	if screen := term.Await("merge it into its base"); strings.Contains(screen, "pull request") {
		t.Error("a pull request is offered with no remote")
	}
	term.Press("m")
	term.Await("Task t2 has landed on main")
	if got := s.Read("hello.txt"); got != "Hello there\n" {
		t.Errorf("main has %q", got)
	}
}

func TestSessionSteersTheBoard(t *testing.T) {
	t.Parallel()
	s := sessionBox(t)
	s.Git("init", "--quiet", "--bare", s.Dir+"/remote.git")
	s.Git("remote", "add", "origin", s.Dir+"/remote.git")
	s.Git("push", "--quiet", "origin", "main")
	s.Write(s.Dir+"/plan.md", "# The plan\n\n## Task 1: Lay the base\n\n## Task 2: Build on it\n\n**Blocked by:** Task 1\n")
	term := openSession(t, s, 140, 36, "")
	term.Press(prefixKey, "b")
	term.Await("The board is empty")
	term.Press("i")
	term.Line(s.Dir + "/plan.md")
	term.Await("PLANNED 2", "t2 after t1", "wave 1 ○ +wave 2 ○")

	term.Press("a")
	term.Paste("Wait" + sandbox.Script("", "sleep 10m"))
	term.Press("Enter")
	term.Await("Added task t3", "PLANNED 3")
	term.Press("e")
	term.Await("Edit task t3")
	term.Press("Tab")
	term.Line("t1")
	term.Await("t3 after t1")
	term.Press("m")
	term.Await("Move task t3")
	term.Line("ice")
	term.Await("ICEBOX 1")
	term.Press("D")
	term.Await("Start the 2 planned tasks")
	term.Press("Enter")
	term.Await("READY 2", "wave 1 ✓ +wave 2 ✓")

	term.Press("m")
	term.Await("Move task t3")
	term.Line("plan")
	term.Await("PLANNED 1")
	term.Press("d", "Enter")
	term.Await("t3 working")
	term.Press("c", "y")
	term.Await("t3 failed")
	term.Press("R")
	term.Await("t3 working")
	term.Press("x", "y")
	term.Await("CANCELLED 1")

	term.Press("Left", "L")
	term.Await("Land task t1", "open a pull request")
	term.Press("p")
	term.Await("DONE 1", "1 of 2 landed")
	wantText(t, "the remote", s.Git("ls-remote", "origin"), "refs/heads/muster/t1")
	term.Press("A")
	term.Await("Merge the 1 ready task")
	term.Press("y")
	term.Await("DONE 2")
}

func TestSessionReviewNeverBlocksAnAgentsCommits(t *testing.T) {
	t.Parallel()
	s := sessionBox(t)
	script := s.Write(s.Dir+"/commit.sh", `for i in $(seq $1 $2); do echo "commit $i" >count; { git add count && git commit -qm $i; } 2>>"$MARKS/errors"; done`)
	term := openSession(t, s, 120, 30, "")
	s.JSON("dispatch", "Count"+sandbox.Script("", untilFile(s, "first"), "sh sh "+script+" 1 60", untilFile(s, "second"), "sh sh "+script+" 61 120", "finish done Counted")).OK()
	term.Await("WORKING 1")
	term.Press(prefixKey, "r")
	term.Await("task t1")
	for _, stage := range [][2]string{{"first", "+ commit 60"}, {"second", "✓ ready"}} {
		s.Write(s.Root+"/"+stage[0], "")
		s.Eventually("the review to show "+stage[1], func() bool {
			term.Press("r")
			return strings.Contains(term.Screen(), stage[1])
		})
	}
	if errors, count := s.Read(s.Mark("errors")), s.Git("rev-list", "--count", "main..muster/t1", "--", "count"); errors != "" || count != "120" {
		t.Errorf("%s commits; git said: %s", count, errors)
	}
}

func TestSessionWakesASleepingAgent(t *testing.T) {
	t.Parallel()
	s := sessionBox(t, sandbox.WithSettings("[limits]\nsleep = '50ms'"))
	s.JSON("run", "Nap").OK()
	s.Eventually("the agent to sleep", func() bool { return s.JSON("agent", "get", "r1").Field("agent.agent_status") == "sleeping" })
	term := openSession(t, s, 120, 30, "attach t1 --watch")
	term.Await("Asleep")
	term.Press(prefixKey, "t")
	term.AwaitGone("Asleep")
	s.Eventually("the agent to wake", func() bool { return s.JSON("agent", "get", "r1").Field("agent.agent_status") == "idle" })
	term.Type("awake")
	term.Await("❯ awake")
}

func TestDemoOpensTheSession(t *testing.T) {
	t.Parallel()
	s := sessionBox(t)
	term := tmux.Start(t, s.In(s.Root), 80, 24, `muster demo; echo "left with $?"`)
	term.Await("NEEDS YOU 1", "blocked · question", "scripted")
	term.Press(prefixKey, "Tab")
	term.Await("French or")
	term.Line("French")
	term.Press(prefixKey, "t")
	term.Await("Thanks")
	term.Press(prefixKey, "d")
	term.Await("left with 0")
}

func TestSessionGridShowsEveryAgentLive(t *testing.T) {
	t.Parallel()
	s := sessionBox(t)
	for _, name := range []string{"a", "b", "c"} {
		s.JSON("agent", "start", name, "--kind", "scripted").OK()
	}
	term := openSession(t, s, 120, 36, "attach a --watch")
	term.Await("IDLE 3")
	term.Press(prefixKey, "g")
	term.Await("┌ ○ a", "┌ ○ b", "┌ ○ c")
	s.JSON("agent", "prompt", "b", "[[sh echo $((6*7)) apples]]", "--wait").OK()
	s.JSON("agent", "prompt", "c", "[[ask Tabs or spaces?]]").OK()
	term.Await("42 apples", "┌ ◆ c", `\? Tabs or spaces`)
	wantText(t, "the status", s.Muster("status").OK().Stdout, "needs you: c (blocked)")
	term.Press("G", "Enter")
	term.Await("─ ◆ c")
}

func TestSessionInsideTmuxSaysHowToReachIt(t *testing.T) {
	t.Parallel()
	term := tmux.Start(t, sessionBox(t), 120, 30, "tmux set -g prefix C-b; muster")
	term.Await("tmux has ctrl\\+b too")
}

func TestAConversationWithAnAttendedAgentIsNotNagged(t *testing.T) {
	t.Parallel()
	s := sessionBox(t, sandbox.WithCLI(clis.Pi0))
	term := openSession(t, s, 130, 40, "")
	term.Press(prefixKey, "a")
	term.Await("New task")
	term.Paste("Plan it" + sandbox.Script("", "say Shall I begin with the parser?"))
	term.Press("Enter")
	s.Eventually("its question", func() bool { return strings.Contains(s.Muster("logs").Stdout, "Shall I begin") })
	for _, words := range []string{"[[say Then the printer first.]]", "[[say Agreed.]]", "[[finish nothing Planned]]"} {
		s.Eventually("it to take "+words, func() bool { return s.JSON("agent", "prompt", "r1", words, "--wait").Status == 0 })
		// A run that nagged would do so within this wait.
		s.JSON("wait", "r1", "--timeout", "500ms")
	}
	s.JSON("wait", "r1").OK()
	if log := s.Muster("logs").OK().Stdout; strings.Contains(log, "asking for it") {
		t.Errorf("it was nagged:\n%s", log)
	}
}
