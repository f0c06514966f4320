package e2e

import (
	"testing"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/testkit/sandbox"
	"muster/internal/work"
)

func TestFleetStartSaysThatItsAgentIsAtADialog(t *testing.T) {
	s := fleetBox(t, "", sandbox.WithFake("fake", "-dialog"))
	s.Muster("task", "add", "Do it").OK()
	wantText(t, "a forgotten unit", s.Muster("fleet", "start", "--for", "8", "--land", "ask").Exits(2).Stderr, "milliseconds", "8h")
	wantText(t, "the start", s.Muster("fleet", "start", "--land", "ask", "--agent", "fake").Exits(4).Stdout, "fleet: running", "blocked", "muster attach r1")
	awaitRole(s, "feature", api.RoleBlocked, "muster attach r1")
}

func TestARunInANewProjectFollowsItsFirstTask(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s = s.In(s.Root + "/fresh")
	s.Muster("init", "Build a CLI").OK()
	wantText(t, "a second brief", s.Muster("init", "Another thing").OK().Stderr, "not stored", "BRIEF.md")
	wantText(t, "the run", s.Muster("run", "Say hello", "--land", "merge").OK().Stderr, "t1 sets up the project")
	if second := s.JSON("task", "show", "t2"); second.Field("task.status") != "done" || second.Field("task.after.0") != "t1" {
		t.Errorf("the second task is %s", second)
	}
}

func TestACancelledPrerequisiteHasAWayPast(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Dropped", "")
	p.add("Wanted", "", "--after", "t1")
	const way = `muster task edit t2 --after ""`
	wantText(t, "cancelling", p.Muster("task", "move", "t1", "cancelled").OK().Stderr, way)
	wantText(t, "the next action", p.Muster("task", "next").OK().Stdout, way)
	wantText(t, "the task", p.Muster("task", "show", "t2").OK().Stdout, way)
	wantText(t, "a run of it", p.Muster("run", "--task", "t2").Exits(1).Stderr, way)
	wantText(t, "a run of all", p.Muster("run", "--all").Exits(1).Stdout, way)
	p.Muster("task", "edit", "t2", "--after", "").OK()
	p.Muster("run", "--all").OK()
}

func TestAReleasedTaskIsTakenUpAgain(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Do it", sandbox.Script("turn=1", "finish refused No")+p.commits("turn=2", "write a x"))
	p.Muster("run", "--all").Exits(4)
	p.JSON("run", "--task", "t1").Exits(4).Fails(work.Held)
	p.Muster("task", "release", "t1").OK()
	p.Muster("fleet", "start", "--land", "merge").OK()
	awaitLandings(p.Sandbox, 1)
	wantText(t, "discarding it", p.Muster("discard", "t1").OK().Stdout, "has landed")
}

func TestSlipsAreRefused(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.Write("mine.md", "- [ ] A\n")
	s.JSON("run", "mine.md").Fails(fault.Usage)
	s.JSON("prompt", "list").Fails(fault.Usage)
	s.JSON("task", "list", "--status", "open").Fails(fault.Usage)
	s.JSON("task", "add", "X", "--role", "nobody").Fails("role_not_found")
	s.Muster("epic", "add", "Search").OK()
	s.JSON("epic", "add", "search").Fails(task.Invalid)
	s.Muster("trust").OK()
	s.Write(".muster/config.toml", "[seats.reviewer]\nagent = 'codx'")
	wantText(t, "a mistyped seat", s.Muster("run", "Do it", "--dry-run").Stderr, "codx")
}

func TestTypedSettingsAndReadingNeedNoTrust(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.Muster("trust", "--revoke").OK()
	s.Muster("config", "set", "check", "true").OK()
	s.Muster("run", "Do it", "--dry-run").OK()
	s.Write(".muster/config.toml", "check = 'theirs'")
	s.JSON("run", "Do it", "--dry-run").Fails("untrusted")
	for _, reading := range [][]string{{"report"}, {"history"}, {"seats", "list"}, {"seats", "lint"}, {"role", "list"}, {"fleet", "status"}} {
		s.Muster(reading...).OK()
	}
}
