//go:build soak

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
)

// killingGit stands in for git. The first time that the server runs each kind of
// command, the server is killed: when git has done it, or so that git does it as an orphan.
const killingGit = `#!/bin/sh
kind=$(echo "$PWD $*" | sed -E 's/[0-9a-f]{7,}//g; s/[0-9]+//g' | cksum | tr -d ' ')
case " $* " in *" rev-parse "* | *" cat-file "* | *" config "* | *" version "*) exec %[1]s "$@" ;; esac
if [ -d ~/killed ] && [ -z "$MUSTER_RUN" ] && grep -qs git-dir= /proc/$PPID/cmdline && mkdir ~/killed/$kind 2>/dev/null; then
	echo "$*" >>~/kills
	%[2]s
	exit
fi
exec %[1]s "$@"
`

func TestSoakOfACrashAtEachGitCommand(t *testing.T) {
	git, err := exec.LookPath("git")
	if _, noProc := os.Stat("/proc/self"); err != nil || noProc != nil {
		t.Skip("needs /proc to tell the server's git from others")
	}
	t.Parallel()
	for name, kill := range map[string]string{
		"after it":  git + ` "$@"; kill -9 $PPID`,
		"within it": `kill -9 $PPID; sleep 0.3; exec ` + git + ` "$@"`,
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlanBox(t, "agent = 'fake'", sandbox.WithFake("fake"))
			for _, id := range []string{"t1", "t2"} {
				p.add("Task "+id, p.commits("", "write shared.txt "+id))
			}
			standIn := strings.TrimSpace(p.Exec("sh", "-c", "command -v git").OK().Stdout)
			if !strings.HasPrefix(standIn, p.Root) {
				t.Fatalf("%s is not the sandbox's own", standIn)
			}
			p.Exec("sh", "-ec", `cp "$0" "$1.new"; chmod +x "$1.new"; mv "$1.new" "$1"; mkdir ~/killed`,
				p.Write(p.home("git"), fmt.Sprintf(killingGit, git, kill)), standIn).OK()
			// So many deaths are a crash loop, at which a command rightly gives up.
			p.Eventually("a run to see the plan through", func() bool {
				out := p.JSON("run", "--all", "--land", "merge")
				return out.Status == 0 || !strings.Contains(out.Stderr, `"code":"server_`)
			})
			p.Exec("mv", p.home("killed"), p.home("spared")).OK()
			t.Logf("%d kills", strings.Count(p.Read(p.home("kills")), "\n"))
			p.has(p.Read(p.home("kills")), "worktree add", "merge-tree", "--ff-only", "ls-files --stage") // the last is tear-down's

			p.landed("t1")
			p.landed("t2")
			p.has(p.Read("shared.txt"), "t1\n", "t2\n")
			p.same("commits on the base", len(p.history()), 3)
			p.same("prompts, to two coders and a fixer", len(p.Fake("fake").Prompts()), 3)
			p.same("the user's checkout", p.Git("status", "--porcelain"), "")
			p.same("worktrees left", strings.Contains(p.Git("worktree", "list"), "[muster/"), false)
			p.Git("fsck", "--strict", "--no-dangling")
		})
	}
}

func TestSoakOfPromptsWhoseServerIsKilled(t *testing.T) {
	eachRealCLI(t, func(t *testing.T, cli clis.CLI) {
		const prompts = 25
		a, random := newRealAgent(t, sandbox.WithCLI(cli)), rand.New(rand.NewPCG(1, 1))
		a.start(cli.Kind).OK()
		for i := range prompts {
			server, text := liveServer(a.Sandbox), fmt.Sprintf("prompt %d.", i)
			prompt := a.Start("--json", "agent", "prompt", "a", text, "--wait")
			time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond) // from before the paste to after the turn
			signalAll(t, syscall.SIGKILL, server.PID)
			out := prompt.Wait().OK()
			if record := a.Model.Record(); out.Field("turn.outcome") != "finished" || record.Count(text) != 1 || len(record.Prompts) != i+1 {
				t.Fatalf("%s; the model got %q", out, record.Prompts)
			}
			a.JSON("agent", "list").OK() // which starts a server, should the keeper have given up
		}
	})
}
