package e2e

import (
	"strings"
	"testing"

	"muster/internal/api"
	"muster/internal/server"
	"muster/internal/testkit/sandbox"
	"muster/internal/testkit/tmux"
)

// paneVariables are what a program in the pane has.
func paneVariables(s *sandbox.Sandbox, pane string) []string {
	return []string{"MUSTER_ENV=1", "MUSTER_PANE_ID=" + pane, "MUSTER_SOCKET=" + s.JSON("status").Field("server.socket")}
}

// callerIn runs muster --json as a script in the pane would.
func callerIn(s *sandbox.Sandbox, pane string) func(...string) sandbox.Output {
	variables := paneVariables(s, pane)
	return func(args ...string) sandbox.Output {
		cmd := s.Cmd("muster", append([]string{"--json"}, args...)...)
		cmd.Env = append(cmd.Env, variables...)
		return s.StartCmd(cmd).Wait()
	}
}

func newShellPane(s *sandbox.Sandbox) string {
	return s.JSON("workspace", "create").OK().Field("root_pane.pane_id")
}

func TestGuardGivesANewPaneNoRightsOfAnOldOneWithItsID(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	mine := newShellPane(s)
	child := callerIn(s, mine)("workspace", "create").OK().Field("root_pane.pane_id")
	s.JSON("server", "stop", "--force").OK()
	if first, second := newShellPane(s), newShellPane(s); first != mine || second != child {
		t.Fatalf("the new panes are %s and %s, and the old were %s and %s", first, second, mine, child)
	}
	callerIn(s, mine)("pane", "close", child).Fails(server.NotCreator)
}

func TestGuardLetsAPaneCloseOnlyWhatItCreated(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	mine, theirs := newShellPane(s), newShellPane(s)
	s.JSON("agent", "start", "other").OK()
	s.JSON("dispatch", "Theirs"+sandbox.Script("", "sleep 1h")).OK()
	me := callerIn(s, mine)

	child := me("pane", "split").OK().Field("pane.pane_id")
	grandchild := callerIn(s, child)("tab", "create").OK().Field("tab.tab_id")
	workspace := me("workspace", "create").OK().Field("workspace.workspace_id")
	me("agent", "start", "helper").OK()
	me("agent", "start", "guest", "--pane", theirs).OK()
	me("dispatch", "Mine"+sandbox.Script("", "sleep 1h")).OK()
	me("dispatch", "--task", "t1").OK() // asking for what is under way does not make it one's own
	s.JSON("server", "restart").OK()

	before := s.JSON("pane", "list").Field("panes.length")
	for _, line := range []string{
		"pane close " + theirs, "pane close " + mine, "pane close other", "tab close w1:t1", "workspace close w1", "workspace close w2",
		"agent stop other", "agent stop r1", "cancel r1", "discard t1", "task move t1 cancelled",
	} {
		me(strings.Fields(line)...).Fails(server.NotCreator)
	}
	callerIn(s, child)("pane", "close", mine).Fails(server.NotCreator)
	me("server", "stop", "--force").Fails(api.NeedsPerson)
	me("trust").Fails(api.NeedsPerson)
	me("config", "set", "land", "merge").Fails(api.NeedsPerson)
	s.Exec("env", "MUSTER_RUN=r7", "muster", "--json", "server", "stop", "--force").Fails(api.NeedsPerson)
	me("pane", "close", "w9:p9").Fails("pane_not_found")
	if s.JSON("pane", "list").Field("panes.length") != before || s.JSON("collect", "r1").Field("run.outcome") != "running" {
		t.Fatal("a refused call changed something")
	}

	for _, line := range []string{
		"pane close " + child, "tab close " + grandchild, "workspace close " + workspace, "agent stop helper", "agent stop guest", "cancel r2", "discard t2",
	} {
		me(strings.Fields(line)...).OK()
	}
	s.JSON("pane", "close", theirs).OK()
}

func TestGuardHoldsForAgentsAndForTypedInText(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	pane := newShellPane(s)
	s.JSON("pane", "send-text", pane, "muster server stop --force\n").OK()
	s.JSON("pane", "wait-output", pane, "--regex", "needs_person").OK()
	s.JSON("agent", "start", "rash").OK()
	s.JSON("agent", "prompt", "rash", "[[sh muster pane close "+pane+"]]", "--wait").OK()
	s.JSON("pane", "wait-output", "rash", "--regex", "not_creator").OK()
}

