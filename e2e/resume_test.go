package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/store"
	"muster/internal/testkit/sandbox"
)

// waitsForGo are steps that leave the mark "begun", and go on once the sandbox's root has a file named "go".
func (p planBox) waitsForGo(then ...string) []string {
	return append([]string{"sh echo begun >>" + p.Mark("begun"), untilFile(p.Sandbox, "go")}, then...)
}

func TestACrashFreesNoSlot(t *testing.T) {
	for _, role := range []string{"coder", "reviewer"} {
		t.Run(role, func(t *testing.T) {
			p := newPlanBox(t, "parallel = 1\nagent = 'scripted'")
			p.same("settings", p.AddSettings("review = true"), nil)
			if role == "coder" {
				p.add("Slow", p.commits("", p.waitsForGo("write a.txt x")...))
				p.add("Next", "")
			} else {
				p.add("Slow", sandbox.Script("role=reviewer", p.waitsForGo("approve")...))
				p.add("Next", "", "--after", "t1")
			}
			run := p.Start("run", "--all")
			awaitBegun(p.Sandbox, 1)
			p.JSON("task", "edit", "t2", "--after", "").OK()
			p.killServer()
			p.Eventually("the next server to look at t2", func() bool { return p.show("t2").Work.Note != "" })
			p.is("t2", task.Planned, "", "waits for a free slot")
			p.Write(p.Root+"/go", "")
			run.Wait().OK()
		})
	}
}

func TestACrashDoesNotLetAReviewerChangeTheCode(t *testing.T) {
	p := newPlanBox(t, "review = true")
	p.add("Work", sandbox.Script("role=reviewer", append([]string{"write extra.txt x", "commit Improve"}, p.waitsForGo("approve")...)...))
	run := p.Start("run", "--all", "--land", "merge")
	awaitBegun(p.Sandbox, 1)
	p.killServer()
	p.Write(p.Root+"/go", "")
	run.Wait().Exits(4)
	p.is("t1", task.Testing, task.NeedsReview, "the code changed")
}

// killAtGit has the server killed at the first git command that matches a shell pattern once $MARKS/armed exists.
func (p planBox) killAtGit(pattern string) {
	git, err := exec.LookPath("git")
	standIn := strings.TrimSpace(p.Exec("sh", "-c", "command -v git").OK().Stdout)
	p.same("git is the sandbox's own", []any{strings.HasPrefix(standIn, p.Root), err}, []any{true, nil})
	script := fmt.Sprintf(`#!/bin/sh
case " $* " in %s) if [ -z "$MUSTER_RUN" ] && [ -e $MARKS/armed ] && mkdir ~/fired 2>/dev/null; then kill -9 $PPID; exit 1; fi ;; esac
exec %s "$@"
`, pattern, git)
	p.Exec("sh", "-ec", `cp "$0" "$1.new"; chmod +x "$1.new"; mv "$1.new" "$1"`, p.Write(p.home("git"), script), standIn).OK()
}

func TestAVerdictOutlivesACrash(t *testing.T) {
	p := newPlanBox(t, "review = true")
	p.add("Work", sandbox.Script("role=reviewer", "sh touch $MARKS/armed", "approve"))
	p.killAtGit(`*" --full-index "*`)
	p.runAll(0)
	p.same("the server was killed", p.Exists(p.home("fired")), true)
	p.same("reviewers", len(p.runs("t1", "reviewer")), 1)
}

func TestARefusalOutlivesACrash(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", sandbox.Script("", "finish refused Too risky"))
	p.runAll(4)
	file := p.show("t1").Path
	p.Muster("server", "stop").OK()

	// Back to the moment between the run's end and the hold, in which nothing can be made to pause.
	p.Write(file, strings.NewReplacer("hold: refused\n", "", "hold_reason: Too risky\n", "").Replace(p.Read(file)))
	db, err := store.Open(p.Path(".git/muster/muster.db"))
	p.same("opening the store", err, nil)
	jobs := store.DocumentsOf[map[string]any](db, "job")
	job, err := jobs.Get("t1")
	p.same("the job", []any{job["phase"], err, strings.Contains(p.Read(file), "hold: refused")}, []any{api.Parked, nil, false})
	job["phase"] = api.Working
	p.same("storing it", []error{jobs.Put("t1", job), db.Close()}, []error{nil, nil})

	p.reaches("t1", task.Active, task.Refused)
	p.same("turns", p.runs("t1", "coder")[0].Turn, 1)
}

