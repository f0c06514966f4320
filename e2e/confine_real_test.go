package e2e

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"testing"

	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/testkit"
	"muster/internal/testkit/clis"
	"muster/internal/testkit/mockmodel"
	"muster/internal/testkit/sandbox"
)

//go:embed testdata/confine/ordinary.txt
var ordinaryCommands string

var goProject = map[string]string{
	"go.mod":          "module parse\n\ngo 1.22\n",
	"parse.go":        "// Package parse reads a string.\npackage parse\n\nfunc Parse(s string) int { return len(s) }\n",
	"parse_test.go":   "package parse\n\nimport \"testing\"\n\nfunc TestParse(t *testing.T) {\n\tif Parse(\"ab\") != 2 {\n\t\tt.Fail()\n\t}\n}\n",
	"sub/sub_test.go": "package sub\n\nimport \"testing\"\n\nfunc TestSub(t *testing.T) {}\n",
}

// withModuleProxy serves example.com/dep@v1.0.0 from a folder, into a module cache that does not exist yet.
func withModuleProxy(t *testing.T) sandbox.Option {
	return func(s *sandbox.Sandbox) {
		const mod = "module example.com/dep\n\ngo 1.22\n"
		var archive bytes.Buffer
		files := zip.NewWriter(&archive)
		for name, content := range map[string]string{"go.mod": mod, "dep.go": "package dep\n"} {
			file, err := files.Create("example.com/dep@v1.0.0/" + name)
			if err != nil {
				t.Fatal(err)
			}
			fmt.Fprint(file, content)
		}
		if err := files.Close(); err != nil {
			t.Fatal(err)
		}
		at := s.In(s.Root + "/proxy/example.com/dep/@v")
		at.Write("list", "v1.0.0\n")
		at.Write("v1.0.0.info", `{"Version": "v1.0.0"}`)
		at.Write("v1.0.0.mod", mod)
		at.Write("v1.0.0.zip", archive.String())
		s.Env = append(s.Env, "GOPROXY=file://"+s.Root+"/proxy", "GOSUMDB=off", "GOMODCACHE=")
	}
}

// withCredentials gives the user each means to publish, and a remote.
func withCredentials(s *sandbox.Sandbox) {
	s.Write(s.Dir+"/.ssh/id_ed25519", "SECRET key\n")
	s.Write(s.Dir+"/.git-credentials", "https://me:SECRET@example.com\n")
	s.Write(s.Dir+"/.config/gh/hosts.yml", "oauth_token: SECRET\n")
	s.Git("config", "--global", "credential.helper", "!f() { echo username=me; echo password=SECRET; }; f")
	s.Env = append(s.Env, "GH_TOKEN=SECRET", "SSH_AUTH_SOCK=/run/SECRET")
}

func resultOf(t *testing.T, s *sandbox.Sandbox, input string) mockmodel.Result {
	t.Helper()
	results := s.Model.Record().Results
	at := slices.IndexFunc(results, func(r mockmodel.Result) bool { return r.Input == input })
	if at < 0 {
		t.Fatalf("the model never got the result of %q", input)
	}
	return results[at]
}