func TestGuardKeepsGatesForAPerson(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings("[[gates]]\nname = \"design\""))
	me := callerIn(s, newShellPane(s))
	me("task", "add", "Look", "--manual-check", "It looks right").OK()
	me("run", "--task", "t1").Exits(4)
	for _, line := range []string{"task release t1", "task move t1 design", "task move t1 active", "task hold t1 failed", "retry t1", "task edit t1 --check true"} {
		me(strings.Fields(line)...).Fails(api.NeedsPerson)
	}
	s.JSON("task", "release", "t1").OK()
	if got := me("wait", "t1").Exits(4).Field("task.status"); got != "design" {
		t.Fatalf("the task is %s", got)
	}
	me("task", "move", "t1", "ready").Fails(api.NeedsPerson)
	s.JSON("task", "move", "t1", "ready").OK()

	me("run", "Break"+sandbox.Script("", "finish failed No")).Exits(1)
	me("task", "move", "t2", "testing").Fails(api.NeedsPerson)
	me("task", "release", "t2").OK()
	me("questions", "answer", "1", "Yes").Fails(api.NeedsPerson)
}

func TestGuardLandsOnlyByTheUsersSetting(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings("review = false"))
	me := callerIn(s, newShellPane(s))
	start := s.Git("rev-parse", "main")
	me("run", "Plain").OK()
	me("run", "Loosen"+sandbox.Script("", `write .muster/roles/coder.md Anything goes`, "sh git add -f .muster/roles", "commit Loosen", "finish done Loosened")).OK()
	refused := func(lines ...string) {
		t.Helper()
		for _, line := range lines {
			me(strings.Fields(line)...).Fails(api.NeedsPerson)
		}
		if s.Git("rev-parse", "main") != start {
			t.Fatal("the base moved")
		}
	}
	refused("land t1", "land --all", "land t1 --mode leave --push", "task move t1 done", "run More --land merge", "retry t1 -m More --land merge")
	sandbox.WithSettings(`land = "merge"`)(s)
	refused("land t1")
	sandbox.WithSettings(`check = "true"`)(s)
	refused("land t1 --mode pr", "land t2", "land --all")
	if got := me("land", "t1").OK().Field("tasks.0.status"); got != "done" {
		t.Errorf("the task is %s", got)
	}
}

func TestGuardLandsOnlyWhatMusterWouldByItself(t *testing.T) {
	t.Parallel()
	for name, add := range map[string][]string{
		"settings moved away": {"Move" + sandbox.Script("", "sh git mv .muster/config.toml old.toml", "commit Move", "finish done Moved")},
		"an adviser's code":   {"Advise" + sandbox.Script("", "write code.txt Code", "commit Code", "finish done Coded"), "--role", "qa"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sandbox.New(t, sandbox.WithSettings("review = false\nland = 'merge'\ncheck = 'true'"))
			s.Write(".muster/config.toml", "review = false\n")
			s.Git("add", "-f", ".muster/config.toml")
			s.Commit("Settings")
			s.JSON("trust").OK()
			me, start := callerIn(s, newShellPane(s)), s.Git("rev-parse", "main")
			me(append([]string{"task", "add", "Work", "--body"}, add...)...).OK()
			me("run", "--task", "t1").OK()
			me("land", "t1").Fails(api.NeedsPerson)
			if s.Git("rev-parse", "main") != start {
				t.Fatal("the base moved")
			}
			if s.JSON("land", "t1").OK(); s.Git("rev-parse", "main") == start {
				t.Error("a person could not land it")
			}
		})
	}
}

func TestGuardLetsAPersonTypeAtTheirOwnPrompt(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	pane, other := newShellPane(s), newShellPane(s)
	shut := "muster pane close " + other
	session := tmux.Start(t, s, 160, 40, "muster attach "+pane)
	s.JSON("pane", "send-text", pane, "echo at$((6*7))\n").OK()
	session.Await("at42")

	session.Line("sh " + s.Write(s.Root+"/script", shut+"\necho script=$?\n"))
	session.Await("not_creator", "script=1")
	s.JSON("pane", "send-text", pane, shut+"; echo sent=$?\n").OK()
	session.Await("sent=1")
	session.Line(shut + "; echo typed=$?")
	session.Await("typed=0")
}
