package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"muster/internal/testkit"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
)

// released is the commit whose projects every later muster must open whole.
const released = "776108e23d45a738b85536150c0fbdae3c17f493"

// The tasks of an oldProject, in the order of their making.
const (
	oldLanded    = "t1" // by claude, at a cost
	oldParked    = "t2" // ready, with its agent awake, and flagged as a downgrade
	oldAsking    = "t3"
	oldFailed    = "t4"
	oldIcebox    = "t5"
	oldCancelled = "t6"
	oldHeld      = "t7"
	oldTesting   = "t8"  // in mid-check
	oldInReview  = "t9"  // its reviewer is in mid-turn
	oldScripted  = "t10" // in mid-turn
	oldClaude    = "t11" // in mid-turn
	oldFleets    = "t12" // in mid-turn, for the fleet
	oldPlanned   = "t13" // follows oldFleets
)

func TestUpgradeAfterAStop(t *testing.T) {
	p := newOldProject(t)
	p.JSON("server", "stop", "--force").OK()
	stored := p.views("report", "history", "task show "+oldTesting, "task show "+oldInReview, "task show "+oldClaude)
	p.JSON("server", "stop").OK() // the one that showed them
	p.Eventually("every process to end", func() bool { return len(p.Processes()) == 0 })
	p.install(sandbox.Binary())
	p.JSON("server", "start").OK()
	p.stillShows(stored)

	p.Write(p.Root+"/go", "")
	for _, id := range []string{oldTesting, oldInReview, oldScripted, oldClaude} {
		p.JSON("retry", id).OK()
	}
	p.JSON("fleet", "start", "--land", "merge").OK()
	p.carriesOn(stored, "confined")
}

func TestUpgradeByARestart(t *testing.T) {
	p := newOldProject(t)
	stored, old := p.views(), liveServer(p.Sandbox)
	live := func() string {
		return fmt.Sprint(
			gjson.Get(p.JSON("pane", "list").OK().Stdout, "result.panes.#.[pane_id,pid]"),
			gjson.Get(p.JSON("agent", "list").OK().Stdout, "result.agents.#.[name,pid,session_id,agent_status]"),
			p.Muster("pane", "read", p.shell, "--source", "recent", "--lines", "500").OK().Stdout)
	}
	before := live()
	p.has(before, "line-1\n", "line-200\n", "working")
	// A retry would confine an agent that had to be woken anyway.
	p.same("whether the parked agent lives", agentPID(t, p.Sandbox, p.show(oldParked).Runs[0].Name) > 0, true)
	p.install(sandbox.Binary())
	p.JSON("server", "restart").OK()
	awaitNextServer(p.Sandbox, old)
	p.same("the panes, the agents and the shell's text", live(), before)
	p.stillShows(stored)
	p.JSON("pane", "send-text", p.shell, "echo $kept-$(muster --json task show t1 | grep -c Greet)\n").OK()
	p.Muster("pane", "wait-output", p.shell, "--regex", "mine-[1-9]").OK()
	p.killServer() // the released keeper must be able to start today's server
	p.has(p.Muster("pane", "read", p.shell).OK().Stdout, "line-200\n")
	p.same("the keeper", liveServer(p.Sandbox).KeeperPID, old.KeeperPID)

	p.Write(p.Root+"/go", "")
	p.carriesOn(stored, "free")
}

// oldProject is a project that the released muster has made, and is still at work in.
// What is under way goes on once the sandbox's root has a file named "go".
type oldProject struct {
	planBox
	shell   string // a pane
	session string // the conversation of oldClaude
	temp    string // the folder of the agents' temporary folders
}

