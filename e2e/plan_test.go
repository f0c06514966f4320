package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
	"muster/internal/work"
)

func TestPlanOfTwelveLandsThroughTheRealCLIs(t *testing.T) {
	p := newPlanBox(t, "review = true", sandbox.WithCLI(clis.Claude), sandbox.WithCLI(clis.Codex), sandbox.WithCLI(clis.Pi0))
	// Both start from the first task, so whichever lands second conflicts.
	greet := func(word string) string { return p.commits("", "write greeting.txt "+word) }
	verdict := sandbox.Binary() + " finish --status done --summary Judged --verdict "
	tasks := []struct{ title, after, body string }{
		{"Top", "none", ""},
		{"Left", "1", greet("Hello")},
		{"Right", "1", greet("Goodbye")},
		{"Bottom", "2, 3", "**Acceptance:**\n\n- `grep Hello greeting.txt && grep Goodbye greeting.txt` → passes\n"},
		{"Red at first", "none", p.commits("turn=1", "write bug.red x") + p.commits("turn=2", "rm bug.red", "write green.txt x")},
		{"Rejected at first", "none", p.commits("turn=1", "write draft.txt x") + p.commits("turn=2", "rm draft.txt", "write final.txt x") +
			sandbox.Script("role=reviewer", "sh test -e draft.txt && "+verdict+"reject || "+verdict+"approve")},
		{"After red", "5", ""},
		{"After rejected", "6", ""},
		{"Shares a file", "none", "**Files:** `list.txt`\n" + p.commits("", "write list.txt one")},
		{"Shares it too", "9", "**Files:** `list.txt`\n" + p.commits("", "edit list.txt one => one two")},
		{"Joins", "4, 7, 8, 10", ""},
		{"Verify", "11", "**Acceptance:**\n\n- `test -e joins.txt` → passes\n" + sandbox.Script("", "finish nothing All is well")},
	}
	plan := "# Everything\n"
	for i, spec := range tasks {
		plan += fmt.Sprintf("\n### Task %d: %s\n\n**Blocked by:** %s\n\n%s\n", i+1, spec.title, spec.after, spec.body)
	}
	path := p.Write(p.Root+"/plan.md", plan)
	p.Muster("import", path).OK()
	for i := range tasks {
		file := p.show(fmt.Sprint("t", i+1)).Path
		agent := []string{"claude", "codex", "pi"}[i%3]
		p.Write(file, strings.Replace(p.Read(file), "---\n", "---\nagent: "+agent+"\n", 1))
		p.Eventually("the hand edit", func() bool { return p.show(fmt.Sprint("t", i+1)).Task.Agent == agent })
	}
	run := p.Start("run", "--plan", path, "--land", "merge")
	for i := range tasks {
		// Task by task, as the whole may take longer than one wait allows.
		p.Eventually(tasks[i].title, func() bool { return run.Exited() || strings.Count(run.Output().Stderr, "landed on") >= i })
	}
	run.Wait().OK()

	authors := map[string]int{}
	for i := range 11 {
		id := fmt.Sprint("t", i+1)
		author := p.landed(id).Runs[0].Agent
		authors[author]++
		if reviewer := p.runs(id, "reviewer")[0].Agent; reviewer == author {
			t.Errorf("%s was written and reviewed by %s", id, author)
		}
	}
	p.same("authors", authors, map[string]int{"claude": 4, "codex": 4, "pi": 3})
	p.same("the verification's commit", p.is("t12", task.Done, "", "").Task.Landed, "")
	p.has(p.evidence("t5"), "testing:fail", "landing:pass")
	p.has(p.evidence("t6"), "review:fail testing:pass review:pass")
	p.same("a conflict was repaired", len(p.runs("t2", "fixer"))+len(p.runs("t3", "fixer")) > 0, true)
	p.has(p.Read("greeting.txt"), "Hello", "Goodbye")
	p.same("files", strings.Fields(p.Git("ls-files")),
		"[README.md after-red.txt after-rejected.txt bottom.txt final.txt green.txt greeting.txt joins.txt list.txt top.txt]")
	p.same("commits on the base", len(p.history()), 12)
	p.neverRed()
}

// fate is what a task of a random plan does.
type fate int

const (
	succeeds fate = iota
	conflicts
	redOnce
	clashes // passes alone, and fails the check together with another that clashes
	redAlways
	givesUp
	fates
)

// clashCheck fails for a red file, or for two files named *.clash.
const clashCheck = noRedFiles + "\n" + `test "$(ls | grep -c '\.clash$')" -lt 2`

func TestPlanOfRandomShapeLandsSafely(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { landRandomPlan(t, seed) })
	}
}

