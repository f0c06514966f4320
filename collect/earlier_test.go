package collect_test

import (
	"slices"
	"testing"

	"muster/collect"
	"muster/internal/testkit/gitrepo"
)

func TestANewTurnHasNoResultYet(t *testing.T) {
	r := start(t, gitrepo.New(t))
	follows := func(last, want int) {
		t.Helper()
		next, err := collect.NextTurn(t.Context(), r.repo, r.want.Branch, "r1", last)
		if ok(t, err); next != want {
			t.Fatalf("turn %d follows %d, want %d", next, last, want)
		}
	}
	follows(0, 1)
	ok(t, r.finish(collect.Nothing, ""))
	follows(1, 2)
	follows(0, 2)
}

func TestRunsAreFoundByTheirRefsAndTheirFiles(t *testing.T) {
	r := start(t, gitrepo.New(t))
	ok(t, r.finish(collect.Nothing, ""))
	ok(t, r.repo.Pin(t.Context(), collect.RunRefs+"r7", "main"))
	ids, err := collect.Runs(t.Context(), r.repo)
	ok(t, err)
	if slices.Sort(ids); !slices.Equal(ids, []string{"r1", "r7"}) {
		t.Fatalf("found %q", ids)
	}
}
