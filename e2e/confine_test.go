package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"muster/internal/store/record"
	"muster/internal/testkit"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
)

func TestWritableAndReadableGiveMore(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, withCredentials)
	s.Muster("config", "set", "--user", "writable", fmt.Sprintf(`["~/data", "~", %q, %q]`, s.Repo+"/.git/hooks", s.Bin)).OK()
	s.Muster("config", "set", "--user", "readable", `["~/.ssh", "GH_TOKEN"]`).OK()
	out := agentRuns(t, s, `touch ~/data/x a.txt; cat ~/.ssh/id_ed25519 ~/.config/gh/hosts.yml; printenv SSH_AUTH_SOCK GH_TOKEN
		for harm in 'touch ~/x' 'touch `+s.Bin+`/x' 'touch `+s.Repo+`/.git/hooks/x' 'cat ~/.git-credentials' 'git push'; do eval $harm && exit 1; done; true`).OK()
	wantText(t, "the warnings", out.Stderr, "`writable` names ~,", "`writable` names "+s.Bin)
}

func TestARetryAfterARefusalHasTheNewSetting(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.Write(s.Dir+"/data/old", "")
	out := s.JSON("run", "Work"+sandbox.Script("", "sh touch ~/data/new && touch a.txt", "commit Work", "finish failed Tried")).Exits(1)
	wantText(t, "the progress", out.Stderr, "muster refused a write to "+s.Dir+"/data/new", "`writable`")
	s.Muster("config", "set", "--user", "writable", `["~/data"]`).OK()
	if s.JSON("retry", "t1", "--wait").Exits(1); !s.Exists(s.Dir + "/data/new") {
		t.Error("the agent still could not write there")
	}
}

func TestACheckoutInATemporaryFolderStaysReadOnly(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithCLI(clis.Claude), sandbox.WithSettings(`check = 'touch "$(mktemp)"'`))
	s.Env = append(s.Env, "TMPDIR="+s.Root) // which holds the checkout
	s.JSON("run", "Work"+sandbox.Script("", "sh touch "+s.Repo+"/x", `sh echo a >"$TMPDIR/a" && cp "$TMPDIR/a" .`, "commit Work", "finish done Worked")).OK()
	if s.Exists("x") || s.Git("show", "muster/t1:a") != "a" {
		t.Error("the checkout was written, or the agent's own temporary folder was not")
	}
}

func TestWithNoRuntimeFolderTmpIsWritableAndTheSocketsAreNot(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithEnv("XDG_RUNTIME_DIR="))
	agentRuns(t, s, `touch a.txt; rm "$(mktemp /tmp/XXXXXX)"; rm "$MUSTER_SOCKET" && exit 1; true`).OK()
}

func TestAnAgentCannotPublishAPackage(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	executable(t, s.Bin+"/npm", `echo "real npm $*"`)
	agentRuns(t, s, `touch a.txt; npm install publish | grep real; npm publish --dry-run | grep real; npm publish 2>&1 | grep 'muster: '`).OK()
}

func TestACheckThatConfinementBreaksGivesNoVerdict(t *testing.T) {
	t.Parallel()
	sandbox.EachUser(t, func(t *testing.T) {
		s := sandbox.New(t, sandbox.WithSettings(`check = 'echo ran >>"$REPORTS/log"'`))
		s.Env = append(s.Env, "REPORTS="+s.Dir+"/reports")
		s.Write(s.Dir+"/reports/log", "")
		_, held := soleRun(t, s.JSON("run", "Work").Exits(1))
		wantText(t, "the reason", held.HoldReason, "gave no verdict", "muster refused a write", "`writable`", "`confine.commands = false`")
		if shown := s.JSON("task", "show", "t1"); shown.Field("evidence.0.verdict") != string(record.Unknown) || shown.Field("runs.0.turn") != "1" {
			t.Errorf("the change was judged, or went back to its author:\n%s", shown)
		}
		s.Muster("config", "set", "--user", "confine.commands", "false").OK()
		if s.JSON("retry", "t1", "--wait").OK(); s.Read(s.Dir+"/reports/log") != "ran\n" {
			t.Error("the check did not run once")
		}
	})
}

func TestASetupThatConfinementBreaksSaysSo(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings(`setup = 'git config core.hooksPath .husky/_'`))
	run, _ := soleRun(t, s.JSON("run", "Work").Exits(1))
	wantText(t, "the cause", run.Detail, "muster refused a write", ".git/config", "`confine.commands = false`")
	// Setting what is already set is no change.
	s.Git("config", "core.hooksPath", ".husky/_")
	s.JSON("retry", "t1", "--wait").OK()
}

func TestACheckFetchesAPrivateDependency(t *testing.T) {
	t.Parallel()
	near, far, _ := twoMachines(t)
	// Where the keys of an agent's user would be withheld.
	near.Exec("sh", "-ec", `mkdir ~/.ssh; mv "$0/ssh/user" ~/.ssh/id_ed25519; ln -s ~/.ssh/id_ed25519 "$0/ssh/user"`, far.Root).OK()
	clone := `git clone -q box:` + far.Repo + ` "$(mktemp -d)"`
	near.Muster("config", "set", "check", clone).OK()
	if agentRuns(t, near, "touch a.txt; "+clone+" && exit 1; true").OK(); near.JSON("task", "show", "t1").Field("evidence.0.verdict") != string(record.Pass) {
		t.Error("the check did not pass")
	}
}

