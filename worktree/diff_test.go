package worktree_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"muster/internal/testkit/gitrepo"
	"muster/worktree"
)

func TestDiffsLeaveOutResults(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	g.Commit("gone", "x\n")
	r, ctx := open(t, g), t.Context()
	w, agent, start := create(t, r, taskSpec(t))
	agent.Commit(".muster/results/r1.md", "result")
	changed, err := r.CodeChanged(ctx, start, w.Branch)
	ok(t, err)
	equal(t, "a result is a change", changed, false)

	agent.Git("mv", "README.md", ":a\tb.md")
	agent.Git("rm", "-q", "gone")
	agent.Commit("image", "\x00")
	agent.Write("draft", "1\n2\n")
	agent.Git("init", "-q", "empty-repository")
	ok(t, os.Chtimes(agent.Path("image"), time.Time{}, time.Unix(1, 0)))
	of := worktree.Range{Start: start, Tip: w.Branch, Live: w.Path}
	stats, err := r.Stat(ctx, of)
	ok(t, err)
	equal(t, "live", fmt.Sprint(stats), "[{:a\tb.md README.md R 0 0 false} {draft  A 2 0 false} {gone  D 0 1 false} {image  A 0 0 true}]")

	diff, err := r.Diff(ctx, of, 1<<20)
	ok(t, err)
	whole, cut := diff.Patch, diff.Truncated
	equal(t, "whole patch", !cut && strings.Contains(whole, "+++ b/draft\n") && !strings.Contains(whole, "result"), true)
	diff, err = r.Diff(ctx, of, 100)
	ok(t, err)
	equal(t, "files beside a cut patch", fmt.Sprint(diff.Files), fmt.Sprint(stats))
	part, cut := diff.Patch, diff.Truncated
	equal(t, "cut at a line", cut && len(part) <= 100 && strings.HasPrefix(whole, part) && strings.HasSuffix(part, "\n"), true)

	ok(t, os.RemoveAll(w.Path))
	stats, err = r.Stat(ctx, of)
	ok(t, err)
	equal(t, "files with the worktree gone", len(stats), 3)
	paths, err := r.ChangedPaths(ctx, start, w.Branch)
	ok(t, err)
	same(t, "paths", paths, ":a\tb.md", "README.md", "gone", "image")
}

func TestPatchIDFollowsTheChangeNotItsPlace(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	r := open(t, g)
	id := func(before, after string) string {
		start := g.Commit("f", before)
		id, err := r.PatchID(t.Context(), start, g.Commit("f", after))
		ok(t, err)
		return id
	}
	const body = "a\nb\nc\nd\n"
	first := id(body, body+"e\n")
	equal(t, "the same lower down", id("top\n"+body, "top\n"+body+"e\n"), first)
	equal(t, "indented is the same", id(body, body+"  e\n") == first, false)
	equal(t, "two binaries are the same", id(body, "\x001") == id(body, "\x002"), false)
}

func TestWatchingNeverTakesTheAgentsLock(t *testing.T) {
	t.Parallel()
	r := open(t, gitrepo.New(t))
	w, agent, start := create(t, r, taskSpec(t))
	stop, watched := make(chan struct{}), make(chan error, 1)
	go func() {
		for {
			_, err := r.Stat(t.Context(), worktree.Range{Start: start, Live: w.Path})
			if err == nil {
				_, err = r.Dirty(t.Context(), w.Path)
			}
			select {
			case <-stop:
			default:
				if err == nil {
					continue
				}
			}
			watched <- err
			return
		}
	}()
	for i := range 300 {
		agent.Write("README.md", fmt.Sprint(i))
		agent.Git("-c", "maintenance.auto=false", "commit", "-qam", "Step")
	}
	close(stop)
	ok(t, <-watched)
}
