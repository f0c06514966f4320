package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"muster/fault"
	"muster/internal/testkit/sandbox"
	"muster/internal/testkit/terminal"
)

func TestInitNeverOverwrites(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s = s.In(s.Root + "/My Project")
	s.Write("goals.md", "\ufeffBuild it\r\n")
	s.Write(".gitignore", "mine\n")
	s.Write(".env", "secret")
	s.JSON("init", "x", "--template", "cobol").Exits(2)
	s.JSON("init", " ").Exits(2)
	if s.Exists(".git") {
		t.Fatal("a refused init made a repository")
	}
	wantText(t, "the output", s.Muster("init", "--file", "goals.md", "--template", "go-cli").OK().Stdout, "kept     .gitignore", "first task: t1")
	if files := s.Git("ls-files"); files != ".muster/config.toml\ngo.mod\nmain.go\nmain_test.go" || s.Read(".gitignore") != "mine\n" {
		t.Errorf("it committed %q", files)
	}
	wantText(t, "go.mod", s.Read("go.mod"), "module my-project")

	s.Muster("init", "Something else").OK()
	if brief := s.Read(".muster/board/BRIEF.md"); brief != "Build it\n" || s.JSON("task", "list").Field("tasks.length") != "1" || s.Exists("check.sh") {
		t.Errorf("a second init changed things; the brief is %q", brief)
	}
}

func TestInitWithNoBriefLeavesNoFailingCheck(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s = s.In(s.Root + "/empty")
	s.Muster("init").OK()
	s.Muster("run", "Say hello").OK()
	if out := s.JSON("init", "Build it").OK(); out.Field("check") != "sh check.sh" || out.Field("task.id") != "t2" {
		t.Errorf("a later brief gives %s", out)
	}
}

func TestInitAdoptsWhatHasCode(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithFiles(map[string]string{"package.json": `{"scripts": {"test": "jest"}}`, "package-lock.json": "{}"}))
	head := s.Git("rev-parse", "HEAD")
	s.JSON("init", "--template", "go-cli").Fails(fault.Usage)
	term := terminal.Start(t, s.Cmd("muster", "init", "Keep it fast"))
	for _, step := range [][2]string{{"Agent [scripted]", ""}, {"[npm test]", "make check"}, {"[npm ci]", ""}, {"land? [ask]", "pr"}} {
		term.AwaitOutput(step[0])
		term.Send(step[1] + "\r")
	}
	term.AwaitOutput("Next:")
	for key, want := range map[string]string{"check": "make check", "setup": "npm ci", "land": "pr"} {
		if out := s.Muster("config", "get", key).OK(); out.Stdout != want+"\n" || out.Stderr != "" {
			t.Errorf("%s: %s", key, out)
		}
	}
	if s.Git("rev-parse", "HEAD") != head || s.JSON("task", "list").Field("tasks.length") != "0" {
		t.Error("adopting made a commit or a task")
	}

	s.Muster("config", "set", "check", "make test").OK()
	wantText(t, "the settings", s.Read(".muster/config.toml"), "nothing lands by itself.\ncheck = \"make test\"\n")
	s.JSON("config", "set", "chek", "x").Fails("invalid_settings")
	wantText(t, "a run's own attempt", s.Exec("env", "MUSTER_RUN=r1", "muster", "config", "set", "check", "true").Exits(1).Stderr, "needs_person")
	wantText(t, "all the settings", s.Muster("config").OK().Stdout, "[fleet]", "make test")
}

func TestEachTemplatePassesItsOwnCheck(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	for template, program := range map[string]string{"go-cli": "go", "python-cli": "python3", "node-cli": "node", "static-site": "node"} {
		project := s.In(s.Root + "/" + template)
		check := project.JSON("init", "Build it", "--template", template).OK().Field("check")
		project.Muster("server", "stop").OK()
		if _, err := exec.LookPath(program); err != nil {
			t.Logf("%s is not checked, as there is no %s", template, program)
			continue
		}
		// With the test's own toolchains and their warm caches.
		cmd := exec.CommandContext(t.Context(), "sh", "-c", check)
		cmd.Dir = project.Path(".")
		if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "Ran 0 tests") || strings.Contains(string(out), "tests 0") {
			t.Errorf("%s: %v\n%s", template, err, out)
		}
		if left := project.Git("status", "--short"); left != "" {
			t.Errorf("%s leaves %s", template, left)
		}
	}
}
