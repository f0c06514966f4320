package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/testkit/sandbox"
	"muster/internal/testkit/terminal"
)

const inboxPath = ".muster/board/TODO.md"

func fleetBox(t *testing.T, settings string, options ...sandbox.Option) *sandbox.Sandbox {
	t.Parallel()
	return sandbox.New(t, append(options, sandbox.WithSettings("check = 'true'\nreview = false\n"+settings))...)
}

// awaitFleet returns the fleet once it meets a condition.
func awaitFleet(s *sandbox.Sandbox, what string, condition func(api.Fleet) bool) (fleet api.Fleet) {
	s.Eventually(what, func() bool {
		fleet = sandbox.Result[struct{ Fleet api.Fleet }](s.JSON("fleet", "status").OK()).Fleet
		return condition(fleet)
	})
	return fleet
}

func awaitRole(s *sandbox.Sandbox, name string, state api.RoleState, note string) api.Role {
	find := func(fleet api.Fleet) api.Role {
		return fleet.Roles[slices.IndexFunc(fleet.Roles, func(role api.Role) bool { return role.Name == name })]
	}
	return find(awaitFleet(s, name+" is "+string(state)+" "+note, func(fleet api.Fleet) bool {
		return find(fleet).State == state && strings.Contains(find(fleet).Note, note)
	}))
}

func awaitLandings(s *sandbox.Sandbox, count int) api.Fleet {
	return awaitFleet(s, strconv.Itoa(count)+" changes have landed", func(fleet api.Fleet) bool { return len(fleet.Summary.Landed) >= count })
}

func TestFleetBuildsANewProjectFromItsBrief(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s = s.In(s.Root + "/fresh")
	s.Muster("init", "Build a Markdown-to-HTML CLI").OK()
	s.JSON("fleet", "start").Exits(2).Fails(fault.Usage)
	s.Muster("fleet", "start", "--for", "8h", "--land", "merge").OK()
	awaitLandings(s, 3)
	s.Muster("fleet", "wake", "--role", "plan").OK()
	awaitRole(s, "plan", api.RoleIdle, "found nothing")
	wantText(t, "the role", s.Muster("role", "show", "plan").OK().Stdout, "Planned the core", "Markdown-to-HTML", "[done] Build on the core")

	wantText(t, "the summary", s.Muster("fleet", "stop", "--wait").OK().Stdout, "3 landed, 2 filed", "Build on the core", "Nothing needs you")
	if !s.Exists("build-on-the-core.txt") || s.Git("status", "--short") != "" {
		t.Errorf("the checkout lacks the work, or is not clean: %s", s.Git("status", "--short"))
	}
	s.Muster("server", "stop").OK()
	wantText(t, "the status with no server", s.Muster("status").OK().Stdout, "not running", "as it was stopped", "3 landed")
}

func TestAPromptSurvivesACrashAndRunsOnce(t *testing.T) {
	s := fleetBox(t, "")
	s.Write("../my spec.txt", "the spec")
	s.Muster("prompt", "--attach", "../my spec.txt", "wrong").OK()
	s.Muster("prompt", "never").OK()
	s.Muster("prompt", "--at", "2h", "later").OK()
	s.Muster("prompt", "--cancel", "p2").OK()
	s.Muster("prompt", "--edit", "p1", "Add it"+sandbox.Script("role=director",
		"sh cat .muster/brief/p1-1-my_spec.txt >> $MARKS/runs", untilFile(s, "go"),
		`propose {"tasks": [{"title": "Show it", "checks": ["touch $MARKS/ran"]}], "guidance": ["Use tabs"], "questions": [{"text": "Which licence?"}]}`)).OK()
	s.Muster("config", "set", "--user", "setup", "echo $SECRET >> $MARKS/env").OK()
	s.Exec("env", "SECRET=kept", "muster", "fleet", "start", "--land", "merge").OK()
	s.Eventually("the director is at work", func() bool { return s.Exists(s.Mark("runs")) })
	s.JSON("prompt", "--edit", "p1", "too late").Fails("prompt_started")

	killServer(t, s)
	if queued := s.JSON("prompt", "--list").OK().Field("prompts.length"); queued != "2" {
		t.Errorf("%s prompts are queued while the first runs", queued)
	}
	s.Write(s.Root+"/go", "")
	fleet := awaitLandings(s, 1)
	if len(fleet.Requests) != 1 || fleet.Requests[0].ID != "p3" || s.Read(s.Mark("runs")) != "the spec" {
		t.Errorf("the queue is %+v, and the director read %q", fleet.Requests, s.Read(s.Mark("runs")))
	}
	if seen := slices.Compact(strings.Fields(s.Read(s.Mark("env")))); len(seen) != 1 || strings.Contains(s.Read(s.Mark("env")), "\n\n") {
		t.Errorf("the runs lost their environment: %q", s.Read(s.Mark("env")))
	}
	if s.Exists(s.Mark("ran")) {
		t.Error("a command that an agent proposed was run")
	}
	wantText(t, "a later briefing", s.Muster("role", "show", "feature").OK().Stdout, "- Use tabs")
	wantText(t, "the status", s.Muster("status").OK().Stdout, "fleet: running", "Which licence?", "muster questions answer 1")
}

