package board

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"muster/fault"
	"muster/internal/board/task"
	"muster/internal/testkit/gitrepo"
	"muster/worktree"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	gitrepo.Isolate()
	goleak.VerifyTestMain(m)
}

// fixture is an open board whose changes can be waited for.
type fixture struct {
	*Board
	t       testing.TB
	git     *gitrepo.Repo
	changes chan struct{}
}

func open(t testing.TB, git *gitrepo.Repo) *fixture {
	t.Helper()
	f := &fixture{t: t, git: git, changes: make(chan struct{}, 1)}
	repo, err := worktree.Open(t.Context(), git.Dir)
	f.ok(err)
	f.Board, err = Open(t.Context(), repo, Options{OnChange: func() { signal(f.changes) }})
	f.ok(err)
	t.Cleanup(func() { f.ok(f.Close()) })
	return f
}

func (f *fixture) ok(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) fails(err error, code fault.Code, text string) {
	f.t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), text) {
		f.t.Fatalf("got %v, want %s with %q", err, code, text)
	}
}

func (f *fixture) add(titles ...string) {
	f.t.Helper()
	tasks := make([]task.Task, len(titles))
	for i, title := range titles {
		tasks[i].Title = title
	}
	_, err := f.Add(tasks...)
	f.ok(err)
}

func (f *fixture) move(id string, to task.Status) {
	f.t.Helper()
	_, err := f.Update(id, func(t *task.Task) error { t.Status = to; return nil })
	f.ok(err)
}

func (f *fixture) edit(name, content string) { f.git.Write(worktree.BoardDir+"/"+name, content) }

// listing is "id:title:status" for each task, or the error.
func (f *fixture) listing() string {
	tasks, err := f.Tasks()
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, t := range tasks {
		parts = append(parts, fmt.Sprintf("%s:%s:%s", t.ID, t.Title, t.Status))
	}
	return strings.Join(parts, " ")
}

func (f *fixture) lists(want string) {
	f.t.Helper()
	if got := f.listing(); got != want {
		f.t.Fatalf("board is %q, want %q", got, want)
	}
}

// comesToList waits on OnChange alone.
func (f *fixture) comesToList(want string) {
	f.t.Helper()
	for timeout := time.After(30 * time.Second); f.listing() != want; {
		select {
		case <-f.changes:
		case <-timeout:
			f.t.Fatalf("board is %q, want %q", f.listing(), want)
		}
	}
}

func (f *fixture) eventually(what string, holds func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatal("never happened: " + what)
		}
	}
}

func (f *fixture) branchHas(name, text string) bool {
	content, err := f.git.Try("show", "muster-board:"+name)
	return err == nil && strings.Contains(content, text)
}

func TestReadsAndRefusedWritesCreateNothing(t *testing.T) {
	f := open(t, gitrepo.New(t))
	f.lists("")
	_, err := f.Add(task.Task{Title: " \n"})
	f.fails(err, task.Invalid, "title")
	f.ok(f.Try(func(tx *Tx) error { _, err := tx.Add(task.Task{Title: "a"}); return err }))
	f.ok(f.Close())
	if exists(f.git.Path(".muster")) || f.git.Git("branch", "--list", "muster-board") != "" || f.Foreign() {
		t.Fatal("a board was created")
	}
}

func TestWritesReachAnOrphanBranchAndLeaveTheUserAlone(t *testing.T) {
	for name, prepare := range map[string]func(testing.TB) *gitrepo.Repo{
		"plain":      func(t testing.TB) *gitrepo.Repo { return gitrepo.New(t) },
		"no commits": func(t testing.TB) *gitrepo.Repo { return gitrepo.Empty(t) },
		"sha256":     func(t testing.TB) *gitrepo.Repo { return gitrepo.New(t, "--object-format=sha256") },
		"hostile settings": func(t testing.TB) *gitrepo.Repo {
			git := gitrepo.New(t)
			git.Git("sparse-checkout", "set", "src")
			git.Git("config", "commit.gpgsign", "true")
			git.Git("config", "core.autocrlf", "true")
			for _, hook := range []string{"pre-commit", "post-checkout", "reference-transaction"} {
				git.Hook(hook, "exit 1")
			}
			return git
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := open(t, prepare(t))
			f.add("one", "two")
			f.move("t2", task.Active)
			f.ok(f.Close())
			tip := f.git.Git("rev-parse", "muster-board")
			if !f.branchHas("tasks/t2.md", "status: active") || f.branchHas("README.md", "") {
				t.Error("the branch does not hold just the board")
			}
			if status := f.git.Status() + gitrepo.At(t, f.Dir()).Status(); status != "" {
				t.Errorf("git status shows %s", status)
			}
			f = open(t, f.git)
			f.lists("t1:one:planned t2:two:active")
			f.ok(f.Close())
			if f.Foreign() || f.git.Git("rev-parse", "muster-board") != tip {
				t.Error("reopening changed the board")
			}
		})
	}
}

func TestIDsAreNeverReused(t *testing.T) {
	f := open(t, gitrepo.New(t))
	f.add("one", "two")
	f.ok(f.Remove("t2"))
	f.add("three")
	f.edit("tasks/t10.md", "ten")
	f.ok(f.Close())
	f.ok(os.Remove(f.Path("t10")))
	f = open(t, f.git)
	f.add("eleven")
	f.lists("t1:one:planned t3:three:planned t11:eleven:planned")
}