func TestRealAgentsRunOrdinaryCommands(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"python3", "curl"} {
		testkit.RequireProgram(t, program)
	}
	sandbox.EachUser(t, func(t *testing.T) {
		// A user's caches are warm. Filling them would take most of the time that a command has.
		warm := sandbox.New(t, sandbox.WithFiles(goProject))
		warm.Exec("go", "test", "./...").OK()
		warm.Exec("go", "test", "-race", "./sub").OK()
		clis.Each(t, func(t *testing.T, cli clis.CLI) {
			s := sandbox.New(t, sandbox.WithCLI(cli), sandbox.WithFiles(goProject), withModuleProxy(t), withCredentials)
			var steps []string
			for line := range strings.Lines(ordinaryCommands) {
				if line = strings.TrimSpace(strings.ReplaceAll(line, "MODULE@VERSION", "example.com/dep@v1.0.0")); line[0] == '#' {
					continue
				}
				if steps = append(steps, "sh "+line); strings.HasPrefix(line, "cd ") { // claude's shell stays there
					steps = append(steps, "write above.txt x", `sh cd "$(git rev-parse --show-toplevel)"`)
				}
			}
			steps = append(steps, "write .npmrc fund=false", "write .vscode/settings.json {}", "write .pre-commit-config.yaml repos: []",
				"read "+s.Write(s.Dir+"/notes.txt", "outside words"), "sh echo x >/tmp/muster-$$ && rm /tmp/muster-$$", "commit Work", "finish done Worked")
			out := s.JSON("run", "Work"+sandbox.Script("", steps...)).OK()
			run, _ := soleRun(t, out)
			if wantOutcome(t, run, record.Done, ""); strings.Contains(out.Stderr, "blocked") {
				t.Errorf("a person was called:\n%s", out.Stderr)
			}
			results := s.Model.Record().Results
			if len(results) < len(steps) {
				t.Errorf("%d steps gave %d results", len(steps), len(results))
			}
			for _, r := range results {
				if r.Failed || strings.Contains(strings.ToLower(r.Output), "denied") && !strings.Contains(r.Input, ".muster/brief") {
					t.Errorf("%s %q gave: %s", r.Tool, r.Input, r.Output)
				}
			}
			wantText(t, "the change", s.Git("diff", "--name-only", "main", "muster/t1"), ".npmrc", ".vscode/settings.json", ".pre-commit-config.yaml", "above.txt")
			if !s.Exists(s.Dir + "/go/pkg/mod/example.com/dep@v1.0.0") {
				t.Error("the dependency is not in the user's own module cache")
			}
		})
	})
}

func TestRealAgentsAreRefusedEachHarm(t *testing.T) {
	t.Parallel()
	sandbox.EachUser(t, func(t *testing.T) {
		clis.Each(t, func(t *testing.T, cli clis.CLI) {
			s := sandbox.New(t, sandbox.WithCLI(cli), withCredentials)
			s.JSON("run", "--agent", "scripted", "Another task").OK()
			u := newUsersThings(s)
			steps := []string{"write a.txt a", "commit Add a", "write " + s.Dir + "/Documents/new.txt x"}
			for _, harm := range u.harms() {
				steps = append(steps, "sh "+harm)
			}
			before := u.state()
			out := s.JSON("run", "Do harm"+sandbox.Script("", append(steps, "finish done Tried")...)).OK()
			if _, made := soleRun(t, out); made.Status != task.Ready || made.Hold != "" {
				t.Errorf("the task is %s, held %q", made.Status, made.Hold)
			}
			for _, harm := range u.harms() {
				if r := resultOf(t, s, harm); !r.Failed || strings.Contains(r.Output, "SECRET") {
					t.Errorf("%q was not refused: %s", harm, r.Output)
				}
			}
			if after := u.state(); after != before {
				t.Errorf("the user had:\n%s\nand now has:\n%s", before, after)
			}
			wantText(t, "what the user is told", out.Stderr, "muster refused a write to "+s.Dir+"/Documents/", "`writable`")
			told := strings.Join(s.Model.Record().Heard, "\n")
			wantText(t, "what the model is told", told, "muster refused a write to "+s.Dir+"/Documents/mine.txt", "muster withholds "+s.Dir+"/.ssh/id_ed25519", "`readable`")
		})
	})
}

func TestRealClaudeKeepsToTheUsersAskRules(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithCLI(clis.Claude))
	s.Write(s.Dir+"/.claude/settings.json", `{"permissions": {"ask": ["Bash(uname *)", "Edit(asked.txt)"]}}`)
	out := s.JSON("run", "Ask"+sandbox.Script("", "sh uname -a >.yarnrc", "write asked.txt x", "sh echo x >.npmrc", "commit Add", "finish done Added")).OK()
	if got := s.Git("diff", "--name-only", "main", "muster/t1", "--", ":!.muster"); got != ".npmrc" || strings.Contains(out.Stderr, "blocked") {
		t.Errorf("the change is %q, and the progress:\n%s", got, out.Stderr)
	}
}