func TestFleetControls(t *testing.T) {
	s := fleetBox(t, "[roles.feature]\ninstances = 2")
	s.JSON("fleet", "pause").Fails("fleet_not_running")
	for _, name := range []string{"a", "b", "c"} {
		s.Muster("task", "add", name, "--body", sandbox.Script("", untilFile(s, "go"), "write "+name+" x", "commit "+name, "finish done ok")).OK()
	}
	s.Muster("fleet", "start", "--land", "ask").OK()
	s.JSON("fleet", "stop", "--role", "nobody").Fails("role_not_found")
	if tasks := awaitRole(s, "feature", api.RoleWorking, "").Tasks; !slices.Equal(tasks, []string{"t1", "t2"}) {
		t.Errorf("two instances have %v", tasks)
	}
	s.Muster("fleet", "abort", "--role", "feature").OK()
	awaitRole(s, "feature", api.RolePaused, "aborted")
	if agents := s.JSON("agent", "list").Field("agents.length"); agents != "0" {
		t.Errorf("%s agents outlived the abort", agents)
	}

	s.Muster("fleet", "pause", "--reason", "lunch").OK()
	s.Muster("bug", "It crashes").OK()
	awaitRole(s, "bugfix", api.RolePaused, "lunch")
	s.Muster("fleet", "retire", "--role", "bugfix").OK()
	s.Muster("fleet", "resume").OK()
	awaitRole(s, "feature", api.RoleWorking, "")
	if state := s.JSON("fleet", "stop").Field("fleet.state"); state != "draining" {
		t.Errorf("the fleet is %s", state)
	}
	s.Write(s.Root+"/go", "")
	wantText(t, "the summary", s.Muster("fleet", "watch").OK().Stdout, "0 landed, 0 filed, 2 still planned", "muster land t1", "muster land t2")
	if runs := s.JSON("task", "show", "t1").Field("runs.length"); runs != "1" {
		t.Errorf("the aborted task has %s runs, so it was not resumed", runs)
	}
}

func TestFleetEndsOnTimeAndSaysSo(t *testing.T) {
	s := fleetBox(t, "notify = 'echo \"$MUSTER_MESSAGE\" >> ../told'\n[fleet]\ndrain = '1s'")
	s.Muster("task", "add", "Slow", "--body", sandbox.Script("", "sleep 1h")).OK()
	out := s.Muster("fleet", "start", "--for", "5s", "--land", "merge", "--follow").OK()
	wantText(t, "the summary", out.Stdout, "as its time was up", "t1  Slow", "muster fleet start")
	s.Eventually("the owner is told", func() bool { return s.Exists("../told") && strings.Contains(s.Read("../told"), "the fleet has ended") })
}

func TestErrorsRestARoleAndRaiseAnAlarm(t *testing.T) {
	s := fleetBox(t, "setup = 'test -e $HOME/mended'\n[fleet]\nerror_rest = '50ms'\nerror_streak = 3")
	s.Muster("task", "add", "Work").OK()
	s.Muster("fleet", "start", "--land", "merge").OK()
	awaitRole(s, "feature", api.RolePaused, "3 errors in a row")
	wantText(t, "the status", s.Muster("status").Stdout, "Needs you", "the setup")
	s.Write(s.Root+"/home/mended", "")
	s.Muster("fleet", "resume", "--role", "feature").OK()
	awaitLandings(s, 1)
}

