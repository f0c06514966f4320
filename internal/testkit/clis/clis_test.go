package clis_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/internal/testkit"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/mockmodel"
	"muster/internal/testkit/offline"
	"muster/internal/testkit/terminal"
	"muster/roles"
)

func TestMain(m *testing.M) { os.Exit(offline.Run(m.Run)) }

// session is a CLI on a bare pty, in a linked worktree.
type session struct {
	*terminal.Terminal
	t     *testing.T
	home  *clis.Home
	model *mockmodel.Server
	dir   string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newHome(t *testing.T) *clis.Home {
	t.Helper()
	home, err := clis.NewHome()
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(home.Root) })
	return home
}

func (s *session) sh(dir, command string) string {
	s.t.Helper()
	out, err := s.home.Command(dir, "sh", "-ec", command).CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

// start runs the CLI with the least that lets it commit or, if ask is set, with its own prompts.
func start(t *testing.T, cli clis.CLI, ask bool) *session {
	t.Helper()
	home := newHome(t)
	repo := home.Root + "/repo"
	s := &session{t: t, home: home, model: mockmodel.Start(), dir: home.Root + "/work tree"}
	t.Cleanup(func() {
		if s.model.Close(); t.Failed() {
			t.Logf("%+v", s.model.Record())
		}
	})
	must(t, home.Install(cli, s.model.URL, repo))
	s.sh(home.Root, `git init -q repo; cd repo; git config user.name T; git config user.email t@example.com
		echo old >old.txt; echo one two >kept.txt; echo .muster >.gitignore; git add .; git commit -qm Start
		git worktree add -q -b task '../work tree'`)
	var args []string
	switch {
	case cli == clis.Claude && ask:
		args = []string{"--permission-mode", "acceptEdits"}
	case cli == clis.Claude:
		args = []string{"--permission-mode", "dontAsk", "--allowedTools", "Edit(./**),Bash(git add *),Bash(git rm *),Bash(git commit *),Bash(/bin/echo *)"}
	case cli == clis.Codex && ask:
		args = []string{"--no-daemon", "-s", "workspace-write", "-a", "on-request"}
	case cli == clis.Codex:
		args = []string{"--no-daemon", "-s", "workspace-write", "-a", "never"}
		for _, dir := range []string{"worktrees/work-tree", "objects", "refs/heads", "logs/refs/heads"} {
			args = append(args, "--add-dir", filepath.Join(repo, ".git", dir))
		}
	}
	s.Terminal = terminal.Start(t, home.Command(s.dir, cli.Kind, args...))
	if cli == clis.Pi0 {
		s.AwaitOutput("(auto)")
	} else {
		s.AwaitReport("idle")
	}
	return s
}

// submit presses Enter until the model has the prompt: pi 1.x reports idle before it takes one.
func (s *session) submit(prompt string) {
	s.t.Helper()
	before := len(s.model.Record().Prompts)
	s.Submit(prompt)
	testkit.Eventually(s.t, "the model to get "+prompt, func() bool {
		heard := testkit.Poll(2*time.Second, func() bool { return len(s.model.Record().Prompts) > before })
		if !heard {
			s.Send("\r")
		}
		return heard
	})
}

// turn submits the prompt, and waits until the CLI shows the given last words and is at rest.
func (s *session) turn(prompt, lastWords string) {
	s.t.Helper()
	s.submit(prompt)
	s.AwaitOutput(lastWords)
	if s.Reports() != nil {
		s.AwaitReport("done")
	}
}

func (s *session) brief(role, task string) string {
	s.t.Helper()
	text, err := roles.Briefing{Role: role, Title: "Add a flag", Task: task, Muster: "/bin/echo"}.Text()
	must(s.t, err)
	path := s.dir + "/.muster/brief/" + role + ".md"
	must(s.t, testkit.WriteFile(path, text))
	return roles.Prompt(path, 1, "Do the task", func(string) bool { return true })
}

func TestFollowsABriefing(t *testing.T) {
	const task = "```script turn=1\nwrite sub/new.txt a\\nb\nedit kept.txt two => three\nrm old.txt\nerror server 1\n" +
		"commit It's changed\nfinish done Changed it\nsay FirstOver\n```\n" +
		"```script turn=2\nwrite kept.txt <<<<<<< a\\nx\\n=======\\ny\\n>>>>>>> b\nresolve\ncommit Again\nsay SecondOver\n```"
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		t.Parallel()
		s := start(t, cli, false)
		prompt := s.brief("coder", task)
		s.submit(prompt)
		s.model.Await(t, "the finish command", func(r mockmodel.Record) bool {
			return slices.ContainsFunc(r.Results, func(r mockmodel.Result) bool {
				return strings.Contains(r.Output, "finish --status done --summary Changed it")
			})
		})
		testkit.Eventually(t, "the end of the turn", func() bool { return s.model.Record().Responses > len(s.model.Record().Results) })
		s.submit(prompt)
		record := s.model.Await(t, "the second commit", func(r mockmodel.Record) bool {
			return strings.HasSuffix(r.Results[len(r.Results)-1].Input, "Again")
		})
		got := s.sh(s.dir, "git log --format=%s; git status --short; git ls-files; git show HEAD~:kept.txt; cat sub/new.txt kept.txt")
		if want := "Again\nIt's changed\nStart\n.gitignore\nkept.txt\nsub/new.txt\none three\na\nb\nx\ny\n"; got != want {
			t.Errorf("the worktree shows %q, want %q", got, want)
		}
		if slices.ContainsFunc(record.Results, func(r mockmodel.Result) bool { return r.Failed }) {
			t.Error("a tool failed")
		}
		if len(record.Prompts) != 2 || record.Count(prompt) != 2 || record.Failures != 1 {
			t.Error("want two prompts and one failure")
		}
	})
}