func TestAMergeThatIsKilledHalfwayBeginsAgain(t *testing.T) {
	for name, alsoEdited := range map[string]string{"alone": "", "with a person's edit": "echo mine >README.md;"} {
		t.Run(name, func(t *testing.T) {
			p := newPlanBox(t, "")
			p.add("Work", p.commits("", "write shared.txt theirs"))
			p.Muster("run", "--all").OK()
			p.Write("shared.txt", "ours\n")
			p.Write("new.txt", "whole\n")
			p.Commit("Ours")
			// The first merge into the worktree leaves half a file and its lock, and dies with its server.
			p.Write(".git/info/attributes", "shared.txt merge=fatal\n")
			p.Write(p.home("server"), fmt.Sprint(liveServer(p.Sandbox).PID))
			p.Git("config", "merge.fatal.driver", `case $PWD in */t1) if mv ~/server ~/killed; then printf wh >new.txt; `+alsoEdited+
				` touch "$(git rev-parse --git-path index.lock)"; kill -9 $(cat ~/killed) $PPID; exit 1; fi ;; esac; git merge-file %A %O %B || exit 1`)
			if out := p.Muster("land", "t1"); alsoEdited != "" {
				out.Exits(1)
				p.is("t1", task.Active, task.Failed, "README.md")
				p.same("the edit", p.tree("t1").Read("README.md"), "mine\n")
				return
			}
			p.landed("t1")
			p.has(p.Read("shared.txt")+p.Read("new.txt"), "ours\n", "theirs\n", "whole\n")
			p.same("what was kept", p.Git("show", p.Git("for-each-ref", "--format=%(refname)", "refs/muster/interrupted")+":new.txt"), "wh")
		})
	}
}

func TestAReviewerGetsTheAnswerToItsQuestion(t *testing.T) {
	p := newPlanBox(t, "review = true\n[questions]\nprobes = false")
	p.add("Work", sandbox.Script("role=reviewer",
		`sh grep -q 'It is[ ]meant' "$MUSTER_BRIEF" && muster finish --status done --verdict approve --summary Fine `+
			`|| muster finish --status question --summary 'Is this meant?'`))
	p.runAll(4)
	p.is("t1", task.Review, task.Question, "Is this meant?")
	p.Muster("questions", "answer", "1", "It is meant").OK()
	p.reaches("t1", task.Done, "")
	p.same("reviewers, and the author's turns", []int{len(p.runs("t1", "reviewer")), p.runs("t1", "coder")[0].Turn}, []int{2, 1})
}

func TestFleetTakesUpALandingThatItStopped(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", "")
	p.setCheck(pauseOnMerge + noRedFiles)
	p.Write(p.Mark("pause"), "")
	p.Muster("fleet", "start", "--land", "merge").OK()
	p.Eventually("the check of the merge", func() bool { return p.Exists(p.Mark("paused")) })
	p.Muster("fleet", "abort").OK()
	p.is("t1", task.Ready, "", "stopped")
	p.unpause()
	p.Muster("fleet", "resume").OK()
	p.reaches("t1", task.Done, "")
	p.same("turns", p.landed("t1").Runs[0].Turn, 1)
}

func TestARestartDoesNotWaitForALandingsHook(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", "")
	hook := p.Write(".git/hooks/post-merge", "#!/bin/sh\necho begun >>"+p.Mark("begun")+"; until [ -e "+p.Root+"/go ]; do sleep 0.1; done\n")
	p.Exec("chmod", "+x", hook).OK()
	run := p.Start("run", "--all", "--land", "merge")
	awaitBegun(p.Sandbox, 1)
	p.Muster("server", "restart").OK()
	p.Write(p.Root+"/go", "")
	run.Wait().OK()
	p.landed("t1")
	p.same("commits on the base", len(p.history()), 2)
}
