package worktree_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"muster/internal/testkit/gitrepo"
	"muster/worktree"
)

// The live diff looks only where its scan points, and from an index that it kept. After each
// step it must still say what a diff says once everything is committed.
func TestLiveDiffMissesNothing(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	for _, name := range []string{"a/b/text", "same size", "becomes folder", "moved", "[glob]*", "run.sh"} {
		g.Write(name, name+"\none\ntwo\n")
	}
	g.Write("a.bin", "\x00one")
	g.Git("add", ".")
	g.Git("commit", "-qm", "Add files")
	r, ctx := open(t, g), t.Context()
	w, agent, start := create(t, r, taskSpec(t))
	for _, step := range []struct {
		name string
		do   func()
	}{
		{"nothing", func() {}},
		{"an edit of the same size", func() { agent.Write("same size", "same size\nONE\ntwo\n") }},
		{"a commit", func() { agent.Git("commit", "-qam", "Edit") }},
		{"a touch", func() { ok(t, os.Chtimes(agent.Path("a.bin"), time.Time{}, time.Unix(1, 0))) }},
		{"a binary's commit", func() { agent.Commit("a.bin", "\x00two") }},
		{"a binary put back", func() { agent.Write("a.bin", "\x00one") }},
		{"an odd name", func() { agent.Write("[glob]*", "x\n"); agent.Write(":new\nline", "y\n") }},
		{"a move outside git", func() { ok(t, os.Rename(agent.Path("moved"), agent.Path("a/moved"))) }},
		{"a mode", func() { ok(t, os.Chmod(agent.Path("run.sh"), 0o755)) }},
		{"a file unstaged", func() { agent.Git("rm", "-q", "--cached", "a/b/text") }},
		{"a folder for a file", func() { ok(t, os.Remove(agent.Path("becomes folder"))); agent.Write("becomes folder/in", "z\n") }},
		{"many in folders", func() {
			for n := range 40 {
				agent.Write(fmt.Sprintf("deep/%d/%d", n%3, n), fmt.Sprintln(n))
			}
		}},
		{"many at the top", func() {
			for n := range 30 {
				agent.Write(fmt.Sprint("top", n), fmt.Sprintln(-n))
			}
		}},
	} {
		step.do()
		live, err := r.Diff(ctx, worktree.Range{Start: start, Live: w.Path}, 1<<20)
		ok(t, err)
		all := r.Git().In(w.Path).WithVars("GIT_INDEX_FILE=" + filepath.Join(t.TempDir(), "index"))
		_, err = all.Run(ctx, "add", "--all")
		ok(t, err)
		tree, err := all.Run(ctx, "write-tree")
		ok(t, err)
		want, err := r.Diff(ctx, worktree.Range{Start: start, Tip: tree}, 1<<20)
		ok(t, err)
		equal(t, "after "+step.name, fmt.Sprint(live), fmt.Sprint(want))
	}
}

func TestARefreshedIndexIsKeptUntilItsWorktreeGoes(t *testing.T) {
	t.Parallel()
	r, ctx := open(t, gitrepo.New(t)), t.Context()
	w, agent, start := create(t, r, taskSpec(t))
	changed := func() string {
		stats, err := r.Stat(ctx, worktree.Range{Start: start, Live: w.Path})
		ok(t, err)
		return fmt.Sprint(stats)
	}
	kept := func() []string {
		files, err := filepath.Glob(filepath.Join(r.CommonDir, "muster/indexes/*/*"))
		ok(t, err)
		return files
	}
	ok(t, os.Chtimes(agent.Path("README.md"), time.Time{}, time.Unix(1, 0)))
	equal(t, "after a touch", changed(), "[]")
	equal(t, "kept", len(kept()), 1)
	ok(t, os.WriteFile(kept()[0], []byte(strings.Repeat("spoiled", 20)), 0o600))
	agent.Write("new", "x\n")
	equal(t, "with the kept index spoiled", changed(), "[{new  A 1 0 false}]")
	agent.Commit("new", "x\n")
	ok(t, r.Remove(ctx, w))
	same(t, "kept after removal", kept())
}

func TestLiveDiffSeesEditsInASubmodule(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	g.Git("-c", "protocol.file.allow=always", "submodule", "-q", "add", gitrepo.New(t).Dir, "lib")
	g.Git("commit", "-qm", "Add a submodule")
	r := open(t, g)
	w, agent, start := create(t, r, taskSpec(t))
	of := worktree.Range{Start: start, Live: w.Path}
	diff, err := r.Diff(t.Context(), of, 1<<20)
	ok(t, err)
	equal(t, "files at first", len(diff.Files), 0)
	agent.Write("lib/README.md", "edited\n")
	diff, err = r.Diff(t.Context(), of, 1<<20)
	ok(t, err)
	equal(t, "the edit is listed and shown", len(diff.Files) == 1 && strings.Contains(diff.Patch, "-dirty"), true)
}
