package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"muster/internal/api"
	"muster/internal/store/record"
	"muster/internal/testkit/sandbox"
)

func TestWorktreeIsCompleteBeforeTheAgentStarts(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings(`setup = "cp .env deps"`),
		sandbox.WithFiles(map[string]string{".gitignore": ".env\ndeps\n", ".worktreeinclude": ".env\n"}))
	s.Write(".env", "SECRET")
	s.JSON("run", "Do it"+sandbox.Script("", "sh cat .env deps | wc -c | tr -d ' ' > size", "commit Measure", "finish done Measured")).OK()
	if size, files := s.Git("show", "muster/t1:size"), s.Git("ls-tree", "--name-only", "muster/t1"); size != "12" || strings.Contains(files, ".env") {
		t.Errorf("the agent saw %s bytes, and committed:\n%s", size, files)
	}
}

func TestFailedSetupFailsTheSpawn(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithFake("fake"), sandbox.WithSettings(`setup = "echo no registry; test -e ~/mended"`))
	run, _ := soleRun(t, s.JSON("run", "--agent", "fake", "Do it").Exits(1))
	wantOutcome(t, run, record.Errored, "setup_failed")
	if wantText(t, "the cause", run.Detail, "no registry"); s.JSON("agent", "list").Field("agents.length") != "0" {
		t.Error("an agent was started")
	}
	s.Exec("sh", "-c", "touch ~/mended").OK()
	s.JSON("retry", "t1", "--wait").OK()
}

func TestSlowFilterIsBoundedAndLeavesNothing(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings("[limits]\ncommand = '8s'"), sandbox.WithFiles(map[string]string{".gitattributes": "*.md filter=slow\n"}))
	s.Git("config", "filter.slow.smudge", "sleep 600")
	run, _ := soleRun(t, s.JSON("run", "Do it").Exits(1))
	if wantText(t, "the cause", run.Detail+run.Hint, "filter"); s.Exists(run.Worktree) || s.Git("branch", "--list", "muster/*") != "" {
		t.Error("the worktree or its branch is left")
	}
}

func TestUncommittedEditsAreNamedOrTakenAlong(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithFiles(map[string]string{"package.json": "{}", "package-lock.json": "{}"}))
	s.Write("README.md", "edited")
	out := s.JSON("run", "Leave them").OK()
	warnings, _, _ := strings.Cut(out.Stderr, "has its briefing")
	wantText(t, "what is said before the agent starts", warnings, "README.md", "--with-changes", "npm ci")
	if s.Git("show", "muster/t1:README.md") == "edited" {
		t.Error("the edit was taken along unasked")
	}
	s.JSON("run", "--with-changes", "Take them").OK()
	if s.Git("show", "muster/t2:README.md") != "edited" || s.Git("status", "--porcelain") != " M README.md" {
		t.Error("the edit was not copied, or the user's checkout changed")
	}
}

