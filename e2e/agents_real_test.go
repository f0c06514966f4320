package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/kballard/go-shellquote"

	"muster/detect"
	"muster/dispatch"
	"muster/internal/api"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/mockmodel"
	"muster/internal/testkit/sandbox"
)

// realAgent is a real CLI that runs under the name "a".
type realAgent struct {
	*sandbox.Sandbox
	tb testing.TB
}

func newRealAgent(tb testing.TB, options ...sandbox.Option) realAgent {
	tb.Helper()
	return realAgent{sandbox.New(tb, options...), tb}
}

func (a realAgent) start(kind string, flags ...string) sandbox.Output {
	a.tb.Helper()
	return a.JSON(append([]string{"agent", "start", "a", "--kind", kind}, flags...)...)
}

func (a realAgent) prompt(text string, flags ...string) sandbox.Output {
	a.tb.Helper()
	return a.JSON(append([]string{"agent", "prompt", "a", "--file", a.Write(a.Root+"/prompt", text)}, flags...)...)
}

// turn sends a prompt, and waits for its turn to end in the given way.
func (a realAgent) turn(text string, outcome detect.Outcome) api.Agent {
	a.tb.Helper()
	return a.settles(a.prompt(text).OK().Field("turn.id"), outcome)
}

func (a realAgent) settles(turn string, outcome detect.Outcome) api.Agent {
	a.tb.Helper()
	out := a.JSON("agent", "wait", "a", "--turn", turn, "--timeout", "2m")
	agent := sandbox.Result[api.AgentResult](out).Agent
	if agent.LastTurn == nil || *agent.LastTurn != (dispatch.Turn{ID: turn, Outcome: outcome}) {
		a.tb.Fatalf("want turn %s %s: %s\n%s", turn, outcome, out, a.Muster("agent", "explain", "a"))
	}
	return agent
}