// landRandomPlan runs a random graph with random failures. With an odd seed, the server is killed on the way.
func landRandomPlan(t *testing.T, seed uint64) {
	const size = 8
	random := rand.New(rand.NewPCG(seed, 1))
	p := newPlanBox(t, fmt.Sprint("parallel = ", 2+random.IntN(3)))
	p.setCheck(clashCheck)
	doomed, blocked, after := map[string]bool{}, map[string]bool{}, map[string][]string{}
	for i := range size {
		id := fmt.Sprint("t", i+1)
		var flags []string
		for earlier := range i {
			if other := fmt.Sprint("t", earlier+1); random.IntN(4) == 0 {
				flags, after[id] = append(flags, "--after", other), append(after[id], other)
				blocked[id] = blocked[id] || blocked[other] || doomed[other]
			}
		}
		own := "write " + id + ".txt x"
		body := p.commits("", own)
		switch fate(random.IntN(int(fates)+3) % int(fates)) {
		case conflicts:
			body = p.commits("", own, "sh echo "+id+" >> shared.txt")
		case redOnce:
			body = p.commits("turn=1", own, "write "+id+".red x") + p.commits("", "rm "+id+".red")
		case clashes:
			body = p.commits("turn=1", own, "write "+id+".clash x") + p.commits("", "rm "+id+".clash")
		case redAlways:
			body, doomed[id] = p.commits("", own, "sh echo more >> "+id+".red"), true
		case givesUp:
			body, doomed[id] = sandbox.Script("", own, "commit Work", "finish failed No"), true
		default:
		}
		p.add("Task "+id, body, flags...)
	}
	run := p.Start("run", "--all", "--land", "merge")
	if seed%2 == 1 {
		lines := 3 + random.IntN(12)
		p.Eventually("some progress", func() bool { return run.Exited() || strings.Count(run.Output().Stderr, "\n") >= lines })
		p.killServer()
	}
	run.Wait().Exits(min(len(doomed), 1))

	history, landings := p.history(), 0
	for i := range size {
		id := fmt.Sprint("t", i+1)
		switch {
		case blocked[id]:
			p.same(id+"'s runs", len(p.is(id, task.Planned, "", "waits for").Runs), 0)
			continue
		case doomed[id]:
			p.Git("cat-file", "-e", p.is(id, task.Active, task.Failed, "").Task.Branch+":"+id+".txt")
			p.same(id+" is on the base", p.Exists(id+".txt"), false)
			continue
		}
		landings++
		d := p.landed(id)
		p.same("the commit that brought "+id, p.Git("log", "--first-parent", "--format=%H", "main", "--", id+".txt"), d.Task.Landed)
		first := p.Git("log", "--format=%H", "--no-merges", "--diff-filter=A", d.Task.Branch, "--", id+".txt")
		for _, other := range after[id] {
			p.Git("cat-file", "-e", first+":"+other+".txt")
			if slices.Index(history, p.show(other).Task.Landed) >= slices.Index(history, d.Task.Landed) {
				t.Errorf("%s landed before %s", id, other)
			}
		}
		if strings.Contains(d.Task.Description, "shared.txt") {
			p.has(p.Read("shared.txt"), id+"\n")
		}
	}
	p.same("commits on the base", len(history), 1+landings)
	p.neverRed()
}

func TestPlanDryRunPrintsTheOrderAndChangesNothing(t *testing.T) {
	p := newPlanBox(t, "")
	p.Write("plan.md", "# Plan\n\n### Task 1: Top\n\n### Task 2: Left\nBlocked by: 1\n\n### Task 3: Right\nBlocked by: 1\n\n### Task 4: Bottom\nBlocked by: 2, 3\n")
	p.same("the order", p.Muster("run", "--plan", "plan.md", "--dry-run").OK().Stdout,
		"Round 1\n  t1  Top\nRound 2\n  t2  Left\n  t3  Right\nRound 3\n  t4  Bottom\n")
	p.same("rounds", len(sandbox.Result[api.Preview](p.JSON("run", "--plan", "plan.md", "--dry-run", "--parallel", "1")).Order), 4)
	p.same("branches", p.Git("branch", "--format=%(refname:short)"), "main")
	p.Muster("import", "plan.md").OK()
	p.JSON("run", "--task", "t4").Fails(work.CannotStart)
}

func TestPlanRunsUpToParallelAndRefillsASlot(t *testing.T) {
	p := newPlanBox(t, "parallel = 2")
	p.add("Slow", p.commits("", "sh while test ! -e $MARKS/last; do sleep 0.05; done", "write slow.txt x"), "--priority", "high")
	// Only one slot is left for these, and the slow task ends only after them all.
	alone := "sh mkdir $MARKS/slot || touch $MARKS/overlap; sleep 0.2; rmdir $MARKS/slot"
	p.add("A", p.commits("", alone, "write a.txt x"))
	p.add("B", p.commits("", alone, "write b.txt x"))
	p.add("C", p.commits("", alone, "write c.txt x", "sh touch $MARKS/last"), "--priority", "low")
	p.runAll(0)
	p.same("three ran at once", p.Exists(p.Mark("overlap")), false)
}

