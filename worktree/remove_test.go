package worktree_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/testkit/gitrepo"
	"muster/worktree"
)

// withSubmodule makes a repository that has lib as a submodule.
func withSubmodule(t *testing.T, lib *gitrepo.Repo) *gitrepo.Repo {
	t.Helper()
	g := gitrepo.New(t)
	g.Git("-c", "protocol.file.allow=always", "submodule", "add", lib.Dir, "lib")
	g.Git("-c", "protocol.file.allow=always", "submodule", "update", "--init", "--recursive")
	g.Git("commit", "-qm", "Add lib")
	return g
}

func commitInside(sub *gitrepo.Repo, file string) string {
	sub.Git("config", "user.name", "Test")
	sub.Git("config", "user.email", "test@example.com")
	return sub.Commit(file, file)
}

func TestRemoveRefusesToLoseWork(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	g.Commit(".gitignore", "build/\n")
	g.Git("config", "status.showUntrackedFiles", "no")
	r, ctx := open(t, g), t.Context()
	w, agent, _ := create(t, r, taskSpec(t))
	agent.Write("build/out", "")
	agent.Write("dir/untracked", "")
	agent.Write("README.md", "edited")
	err := r.Remove(ctx, w)
	fails(t, err, worktree.Uncommitted, "dir/untracked")
	same(t, "files", named(err), "README.md", "dir/untracked")

	for _, hook := range []string{"pre-commit", "prepare-commit-msg", "reference-transaction"} {
		g.Hook(hook, "exit 1")
	}
	saved, err := r.SaveWork(ctx, w, "Save")
	ok(t, err)
	again, err := r.SaveWork(ctx, w, "Save")
	ok(t, err)
	equal(t, "saving twice", again, saved)
	ok(t, os.RemoveAll(g.Path(".git/hooks")))

	agent.Git("switch", "-q", "--detach")
	loose := agent.Commit("loose", "")
	fails(t, r.Remove(ctx, w), worktree.UnsavedCommits, loose[:12])
	ok(t, os.Rename(w.Path, w.Path+"-away"))
	fails(t, r.Remove(ctx, w), worktree.UnsavedCommits)
	ok(t, os.Rename(w.Path+"-away", w.Path))
	g.Git("branch", "kept", loose)

	g.Git("worktree", "lock", w.Path)
	fails(t, r.Remove(ctx, w), worktree.PathTaken, "unlock")
	g.Git("worktree", "unlock", w.Path)

	for range 2 {
		ok(t, r.Remove(ctx, w))
	}
	equal(t, "the folder is left", exists(w.Path), false)
	equal(t, "branch", g.Git("rev-parse", w.Branch), saved)
	equal(t, "saved", g.Git("show", saved+":README.md"), "edited")
}

func TestRemoveForgetsOnlyItsOwnMissingWorktree(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	r := open(t, g)
	w, _, _ := create(t, r, taskSpec(t))
	g.Git("worktree", "add", "-q", w.Path+"-users")
	ok(t, os.RemoveAll(w.Path))
	ok(t, os.RemoveAll(w.Path+"-users"))
	ok(t, r.Remove(t.Context(), w))
	all, err := r.Checkouts(t.Context())
	ok(t, err)
	equal(t, "worktrees", len(all), 2)
	equal(t, "the one kept", all[1].Path, w.Path+"-users")
}

func TestReadOnlyFoldersAreRemoved(t *testing.T) {
	t.Parallel()
	if os.Getuid() == 0 {
		t.Skip("root can delete from a read-only folder")
	}
	g := gitrepo.New(t)
	g.Commit(".gitignore", "cache/\n")
	r := open(t, g)
	w, agent, _ := create(t, r, taskSpec(t))
	agent.Write("cache/module/file", "")
	ok(t, os.Chmod(agent.Path("cache/module"), 0o500))
	ok(t, r.Remove(t.Context(), w))
	left, _ := filepath.Glob(w.Path + "*")
	same(t, "folders left", left)
	equal(t, "it is registered or there", exists(g.Path(".git/worktrees/t1")) || w.Exists(), false)
	ok(t, r.Remove(t.Context(), w))
}

func TestARemovalCutShortIsFinishedUnlessWorkWasAdded(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	g.Commit(".gitignore", "build/\n")
	r := open(t, g)
	w, agent, _ := create(t, r, taskSpec(t))
	agent.Write("build/out", "")
	trash := w.Path + ".muster-removing.X"
	crash := func() {
		g.Write(".git/worktrees/t1/muster-removing", "")
		ok(t, os.Rename(w.Path, trash))
		ok(t, os.Remove(trash+"/README.md"))
	}
	crash()
	agent.Write(".git", "gitdir: "+g.Path(".git/worktrees/t1")+"\n") // as a second crash leaves it, with no file put back yet
	equal(t, "half a worktree exists", w.Exists(), false)
	agent.Write("new", "")
	same(t, "in the way", named(r.Remove(t.Context(), w)), "new")
	ok(t, os.Remove(agent.Path("new")))
	crash()
	ok(t, r.Remove(t.Context(), w))
	equal(t, "the folder is left", exists(w.Path) || exists(trash), false)
}