func newOldProject(t *testing.T) oldProject {
	t.Parallel()
	old := testkit.Released(t, released)
	p := oldProject{planBox: openPlanBox(t, "agent = 'scripted'\nreview = true\nparallel = 8\nallow = ['sh *']\n[prices.mock-1]\ninput = 1000\noutput = 0",
		sandbox.WithCLI(clis.Claude),
		sandbox.WithEnv("XDG_RUNTIME_DIR="), // so that sockets are in the folder that has since moved
		// Written by hand, so it works only for as long as the trust does.
		sandbox.WithFiles(map[string]string{".muster/config.toml": "setup = 'pwd >>$MARKS/setup'\n"}))}
	p.install(old)
	if err := p.AddKind("scripted", p.Bin+"/muster", "scripted-agent"); err != nil {
		t.Fatal(err)
	}
	p.JSON("trust").OK()
	p.JSON("config", "set", "--user", "limits.sleep", "1h").OK()

	// These are files because the released claude runs only what `allow` lists.
	p.Write(p.home("pause"), `touch "$MARKS/paused-$1"; until [ -e `+p.Root+`/go ]; do sleep 0.1; done`)
	p.Write(p.home("work"), `if echo x >>~/outside; then echo free; else echo confined; fi >"$MARKS/rights-$1"
		echo "$TMPDIR" >"$MARKS/temp-$1"; cp "$MUSTER_BRIEF" "$1.txt"`)
	pause := func(id string) string { return "sh " + p.home("pause") + " " + id }
	work := func(id string, first ...string) string {
		return p.commits("", append(first, "sh sh "+p.home("work")+" "+id)...)
	}
	add := func(id, title, body string, flags ...string) {
		p.same("the new task", p.add(title, body, flags...), id)
	}
	claude := []string{"--agent", "claude", "--model", "mock-1"}

	p.JSON("epic", "add", "Manners", "--body", "Be polite").OK()
	add(oldLanded, "Greet", work(oldLanded), append(claude, "--epic", "Manners", "--criterion", "It greets")...)
	add(oldParked, "Wave", work(oldParked), "--epic", "Manners")
	add(oldAsking, "Tidy", sandbox.Script("", `sh if grep -q 'Keep i[t]' "$MUSTER_BRIEF"; then sh ~/work `+oldAsking+
		`; git add -A; git commit -qm Tidy; muster finish --status done --summary Tidied; `+
		`else muster finish --status question --summary 'May I drop the users table?'; fi`))
	add(oldFailed, "Fly", sandbox.Script("", "finish failed No wings"))
	p.JSON("run", "--all", "--land", "ask") // which fails, as two of its tasks do
	p.reaches(oldLanded, "ready", "")
	p.reaches(oldParked, "ready", "")
	p.reaches(oldAsking, "active", "question")
	p.reaches(oldFailed, "active", "failed")
	p.JSON("land", oldLanded).OK()
	p.JSON("downgrades", "flag", oldParked, "--note", "Sloppy").OK()

	add(oldIcebox, "Some day", "", "--icebox")
	add(oldCancelled, "Never", "", "--icebox")
	p.JSON("task", "move", oldCancelled, "cancelled").OK()
	add(oldHeld, "Bow", work(oldHeld), "--epic", "Manners")
	p.JSON("task", "hold", oldHeld, "needs-replan", "--reason", "Too deep").OK()
	add(oldTesting, "Check", work(oldTesting), "--check", pause(oldTesting))
	add(oldInReview, "Judge", work(oldInReview)+sandbox.Script("role=reviewer", "sh "+pause(oldInReview), "approve"))
	add(oldScripted, "Toil", work(oldScripted, "write unsaved.txt kept", "sh "+pause(oldScripted)))
	add(oldClaude, "Think", work(oldClaude, "sh "+pause(oldClaude)), claude...)
	for _, id := range []string{oldTesting, oldInReview, oldScripted, oldClaude} {
		p.JSON("dispatch", "--task", id, "--land", "ask").OK()
	}
	add(oldFleets, "Sail", work(oldFleets, "sh "+pause(oldFleets)))
	add(oldPlanned, "Dock", work(oldPlanned), "--after", oldFleets)
	p.JSON("fleet", "start", "--land", "merge").OK()

	p.shell = newShellPane(p.Sandbox)
	p.JSON("pane", "split", "--pane", p.shell).OK()
	p.JSON("pane", "send-text", p.shell, "kept=mine; PS1=$kept'> '; seq -f line-%g 200\n").OK()
	p.Muster("pane", "wait-output", p.shell, "--regex", "mine>").OK()
	for _, id := range []string{oldTesting, oldInReview, oldScripted, oldClaude, oldFleets} {
		p.Eventually(id+" to be under way", func() bool { return p.Exists(p.Mark("paused-" + id)) })
	}
	p.same("the statuses", p.statuses(),
		"t1:done t2:ready t3:active t4:active t5:icebox t6:cancelled t7:planned t8:testing t9:review t10:active t11:active t12:active t13:planned")
	p.session = p.JSON("agent", "get", p.show(oldClaude).Runs[0].Name).OK().Field("agent.session_id")
	p.temp = filepath.Dir(p.Read(p.Mark("temp-" + oldParked)))
	p.has(p.temp, p.Dir+"/.cache/muster/")
	p.same("the rights of a released agent", p.rights(oldParked), "free")
	return p
}

// install replaces the file, as a package manager does. Old agents' briefings and hooks name its path.
// A child writes it, as a file that this process held open across a fork could not be run.
func (p oldProject) install(program string) {
	p.Exec("sh", "-ec", `cp "$0" "$1.new"; mv -f "$1.new" "$1"`, program, p.Bin+"/muster").OK()
}

func (p oldProject) result(command string) gjson.Result {
	p.tb.Helper()
	out := p.JSON(strings.Fields(command)...).OK()
	result := gjson.Get(out.Stdout, "result")
	if !result.Exists() {
		p.tb.Fatalf("there is no result: %s", out)
	}
	return result
}

