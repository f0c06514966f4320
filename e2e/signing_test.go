package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
)

// countingSigner is ssh-keygen, but for a line in ~/signed for each signature, and for
// ~/before-N, a script that it runs before the Nth.
const countingSigner = `#!/bin/sh
case $2 in sign)
	next=$HOME/before-$(($(wc -l <~/signed) + 1))
	if test -e $next; then sh $next || exit; fi
	ssh-keygen "$@" && echo >>~/signed; exit
esac
exec ssh-keygen "$@"
`

// signBySSHAgent turns signing on, with a key that only an ssh-agent has. The server is older, and knows of no agent.
func (p planBox) signBySSHAgent() {
	testkit.RequireProgram(p.tb, "ssh-agent")
	p.JSON("workspace", "create").OK()
	socket := p.Root + "/run/ssh-agent"
	p.StartCmd(p.Cmd("ssh-agent", "-D", "-a", socket))
	p.Eventually("the ssh-agent", func() bool { return p.Exists(socket) })
	p.Env = append(p.Env, "SSH_AUTH_SOCK="+socket)
	p.Write(p.home("signer"), countingSigner)
	p.Exec("sh", "-ec", `cd; chmod +x signer; : >signed; ssh-keygen -q -t ed25519 -N '' -f key; ssh-add key; mv key spare
		echo "* $(cat key.pub)" >allowed
		git config --global gpg.format ssh; git config --global gpg.ssh.program ~/signer; git config --global user.signingKey ~/key.pub
		git config --global gpg.ssh.allowedSignersFile ~/allowed; git config --global commit.gpgSign true`).OK()
}

// keyless is the steps of an agent that commits a file, and cannot sign.
func keyless(file, text string) []string {
	return []string{"write " + file + " " + text, "sh git add -A && git -c commit.gpgSign=false commit -qm Work", "finish done Worked"}
}

var keylessFixer = sandbox.Script("role=fixer", append([]string{"resolve"}, keyless("fixed", "yes")...)...)

// allSigned requires a good signature on each commit but the first, and returns how many that is.
func (p planBox) allSigned(rev string) int {
	p.tb.Helper()
	log := p.Git("log", "--format=%G? %s", "--min-parents=1", rev)
	lines := strings.Split(log, "\n")
	for _, line := range lines {
		if !strings.HasPrefix(line, "G ") {
			p.tb.Fatalf("not all of %s is signed:\n%s", rev, log)
		}
	}
	return len(lines)
}

func (p planBox) signatures() int { return strings.Count(p.Read(p.home("signed")), "\n") }

// runsNameTheBranch requires that each run took so many turns, is done, and has its commit on the branch and pinned.
func (p planBox) runsNameTheBranch(id string, turns ...int) {
	p.tb.Helper()
	d := p.show(id)
	p.same("runs", len(d.Runs), len(turns))
	for i, run := range d.Runs {
		p.same(run.ID+"'s outcome and turns", []any{run.Outcome, run.Turn}, []any{record.Done, turns[i]})
		p.same(run.ID+"'s pin", p.Git("rev-parse", "refs/muster/runs/"+run.ID), run.Commit)
		p.Git("merge-base", "--is-ancestor", run.Commit, d.Task.Branch)
	}
}

func TestSigningByOpenPGP(t *testing.T) {
	testkit.RequireProgram(t, "gpg")
	p := newPlanBox(t, "")
	t.Cleanup(func() { _ = p.Cmd("gpgconf", "--kill", "all").Run() }) // the sandbox names any that is left
	p.Exec("gpg", "-q", "--batch", "--passphrase", "", "--quick-gen-key", "Tester <tester@example.com>", "ed25519").OK()
	p.Git("config", "commit.gpgSign", "true")
	p.Write("begun", "by the user")
	p.Muster("run", "--with-changes", "Work"+sandbox.Script("", keyless("a", "A")...)).OK()
	p.same("signed commits", p.allSigned("muster/t1"), 3)
	p.same("the worktree's status", p.tree("t1").Git("status", "--porcelain"), "")
	p.runsNameTheBranch("t1", 1)
}

func TestSigningOnceOverTurnsAndReviews(t *testing.T) {
	p := newPlanBox(t, "review = true")
	p.signBySSHAgent()
	p.add("Work", sandbox.Script("turn=1", keyless("a.red", "A")...)+sandbox.Script("turn=2", append([]string{"rm a.red"}, keyless("a", "A")...)...))
	p.runAll(0)
	p.same("signed commits", p.allSigned("main"), 6)
	p.same("signatures", p.signatures(), 6)
	p.runsNameTheBranch("t1", 2, 1)
}