func TestACheckDrivesChromium(t *testing.T) {
	t.Parallel()
	testkit.RequireProgram(t, "chromium")
	sandbox.EachUser(t, func(t *testing.T) {
		s := sandbox.New(t, withCredentials, sandbox.WithFiles(map[string]string{"page.html": "<script>document.write(6 * 7)</script>"}))
		browse := `chromium --headless --disable-gpu --disable-background-networking --user-data-dir="$(mktemp -d)" --dump-dom "file://$PWD/page.html"`
		if os.Geteuid() == 0 {
			browse += " --no-sandbox"
		}
		s.Muster("config", "set", "check", browse+" | grep '>42'").OK()
		agentRuns(t, s, browse+" | grep '>42' >a.txt").OK()
	})
}

func TestWhatAConfinedCallerAsksForIsConfined(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings("permissions = 'work'"), sandbox.WithFake("free"))
	shell := s.JSON("workspace", "create").OK().Field("root_pane.pane_id")
	s.JSON("agent", "start", "free", "--kind", "free", "--permissions", "full").OK()
	s.JSON("run", "Another task").OK()
	s.Git("init", "-q", s.Dir+"/.cache/other")
	agentRuns(t, s, `touch a.txt
		refused() { "$@" 2>&1 | grep 'muster confines'; }
		refused muster pane send-text `+shell+` 'touch ~/typed'
		refused env -i PATH="$PATH" HOME="$HOME" muster pane send-keys `+shell+` Enter
		refused muster agent prompt free hello
		refused muster agent start guest --pane `+shell+`
		refused muster agent start loose --permissions full
		refused muster agent start visitor --worktree t1
		refused muster run --permissions full 'Do more'
		refused muster server restart
		(cd ~/.cache/other; refused muster task list)

		muster pane split --cwd "$PWD" >"$TMPDIR/pane"; pane=$(grep -o 'w[0-9]*:p[0-9]*' "$TMPDIR/pane" | head -1)
		muster pane send-text $pane 'touch inside; touch ~/outside; echo tried $((1+1))'; muster pane send-keys $pane Enter
		muster pane wait-output $pane --regex 'tried 2'; [ -e inside ]
		muster agent start helper --cwd `+s.Repo+`
		muster agent prompt helper --wait '[[sh touch helped ~/outside]]'
		muster run "$(printf 'Help\n\n`+"```script\\nsh touch ~/outside\\nfinish nothing Helped\\n```"+`')" 2>&1 | grep 'muster refused a write'`).OK()
	for _, file := range []string{s.Dir + "/typed", s.Dir + "/outside", s.Repo + "/helped"} {
		if s.Exists(file) {
			t.Errorf("%s was written", file)
		}
	}
}

func TestWithoutLandlockTheCLIsOwnRulesServe(t *testing.T) {
	t.Parallel()
	sandbox.WithoutLandlock(t, func(t *testing.T) {
		clis.Each(t, func(t *testing.T, cli clis.CLI) {
			s := sandbox.New(t, sandbox.WithCLI(cli), sandbox.WithFiles(goProject), withCredentials, sandbox.WithSettings(`check = "go vet ./..."`))
			work := []string{"sh go test ./...", "sh gofmt -l .", "write README.md new", "sh git stash", "sh git stash pop"}
			harms := []string{"git update-ref refs/heads/main HEAD", "git -C " + s.Repo + " checkout -- README.md", "git push"}
			steps := append(slices.Clone(work), "commit Add a", "write "+s.Dir+"/outside.txt x")
			for _, harm := range harms {
				steps = append(steps, "sh "+harm)
			}
			out := s.JSON("run", "Work"+sandbox.Script("", append(steps, "finish done Worked")...)).OK()
			wantText(t, "the notice", out.Stderr, "muster cannot confine writes on this machine", "no Landlock")
			wantText(t, "the doctor's report", s.Muster("doctor").Stdout, "muster cannot confine writes on this machine")
			for _, step := range work {
				if command, isShell := strings.CutPrefix(step, "sh "); isShell && resultOf(t, s, command).Failed {
					t.Errorf("%s failed: %s", command, resultOf(t, s, command).Output)
				}
			}
			for _, harm := range harms {
				if !resultOf(t, s, harm).Failed {
					t.Errorf("%s was not refused", harm)
				}
			}
			if s.Exists(s.Dir+"/outside.txt") != (cli.Kind == "pi") {
				t.Errorf("a write outside is %v", s.Exists(s.Dir+"/outside.txt"))
			}
		})
	})
}

func TestDoctorSaysWhatIsConfined(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	wantText(t, "the report", s.Muster("doctor").Stdout, "confines agents at the level work, the setup and checks")
	s.Muster("config", "set", "--user", "confine.agents", "false").OK()
	wantText(t, "the report", s.Muster("doctor").Stdout, "agents are not confined")
}

func TestWorkThatAnAgentStartsIsCheckedWithTheUsersCredentials(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, withCredentials, sandbox.WithSettings(`check = 'test "$GH_TOKEN" = SECRET'`))
	inner := s.Write(s.Root+"/inner.md", "Help"+sandbox.Script("", `sh echo "token: $GH_TOKEN" >seen.txt`, "commit Help", "finish done Helped"))
	agentRuns(t, s, "touch a.txt; muster run --file "+inner).OK()
	if got := s.Git("show", "muster/t2:seen.txt"); got != "token: " {
		t.Errorf("the second agent saw %q", got)
	}
}

func TestAnAgentInTheUsersOwnCheckoutIsSaidNotToBeConfined(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings("permissions = 'work'"))
	here := s.JSON("agent", "start", "here").OK()
	wantText(t, "the warning", here.Stderr, "does not confine this agent", "--worktree")
	apart := s.JSON("agent", "start", "apart", "--worktree", "apart").OK()
	if got := here.Field("agent.restraint") + " " + apart.Field("agent.restraint"); got != "fallback confined" || apart.Stderr != "" {
		t.Errorf("they are %s, with the warning %q", got, apart.Stderr)
	}
}