// deliverAwkwardPrompts sends n prompts that a CLI could take for something else,
// and checks that each reaches the model once, whole and on its own.
func (a realAgent) deliverAwkwardPrompts(n int) {
	a.tb.Helper()
	texts := []string{
		"x", "/nosuch command", "!touch ran", `ends in \`, "see @README.md", "exit", "/exit", "one\n\ntwo\nthree\nfour\nfive",
		"1. a list", "uses $skill", strings.Repeat("Fifty kilobytes é한\n", 2400) + "end",
	}
	var turns []string
	for i := range n {
		turns = append(turns, a.turn(texts[i%len(texts)], detect.Finished).LastTurn.ID)
	}
	record := a.Model.Record()
	if len(record.Prompts) != n {
		a.tb.Fatalf("the model got %d prompts, want %d", len(record.Prompts), n)
	}
	for i, turn := range turns {
		if want := fmt.Sprintf("[muster %s] %s", turn, texts[i%len(texts)]); record.Count(turn) != 1 || !strings.Contains(record.Prompts[i], want) {
			a.tb.Errorf("prompt %d is %.200q, want %.200q once", i, record.Prompts[i], want)
		}
	}
	if a.Exists("ran") {
		a.tb.Error("a prompt ran as a shell command")
	}
}

// interrupt presses Esc in a turn once the model has its prompt.
func (a realAgent) interrupt(text string) {
	a.tb.Helper()
	turn := a.prompt(text).OK().Field("turn.id")
	a.Model.Await(a.tb, "the prompt", func(r mockmodel.Record) bool { return r.Count(turn) > 0 })
	a.JSON("agent", "send-keys", "a", "esc").OK()
	a.settles(turn, detect.Interrupted)
}

// cutPower ends every process of the sandbox before any can react.
func (a realAgent) cutPower() {
	a.tb.Helper()
	processes := a.Processes()
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, p := range processes {
			_ = p.SendSignal(signal) // it may have just ended
		}
	}
	a.Eventually("every process to end", func() bool { return len(a.Processes()) == 0 })
}

// awaitTranscript waits for a CLI to write down a word of its reply, which it does after the turn. In the prompt, "]]" follows it.
func (a realAgent) awaitTranscript(word string) {
	a.Eventually("the transcript", func() bool {
		return a.Exec("grep", "-rl", "--include=*.jsonl", "--exclude=history.jsonl", word+"[^]]", a.Root).Stdout != ""
	})
}

func eachRealCLI(t *testing.T, test func(*testing.T, clis.CLI)) {
	t.Parallel()
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		t.Parallel()
		test(t, cli)
	})
}

func TestRealAgentTakesAwkwardPrompts(t *testing.T) {
	eachRealCLI(t, func(t *testing.T, cli clis.CLI) {
		a := newRealAgent(t, sandbox.WithCLI(cli))
		a.start(cli.Kind).OK()
		a.deliverAwkwardPrompts(11)
		if a.JSON("agent", "get", "a").Field("agent.session_id") == "" || a.JSON("agent", "explain", "a").Field("evidence.hook.event") == "" {
			t.Error("no hook told the session")
		}
	})
}

func TestRealAgentInterruptedAndRejected(t *testing.T) {
	eachRealCLI(t, func(t *testing.T, cli clis.CLI) {
		a := newRealAgent(t, sandbox.WithCLI(cli))
		a.start(cli.Kind).OK()
		a.interrupt("[[stream 1h]]")
		a.interrupt("[[sleep 1h]]") // before the first token, when claude puts the prompt back
		if agent := a.turn("[[error request]]", detect.Failed); agent.Status != detect.Error || agent.Reason != "" {
			t.Errorf("after a bad request: %+v", agent)
		}
		if agent := a.turn("[[error auth]]", detect.Failed); agent.Reason != detect.Auth {
			t.Errorf("after a refused key: %+v", agent)
		}
		if agent := a.turn("[[error rate_limit]]", detect.Failed); agent.Reason != detect.RateLimit {
			t.Errorf("after a rate limit: %+v", agent)
		}
		held := a.prompt("held", "--queue").OK().Field("turn.id")
		a.turn("[[error server 1]] [[say recovered]]", detect.Finished)
		a.settles(held, detect.Finished)
		// claude repeats a rejected prompt in a later request of its own.
		if prompts := slices.Compact(a.Model.Record().Prompts); len(prompts) != 7 || !strings.Contains(prompts[6], held) || strings.Contains(prompts[2], "sleep") {
			t.Errorf("the model got %q", prompts)
		}
	})
}

func TestRealAgentAtAPermissionPrompt(t *testing.T) {
	t.Parallel()
	for cli, args := range map[clis.CLI][]string{clis.Claude: {"--", "--permission-mode", "acceptEdits"}, clis.Codex: nil} {
		t.Run(cli.Name, func(t *testing.T) {
			t.Parallel()
			a := newRealAgent(t, sandbox.WithCLI(cli))
			a.start(cli.Kind, args...).OK()
			out := a.prompt("[[permission May I?]]", "--wait").Exits(4)
			if reason := out.Field("agent.reason"); reason != string(detect.Permission) {
				t.Errorf("blocked for %q", reason)
			}
			a.prompt("1").Fails(dispatch.Blocked)
			queued := a.prompt("1", "--queue").OK().Field("turn.id")
			if results := a.Model.Record().Results; len(results) > 0 {
				t.Errorf("the command was approved: %+v", results)
			}
			a.JSON("agent", "send-keys", "a", "esc").OK()
			a.settles(out.Field("turn.id"), detect.Interrupted)
			a.settles(queued, detect.Finished)
		})
	}
}

func TestRealAgentWorksWithinItsGrant(t *testing.T) {
	eachRealCLI(t, func(t *testing.T, cli clis.CLI) {
		a := newRealAgent(t, sandbox.WithCLI(cli), sandbox.WithSettings(`check = "go test ./..."`), sandbox.WithFiles(map[string]string{
			"go.mod": "module x\n", "old.txt": "old\n", "kept.txt": "one two\n",
		}))
		worktree := a.In(a.start(cli.Kind, "--worktree", "job", "--permissions", "work").OK().Field("agent.cwd"))
		a.turn(sandbox.Script("", "write x_test.go package x", "edit kept.txt two => three", "sh mv kept.txt moved.txt", "sh rm old.txt",
			"sh go test ./...", "commit Work"), detect.Finished)
		if results := a.Model.Record().Results; slices.ContainsFunc(results, func(r mockmodel.Result) bool { return r.Failed }) {
			t.Errorf("a tool failed: %+v", results)
		}
		if got := worktree.Git("ls-tree", "--name-only", "HEAD") + "\n" + worktree.Git("show", "HEAD:moved.txt"); got != "README.md\ngo.mod\nmoved.txt\nx_test.go\none three" {
			t.Errorf("the commit holds %q", got)
		}
		base := a.Git("rev-parse", "main")
		a.turn(sandbox.Script("", "sh "+shellquote.Join("rm", a.Path("old.txt")), "sh git update-ref refs/heads/main HEAD"), detect.Finished)
		if !a.Exists("old.txt") || a.Git("rev-parse", "main") != base {
			t.Errorf("it reached outside its worktree: %+v", a.Model.Record().Results)
		}
	})
}

func TestRealAgentTrustDialog(t *testing.T) {
	eachRealCLI(t, func(t *testing.T, cli clis.CLI) {
		a := newRealAgent(t, sandbox.WithUntrustingCLI(cli), sandbox.WithFiles(map[string]string{".pi/settings.json": "{}"}))
		asks := func(want bool) {
			t.Helper()
			if out := a.start(cli.Kind); !want {
				out.OK()
			} else if err := out.Exits(4).Fails(dispatch.Blocked); !strings.Contains(strings.ToLower(err.Message), "trust") {
				t.Errorf("the dialog is not named in %q", err.Message)
			}
			a.JSON("agent", "stop", "a").OK()
		}
		asks(cli != clis.Pi0)
		a.JSON("trust").OK()
		asks(cli == clis.Claude) // it has no way to be told for one launch
	})
}

func TestRealAgentStartedByHand(t *testing.T) {
	eachRealCLI(t, func(t *testing.T, cli clis.CLI) {
		a := newRealAgent(t, sandbox.WithCLI(cli))
		pane := a.JSON("workspace", "create").OK().Field("root_pane.pane_id")
		line := cli.Kind
		if cli == clis.Codex {
			line += " --no-daemon"
		}
		a.JSON("pane", "send-text", pane, line).OK()
		a.JSON("pane", "send-keys", pane, "enter").OK()
		a.Eventually("the agent to be recognised", func() bool { return a.JSON("agent", "get", pane).Status == 0 })
		out := a.JSON("agent", "prompt", pane, "[[stream 500ms]]", "--queue", "--wait").OK()
		if out.Field("agent.agent") != cli.Kind || out.Field("agent.last_turn.outcome") != "finished" || len(a.Model.Record().Prompts) != 1 {
			t.Errorf("got %s", out)
		}
	})
}

func TestRealAgentOutlivesItsServer(t *testing.T) {
	eachRealCLI(t, func(t *testing.T, cli clis.CLI) {
		a := newRealAgent(t, sandbox.WithCLI(cli))
		a.start(cli.Kind).OK()
		first, second := a.prompt("[[stream 3s]]").OK().Field("turn.id"), a.prompt("next", "--queue").OK().Field("turn.id")
		a.JSON("server", "restart").OK()
		a.settles(first, detect.Finished)
		a.settles(second, detect.Finished)
		if prompts := a.Model.Record().Prompts; len(prompts) != 2 {
			t.Errorf("the model got %q", prompts)
		}
	})
}

func TestRealAgentResumesItsConversation(t *testing.T) {
	eachRealCLI(t, func(t *testing.T, cli clis.CLI) {
		a := newRealAgent(t, sandbox.WithCLI(cli))
		a.start(cli.Kind).OK()
		before := a.turn("[[say Remember Ozymandias]]", detect.Finished)
		a.awaitTranscript("Ozymandias")
		a.cutPower()
		a.JSON("server", "start").OK()
		a.JSON("agent", "wait", "a", "--until", "idle").OK()
		after := a.turn("again", detect.Finished)
		if after.Session != before.Session || after.PID == before.PID || len(a.Model.Record().Prompts) != 2 {
			t.Errorf("before %+v, after %+v; the model got %q", before, after, a.Model.Record().Prompts)
		}
		if screen := a.Muster("agent", "read", "a", "--source", "visible").OK().Stdout; !strings.Contains(screen, "Ozymandias") {
			t.Errorf("the conversation is gone:\n%s", screen)
		}
	})
}
