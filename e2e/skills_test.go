package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/internal/testkit/sandbox"
	"muster/internal/testkit/shown"
	"muster/skills"
)

// followSkill runs each of a skill's shell blocks, in order, as an agent in a pane would.
// setTheScene is called before each, to bring about what its text assumes.
func followSkill(t *testing.T, s *sandbox.Sandbox, name string, env []string, setTheScene func(block string)) {
	t.Helper()
	for _, code := range shown.CodeIn(t, "skills/"+name+"/SKILL.md") {
		if code.Language == "sh" {
			setTheScene(code.Text)
			cmd := s.Cmd("sh", "-exc", code.Text)
			cmd.Env = append(cmd.Env, env...)
			s.StartCmd(cmd).Wait().OK()
		}
	}
}

func TestSkillOrchestrate(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	followSkill(t, s, "muster-orchestrate", paneVariables(s, newShellPane(s)), func(block string) {
		if strings.Contains(block, "agent get") {
			s.JSON("agent", "prompt", "helper", "[[ask Tabs?]]", "--wait").Exits(4)
		}
	})
	if waited := s.Read(s.Getenv("TMPDIR") + "/r1.json"); !strings.Contains(waited, `"outcome":"done"`) {
		t.Errorf("the background wait gave %s", waited)
	}
	s.JSON("agent", "get", "helper").Fails("agent_not_found")
}

func TestSkillFinish(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	saved := s.Mark("brief")
	s.JSON("dispatch", "Work"+sandbox.Script("", "sh echo $MUSTER_BRIEF >"+saved+".new; mv "+saved+".new "+saved, "sleep 1h")).OK()
	s.Eventually("the agent's turn", func() bool { return s.Exists(saved) })
	tree := s.In(s.JSON("collect", "r1").Field("run.worktree"))
	followSkill(t, tree, "muster-finish", []string{"MUSTER_BRIEF=" + strings.TrimSpace(s.Read(saved))}, func(block string) {
		if strings.Contains(block, "git commit") {
			tree.Write("version.go", "package main\n")
		}
	})
	if log := s.Git("log", "-p", "muster/t1", "--", ".muster/results"); !strings.Contains(log, "Added --version") || !strings.Contains(log, "git tag?") {
		t.Errorf("the branch lacks a result:\n%s", log)
	}
}

func TestSkillBoard(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	followSkill(t, s, "muster-board", paneVariables(s, newShellPane(s)), func(string) {})
	if got := s.JSON("task", "list", "--status", "ready").Field("tasks.length"); got != "2" {
		t.Errorf("%s tasks are ready", got)
	}
}

func TestSkillLand(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t, sandbox.WithSettings("land = \"merge\"\ncheck = \"true\""))
	pane := newShellPane(s)
	me := callerIn(s, pane)
	me("run", "Export"+sandbox.Script("", "sh date +%N$$ >>export.txt", "commit Export", "finish done Exported"), "--land", "ask").OK()
	me("run", "Spare", "--land", "ask").OK()
	followSkill(t, s, "muster-land", paneVariables(s, pane), func(string) {})
	if strings.Count(s.Read("export.txt"), "\n") != 2 || s.JSON("task", "show", "t2").Field("task.status") != "cancelled" {
		t.Error("want both turns of t1 landed, and t2 given up")
	}
}

func TestSkillsInstall(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	listed := sandbox.Result[struct{ Skills []skills.Skill }](s.JSON("skills", "list").OK()).Skills
	var names []string
	for _, skill := range listed {
		if names = append(names, skill.Name); skill.Description == "" || len(skill.Description) > 1024 {
			t.Errorf("%s has a description of %d bytes", skill.Name, len(skill.Description))
		}
	}
	if want := []string{"muster-board", "muster-finish", "muster-land", "muster-orchestrate"}; !slices.Equal(names, want) {
		t.Fatalf("the skills are %v; each needs a test that follows it", names)
	}

	s.In("deep").JSON("skills", "install").OK()
	const board, land = ".claude/skills/muster-board/SKILL.md", ".agents/skills/muster-land/SKILL.md"
	if text := s.Muster("skills", "show", "land").OK().Stdout; !strings.HasPrefix(text, "---\nname: muster-land\n") || !strings.HasPrefix(s.Read(land), text) {
		t.Error("the installed skill is not the one shown")
	}
	if again := s.JSON("skills", "install").OK().Stdout; strings.Contains(again, `"written":true`) {
		t.Errorf("installing again wrote: %s", again)
	}

	edited := s.Read(land) + "My own rule.\n"
	s.Write(land, edited)
	s.Exec("rm", board).OK()
	s.JSON("skills", "install").Fails(skills.Edited)
	s.JSON("skills", "install", "board", "../x").Fails(skills.NotFound)
	if s.Read(land) != edited || s.Exists(board) {
		t.Error("a refused install changed something")
	}
	s.JSON("skills", "install", "--force").OK()
	s.In(s.Root).JSON("skills", "install", "board", "--global").OK()
	if s.Read(land) == edited || !s.Exists(s.Dir+"/"+board) || s.Exists(s.Dir+"/"+land) {
		t.Error("--force or --global did not do as asked")
	}
}

// TestShownCommandsRun runs each page's examples in order, in a fresh repository. They may
// name what does not exist there, so the test asks only for success or a proper refusal.
func TestShownCommandsRun(t *testing.T) {
	t.Parallel()
	// These need a terminal or another machine, or serve until they are stopped. They have tests of their own.
	cannotRun := regexp.MustCompile(`^$|^(attach|demo|web|fleet (start|run)|mcp$)|--host|--follow|--watch| -f\b|\$|\bsleep\b`)
	for _, page := range shown.Pages(t) {
		commands := slices.DeleteFunc(shown.Commands(t, page), func(c shown.Command) bool {
			return c.Inline || c.Synopsis() || cannotRun.MatchString(c.Text)
		})
		if len(commands) == 0 || strings.HasPrefix(page, "skills/") {
			continue
		}
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			s := sandbox.New(t)
			for _, c := range commands {
				// A wait for what an example never brings about is cut short.
				line := regexp.MustCompile(`--timeout[ =]\S+`).ReplaceAllString(c.Text, "--timeout 3s")
				out := s.Exec("sh", "-c", "exec muster --json "+line)
				if out.Status < 0 || out.Status > 4 || regexp.MustCompile(`"code":"internal"|goroutine \d+|--help`+"`").MatchString(out.Stderr) {
					t.Errorf("%s: %s", c.Where, out)
				}
			}
		})
	}
}
