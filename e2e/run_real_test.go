package e2e

import (
	"strings"
	"testing"

	"muster/internal/api"
	"muster/internal/store/record"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
)

const shortGrace = "[limits]\ngrace = '200ms'"

func TestRealRunEditsTestsCommitsAndIsCorrected(t *testing.T) {
	t.Parallel()
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		s := sandbox.New(t, sandbox.WithCLI(cli), sandbox.WithSettings(`check = "go test ./..."`), sandbox.WithFiles(map[string]string{
			"go.mod":      "module sum\n\ngo 1.22\n",
			"sum.go":      "package sum\n\nfunc Sum(a, b int) int { return a - b }\n",
			"sum_test.go": "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n",
			"old.txt":     "old",
		}))
		run, _ := soleRun(t, s.JSON("run", "Mend Sum"+
			sandbox.Script("turn=1", "edit sum.go a - b => a + b", "rm old.txt", "write NEWS.md Mended", "sh go test ./...", "commit Mend Sum")+
			sandbox.Script("turn=2", "finish done Sum adds")).OK())
		wantOutcome(t, run, record.Done, "")
		if got := s.Git("diff", "--name-status", "main", "muster/t1", "--", ":!.muster"); got != "A\tNEWS.md\nD\told.txt\nM\tsum.go" {
			t.Errorf("the change is:\n%s", got)
		}
		seen := s.Model.Record()
		for _, result := range seen.Results {
			if result.Failed || strings.Contains(result.Input, "go test") && !strings.Contains(result.Output, "ok  ") {
				t.Errorf("%s %q gave: %s", result.Tool, result.Input, result.Output)
			}
		}
		if len(seen.Prompts) != 2 {
			t.Errorf("the model got the prompts %q", seen.Prompts)
		}
	})
}

func TestRealRunAtAPermissionPrompt(t *testing.T) {
	t.Parallel()
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		if cli.Kind == "pi" {
			t.Skip("pi has no permission prompts")
		}
		s := sandbox.New(t, sandbox.WithCLI(cli), sandbox.WithSettings(shortGrace),
			// By default claude has a model judge each call, which the mock cannot do.
			sandbox.WithSettings("[agents.claude.permissions]\nask = ['--permission-mode', 'default']"))
		out := s.JSON("run", "--permissions", "ask", "Ask first"+sandbox.Script("", "permission May I", "sleep 10m")).Exits(4)
		run, _ := soleRun(t, out)
		wantOutcome(t, run, record.Blocked, "permission")
		wantText(t, "the progress", out.Stderr, "permission", "muster attach r1")
		before := len(s.Model.Record().Results)
		s.Eventually("the command has run", func() bool {
			// codex holds its prompt back while keys come, and ignores them while it is new.
			if strings.Contains(s.Muster("agent", "read", "r1").OK().Stdout, "1. Yes") {
				s.Muster("agent", "send-keys", "r1", "Enter").OK()
			}
			return len(s.Model.Record().Results) > before
		})
		s.Eventually("the run goes on", func() bool { return s.JSON("collect", "r1").Field("run.outcome") == "running" })
	})
}

func TestRealRunAtTheTrustDialog(t *testing.T) {
	t.Parallel()
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		if cli.Name == "pi0" {
			t.Skip("pi 0.73 has no trust dialog")
		}
		s := sandbox.New(t, sandbox.WithUntrustingCLI(cli), sandbox.WithSettings(shortGrace), sandbox.WithFiles(map[string]string{".pi/settings.json": "{}"}))
		run, _ := soleRun(t, s.JSON("run", "Before trust").Exits(4))
		if wantOutcome(t, run, record.Blocked, "dialog"); len(s.Model.Record().Prompts) != 0 {
			t.Fatal("a prompt got past the dialog")
		}
		s.Muster("trust").OK()
		if cli.Kind == "claude" { // it has no per-launch way, so muster still stops
			s.JSON("retry", "t1", "--wait").Exits(4)
			return
		}
		s.JSON("retry", "t1", "--wait").OK()
	})
}

func TestRealRunInterruptedThenResumed(t *testing.T) {
	t.Parallel()
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		s := sandbox.New(t, sandbox.WithCLI(cli))
		s.JSON("dispatch", "Take long"+sandbox.Script("turn=1", "stream 10m")).OK()
		s.Muster("pane", "wait-output", "r1", "--regex", "word").OK()
		s.Muster("agent", "send-keys", "r1", "esc").OK()
		run := sandbox.Result[api.RunResult](s.JSON("wait", "r1").Exits(1)).Run
		if wantOutcome(t, run, record.Incomplete, "no_result"); len(s.Model.Record().Prompts) != 1 {
			t.Fatalf("the agent was nagged: %q", s.Model.Record().Prompts)
		}
		// Only a conversation that holds the first turn gets past the script's first block.
		s.JSON("agent", "stop", "r1").OK()
		if again := sandbox.Result[api.RunResult](s.JSON("retry", "t1", "--wait").OK()).Run; run.Session == "" || again.Session != run.Session {
			t.Errorf("the conversation was %q, and is now %q", run.Session, again.Session)
		}
	})
}

func TestRealRunAtAnAPIError(t *testing.T) {
	t.Parallel()
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		s := sandbox.New(t, sandbox.WithCLI(cli))
		run, _ := soleRun(t, s.JSON("run", "Fail"+sandbox.Script("", "error request")).Exits(1))
		wantOutcome(t, run, record.Errored, "api_error")
		wantText(t, "the next step", run.Hint, "muster retry t1")
	})
}

func TestRealRunNotLoggedIn(t *testing.T) {
	t.Parallel()
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		s := sandbox.New(t, sandbox.WithCLI(cli), sandbox.WithSettings(shortGrace))
		out := s.JSON("run", "Fail"+sandbox.Script("", "error auth"))
		run, _ := soleRun(t, out)
		if out.Status == 0 || run.Reason != "auth" {
			t.Fatalf("unexpected report:\n%s", out)
		}
		wantText(t, "the next step", run.Hint, "log in")
	})
}