func TestSubmodulesComeFromLocalCopiesAndGoCleanly(t *testing.T) {
	t.Parallel()
	lib := withSubmodule(t, gitrepo.New(t))
	g := withSubmodule(t, lib)
	commitInside(gitrepo.At(t, g.Path("lib")), "unpushed")
	g.Git("commit", "-qam", "Move lib")
	ok(t, os.RemoveAll(lib.Dir))
	r, config := open(t, g), g.Read(".git/config")

	w, agent, _ := create(t, r, taskSpec(t))
	equal(t, "files", agent.Read("lib/unpushed")+agent.Read("lib/lib/README.md"), "unpushed# Project\n")
	equal(t, "origin", gitrepo.At(t, agent.Path("lib")).Git("remote", "get-url", "origin"), lib.Dir)
	equal(t, "status", agent.Status(), "")

	ok(t, r.Scratch(t.Context(), w.Path+"-scratch", "main"))
	commitInside(gitrepo.At(t, g.Path("lib")), "newer")
	g.Git("commit", "-qam", "Move lib")
	ok(t, r.Scratch(t.Context(), w.Path+"-scratch", "main"))
	equal(t, "in the scratch worktree", exists(w.Path+"-scratch/lib/newer"), true)

	ok(t, r.Remove(t.Context(), w))
	equal(t, "something is left", exists(w.Path) || exists(g.Path(".git/worktrees/t1")), false)
	equal(t, "the user's configuration", g.Read(".git/config"), config)
	equal(t, "the user's submodule", g.Read("lib/newer"), "newer")
}

func TestWorkInsideASubmoduleBlocksRemoval(t *testing.T) {
	t.Parallel()
	g := withSubmodule(t, withSubmodule(t, gitrepo.New(t)))
	r, ctx, spec := open(t, g), t.Context(), taskSpec(t)
	w, agent, _ := create(t, r, spec)
	lib, inner := gitrepo.At(t, agent.Path("lib")), gitrepo.At(t, agent.Path("lib/lib"))
	inner.Write("draft", "")
	fails(t, r.Remove(ctx, w), worktree.Uncommitted, "lib")
	inner.Git("add", "draft")
	inner.Git("-c", "user.name=Test", "-c", "user.email=test@example.com", "stash")
	fails(t, r.Remove(ctx, w), worktree.UnsavedCommits)
	inner.Git("stash", "drop")

	commit := commitInside(lib, "fix")
	agent.Git("commit", "-qam", "Move lib")
	fails(t, r.Remove(ctx, w), worktree.UnsavedCommits, "lib", commit[:12])
	ok(t, os.RemoveAll(w.Path))
	fails(t, r.Remove(ctx, w), worktree.UnsavedCommits)
	create(t, r, spec)
	equal(t, "restored", lib.Read("fix"), "fix")
	fails(t, r.Remove(ctx, w), worktree.UnsavedCommits)

	lib.Git("push", "-q", "origin", "HEAD:refs/heads/fix")
	ok(t, r.Remove(ctx, w))
}

func TestSubmodulesThatTheUserNeverFetched(t *testing.T) {
	t.Parallel()
	g := withSubmodule(t, gitrepo.New(t)).Clone()
	// git refuses file URLs for submodules, so this one is out of reach.
	w, agent, _ := create(t, open(t, g), taskSpec(t))
	equal(t, "populated", exists(agent.Path("lib/README.md")), false)
	agent.Write("lib/stray", "")
	fails(t, open(t, g).Remove(t.Context(), w), worktree.Uncommitted, "lib")

	allowed := open(t, g).WithEnv(append(gitrepo.Env(), "GIT_ALLOW_PROTOCOL=file"))
	w, agent, _ = create(t, allowed, worktree.Spec{Path: w.Path + "b", Branch: "muster/t2", Start: "main"})
	equal(t, "populated", exists(agent.Path("lib/README.md")), true)
	equal(t, "registered for the user", strings.Contains(g.Read(".git/config"), "submodule"), false)
	ok(t, allowed.Remove(t.Context(), w))
}

func TestARepositoryMadeInsideAWorktreeBlocksRemoval(t *testing.T) {
	t.Parallel()
	r := open(t, gitrepo.New(t))
	w, agent, _ := create(t, r, taskSpec(t))
	agent.Git("init", "-q", "tool")
	commitInside(gitrepo.At(t, agent.Path("tool")), "main.go")
	_, err := r.SaveWork(t.Context(), w, "Save")
	ok(t, err)
	fails(t, r.Remove(t.Context(), w), worktree.UnsavedCommits, "tool")
}