func TestSettingsAndRolesApplyLive(t *testing.T) {
	s := fleetBox(t, "")
	s.Muster("trust").OK()
	s.Write(".muster/roles/tidy.md", "\ufeff---\r\npurpose: Tidy up\r\n---\r\nTidy one thing.\r\n")
	s.Write(".muster/roles/bugfix.md", "---\nextend: true\n---\nMind the gap.\n")
	wantText(t, "an extended role", s.Muster("role", "show", "bugfix").OK().Stdout, "Reproduce it first", "Mind the gap.")
	s.Muster("fleet", "start", "--land", "merge").OK()
	s.Muster("config", "set", "roles.tidy.enabled", "true").OK()
	awaitLandings(s, 1)
	wantText(t, "the log", s.Git("log", "-1", "--format=%s"), "tidy: Wrote a-routine-tidy-tick.txt")

	s.Write(".muster/config.toml", "parallax = 2\n")
	awaitFleet(s, "the bad edit is noticed", func(f api.Fleet) bool { return len(f.Warnings) == 1 && strings.Contains(f.Warnings[0], "parallax") })
	s.Write(".muster/board/tasks/t9.md", "# By hand\n")
	awaitLandings(s, 2)

	s.Write(".muster/config.toml", "[fleet]\nmin_free = '1 EB'\n")
	awaitFleet(s, "the disk holds it", func(f api.Fleet) bool { return strings.Contains(f.Note, "min_free") })
	s.Muster("plan", "Exports").OK()
	awaitRole(s, "plan", api.RoleWaiting, "min_free")
}

func TestTelemetryGetsTheFailuresAndRestsUntilTheBaseMoves(t *testing.T) {
	s := fleetBox(t, "[roles.telemetry]\nenabled = true\n[roles.qa]\nenabled = true\ninterval = '1ms'\n[fleet]\nidle_rest = '1h'")
	s.Muster("run", "Break"+sandbox.Script("", "finish failed The kiln is cold")).Exits(1)
	wantText(t, "its briefing", s.Muster("role", "show", "telemetry").OK().Stdout, "coder", "failed", "r1")
	s.Muster("fleet", "start", "--land", "merge").OK()
	awaitRole(s, "telemetry", api.RoleIdle, "nothing has failed since")
	awaitRole(s, "qa", api.RoleIdle, "found nothing")
	s.Git("commit", "--allow-empty", "-m", "By hand")
	s.Eventually("qa has had a second tick", func() bool { return len(runsOf(s, "--role", "qa")) == 2 })
	if runs := runsOf(s, "--role", "telemetry"); len(runs) != 1 {
		t.Errorf("telemetry ran with no new failure: %+v", runs)
	}
}

func TestAdviceThatChangesCodeDoesNotLand(t *testing.T) {
	s := fleetBox(t, "")
	s.Muster("plan", "Exports"+sandbox.Script("", "write x y", "commit x", "finish done Built it instead")).OK()
	s.Muster("fleet", "start", "--land", "merge").OK()
	fleet := awaitFleet(s, "a person is needed", func(f api.Fleet) bool { return len(f.Summary.Needs) > 0 })
	wantText(t, "the need", fleet.Summary.Needs[0].What, "only advises")
}

func TestTriageEmptiesTheInboxOnlyOnceTasksAreStored(t *testing.T) {
	s := fleetBox(t, "")
	s.Muster("init", "--adopt").OK()
	if out := s.JSON("triage").OK(); strings.Contains(out.Stdout, `"run"`) {
		t.Errorf("an empty inbox had a run: %s", out)
	}
	write := func(text string) {
		s.Write(inboxPath, text)
		s.Eventually("the inbox is read", func() bool {
			return strings.Contains(s.Muster("role", "show", "triage").Stdout, strings.Fields(text)[0])
		})
	}
	write("kumquats" + sandbox.Script("role=triage", "finish failed Too hard"))
	s.Muster("triage").Exits(1)
	wantText(t, "the inbox after a failure", s.Read(inboxPath), "kumquats")

	write("lychees" + sandbox.Script("role=triage", "sh echo >>$MARKS/begun", untilFile(s, "go"), `propose {"tasks": [{"title": "One"}, {"title": "Two", "role": "bugfix"}]}`) + "\n")
	triage := s.Start("--json", "triage")
	awaitBegun(s, 1)
	s.Write(inboxPath, s.Read(inboxPath)+"later\n")
	s.Write(s.Root+"/go", "")
	if made := triage.Wait().OK().Field("tasks.length"); made != "2" {
		t.Errorf("%s tasks were made", made)
	}
	if left := s.Read(inboxPath); strings.Contains(left, "lychees") || !strings.Contains(left, "later") {
		t.Errorf("the inbox is %q", left)
	}
	s.Muster("fleet", "start", "--land", "merge").OK()
	awaitLandings(s, 3)
	if left := s.Read(inboxPath); strings.Contains(left, "later") {
		t.Errorf("the fleet left the inbox as %q", left)
	}
}

