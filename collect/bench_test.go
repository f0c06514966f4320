package collect_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"muster/collect"
	"muster/internal/testkit/gitrepo"
	"muster/worktree"
)

// BenchmarkRun is all the git of one run in a repository of 1,000 files.
func BenchmarkRun(b *testing.B) {
	g, ctx := gitrepo.New(b), b.Context()
	for i := range 1000 {
		g.Write(fmt.Sprintf("d%d/f%d", i%30, i), fmt.Sprint(i))
	}
	g.Git("add", ".")
	g.Git("commit", "-qm", "Add files")
	repo, err := worktree.Open(ctx, g.Dir)
	ok(b, err)
	spec := worktree.Spec{Path: filepath.Join(b.TempDir(), "work"), Start: "main"}
	for i := 0; b.Loop(); i++ {
		spec.Branch = fmt.Sprint("muster/t", i)
		w, first, err := repo.Create(ctx, spec)
		ok(b, err)
		_, err = collect.WriteBrief(w, collect.Ticket{Run: "r1"}, "")
		ok(b, err)
		gitrepo.At(b, w.Path).Commit("work", spec.Branch)
		_, err = collect.Finish(ctx, w.Path, collect.Result{Status: collect.Done, Summary: "Did it"})
		ok(b, err)
		_, err = collect.Read(ctx, repo, collect.Want{Run: "r1", Branch: w.Branch, Start: first, Worktree: w.Path})
		ok(b, err)
		merge, err := repo.Merge(ctx, first, w.Branch, "Land")
		ok(b, err)
		ok(b, repo.Advance(ctx, "main", first, merge))
		ok(b, repo.Remove(ctx, w))
	}
}
