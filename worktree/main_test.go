package worktree_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/fault"
	"muster/internal/testkit/gitrepo"
	"muster/worktree"
)

func TestMain(m *testing.M) {
	gitrepo.Isolate()
	if step := os.Getenv("CRASH_STEP"); step != "" {
		os.Exit(runStep(step, os.Args[1], os.Args[2]))
	}
	os.Exit(m.Run())
}

func open(t testing.TB, g *gitrepo.Repo) *worktree.Repo {
	t.Helper()
	r, err := worktree.Open(t.Context(), g.Dir)
	ok(t, err)
	return r
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s = %#v, want %#v", what, got, want)
	}
}

func same(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s = %q, want %q", what, got, want)
	}
}

// fails checks an error's code, and that its message or hint has each of the words.
func fails(t *testing.T, err error, code fault.Code, words ...string) {
	t.Helper()
	if !fault.Is(err, code) {
		t.Fatalf("error = %v, want code %s", err, code)
	}
	for _, word := range words {
		if f := fault.From(err); !strings.Contains(f.Message+" "+f.Hint, word) {
			t.Fatalf("%q (%s) does not mention %q", f.Message, f.Hint, word)
		}
	}
}

// named returns the files that end an error's message.
func named(err error) []string {
	return strings.Split(regexp.MustCompile(`^.*(: | conflict in )`).ReplaceAllString(fault.From(err).Message, ""), ", ")
}

func taskSpec(t testing.TB) worktree.Spec {
	t.Helper()
	return worktree.Spec{Path: filepath.Join(gitrepo.TempDir(t), "my tâche", "t1"), Branch: "muster/t1", Start: "main"}
}

// create returns a new worktree, as muster and as an agent see it, and its start commit.
func create(t *testing.T, r *worktree.Repo, spec worktree.Spec) (worktree.Worktree, *gitrepo.Repo, string) {
	t.Helper()
	w, start, err := r.Create(t.Context(), spec)
	ok(t, err)
	return w, gitrepo.At(t, w.Path), start
}

// branch commits one file on a new branch from main, and returns to main.
func branch(g *gitrepo.Repo, name, file, content string) string {
	g.Git("switch", "-qc", name, "main")
	defer g.Git("switch", "-q", "main")
	return g.Commit(file, content)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Errorf("gave up waiting until %s", what)
			return
		}
	}
}