func TestReclaimAndReusedDependencies(t *testing.T) {
	s := fleetBox(t, "setup = 'mkdir -p node_modules && echo $MUSTER_TASK >> node_modules/log'",
		sandbox.WithFiles(map[string]string{".gitignore": "node_modules/\nout/\n", ".worktreeinclude": "out/secret\n"}))
	s.Write("out/secret", "key")
	s.Muster("run", "One", "--land", "merge").OK()
	tree := s.JSON("run", "Two"+sandbox.Script("", "write out/big 123456789", "write two 2", "commit Two", "write draft x", "finish failed Stuck")).Exits(1).Field("runs.0.worktree")
	if log := s.Read(tree + "/node_modules/log"); log != "t1\nt2\n" {
		t.Errorf("the dependencies were not reused: %q", log)
	}
	s.Eventually("its agent is at rest", func() bool { return s.JSON("reclaim", "--dry-run").OK().Field("bytes") == "16" })
	if !s.Exists(tree + "/out/big") {
		t.Fatal("a dry run deleted something")
	}
	s.Muster("reclaim").OK()
	if s.Exists(tree+"/out/big") || s.Exists(tree+"/node_modules") || !s.Exists(tree+"/out/secret") || !s.Exists(tree+"/draft") {
		t.Error("the wrong files were dropped")
	}
	s.Muster("retry", "t2")
	if !s.Exists(tree + "/node_modules/log") {
		t.Error("the worktree was not set up again")
	}

	s.Muster("config", "set", "--user", "fleet.reclaim_after", "1s").OK()
	s.Muster("fleet", "start", "--land", "ask").OK()
	s.Eventually("the fleet reclaims by age", func() bool { return !s.Exists(tree + "/node_modules") })
}

func TestFleetAsksOnceHowToLand(t *testing.T) {
	s := fleetBox(t, "")
	term := terminal.Start(t, s.Cmd("muster", "fleet", "start"))
	term.AwaitOutput("How should work land?")
	term.Send("maybe\r")
	term.AwaitOutput("is not one of")
	term.Send("merge\r")
	term.AwaitOutput("fleet: running")
	s.Muster("server", "stop").OK()
	if state := s.JSON("fleet", "status").Field("fleet.state"); state != "off" {
		t.Errorf("after the server was stopped the fleet is %s", state)
	}
	if land := s.JSON("fleet", "start").OK().Field("fleet.land"); land != "merge" {
		t.Errorf("the answer is remembered as %q", land)
	}
}

func TestReclaimDropsOnlyTheAttachmentsThatNobodyNeeds(t *testing.T) {
	s := fleetBox(t, "")
	s.Write("../spec.txt", "the spec")
	for range 3 {
		s.Muster("prompt", "--attach", "../spec.txt", "Read it").OK()
	}
	for _, name := range []string{"p1", "p2", "p2"} {
		s.Muster("task", "add", "Read it", "--body", "Attached: `.muster/brief/"+name+"-1-spec.txt`").OK()
	}
	s.Muster("task", "move", "t1", "cancelled").OK()
	s.Muster("task", "move", "t2", "cancelled").OK()
	kept := func(want string) {
		t.Helper()
		if got := strings.Join(strings.Fields(s.Exec("ls", ".git/muster/attachments").OK().Stdout), " "); got != want {
			t.Errorf("the attachments are %q, want %q", got, want)
		}
	}
	wantText(t, "a dry run", s.Muster("reclaim", "--dry-run").OK().Stdout, "p1-1-spec.txt")
	kept("p1-1-spec.txt p2-1-spec.txt p3-1-spec.txt")
	s.Muster("reclaim").OK()
	kept("p2-1-spec.txt p3-1-spec.txt")
}