func TestRunInEachKindOfCheckout(t *testing.T) {
	t.Parallel()
	identify := func(s *sandbox.Sandbox) *sandbox.Sandbox {
		s.Git("config", "user.name", "A")
		s.Git("config", "user.email", "a@example.invalid")
		return s
	}
	for name, prepare := range map[string]func(*sandbox.Sandbox) *sandbox.Sandbox{
		"sparse": func(s *sandbox.Sandbox) *sandbox.Sandbox {
			s.Git("sparse-checkout", "set", "src")
			return s
		},
		"shallow, with spaces and accents": func(s *sandbox.Sandbox) *sandbox.Sandbox {
			s.Git("clone", "--depth=1", "file://"+s.Repo, s.Root+"/mön repo's")
			return identify(s.In(s.Root + "/mön repo's"))
		},
		"sha256": func(s *sandbox.Sandbox) *sandbox.Sandbox {
			s = s.In(s.Root + "/sha")
			s.Git("init", "--object-format=sha256", "--initial-branch=trunk")
			identify(s).Write("a", "a")
			s.Commit("Start")
			return s
		},
		"linked worktree": func(s *sandbox.Sandbox) *sandbox.Sandbox {
			s.Git("worktree", "add", "-b", "feature", s.Root+"/linked")
			return s.In(s.Root + "/linked")
		},
		"a hook that rejects messages": func(s *sandbox.Sandbox) *sandbox.Sandbox {
			if err := os.Chmod(s.Write(".git/hooks/commit-msg", "#!/bin/sh\ngrep -q ^feat: \"$1\"\n"), 0o755); err != nil {
				t.Error(err)
			}
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := prepare(sandbox.New(t, sandbox.WithFiles(map[string]string{"src/a": "", "other/b": ""})))
			s.JSON("run", "Do it"+sandbox.Script("", "write src/new.txt New", "commit feat: add new", "finish done Added")).OK()
			if s.JSON("land", "t1").OK(); s.Read("src/new.txt") != "New\n" || s.Git("status", "--porcelain") != "" {
				t.Error("the work is not in the user's checkout, or that is not clean")
			}
		})
	}
}

func TestSixteenRunsAtOnce(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	var running []*sandbox.Process
	for i := range 16 {
		running = append(running, s.Start("--json", "run", fmt.Sprint("Task ", i)))
	}
	worktrees := map[string]bool{}
	for i, p := range running {
		run := sandbox.Result[api.Report](p.Wait().OK()).Runs[0]
		worktrees[run.Worktree] = true
		s.Git("cat-file", "-e", fmt.Sprintf("%s:task-%d.txt", run.Branch, i))
	}
	if len(worktrees) != 16 {
		t.Errorf("there are %d worktrees", len(worktrees))
	}
}

func TestPanesGetTheCallersEnvironmentLessItsParentAgent(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithEnv("CLAUDECODE=1", "CLAUDE_CODE_CHILD_SESSION=1", "TMUX=/nowhere,1,0", "CLAUDE_CONFIG_DIR=/mine"))
	s.JSON("server", "start").OK()
	s.Exec("env", "LATER=secret-value", "muster", "run", "Do it"+sandbox.Script("", "sh env > $MARKS/env.txt", "finish nothing Looked")).OK()
	env := s.Exec("sh", "-c", "cat $MARKS/env.txt").Stdout
	wantText(t, "the agent's environment", env, "CLAUDE_CONFIG_DIR=/mine", "LATER=secret-value")
	for _, name := range []string{"CLAUDECODE=", "CLAUDE_CODE_CHILD_SESSION=", "TMUX="} {
		if strings.Contains(env, name) {
			t.Errorf("the agent inherited %s", name)
		}
	}
	s.Muster("server", "stop").OK() // or the board's commit could take a file away from under grep
	s.Exec("grep", "-r", "secret-value", ".git").Exits(1)
}

func TestDemoNeedsNothingAndLeavesNothing(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithoutIdentity())
	s.Write(s.SettingsFile(), "not settings at all")
	out := s.In(s.Root).Muster("demo").OK()
	wantText(t, "the demo", out.Stderr+out.Stdout, "scripted", "back to its author", "Merge muster/t4")
	if left := s.Exec("sh", "-c", `ls "$TMPDIR"`).Stdout; left != "" {
		t.Errorf("the demo left %s", left)
	}
}

func TestWorkAskedForInATasksWorktreeLandsOnThatTasksBase(t *testing.T) {
	p := newPlanBox(t, "")
	p.Muster("run", "First").OK()
	inside := p.tree("t1")
	inside.Muster("task", "add", "Second").OK()
	inside.Muster("run", "Third", "--land", "merge").OK()
	p.same("the bases", []string{p.show("t2").Task.Base, p.landed("t3").Task.Base}, []string{"main", "main"})
	inside.Muster("run", "Fourth", "--base", "muster/t1").OK()
	p.same("a base that is named", p.show("t4").Task.Base, "muster/t1")
}
