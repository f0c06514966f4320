package e2e

import (
	"regexp"
	"strings"
	"testing"

	"muster/internal/board/task"
	"muster/internal/testkit/sandbox"
	"muster/internal/testkit/tmux"
)

func TestSessionSteersTheFleet(t *testing.T) {
	s := fleetBox(t, "")
	s.JSON("task", "add", "Tidy up", "--body", sandbox.Script("role=feature turn=1", "finish question May I drop the users table?")+
		sandbox.Script("role=feature", `sh cp "$MUSTER_BRIEF" heard.txt`, "commit Tidy", "finish done Tidied")).OK()
	term := openSession(t, s, 120, 36, "")
	term.Press(prefixKey, "F")
	term.Await(`Fleet +off`, `today \$0\S* of \$50`, "director", "feature")

	// A request waits for the fleet. It keeps its tabs, and can be changed or withdrawn.
	term.Press("m")
	term.Paste("Indent\twith tabs")
	term.Press("Enter")
	term.Await("Queued as p1. The fleet is off", "REQUESTS 1")
	term.Press("g", "Enter")
	term.Line(" only")
	term.Await("Saved p1")
	if got := s.JSON("prompt", "--list").Field("prompts.0.text"); got != "Indent\twith tabs only" {
		t.Errorf("the request is %q", got)
	}
	term.Press("x", "y")
	term.AwaitGone("REQUESTS")

	term.Press("s")
	term.Await("Start the fleet", "● wait for me")
	term.Press("Right", "Down")
	term.Line("8")
	term.Await("write 8h or 8m")
	term.Line("h")
	term.Await(`Fleet +running +until .* merges`, "QUESTIONS 1", `drop the users table\? +t1 waits`)
	term.Press("p")
	term.Await(`Fleet +paused`)
	term.Press("p")
	term.Await(`Fleet +running`)
	term.Press("g", "Enter")
	term.Await("Question 1")
	term.Line("Keep the table")
	term.Await(`LANDED \d`, "✓ t1 Tidy up")
	wantText(t, "the briefing", s.Read("heard.txt"), "Keep the table")

	term.Press("g", "Space")
	term.Await(`director +paused`)
	term.Press("Space")
	term.Await(`director +idle`)
	term.Press("S", "y")
	term.Await(`Fleet +off`, "as it was stopped")
	if land := s.JSON("fleet", "status").Field("fleet.land"); land != "merge" {
		t.Errorf("the way to land was remembered as %q", land)
	}
}

func TestSessionSwitchesProjects(t *testing.T) {
	t.Parallel()
	s := sessionBox(t, sandbox.WithFake("fake"))
	s.Git("clone", "--quiet", ".", s.Root+"/blog")
	blog := s.In(s.Root + "/blog")
	blog.JSON("workspace", "create").OK()
	blog.JSON("agent", "start", "writer", "--kind", "fake").OK()
	blog.JSON("agent", "prompt", "writer", sandbox.Script("", "ask Prose or verse?")).OK()
	blog.Eventually("the question", func() bool { return blog.JSON("agent", "get", "writer").Field("agent.agent_status") == "blocked" })

	term := openSession(t, s, 120, 30, "")
	term.Line("echo at $((1+1)) home")
	term.Press(prefixKey, "a")
	term.Type("unsent")
	term.Press(prefixKey, "P")
	term.Await(`project blog .*1 for you`, `◆ writer .*blocked · question`, `project .* here`)
	term.Line("writer")
	term.Await(`^ blog `, "Prose or verse", "NEEDS YOU 1")
	term.Press(prefixKey, "a")
	term.Await("What should the agent do")

	term.Press(prefixKey, "P")
	term.Await(`project blog .*here`)
	term.Press("Down", "Down", "Enter")
	term.Await("at 2 home", "None yet")
	term.Press(prefixKey, "a")
	term.Await("unsent")

	// If the agent has gone since it was listed, the session stays where it was.
	term.Press(prefixKey, "P")
	term.Await("◆ writer")
	blog.JSON("pane", "close", "w1:p2").OK()
	term.Line("writer")
	term.Await("✗ ", "at 2 home")
	term.Line("echo still $((2+2))")
	term.Await("still 4")
}

func TestSessionPassesGatesAndOpensAPullRequest(t *testing.T) {
	p := newPlanBox(t, `gates = [{name = "signoff"}]`)
	p.addRemote()
	p.add("Blue button", p.commits("", "write blue.txt x"), "--manual-check", "the button is blue")
	p.Muster("run", "--all").Exits(4)
	term := openSession(t, p.Sandbox, 120, 30, "")
	term.Press(prefixKey, "r")
	term.Await("u release")
	term.Press("u")
	p.reaches("t1", "signoff", "")
	term.Press("r") // any key clears the notice
	term.Await("y approve")
	term.Press("y")
	term.Await("✓ ready")

	term.Press("L", "l")
	term.Await("Task t1 stays on muster/t1")
	p.is("t1", task.Ready, "", "")
	p.same("what leaving it pushed", p.remote("branch", "--list", "muster/*"), "")
	term.Press("L", "r")
	term.Await("The pull request is https://forge.example/pull/1")
	p.same("the pushed files", p.remote("ls-tree", "-r", "--name-only", p.show("t1").Task.Branch), "README.md\nblue.txt")
	p.same("commits on the base", len(p.history()), 1)
}

func TestSessionInSixteenColoursFollowsAGrowingChange(t *testing.T) {
	t.Parallel()
	s := sessionBox(t, sandbox.WithSettings("[session]\ntheme = 'light'"))
	term := tmux.Start(t, s, 120, 30, "env -u TMUX -u COLORTERM TERM=xterm-color muster")
	term.Await(sessionUp)
	term.Line(`printf '\033[38;2;250;0;0m%s\033[48;5;21m%s\033[m\n' scar let`)
	s.JSON("dispatch", "Grow"+sandbox.Script("", "sh seq 3 >list.txt", "say three", untilFile(s, "more"), "sh seq 7 >list.txt", "say seven", "sleep 10m")).OK()
	term.Await(`working +\+3`, "scarlet")
	s.Write(s.Root+"/more", "")
	term.Await(`working +\+7`)

	drawn := term.Run("capture-pane", "-p", "-e")
	term.Press(prefixKey, "r")
	term.Await(`7 \+ 7`)
	drawn += term.Run("capture-pane", "-p", "-e")
	if wide := regexp.MustCompile(`\x1b\[([\d;]*;)?[34]8[;:]`).FindString(drawn); wide != "" {
		t.Errorf("a colour beyond the sixteen, %q, is in:\n%q", wide, drawn)
	}
	if !regexp.MustCompile(`\[(31|91)m(\x1b\[49m)?scar`).MatchString(drawn) || !strings.Contains(drawn, "\x1b[32m+7") {
		t.Errorf("the pane's red or the sidebar's green is missing from:\n%q", drawn)
	}
}