func (p oldProject) statuses() string {
	var list []string
	for _, task := range p.result("task list --all").Get("tasks").Array() {
		list = append(list, task.Get("id").Str+":"+task.Get("status").Str)
	}
	return strings.Join(list, " ")
}

// rights says whether a task's author could write in the home folder in its latest turn.
func (p oldProject) rights(id string) string {
	return strings.TrimSpace(p.Read(p.Mark("rights-" + id)))
}

// views are what muster shows of the work that is at rest, and for more commands. They are
// kept as JSON, since today's types would drop just what today's muster has lost.
func (p oldProject) views(more ...string) map[string]gjson.Result {
	views := map[string]gjson.Result{}
	for _, command := range append([]string{
		"task list --all", "epic list", "questions --all", "downgrades list", "config get setup", "config get limits.sleep",
		"task show " + oldLanded, "task show " + oldParked, "task show " + oldAsking, "task show " + oldFailed, "task show " + oldHeld,
		"history " + p.show(oldLanded).Runs[0].ID,
	}, more...) {
		views[command] = p.result(command)
	}
	return views
}

func (p oldProject) stillShows(views map[string]gjson.Result) {
	p.tb.Helper()
	for command, was := range views {
		wantKept(p.tb, "muster "+command+": result", was, p.result(command))
	}
}

// wantKept requires all that was in some JSON to be there still. Objects may have gained keys.
func wantKept(tb testing.TB, path string, was, now gjson.Result) {
	tb.Helper()
	switch {
	case was.IsObject() && now.IsObject():
		for key, value := range was.Map() {
			wantKept(tb, path+"."+key, value, now.Map()[key])
		}
	case was.IsArray() && now.IsArray() && len(was.Array()) == len(now.Array()):
		for i, value := range was.Array() {
			wantKept(tb, fmt.Sprint(path, ".", i), value, now.Array()[i])
		}
	case was.Raw != now.Raw:
		tb.Errorf("%s was %s, and is %s", path, was.Raw, now.Raw)
	}
}

// carriesOn takes the project to its end. The turns that were under way must end with the given rights.
func (p oldProject) carriesOn(stored map[string]gjson.Result, rights string) {
	for _, id := range []string{oldTesting, oldInReview, oldScripted, oldClaude} {
		p.reaches(id, "ready", "")
	}
	awaitLandings(p.Sandbox, 2)
	p.JSON("fleet", "stop", "--wait").OK()
	for _, id := range []string{oldScripted, oldClaude, oldFleets} {
		p.same("the rights of "+id, p.rights(id), rights)
	}
	p.same("the rights of a new agent", p.rights(oldPlanned), "confined")
	p.has(p.Read(p.Mark("setup")), "/"+oldPlanned+"\n")

	p.JSON("questions", "answer", "1", "Keep it").OK()
	p.JSON("task", "release", oldHeld).OK()
	p.JSON("dispatch", "--task", oldHeld, "--land", "ask").OK()
	for _, id := range []string{oldParked, oldClaude} {
		p.JSON("retry", id, "--message", "Once more, with feeling", "--wait").OK()
		p.same("the rights of "+id+" after a retry", p.rights(id), "confined")
	}
	p.reaches(oldAsking, "ready", "")
	p.reaches(oldHeld, "ready", "")
	p.JSON("land", "--all").OK()

	p.same("the statuses", p.statuses(),
		"t1:done t2:done t3:done t4:active t5:icebox t6:cancelled t7:done t8:done t9:done t10:done t11:done t12:done t13:done")
	for file, text := range map[string]string{
		oldParked: "with feeling", oldClaude: "with feeling", oldAsking: "Keep it", oldHeld: "Be polite", "unsaved": "kept",
		oldTesting: "Check", oldInReview: "Judge", oldFleets: "Sail", oldPlanned: "Dock",
	} {
		p.has(p.Git("show", "main:"+file+".txt"), text)
	}
	for _, id := range []string{oldLanded, oldFailed} {
		wantKept(p.tb, id+" at the end", stored["task show "+id], p.result("task show "+id))
	}
	p.same("claude's conversation", p.show(oldClaude).Runs[0].Session, p.session)
	p.same("the open questions", len(questionsOf(p.Sandbox)), 0)

	// Each response costs a dollar, so one that is lost or counted by both versions shows.
	runs := runsOf(p.Sandbox)
	usage := runs[0].Usage
	for _, run := range runs[1:] {
		usage = usage.Plus(run.Usage)
	}
	wantServed(p.tb.(*testing.T), p.Sandbox, usage)
	p.same("the cost", usage.USD, usage.Input/1000)

	p.JSON("server", "stop", "--force").OK()
	p.Eventually("every process to end", func() bool { return len(p.Processes()) == 0 })
	p.same("whether "+p.temp+" is left", p.Exists(p.temp), false)
}