func TestSigningThatFailsHoldsTheTaskAndCostsNoTurn(t *testing.T) {
	for name, c := range map[string]struct {
		signature string
		heldIn    task.Status
	}{"for the author": {"2", task.Testing}, "for the reviewer": {"3", task.Review}} {
		t.Run(name, func(t *testing.T) {
			p := newPlanBox(t, "review = true")
			p.signBySSHAgent()
			forget := p.Write(p.home("before-"+c.signature), "ssh-add -qD; echo >>~/tries")
			p.add("Work", sandbox.Script("", keyless("a", "A")...))
			p.runAll(1)
			p.has(p.is("t1", c.heldIn, task.Failed, "cannot be signed").Task.HoldReason, "key.pub", "ssh-agent", "muster retry t1")
			p.same("tries", p.Read(p.home("tries")), "\n")

			p.Exec("sh", "-ec", "rm "+forget+"; ssh-add ~/spare").OK()
			p.Muster("retry", "t1", "--wait").OK()
			p.landed("t1")
			p.allSigned("main")
			p.runsNameTheBranch("t1", 1, 1)
		})
	}
}

func TestSigningOfJoinedPrerequisites(t *testing.T) {
	p := newPlanBox(t, "")
	p.signBySSHAgent()
	p.add("Left", sandbox.Script("", keyless("README.md", "Left")...))
	p.add("Right", sandbox.Script("", keyless("README.md", "Right")...))
	p.add("Apart", sandbox.Script("", keyless("apart", "A")...))
	p.Muster("run", "--all").OK()
	tips := p.Git("rev-parse", "muster/t1", "muster/t2", "muster/t3")
	p.add("Clean", sandbox.Script("", keyless("clean", "A")...), "--after", "t1,t3")
	p.Muster("run", "--task", "t4").OK()
	p.same("signed commits", p.allSigned("muster/t4"), 8) // two for each task, and two merges

	p.add("Join", sandbox.Script("", keyless("join", "A")...)+keylessFixer, "--after", "t1,t2")
	p.Write(p.home("signed"), "")
	refuse := p.Write(p.home("before-2"), "echo no card >&2; exit 1")
	p.Muster("run", "--task", "t5").Exits(1)
	p.is("t5", task.Active, task.Failed, "no card")
	p.same("mending", os.Remove(refuse), nil)
	p.Muster("retry", "t5", "--wait").OK()
	p.allSigned("muster/t5")
	p.runsNameTheBranch("t5", 1, 1)
	p.same("the prerequisites", p.Git("rev-parse", "muster/t1", "muster/t2", "muster/t3"), tips)
}

func TestSigningOfARepairLeavesTheBaseAlone(t *testing.T) {
	p := newPlanBox(t, "")
	p.signBySSHAgent()
	p.add("Work", sandbox.Script("", keyless("README.md", "Mine")...)+keylessFixer)
	p.Muster("run", "--all").OK()
	p.Write("README.md", "Theirs\n")
	p.Git("commit", "--no-gpg-sign", "-am", "Meanwhile")
	p.Muster("land", "t1").OK()
	p.same("the unsigned commits", p.Exec("sh", "-c", "git log --format='%G? %s' | grep -v ^G").Stdout, "N Meanwhile\nN Start\n")
	p.runsNameTheBranch("t1", 1, 1)
}

func TestSigningOfAllThatIsPushed(t *testing.T) {
	p := newPlanBox(t, "")
	p.addRemote()
	p.signBySSHAgent()
	p.add("Work", sandbox.Script("", keyless("a", "A")...))
	p.Muster("run", "--all", "--land", "pr").OK()
	p.same("signed commits", p.allSigned(p.remote("rev-parse", "muster/t1")), 3)
	p.runsNameTheBranch("t1", 1)
}

func TestSigningGoesOnAfterACrash(t *testing.T) {
	p := newPlanBox(t, "")
	p.signBySSHAgent()
	stall := p.Write(p.home("before-2"), "touch ~/stalled; while test -e $0; do sleep 0.05; done")
	p.add("Work", sandbox.Script("", keyless("a", "A")...))
	run := p.Start("run", "--all", "--land", "merge")
	p.Eventually("the second signature", func() bool { return p.Exists(p.home("stalled")) })
	signalAll(t, syscall.SIGKILL, liveServer(p.Sandbox).PID)
	p.same("going on", os.Remove(stall), nil)
	run.Wait().OK()
	p.same("signed commits", p.allSigned("main"), 3)
	p.runsNameTheBranch("t1", 1)
}
