package e2e

import (
	"strings"
	"testing"

	"muster/detect"
	"muster/internal/api"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/mockmodel"
	"muster/internal/testkit/sandbox"
)

func TestTheModelIsSentTheUsersOwnWords(t *testing.T) {
	t.Parallel()
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		s := sandbox.New(t, sandbox.WithCLI(cli))
		s.JSON("run", "/tmp isn't cleaned!\nSee `rm` in @README.md\n\n"+strings.Repeat("It goes on and on.\n", 100)).OK()
		prompts := s.Model.Record().Prompts
		if s.Model.Record().Count("] /tmp isn't cleaned! See `rm` in @README.md It goes on") != 1 || strings.Contains(strings.Join(prompts, ""), "<pasted_content") {
			t.Errorf("the prompts are %q", prompts)
		}
	})
}

func TestAReviewerIsToldWhatPassed(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{"check = 'test -f README.md'": "- `` test -f README.md ``", "": "No check has passed"} {
		s := sandbox.New(t, sandbox.WithSettings("review = true\n"+settings))
		out := s.JSON("run", "Do it"+sandbox.Script("role=reviewer", `sh cp "$MUSTER_BRIEF" .muster/brief/heard.txt`, "approve")).OK()
		wantText(t, "the briefing", s.In(out.Field("runs.0.worktree")).Read(".muster/brief/heard.txt"), "## What has passed", want)
	}
}

func TestAReviewerIsNotGivenFindingsFromBeforeAnApproval(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings("review = true"))
	review := `sh cp "$MUSTER_BRIEF" .muster/brief/heard.txt; test -e a.txt && muster finish --status done --verdict approve --summary Good || ` +
		`muster finish --status done --verdict reject --summary Missing`
	out := s.JSON("run", "Do it"+sandbox.Script("role=reviewer", review)+
		sandbox.Script("turn=2", "write a.txt a", "commit Add a", "finish done Added")+
		sandbox.Script("turn=3", "write b.txt b", "commit Add b", "finish done Added")).OK()
	tree := s.In(out.Field("runs.0.worktree"))
	second := tree.Read(".muster/brief/heard.txt")
	wantText(t, "the second briefing", second, "## The last review's findings")
	s.JSON("retry", "t1", "--message", "Add b too").OK()
	s.JSON("wait", "r1").OK()
	if third := tree.Read(".muster/brief/heard.txt"); third == second || strings.Contains(third, "## The last review's findings") {
		t.Errorf("the third briefing is:\n%s", third)
	}
}

func TestARoleThatWasKeptFromItsJobSaysSo(t *testing.T) {
	qa := "---\nextend: true\n---\n" + sandbox.Script("", "sh muster finish --status nothing --summary Stuck --denied 'make install' --denied 'ssh db'")
	s := fleetBox(t, "[fleet]\nupkeep_after = 0\n[roles.qa]\nenabled = true", sandbox.WithFiles(map[string]string{".muster/roles/qa.md": qa}))
	s.Muster("trust").OK()
	s.Muster("fleet", "start", "--for", "1h", "--land", "merge").OK()
	role := awaitRole(s, "qa", api.RoleIdle, "was denied `make install` and 1 more")
	wantText(t, "its last tick", role.Last, "was denied")
	wantText(t, "the summary", s.Muster("fleet", "stop", "--wait").OK().Stdout,
		"0 found nothing to do, 1 could not work for a denial", "Needs you", "`make install`", "`writable`", "`readable`", "`[confine]`")
}

func TestADenialComesWithItsRemedy(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	out := s.Muster("run", "Do it"+sandbox.Script("", "write a.txt A", "commit Add a", "sh muster finish --status done --summary Untested --denied 'make install'")).OK()
	wantText(t, "the report", out.Stdout, "make install", "`writable`")
}

func TestALongRequestIsDeliveredInASmallPane(t *testing.T) {
	t.Parallel()
	s := sessionBox(t, sandbox.WithCLI(clis.Claude))
	run, _ := soleRun(t, s.JSON("run", "Do it").OK())
	term := openSession(t, s, 120, 16, "attach "+run.Name)
	term.Await("hand back")
	term.Press(prefixKey, "t")
	s.Eventually("a small pane", func() bool {
		return len(sandbox.Result[struct{ Evidence detect.Explanation }](s.JSON("agent", "explain", run.Name, "--verbose").OK()).Evidence.Screen) <= 16
	})
	s.JSON("retry", "t1", "--message", "Say more"+strings.Repeat(" and more", 100)).OK()
	s.Model.Await(t, "the feedback", func(r mockmodel.Record) bool { return r.Count("briefing has changed") == 1 })
}
