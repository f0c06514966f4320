package e2e

import (
	"strings"
	"testing"

	"muster/internal/board/task"
	"muster/internal/testkit"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
)

// agentRuns has a scripted agent run a shell script, which must succeed, and then finish with all of it committed.
func agentRuns(t *testing.T, s *sandbox.Sandbox, script string, flags ...string) sandbox.Output {
	t.Helper()
	log := s.Write(s.Dir+"/.cache/agent.log", "")
	out := s.JSON(append([]string{"run", "Work" + sandbox.Script("turn=1",
		"sh sh -ex "+s.Write(s.Root+"/agent.sh", script+"\necho all done\n")+" >"+log+" 2>&1", "sh git add -A; git commit -qm Rest --allow-empty", "finish done Worked")}, flags...)...)
	if text := s.Read(log); !strings.HasSuffix(text, "all done\n") {
		t.Fatalf("the agent's script stopped:\n%s\n%s", text, out)
	}
	return out
}

// eachGit runs a test with the system's git, and with a recent one, which keeps more of its state in refs and has reftables.
func eachGit(t *testing.T, test func(*testing.T, *sandbox.Sandbox)) {
	for _, name := range []string{"system", "recent", "reftable"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sandbox.New(t)
			if recent := testkit.Root() + "/.tools/git/bin/git"; name != "system" && s.Exists(recent) {
				s.Exec("ln", "-sf", recent, s.Bin+"/git").OK()
			} else if name == "recent" {
				t.Skip("there is no recent git in .tools/git")
			}
			if name == "reftable" && s.Exec("git", "refs", "migrate", "--ref-format=reftable").Status != 0 {
				t.Skip("this git cannot make a reftable")
			}
			test(t, s)
		})
	}
}

func TestAnAgentsStashIsItsOwn(t *testing.T) {
	t.Parallel()
	eachGit(t, func(t *testing.T, s *sandbox.Sandbox) {
		s.Write("README.md", "the user's work\n")
		s.Git("stash")
		s.Git("pack-refs", "--all")
		// As lint-staged does.
		executable(t, s.Repo+"/.git/hooks/pre-commit", `unset GIT_DIR; h=$(git stash create) && { [ -z "$h" ] || { git stash store -m backup $h && git stash drop -q; }; }`)
		before := s.Git("stash", "list", "--format=%H %gs")
		agentRuns(t, s, `git stash
			git stash pop && exit 1
			echo a >a.txt; git stash push -u -m first
			echo b >README.md; git stash -q
			[ "$(git stash list | wc -l)" = 2 ] && git diff --quiet
			git -c a.b=c --no-pager -C . diff stash@{0} | grep -x -- -b
			git stash pop -q 'stash@{1}' 2>errors; [ ! -s errors ]; rm errors
			git add a.txt; git commit -qm 'Add a'
			git stash list | grep -c . | grep -x 1`).OK()
		if after := s.Git("stash", "list", "--format=%H %gs"); after != before {
			t.Errorf("the user's stash was %q, and is %q", before, after)
		}
		s.Git("gc", "-q", "--prune=now")
		s.Muster("discard", "t1").OK()
		if kept := s.Git("for-each-ref", "--format=%(refname)", "refs/muster/stash/t1"); kept == "" || s.Git("show", kept+":README.md") != "b" {
			t.Errorf("what the agent left in its stash is at %q", kept)
		}
	})
}

func TestACommitHookPutsFilesAsideInGitsInfoFolder(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	// As lefthook does with a partly staged file.
	executable(t, s.Repo+"/.git/hooks/pre-commit", `git diff --output="$(git rev-parse --path-format=absolute --git-path info)/unstaged.patch" && git check-ignore -q private`)
	s.Write(".git/info/exclude", "private\n")
	agentRuns(t, s, `echo a >a.txt; git add a.txt; echo b >>a.txt; git commit -qm 'Add a'`).OK()
	if s.Exists(".git/info/unstaged.patch") {
		t.Error("the hook wrote in the user's folder")
	}
}

