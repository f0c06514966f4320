package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/testkit/sandbox"
)

// noRedFiles is a check that fails while any file is named *.red.
const noRedFiles = `if ls *.red 2>/dev/null; then exit 1; fi`

// pauseOnMerge starts a check that, on a merge, waits while $MARKS/pause exists. It leaves its pid in $MARKS/paused.
const pauseOnMerge = `if [ -e $MARKS/pause ] && git rev-parse -q --verify HEAD^2; then
	echo $$ >$MARKS/pid; mv $MARKS/pid $MARKS/paused; while [ -e $MARKS/pause ]; do sleep 0.05; done
fi
`

// planBox is a sandbox whose project's check is a script that the test can replace.
type planBox struct {
	*sandbox.Sandbox
	tb testing.TB
}

func newPlanBox(tb testing.TB, settings string, options ...sandbox.Option) planBox {
	tb.Helper()
	if t, ok := tb.(*testing.T); ok {
		t.Parallel()
	}
	return openPlanBox(tb, settings, options...)
}

func openPlanBox(tb testing.TB, settings string, options ...sandbox.Option) planBox {
	tb.Helper()
	options = append(options, sandbox.WithSettings("check = 'sh ~/check'\nreview = false"), sandbox.WithSettings(settings))
	p := planBox{sandbox.New(tb, options...), tb}
	p.setCheck(noRedFiles)
	return p
}

func (p planBox) home(name string) string { return p.Dir + "/" + name }

func (p planBox) setCheck(script string) { p.Write(p.home("check"), script+"\n") }

func (p planBox) tree(id string) *sandbox.Sandbox { return p.In(p.show(id).Runs[0].Worktree) }

// commits is the script of an author's turn.
func (planBox) commits(options string, steps ...string) string {
	return sandbox.Script(options, append(steps, "commit Work", "finish done Worked")...)
}

func (p planBox) add(title, body string, flags ...string) string {
	p.tb.Helper()
	return p.JSON(append([]string{"task", "add", title, "--body", body}, flags...)...).OK().Field("task.id")
}

// runAll works through the board, landing by merge, and requires the exit status.
func (p planBox) runAll(status int) {
	p.tb.Helper()
	p.Muster("run", "--all", "--land", "merge").Exits(status)
}

// runPaused starts runAll, and returns once the check of the first merge has begun.
func (p planBox) runPaused() *sandbox.Process {
	p.tb.Helper()
	p.setCheck(pauseOnMerge + noRedFiles)
	p.Write(p.Mark("pause"), "")
	run := p.Start("run", "--all", "--land", "merge")
	p.Eventually("the check of the merge", func() bool { return p.Exists(p.Mark("paused")) })
	return run
}

func (p planBox) unpause() { p.Exec("rm", p.Mark("pause")).OK() }

func (p planBox) killServer() { killServer(p.tb, p.Sandbox) }

func (p planBox) show(id string) api.TaskDetail {
	p.tb.Helper()
	return sandbox.Result[api.TaskDetail](p.JSON("task", "show", id).OK())
}

// is requires a task's status and hold, and words in its note.
func (p planBox) is(id string, status task.Status, hold task.Hold, note string) api.TaskDetail {
	p.tb.Helper()
	d := p.show(id)
	if d.Task.Status != status || d.Task.Hold != hold || !strings.Contains(d.Work.Note, note) {
		p.tb.Fatalf("want %s to be %s, held %q, with %q:\n%s", id, status, hold, note, p.Muster("task", "show", id).Stdout)
	}
	return d
}

// reaches waits until a task is at rest in a status, with a hold.
func (p planBox) reaches(id string, status task.Status, hold task.Hold) {
	p.tb.Helper()
	p.Eventually(fmt.Sprintf("%s to be %s, held %q", id, status, hold), func() bool {
		work := p.show(id).Work
		return work.Status == status && work.Hold == hold && work.Phase == api.Parked
	})
}

// landed requires a task to be done, by a commit that the base has.
func (p planBox) landed(id string) api.TaskDetail {
	p.tb.Helper()
	d := p.is(id, task.Done, "", "")
	p.Git("merge-base", "--is-ancestor", d.Task.Landed, "main")
	return d
}

func (p planBox) same(what string, got, want any) {
	p.tb.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		p.tb.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (p planBox) has(text string, wants ...string) {
	p.tb.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			p.tb.Fatalf("want %q in:\n%s", want, text)
		}
	}
}

// evidence lists a task's evidence as "gate:verdict".
func (p planBox) evidence(id string) string {
	p.tb.Helper()
	var list []string
	for _, e := range p.show(id).Evidence {
		list = append(list, e.Gate+":"+string(e.Verdict))
	}
	return strings.Join(list, " ")
}

func (p planBox) runs(id, role string) []record.Run {
	p.tb.Helper()
	return slices.DeleteFunc(p.show(id).Runs, func(run record.Run) bool { return run.Role != role })
}

// history lists the base's first-parent line, oldest first.
func (p planBox) history() []string {
	return strings.Fields(p.Git("rev-list", "--first-parent", "--reverse", "main"))
}

// neverRed checks out each commit of the base's first-parent line and runs the check on it.
func (p planBox) neverRed() {
	p.tb.Helper()
	audit := p.In(p.Root + "/audit")
	audit.Git("clone", "-q", "--no-local", p.Repo, ".")
	audit.Exec("sh", append([]string{"-ec", `for c; do git checkout -q $c; echo $c; sh ~/check; test ! -e .muster/results; done`, "sh"}, p.history()...)...).OK()
}