func TestReferencesAreValidated(t *testing.T) {
	f := open(t, gitrepo.New(t))
	_, err := f.Add(task.Task{Title: "a"}, task.Task{Title: "b", After: task.IDs{"t1", "t1"}}, task.Task{Title: "c", After: task.IDs{"t2"}})
	f.ok(err)
	_, err = f.Add(task.Task{Title: "fine"}, task.Task{Title: "d", After: task.IDs{"../x"}})
	f.fails(err, task.NotFound, "../x")
	_, err = f.Add(task.Task{Title: "d", Epic: "nope"})
	f.fails(err, task.EpicNotFound, "nope")
	_, err = f.Update("t1", func(t *task.Task) error { t.After = task.IDs{"t3"}; return nil })
	f.fails(err, task.Cyclic, "t1 → t3 → t2 → t1")
	_, err = f.Update("t1", func(t *task.Task) error { t.Hold = "later"; return nil })
	f.fails(err, task.Invalid, "later")
	f.fails(f.Remove("t2"), InUse, "t3 comes after t2")
	f.move("t1", task.Cancelled)
	_, err = f.Update("t1", func(t *task.Task) error { t.Status = task.Active; return nil })
	f.fails(err, task.InvalidMove, "cancelled")
	f.lists("t1:a:cancelled t2:b:planned t3:c:planned")
	f.ok(f.Remove("t2", "t3"))
	f.lists("t1:a:cancelled")
}

func TestAHandMadeCycleStopsNoOtherWrite(t *testing.T) {
	f := open(t, gitrepo.New(t))
	f.add("a", "b")
	f.edit("tasks/t1.md", "---\nafter: t1, gone\n---\n# a")
	f.move("t1", task.Icebox)
	_, err := f.Add(task.Task{Title: "c", After: task.IDs{"t2"}})
	f.ok(err)
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	f := open(t, gitrepo.New(t))
	f.add("counter")
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 10 {
				_, added := f.Add(task.Task{Title: "x"})
				_, updated := f.Update("t1", func(t *task.Task) error { t.Priority++; return nil })
				if err := errors.Join(added, updated); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	f.ok(f.Close())
	tasks, err := open(t, f.git.Clone()).Tasks()
	if err != nil || len(tasks) != 81 || tasks[0].Priority != 80 {
		t.Fatalf("%d tasks, %v", len(tasks), err)
	}
}

func TestEpics(t *testing.T) {
	f := open(t, gitrepo.New(t))
	for _, want := range []string{"full-text-search", "full-text-search-2"} {
		e, err := batched(f.Board, func(tx *Tx) (task.Epic, error) {
			return tx.AddEpic(task.Epic{Title: "Full-text search", Description: "## Why\n\nNotes get lost."})
		})
		if f.ok(err); e.ID != want || e.Description != "## Why\n\nNotes get lost." {
			t.Fatalf("got %+v, want %s", e, want)
		}
	}
	added, err := f.Add(task.Task{Title: "a", Epic: "full-text SEARCH", Status: task.Active})
	f.ok(err)
	_, err = f.ArchiveEpic(added[0].Epic, true)
	f.fails(err, InUse, "open tasks")
	f.move("t1", task.Done)
	_, err = f.ArchiveEpic("full-text-search", true)
	f.ok(err)
	e, err := f.Epic("full-text-search")
	if f.ok(err); !e.Archived || e.Status != task.Done || e.Done != 1 {
		t.Fatalf("got %+v", e)
	}
}

func TestDocs(t *testing.T) {
	f := open(t, gitrepo.New(t))
	for _, name := range []string{"questions/10.md", "questions/2.md", "questions/3.md", "BRIEF.md"} {
		f.ok(f.SetDoc(name, "---\ntext of "+name))
	}
	f.ok(f.SetDoc("questions/3.md", ""))
	if diff := cmp.Diff([]string{"questions/2.md", "questions/10.md"}, f.Docs("questions")); diff != "" {
		t.Error(diff)
	}
	for _, name := range []string{"../x.md", "tasks/t1.md", "Tasks/t1.md", ".git", "a/b/c.md", "board.md", "/x.md"} {
		f.fails(f.SetDoc(name, "x"), fault.Usage, name)
	}
	f.edit("questions/2.md", "answered\r\n")
	f.eventually("the answer is read", func() bool { text, _ := f.Doc("questions/2.md"); return text == "answered\n" })
	f.ok(f.Flush(t.Context()))
	if !f.branchHas("BRIEF.md", "text of BRIEF.md") || f.branchHas("questions/3.md", "") {
		t.Error("the branch lacks the documents")
	}
}

func TestResultsShareNoMemoryWithTheBoard(t *testing.T) {
	f := open(t, gitrepo.New(t))
	added, err := f.Add(task.Task{Title: "a", Files: []string{"a.go"}})
	f.ok(err)
	tasks, err := f.Tasks()
	f.ok(err)
	added[0].Files[0], tasks[0].Files[0] = "x", "y"
	if got, _ := f.Task("t1"); got.Files[0] != "a.go" {
		t.Fatal(got.Files)
	}
}