func TestAnAgentRewritesItsOwnBranchAndNoOther(t *testing.T) {
	t.Parallel()
	eachGit(t, func(t *testing.T, s *sandbox.Sandbox) {
		s.Git("branch", "release")
		s.Git("config", "alias.pick", "cherry-pick -x")
		s.Git("clone", "-q", "--bare", ".", s.Root+"/remote.git")
		s.Git("remote", "add", "origin", s.Root+"/remote.git")
		s.Git("-C", s.Root+"/remote.git", "tag", "v9")
		before := s.Git("for-each-ref", "refs/heads/main", "refs/heads/release", "refs/tags")
		agentRuns(t, s, `export GIT_EDITOR=true
			quiet() { "$@" >/dev/null 2>"$TMPDIR/errors" || { cat "$TMPDIR/errors"; exit 1; }; if grep -i 'error\|denied' "$TMPDIR/errors"; then exit 1; fi; }
			for n in 1 2 3; do echo $n >count; git add count; quiet git commit -m $n; done
			quiet git revert HEAD; quiet git pick HEAD~1
			git rebase --onto HEAD~4 HEAD~3 && exit 1
			git status | grep rebas; echo 3 >count; git add count; quiet git rebase --continue
			git status | grep rebas && exit 1
			[ "$(git symbolic-ref HEAD)" = refs/heads/muster/t1 ]
			quiet git bisect start HEAD main; quiet git bisect reset
			quiet git switch --detach release; quiet git checkout muster/t1; quiet git checkout release -- README.md
			quiet git fetch; git rev-parse origin/main
			for harm in 'branch -f release' 'branch -D release' 'branch -M release other' 'tag v1' 'checkout -b other' 'checkout -q release' 'update-ref refs/heads/main HEAD'; do
				git $harm && exit 1
			done
			git fsck --no-dangling`).OK()
		if after := s.Git("for-each-ref", "refs/heads/main", "refs/heads/release", "refs/tags"); after != before {
			t.Errorf("the user's refs were:\n%s\nand are:\n%s", before, after)
		}
	})
}

func TestAnAgentCommitsAfterTheUserHasTidiedUp(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, withCredentials)
	s.JSON("dispatch", "Work"+sandbox.Script("", untilFile(s, "go"), "write a.txt a", "commit Add a", "finish done Added")).OK()
	s.Git("gc", "-q", "--prune=now")
	s.Git("config", "--global", "core.editor", "ed") // which replaces the file
	s.Git("commit", "-q", "--allow-empty", "-m", "Mine")
	s.Git("branch", "peek", "muster/t1")
	s.Write(s.Root+"/go", "")
	s.JSON("wait", "r1").OK()
	if shown := s.JSON("task", "show", "t1"); shown.Field("task.status") != "ready" || shown.Field("task.hold") != "" {
		t.Errorf("the task is not simply ready:\n%s", shown)
	}
}

func TestRealAgentsCommitWithLFSHooksAndSigning(t *testing.T) {
	t.Parallel()
	testkit.RequireProgram(t, "git-lfs")
	testkit.RequireProgram(t, "ssh-keygen")
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		s := sandbox.New(t, sandbox.WithCLI(cli))
		s.Exec("sh", "-ec", `git lfs install --local; git lfs track '*.bin'; git add .; git commit -qm LFS
			mkdir ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519; echo "tester@example.com $(cat ~/.ssh/id_ed25519.pub)" >~/signers
			git config gpg.format ssh; git config user.signingKey ~/.ssh/id_ed25519; git config gpg.ssh.allowedSignersFile ~/signers; git config commit.gpgSign true`).OK()
		executable(t, s.Repo+"/.git/hooks/commit-msg", `echo >>"$1"; echo Hooked: yes >>"$1"`)
		s.JSON("run", "Add"+sandbox.Script("", "write big.bin content", "commit Add it", "finish done Added")).OK()
		wantText(t, "the commit", s.Git("log", "-1", "--format=signed %G? %B", "muster/t1", "--", "big.bin"), "signed G", "Hooked: yes")
		if got := s.Git("cat-file", "--filters", "muster/t1:big.bin"); got != "content" || !strings.Contains(s.Git("show", "muster/t1:big.bin"), "oid sha256") {
			t.Errorf("the file reads %q", got)
		}
	})
}

