package e2e

import (
	"os"
	"strings"
	"testing"

	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
	"muster/worktree"
)

// writeProgram writes a file that can be run.
func writeProgram(t *testing.T, s *sandbox.Sandbox, path, text string) {
	t.Helper()
	if err := os.Chmod(s.Write(path, text), 0o755); err != nil {
		t.Fatal(err)
	}
}

// saidFirst is what a run printed before its agent had a briefing.
func saidFirst(out sandbox.Output) string {
	before, _, _ := strings.Cut(out.Stderr, "has its briefing")
	return before
}

func TestHooksInAnIgnoredFolderRun(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithFiles(map[string]string{".husky/pre-commit": "! git diff --cached -- '*.txt' | grep -q FORBIDDEN\n"}))
	s.Write(".husky/_/.gitignore", "*\n")
	writeProgram(t, s, ".husky/_/pre-commit", "#!/bin/sh\nexec sh .husky/pre-commit\n")
	writeProgram(t, s, ".husky/_/post-checkout", "#!/bin/sh\nexec node_modules/.bin/not-installed-yet\n")
	s.Git("config", "core.hooksPath", ".husky/_")
	s.JSON("run", "Do it"+sandbox.Script("",
		"write a.txt FORBIDDEN", "sh git add a.txt; git commit -qm Bad && echo committed > a.txt || echo refused > a.txt", "commit Note it", "finish done Noted")).OK()
	if got, files := s.Git("show", "muster/t1:a.txt"), s.Git("ls-tree", "-r", "--name-only", "muster/t1"); got != "refused" || strings.Contains(files, ".husky/_") {
		t.Errorf("the forbidden change was %s, and the branch has:\n%s", got, files)
	}
}

func TestHooksThatCannotComeAlongAreNamed(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	writeProgram(t, s, s.Root+"/hooks/pre-commit", "#!/bin/sh\n")
	s.Git("config", "core.hooksPath", "../hooks")
	wantText(t, "the warning", s.Muster("run", "--dry-run", "Do it").OK().Stderr, "core.hooksPath", s.Root+"/hooks")
}

func TestIgnoredInstructionsComeAlongAndAreNeverCommitted(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithFiles(map[string]string{"sub/keep": "", ".claude/settings.json": "{}"}))
	// The rule is itself uncommitted, so the worktree does not have it.
	s.Write(".gitignore", ".gitignore\nCLAUDE.local.md\nAGENTS*.md\n.claude/rules/\nnode_modules/\nnotes.md\n")
	for _, file := range []string{"CLAUDE.local.md", "sub/AGENTS.override.md", ".claude/rules/a/style.md", "node_modules/x/AGENTS.md", "notes.md"} {
		s.Write(file, "Mine")
	}
	run, _ := soleRun(t, s.JSON("run", "Do it"+sandbox.Script("", "write a.txt A", "sh git add -A", "commit Add a", "finish done Added")).OK())
	s.JSON("reclaim").OK()
	got := s.In(run.Worktree).Exec("sh", "-c", "grep -rlx Mine . | LC_ALL=C sort").Stdout
	if want := "./.claude/rules/a/style.md\n./CLAUDE.local.md\n./sub/AGENTS.override.md\n"; got != want {
		t.Errorf("the worktree has:\n%swant:\n%s", got, want)
	}
	s.Exec("git", "grep", "Mine", "muster/t1").Exits(1)
}

func encrypted(t *testing.T, options ...sandbox.Option) *sandbox.Sandbox {
	testkit.RequireProgram(t, "git-crypt")
	s := sandbox.New(t, options...)
	s.Exec("git-crypt", "init").OK()
	s.Write(".gitattributes", "*.secret filter=git-crypt diff=git-crypt\n")
	s.Write("old.secret", "plain\n")
	s.Commit("Add a secret")
	return s
}

func TestUnlockedGitCryptWorks(t *testing.T) {
	t.Parallel()
	s := encrypted(t, sandbox.WithSettings(`check = "grep -x plain new.secret"`))
	s.JSON("run", "Copy it"+sandbox.Script("", "sh cp old.secret new.secret", "commit Copy", "finish done Copied")).OK()
	s.JSON("land", "t1").OK()
	if stored := s.Git("cat-file", "blob", "main:new.secret"); !strings.HasPrefix(stored, "\x00GITCRYPT") || s.Read("new.secret") != "plain\n" {
		t.Errorf("it is stored as %q and reads %q", stored, s.Read("new.secret"))
	}
}

func TestGitCryptThatCannotWorkIsNamedFirst(t *testing.T) {
	t.Parallel()
	t.Run("locked", func(t *testing.T) {
		t.Parallel()
		s := encrypted(t)
		s.Exec("git-crypt", "lock").OK()
		wantText(t, "the warning", saidFirst(s.JSON("run", "Do it").OK()), "git-crypt is locked", "git-crypt unlock")
	})
	for name, c := range map[string]struct{ harm, cause string }{
		"no key":     {"rm -r .git/git-crypt", "key file"},
		"no program": {"git config filter.git-crypt.clean '/gone/git-crypt clean'", "/gone/git-crypt"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := encrypted(t)
			s.Exec("sh", "-c", c.harm).OK()
			wantText(t, "the cause", s.JSON("run", "Do it").Fails(worktree.FilterFailed).Message, c.cause)
			if s.JSON("task", "list").Field("tasks.length") != "0" {
				t.Error("a task was made")
			}
		})
	}
}
