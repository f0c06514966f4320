package e2e

import (
	"strings"
	"testing"

	"muster/internal/testkit/sandbox"
	"muster/internal/testkit/terminal"
)

func projectWithTests(t *testing.T) *sandbox.Sandbox {
	return sandbox.New(t, sandbox.WithFiles(map[string]string{"Makefile": "test:\n\ttest -e deps\n", "package-lock.json": "{}", ".gitignore": "deps\n"}))
}

// atTerminal runs a shell line at a terminal, answers each question that it is given, and returns all that was shown.
func atTerminal(t *testing.T, s *sandbox.Sandbox, line string, answers ...[2]string) string {
	t.Helper()
	term := terminal.Start(t, s.Cmd("sh", "-c", line+"; echo status $?"))
	for _, answer := range answers {
		term.AwaitOutput(answer[0])
		term.Send(answer[1] + "\r")
	}
	term.AwaitOutput("status 0")
	return term.Output()
}

func TestFirstRunOffersTheCheckAndTheSetup(t *testing.T) {
	t.Parallel()
	s := projectWithTests(t)
	atTerminal(t, s, "muster run First", [2]string{"[make test]", ""}, [2]string{"[npm ci]", "touch deps"})
	if list, _ := verdicts(s, "t1"); strings.Join(list, ", ") != "testing pass" {
		t.Errorf("the first run's verdicts are %q", list)
	}
	wantText(t, "the settings", s.Read(".muster/config.toml"), "make test", "touch deps")
	if out := atTerminal(t, s, "muster run Second"); strings.Contains(out, "[make test]") || strings.Contains(out, "trust") {
		t.Errorf("the second run showed:\n%s", out)
	}
}

func TestAnOfferThatIsDeclinedIsNotRepeated(t *testing.T) {
	t.Parallel()
	s := projectWithTests(t)
	atTerminal(t, s, "muster run First", [2]string{"[make test]", "no"}, [2]string{"[npm ci]", "n"})
	if wantText(t, "the second run", atTerminal(t, s, "muster run Second"), "unchecked"); s.Exists(".muster/config.toml") {
		t.Error("a setting was saved")
	}
}

func TestNothingIsOfferedWhereNobodyCanAnswer(t *testing.T) {
	t.Parallel()
	s := projectWithTests(t)
	wantText(t, "the warning", s.Muster("run", "No terminal").OK().Stderr, "the work will be unchecked; try `muster config set check 'make test'`")
	wantText(t, "the warning", s.Muster("run", "To merge", "--land", "merge").OK().Stderr, "nothing will land by itself; run `muster config set check 'make test'`")
	for _, line := range []string{"muster run --dry-run Dry", "CI=1 muster run Robot", "muster --json run Script", "set -m; muster run Background & wait $!"} {
		if out := atTerminal(t, s, line); strings.Contains(out, "[make test]") {
			t.Errorf("%s asked:\n%s", line, out)
		}
	}
}

func TestTheSessionNamesTheCheckThatItWouldOffer(t *testing.T) {
	t.Parallel()
	s := sessionBox(t, sandbox.WithFiles(map[string]string{"Makefile": "test:\n"}))
	term := openSession(t, s, 160, 40, "")
	term.Press(prefixKey, "a")
	term.Await("New task")
	term.Paste("Say hello")
	term.Press("Enter")
	term.Await("Confirmed: scripted has task t1. But the work will be unchecked", "make test")
}