func TestFailuresAndInterruptions(t *testing.T) {
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		t.Parallel()
		s := start(t, cli, false)
		s.turn("One [[error drop 1]] [[stream 200ms]]", "word1")
		s.submit("Two [[error rate_limit]]")
		if cli == clis.Pi0 {
			s.AwaitOutput("Retry failed")
		} else {
			s.AwaitReport("error")
		}
		s.submit("Three [[stream 1h]]")
		s.AwaitOutput("word2")
		s.Send("\x1b")
		if cli == clis.Pi0 {
			s.AwaitOutput("aborted")
		} else {
			s.AwaitReport("idle")
		}
		s.submit("Four [[sh false]]")
		record := s.model.Await(t, "a result", func(r mockmodel.Record) bool { return len(r.Results) > 0 })
		var order []string
		for _, prompt := range record.Prompts {
			order = append(order, strings.Fields(prompt)[0])
		}
		if !slices.Equal(order, []string{"One", "Two", "Three", "Four"}) || !record.Results[0].Failed {
			t.Error("want each prompt once, and a failed command")
		}
	})
}

func TestWritingOutsideTheWorktreeIsRefused(t *testing.T) {
	for _, cli := range []clis.CLI{clis.Claude, clis.Codex} {
		t.Run(cli.Name, func(t *testing.T) {
			cli.Require(t)
			s := start(t, cli, false)
			s.submit("Please [[sh touch ../outside]] [[write ../outside text]]")
			record := s.model.Await(t, "two results", func(r mockmodel.Record) bool { return len(r.Results) == 2 })
			if _, err := os.Stat(s.home.Root + "/outside"); err == nil || !record.Results[0].Failed || !record.Results[1].Failed {
				t.Error("want two failed calls, and no file")
			}
		})
	}
}

func TestPermissionPrompt(t *testing.T) {
	for _, cli := range []clis.CLI{clis.Claude, clis.Codex} {
		t.Run(cli.Name, func(t *testing.T) {
			cli.Require(t)
			s := start(t, cli, true)
			s.submit("Please [[permission May I?]]")
			s.AwaitReport("blocked/permission")
		})
	}
}

func TestClaudeWorksInTheBackgroundAndAsks(t *testing.T) {
	clis.Claude.Require(t)
	s := start(t, clis.Claude, true)
	s.submit("Please [[background 2s]] [[ask Tabs?]]")
	s.AwaitReport("blocked/question")
	if record := s.model.Record(); len(record.Prompts) != 1 || record.Responses != 3 {
		t.Error("want one prompt, and a turn that ends before the question")
	}
}

func TestHomeHidesTheMachinesAgents(t *testing.T) {
	own := t.TempDir()
	for _, cli := range clis.All() {
		must(t, os.WriteFile(filepath.Join(own, cli.Kind), nil, 0o777))
	}
	t.Setenv("PATH", own+":"+os.Getenv("PATH"))
	t.Setenv("ANTHROPIC_API_KEY", "private")
	if _, err := exec.LookPath("claude"); err != nil {
		t.Fatal(err)
	}
	home := newHome(t)
	out, _ := home.Command(home.Dir, "sh", "-lc", `for c in claude codex pi; do command -v $c; done; echo "key=$ANTHROPIC_API_KEY"`).Output()
	if string(out) != "key=\n" {
		t.Errorf("a login shell sees %q", out)
	}
}