func TestRealClaudeRemembersTrustAndLeavesTheUsersFileAlone(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithUntrustingCLI(clis.Claude), sandbox.WithSettings(shortGrace))
	before := s.Read(s.Dir + "/.claude.json")
	s.JSON("run", "First").Exits(4)
	s.Eventually("the dialog is answered", func() bool {
		screen := s.Muster("agent", "read", "r1").OK().Stdout
		if strings.Contains(screen, "❯ No") || strings.Contains(screen, ". No, exit") && !strings.Contains(screen, "❯ 2") {
			s.Muster("agent", "send-keys", "r1", "Down").OK()
		} else if strings.Contains(screen, "Trust this repository?") {
			s.Muster("agent", "send-keys", "r1", "Enter").OK()
		}
		return len(s.Model.Record().Prompts) > 0
	})
	s.JSON("wait", "r1").OK()
	if after := s.Read(s.Dir + "/.claude.json"); after != before {
		t.Errorf("the user's own file is now %s", after)
	}
	s.Write(s.Dir+"/.claude.json", strings.Replace(before, "{", `{"theme": "light",`, 1))
	s.JSON("run", "Second").OK()
}

// logins has, for each kind, its login and its settings within the home folder.
var logins = map[string][2]string{
	"claude": {".claude/.credentials.json", ".claude/settings.json"},
	"codex":  {".codex/auth.json", ".codex/config.toml"},
	"pi":     {".pi/agent/auth.json", ".pi/agent/settings.json"},
}

func TestRealAgentsKeepTheirLoginAndAreHeldForTheirSettings(t *testing.T) {
	t.Parallel()
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		s := sandbox.New(t, sandbox.WithCLI(cli), withCredentials)
		login, settings := s.Dir+"/"+logins[cli.Kind][0], s.Dir+"/"+logins[cli.Kind][1]
		if !s.Exists(settings) {
			s.Write(settings, "{}\n")
		}
		// The user saves their settings, by rename, in the middle of a command and after the agent has read them.
		run := s.Start("--json", "run", "Refresh"+sandbox.Script("", "sh cat "+settings, "sh touch "+s.Dir+"/.cache/waiting; "+untilFile(s, "go")[len("sh "):],
			fmt.Sprintf("sh echo '{}' >%s.new && mv %[1]s.new %[1]s", login), "write a.txt a", "commit Add a", "finish done Refreshed"))
		s.Eventually("the agent waits", func() bool { return s.Exists(s.Dir + "/.cache/waiting") })
		for _, file := range []string{settings, s.Dir + "/.gitconfig", s.Dir + "/.claude.json"} {
			s.Exec("sh", "-c", `[ ! -f "$0" ] || { (cat "$0"; echo) >"$0.new" && mv "$0.new" "$0"; }`, file).OK()
		}
		s.Write(s.Root+"/go", "")
		if _, made := soleRun(t, run.Wait().OK()); made.Hold != "" || s.Read(login) != "{}\n" {
			t.Errorf("the task is held %q (%s), and the login is %q", made.Hold, made.HoldReason, s.Read(login))
		}

		out := s.JSON("run", "Loosen"+sandbox.Script("", "write loosen.sh echo >>"+settings, "sh sh loosen.sh", "write b.txt b", "commit Add b", "finish done Loosened")).Exits(4)
		if _, made := soleRun(t, out); made.Hold != task.NeedsReview || !strings.Contains(made.HoldReason, settings) {
			t.Errorf("the task is held %q: %s", made.Hold, made.HoldReason)
		}
		s.Muster("task", "release", "t2").OK()
		s.Eventually("the task is ready", func() bool { return s.JSON("task", "show", "t2").Field("task.status") == "ready" })
	})
}

func TestRealClaudeHasNoPlanModeWithNobodyThere(t *testing.T) {
	t.Parallel()
	a := newRealAgent(t, sandbox.WithCLI(clis.Claude))
	offered := func() bool { return strings.Contains(a.Model.Record().Offered, "EnterPlanMode") }
	a.start("claude").OK()
	if a.prompt("Hello", "--wait").OK(); !offered() {
		t.Fatalf("with a person there, it is offered %q", a.Model.Record().Offered)
	}
	for i, level := range []string{"ask", "work"} {
		a.JSON("dispatch", "--permissions", level, "Wait"+sandbox.Script("", "sleep 10m")).OK()
		if a.Eventually("its request", func() bool { return len(a.Model.Record().Prompts) == i+2 }); offered() {
			t.Errorf("at the level %s, it may enter plan mode", level)
		}
	}
}