func TestPlanWithOneSlotIsWaitedForToItsEnd(t *testing.T) {
	p := newPlanBox(t, "parallel = 1\nreview = true")
	for _, title := range []string{"A", "B", "C", "D"} {
		p.add(title, "")
	}
	p.runAll(0)
	p.same("commits on the base", len(p.history()), 5)
}

func TestPlanNeverRunsTwoTasksOnOneFile(t *testing.T) {
	p := newPlanBox(t, "")
	for i, files := range []string{"docs/list.txt", "docs", "./docs/list.txt"} {
		p.add("Append", p.commits("", fmt.Sprint("sh mkdir -p docs; echo ", i, " >> docs/list.txt")), "--files", files)
	}
	p.runAll(0)
	p.same("the list", p.Read("docs/list.txt"), "0\n1\n2\n")
	for _, id := range []string{"t1", "t2", "t3"} {
		p.same("fixers", len(p.runs(id, "fixer")), 0)
	}
}

func TestPlanRepairsPrerequisitesThatConflict(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Left", p.commits("", "write README.md Left"))
	p.add("Right", p.commits("", "write README.md Right"))
	p.add("Join", "", "--after", "t1,t2", "--check", "grep Left README.md && grep Right README.md")
	p.Muster("run", "--all").OK()
	p.same("fixers", len(p.runs("t3", "fixer")), 1)
	p.same("its own change", strings.Fields(p.Muster("diff", "t3", "--stat").OK().Stdout), "[A join.txt +1 -0]")
	p.Muster("land", "--all").OK()
	p.landed("t3")
	p.has(p.Read("README.md"), "Left", "Right")
}

func TestPlanWithAVerificationInTheMiddle(t *testing.T) {
	p := newPlanBox(t, "")
	looks := sandbox.Script("", "finish nothing It is all there")
	p.add("Build", "")
	p.add("Verify", looks, "--after", "t1", "--check", "test -e build.txt")
	p.add("Go on", "", "--after", "t2", "--check", "test -e build.txt")
	p.add("Verify in vain", looks, "--check", "test -e absent.txt")
	p.Muster("run", "--all").Exits(1)
	p.is("t2", task.Done, "", "")
	p.is("t3", task.Ready, "", "")
	p.is("t4", task.Active, task.Failed, "absent.txt")
	p.has(p.JSON("land", "t3").Fails(work.TaskNotReady).Message, "after t1")
}

func TestPlanHoldsTheDependentsOfACancelledTask(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Unwanted", "")
	p.add("Built on it", "", "--after", "t1")
	p.Muster("run", "--all").OK()
	p.add("Not begun", "", "--after", "t1")
	p.Muster("task", "hold", "t1").OK()
	p.Muster("run", "--task", "t2", "--land", "merge").OK()
	p.is("t2", task.Ready, "", "lands after t1")
	p.Muster("task", "move", "t1", "cancelled").OK()
	p.reaches("t2", task.Ready, task.NeedsReplan)
	p.has(p.JSON("land", "t2").Fails(work.TaskNotReady).Message, "cancelled")
	p.has(p.JSON("run", "--task", "t3").Fails(work.CannotStart).Message, "cancelled")
}

func TestPlanGoesOnWhenAHoldIsReleased(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Held", "")
	p.add("Follows", "", "--after", "t1")
	p.Muster("task", "hold", "t1", "--reason", "Ask legal").OK()
	p.runAll(4)
	p.same("runs", len(p.is("t1", task.Planned, task.NeedsReview, "Ask legal").Runs), 0)
	p.Muster("task", "release", "t1").OK()
	p.reaches("t2", task.Done, "")
}

func TestPlanWaitsWhileTheBoardIsCorrupt(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("First", "")
	p.add("Second", "", "--after", "t1")
	run := p.runPaused()
	p.Eventually("the second to wait", func() bool { return p.show("t2").Work.Note == "lands after t1" })
	broken := p.Write(".muster/board/tasks/broken.md", "---\nafter: [\n---\n# Broken\n")
	p.Eventually("the error", func() bool { return p.Muster("task", "list").Status != 0 })
	p.unpause()
	run.Wait()
	p.Exec("rm", broken).OK()
	p.Eventually("the board", func() bool { return p.Muster("task", "list").Status == 0 })
	p.reaches("t2", task.Done, "")
}

func TestPlanKeepsACheckThatAPersonAdded(t *testing.T) {
	p := newPlanBox(t, "")
	plan := p.Write(p.home("plan.md"), "## Task 1: Work\n")
	p.Muster("import", plan).OK()
	file := p.show("t1").Path
	p.Write(file, strings.Replace(p.Read(file), "---\n", "---\nchecks: [{expect: It looks right, manual: true}]\n", 1))
	p.Eventually("the edit to be seen", func() bool { return len(p.show("t1").Task.Checks) == 1 })
	p.Muster("run", "--plan", plan, "--land", "merge").Exits(4)
	p.is("t1", task.Review, task.NeedsReview, "")
	p.same("commits on the base", len(p.history()), 1)
}