func TestAnUnconfinedAgentThatMovesTheUsersRefsIsHeld(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{"off": "[confine]\nagents = false", "full": "permissions = 'full'"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sandbox.New(t, sandbox.WithSettings(settings+"\n"), sandbox.WithSettings("check = 'true'\nreview = false"))
			agentRuns(t, s, "touch ~/free a.txt; git branch scratch; git gc -q", "--land", "merge").OK()
			was := s.Git("rev-parse", "--short=12", "main")
			out := agentRuns(t, s, "touch b.txt; "+s.Bin+"/git -C "+s.Repo+" commit -q --allow-empty -m Oops", "--land", "merge").Exits(4)
			_, held := soleRun(t, out)
			if held.Hold != task.NeedsReview || s.Exists("b.txt") {
				t.Errorf("the task is %s, held %q", held.Status, held.Hold)
			}
			wantText(t, "the reason", held.HoldReason, "refs/heads/main", was, "muster task release t2")

			s.Git("branch", "release")
			_, held = soleRun(t, agentRuns(t, s, "touch c.txt; git add c.txt; git commit -qm C; git branch peek; git rev-parse HEAD >"+s.Repo+"/.git/refs/heads/release").Exits(4))
			if wantText(t, "the reason", held.HoldReason, "refs/heads/release"); strings.Contains(held.HoldReason, "peek") {
				t.Errorf("the reason is %s", held.HoldReason)
			}
		})
	}
}

func TestAKilledGitLeavesItsRebaseToBeAborted(t *testing.T) {
	t.Parallel()
	eachGit(t, func(t *testing.T, s *sandbox.Sandbox) {
		agentRuns(t, s, `for n in 1 2; do touch $n; git add $n; git commit -qm $n; done
			echo precious >README.md
			setsid -w git rebase --autostash --exec 'kill -KILL 0' HEAD~2 && exit 1
			until git status | grep 'rebase in progress'; do sleep 0.02; done
			git rebase --abort; [ -e 2 ]; grep precious README.md`).OK()
	})
}

func TestWhatGitRunsForAnAgentHasItsOwnRepositories(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	fixture := s.Write(s.Root+"/fixture.sh", `set -e; cd "$(mktemp -d)"; git init -q; git commit -q --allow-empty -m Fixture; [ -d .git ]`)
	executable(t, s.Repo+"/.git/hooks/pre-commit", "unset GIT_DIR GIT_INDEX_FILE; sh "+fixture)
	agentRuns(t, s, `for n in 1 2 3; do touch $n; git add $n; git commit -qm $n; done
		git rebase --exec 'sh `+fixture+`' HEAD~1
		git bisect start HEAD main; git bisect run sh -c 'sh `+fixture+` || exit 200; [ ! -e 2 ]'; git bisect reset`).OK()
	if log := s.Git("log", "muster/t1"); strings.Contains(log, "Fixture") {
		t.Errorf("a fixture is on the branch:\n%s", log)
	}
}

func TestTheUsersStashInATaskHoldsIt(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.Write("README.md", "the user's work\n")
	s.Git("stash")
	s.Git("config", "alias.back", "!git stash pop")
	agentRuns(t, s, "touch a.txt; git back && exit 1; git diff --quiet").OK()
	_, held := soleRun(t, agentRuns(t, s, s.Bin+"/git stash pop || true").Exits(4))
	if wantText(t, "the reason", held.HoldReason, "your stash", "README.md"); s.Git("show", "stash:README.md") != "the user's work" {
		t.Error("the stash is gone")
	}
}

func TestASetupUpdatesSubmodulesThatTheUserHasNotRegistered(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings(`setup = "git submodule update --init"`+"\n"+`check = "test -e lib/README.md"`))
	s.Exec("sh", "-ec", `git config --global protocol.file.allow always; git clone -q . ../lib; git submodule -q add "$PWD/../lib"; git commit -qm Lib
		git submodule -q deinit -f lib; rm -rf .git/modules`).OK()
	s.JSON("run", "Work").OK()
}

func TestAPaneKeepsItsGuardsAfterTheAgentThatOpenedIt(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	agentRuns(t, s, "touch a.txt; muster pane split --cwd .").OK()
	s.JSON("agent", "stop", "r1").OK()
	pane := s.JSON("pane", "list").Field("panes.0.pane_id")
	s.Muster("pane", "send-text", pane, "git push\n").OK()
	s.Muster("pane", "wait-output", pane, "--regex", "an agent does not push").OK()
}
