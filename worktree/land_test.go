package worktree_test

import (
	"os"
	"testing"

	"muster/fault"
	"muster/internal/testkit/gitrepo"
	"muster/worktree"
)

func merge(t *testing.T, r *worktree.Repo, tip string) string {
	t.Helper()
	commit, err := r.Merge(t.Context(), "main", tip, "Land "+tip)
	ok(t, err)
	return commit
}

func TestMergeHasTwoParentsAndNoResults(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	g.Commit(".muster/config.toml", "")
	r, base := open(t, g), g.Head()
	tip := branch(g, "task", ".muster/results/r1.md", "one")
	equal(t, "parents", g.Git("log", "-1", "--format=%P %s", merge(t, r, "task")), base+" "+tip+" Land task")

	g.Commit(".muster/results/r1.md", "another")
	equal(t, "tree", g.Git("ls-tree", "-r", "--name-only", merge(t, r, "task")), ".muster/config.toml\nREADME.md")
	equal(t, "merging an ancestor", merge(t, r, base), g.Head())

	branch(g, "clash", "é b.txt", "theirs")
	g.Commit("é b.txt", "ours")
	_, err := r.Merge(t.Context(), "main", "clash", "Land")
	fails(t, err, worktree.Conflict, "é b.txt")
	same(t, "files", named(err), "é b.txt")

	g.Git("config", "commit.gpgSign", "true")
	g.Git("config", "gpg.program", "false")
	_, err = r.Merge(t.Context(), "main", "task", "Land")
	fails(t, err, worktree.GitFailed, "sign")
}

func TestLanded(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	r := open(t, g)
	for _, name := range []string{"merged", "squashed", "open", "clash"} {
		branch(g, name, name, "work")
	}
	g.Git("merge", "-q", "merged")
	g.Commit("squashed", "work")
	g.Commit("clash", "other")
	g.Git("switch", "-q", "squashed")
	g.Commit(".muster/results/r1.md", "")
	for name, want := range map[string]bool{"merged": true, "squashed": true, "open": false, "clash": false} {
		got, err := r.Landed(t.Context(), name, "main")
		ok(t, err)
		equal(t, name+" has landed", got, want)
	}
}

func TestScratchIsExactlyTheCommitPlusBuildOutput(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	g.Commit(".gitignore", "build/\n")
	r, path := open(t, g), taskSpec(t).Path
	one, two := branch(g, "one", "one", ""), branch(g, "two", "two", "")
	scratch := gitrepo.At(t, path)
	ok(t, r.Scratch(t.Context(), path, one))
	scratch.Git("switch", "-q", "one")
	for _, file := range []string{"build/cache", "litter", "README.md"} {
		scratch.Write(file, "left by a check")
	}
	ok(t, r.Scratch(t.Context(), path, two))
	equal(t, "HEAD", scratch.Head(), two)
	equal(t, "status", scratch.Status(), "")
	equal(t, "cache", scratch.Read("build/cache"), "left by a check")
	equal(t, "the branch that the check was on", g.Git("rev-parse", "one"), one)

	ok(t, os.RemoveAll(path))
	ok(t, r.Scratch(t.Context(), path, one))
	equal(t, "made again", exists(scratch.Path("one")), true)

	g.Git("worktree", "add", "-q", "--detach", path+"-users")
	fails(t, r.Scratch(t.Context(), path+"-users", two), worktree.PathTaken)
}

func TestAdvanceOnlyFromTheCheckedCommit(t *testing.T) {
	t.Parallel()
	for _, checkedOut := range []string{"main", "other"} {
		g := gitrepo.New(t)
		r, ctx, old := open(t, g), t.Context(), g.Head()
		branch(g, "a", "a", "")
		branch(g, "b", "b", "")
		a, stale := merge(t, r, "a"), merge(t, r, "b")
		g.Git("switch", "-qC", checkedOut)
		g.Write("README.md", "an edit that is not in the way")

		ok(t, r.Advance(ctx, "main", old, a))
		fails(t, r.Advance(ctx, "main", old, stale), worktree.BaseMoved)
		fails(t, r.Advance(ctx, "main", a, stale), fault.Internal, "drop")
		b := merge(t, r, "b")
		ok(t, r.Advance(ctx, "main", a, b))
		ok(t, r.Advance(ctx, "main", old, a))
		equal(t, "main", g.Git("rev-parse", "main"), b)
		equal(t, "the file is checked out", exists(g.Path("b")), checkedOut == "main")
		equal(t, "status", g.Status(), " M README.md")
	}
}

func TestAdvanceNamesTheUsersFilesInTheWay(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"README.md", "untracked", "ignored", "dir"} {
		g := gitrepo.New(t)
		old := g.Commit(".gitignore", "ignored\n")
		g.Git("config", "merge.autoStash", "true")
		g.Git("switch", "-qc", "task")
		for _, theirs := range []string{"README.md", "untracked", "ignored", "dir/file"} {
			g.Commit(theirs, "theirs")
		}
		g.Git("switch", "-q", "main")
		g.Write(file, "mine")
		g.Write("unrelated", "")
		r := open(t, g)
		err := r.Advance(t.Context(), "main", old, merge(t, r, "task"))
		fails(t, err, worktree.EditsInTheWay, file)
		same(t, "files", named(err), file)
		equal(t, "the user's file", g.Read(file), "mine")
		equal(t, "main", g.Head(), old)
	}
}

