package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"muster/internal/api"
	"muster/internal/board"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
)

func (p planBox) list() []task.Task {
	p.tb.Helper()
	return sandbox.Result[api.Tasks](p.JSON("task", "list", "--all").OK()).Tasks
}

func TestBoardTakesAndCommitsHandEdits(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Old title", "")
	file := p.show("t1").Path
	p.Write(file, strings.Replace(p.Read(file), "Old title", "New title", 1))
	p.Write(".muster/board/tasks/mine.md", "\ufeff---\r\nstatus: legal\r\n---\r\n# By hand\r\n")
	p.Eventually("both edits to be committed", func() bool {
		return p.Exec("git", "grep", "--all-match", "-q", "New title", "muster-board").Status == 0 &&
			p.Exec("git", "cat-file", "-e", "muster-board:tasks/mine.md").Status == 0
	})
	p.same("the title", p.show("t1").Task.Title, "New title")
	next := p.JSON("task", "next")
	p.same("who an unknown status waits for", next.Field("task.id")+" "+next.Field("owner"), "mine person")
	p.same("status", p.Git("status", "--porcelain"), "")

	good := p.Read(file)
	p.Write(file, "---\nafter: [\n---\n# Broken\n")
	p.Eventually("the error", func() bool { return p.Muster("task", "list").Status != 0 })
	p.has(p.JSON("task", "list").Fails(board.Corrupt).Message, "t1.md")
	p.Muster("server", "stop").OK()
	p.JSON("task", "next").Fails(board.Corrupt)
	p.Write(file, good)
	p.Eventually("the board", func() bool { return p.Muster("task", "list").Status == 0 })
	p.same("tasks", len(p.list()), 2)
}

func TestBoardLosesNothingToConcurrentWriters(t *testing.T) {
	p := newPlanBox(t, "")
	var steps []string
	var writers []*sandbox.Process
	for i := range 8 {
		steps = append(steps, "--step", fmt.Sprint("Step ", i))
		writers = append(writers, p.Start("task", "add", fmt.Sprint("Task ", i)))
	}
	id := p.add("Shared", "", steps...)
	for i := range 8 {
		writers = append(writers, p.Start("task", "edit", id, "--tick", fmt.Sprint(i+1)))
	}
	for _, writer := range writers {
		writer.Wait().OK()
	}
	signalAll(t, syscall.SIGKILL, liveServer(p.Sandbox).PID) // with no panes, only a client starts the next
	p.Eventually("the next server", func() bool { return p.Muster("task", "list").Status == 0 })
	p.same("tasks", len(p.list()), 9)
	p.same("ticked steps", strings.Count(p.Muster("task", "show", id).OK().Stdout, "[x]"), 8)
}

func TestBoardComesWithACloneButItsCommandsNeedTrust(t *testing.T) {
	p := newPlanBox(t, "")
	p.add("Work", "", "--check", "touch $MARKS/ran")
	p.Muster("server", "stop").OK()
	p.Git("clone", "-q", p.Repo, p.Root+"/clone")
	clone := planBox{p.In(p.Root + "/clone"), t}
	p.same("the title", clone.show("t1").Task.Title, "Work")
	clone.JSON("run", "--all").Fails(config.Untrusted)
	p.same("its command ran", p.Exists(p.Mark("ran")), false)
	clone.Muster("trust").OK()
	clone.runAll(0)
	p.same("its command ran", p.Exists(p.Mark("ran")), true)
}

func TestBoardImportsEachFormOnceHoweverItIsSaved(t *testing.T) {
	saves := map[string]func(string) string{
		"crlf and bom": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"stars":        func(text string) string { return strings.ReplaceAll(text, "\n- ", "\n* ") },
	}
	samples := testkit.Root() + "/internal/board/plan/testdata/"
	for name, count := range map[string]int{"waves.md": 5, "roadmap.md": 5, "PLANS.md": 6, "tasks.md": 5} {
		t.Run(name, func(t *testing.T) {
			p := newPlanBox(t, "")
			text, err := os.ReadFile(samples + name)
			p.same("reading", err, nil)
			p.Muster("import", p.Write(name, string(text))).OK()
			p.same("tasks", len(p.list()), count)
			first := p.Muster("task", "list", "--all").Stdout
			for how, save := range saves {
				p.Muster("import", p.Write(name, save(string(text)))).OK()
				p.same(how, p.Muster("task", "list", "--all").Stdout, first)
			}
		})
	}
	for _, name := range []string{"backlog", "kanbango"} {
		t.Run(name, func(t *testing.T) {
			p := newPlanBox(t, "")
			found := sandbox.Result[api.Imported](p.JSON("import", samples+name).OK()).Tasks
			p.Muster("import", samples+name).OK()
			if got := len(p.list()); got != len(found) || got < 2 {
				t.Errorf("%d tasks were found, and the board has %d", len(found), got)
			}
		})
	}
}
