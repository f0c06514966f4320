package worktree_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"muster/fault"
	"muster/internal/testkit/gitrepo"
	"muster/worktree"
)

func TestMain(m *testing.M) {
	gitrepo.Isolate()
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