func TestAdvanceHoldsWhileTheBaseIsBusy(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	branch(g, "task", "task", "")
	branch(g, "clash", "f", "theirs")
	r, old := open(t, g), g.Commit("f", "ours")
	next := merge(t, r, "task")
	for _, operation := range []string{"rebase", "merge"} {
		_, err := g.Try(operation, "clash")
		equal(t, operation+" stopped", err != nil, true)
		fails(t, r.Advance(t.Context(), "main", old, next), worktree.BaseBusy, operation)
		equal(t, "main", g.Git("rev-parse", "main"), old)
		g.Git(operation, "--abort")
	}
	g.Write(".git/index.lock", "")
	fails(t, r.Advance(t.Context(), "main", old, next), worktree.GitLocked, "index.lock")
	ok(t, os.Remove(g.Path(".git/index.lock")))
	ok(t, r.Advance(t.Context(), "main", old, next))
}

func TestStartMergeLeavesConflictsForAnAgent(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	r, ctx := open(t, g), t.Context()
	w, agent, _ := create(t, r, taskSpec(t))
	agent.Commit("f", "theirs\n")
	base := g.Commit("other", "")
	agent.Write("draft", "")
	_, err := r.StartMerge(ctx, w, "main", "Merge main")
	fails(t, err, worktree.Uncommitted, "draft")
	ok(t, os.Remove(agent.Path("draft")))
	files, err := r.StartMerge(ctx, w, "main", "Merge main")
	ok(t, err)
	same(t, "conflicts", files)
	equal(t, "merged", agent.Git("rev-parse", "HEAD^2"), base)

	g.Commit("f", "ours\n")
	for range 2 {
		files, err = r.StartMerge(ctx, w, "main", "Merge main")
		ok(t, err)
		same(t, "conflicts", files, "f")
	}
	equal(t, "unfinished", w.Unfinished(), "merge")

	// Saved with its markers, the conflict must not count as resolved.
	_, err = r.SaveWork(ctx, w, "Save")
	ok(t, err)
	equal(t, "status", agent.Status(), "")
	_, err = r.Merge(ctx, "main", w.Branch, "Land")
	fails(t, err, worktree.Conflict)
}

func TestAPullRequestBranchIsPushedWithoutResultsOrForce(t *testing.T) {
	t.Parallel()
	origin := gitrepo.New(t)
	_, err := open(t, origin).Upstream(t.Context(), "main")
	fails(t, err, worktree.NoRemote)
	origin = origin.Clone("--bare")
	g := origin.Clone("--origin=up")
	r, ctx := open(t, g), t.Context()
	w, agent, _ := create(t, r, taskSpec(t))
	agent.Commit("work", "")
	agent.Commit(".muster/results/r1.md", "")
	tip, err := r.StripResults(ctx, w)
	ok(t, err)
	again, err := r.StripResults(ctx, w)
	ok(t, err)
	equal(t, "stripping twice", again, tip)
	equal(t, "status", agent.Status(), "")

	g.Git("branch", "-q", "--track", "local", "up/main")
	to, err := r.Upstream(ctx, "local")
	ok(t, err)
	equal(t, "upstream", to, worktree.RemoteBranch{Remote: "up", Branch: "main"})
	to, err = r.Upstream(ctx, w.Branch)
	ok(t, err)
	ok(t, r.Push(ctx, w.Branch, to))
	equal(t, "pushed", origin.Git("ls-tree", "-r", "--name-only", w.Branch), "README.md\nwork")

	agent.Git("commit", "-q", "--amend", "-m", "Rewritten")
	fails(t, r.Push(ctx, w.Branch, to), worktree.PushRejected)
	fails(t, r.Push(ctx, w.Branch, worktree.RemoteBranch{Remote: "--force", Branch: "main"}), worktree.NoRemote)
	equal(t, "the remote's tip", origin.Git("rev-parse", w.Branch), tip)
}

func TestAdvanceRunsHooksAndKeepsItsLockFromThem(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	r, from := open(t, g), g.Git("rev-parse", "main")
	hook := func(name, script string) {
		g.Write(".git/hooks/"+name, "#!/bin/sh\n"+script+"\n")
		ok(t, os.Chmod(g.Path(".git/hooks/"+name), 0o755))
	}
	to := branch(g, "work", "new", "x\n")
	hook("post-merge", `{ cat new; echo "$1"; (true <&3) 2>/dev/null && echo locked; } >.git/seen; exit 1`)
	hook("reference-transaction", "exit 1")
	fails(t, r.Advance(t.Context(), "main", from, to), worktree.GitFailed, "hook")
	ok(t, os.Remove(g.Path(".git/hooks/reference-transaction")))
	ok(t, r.Advance(t.Context(), "main", from, to))
	equal(t, "what the hook saw", g.Read(".git/seen"), "x\n0\n")
}
