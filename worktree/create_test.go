package worktree_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/fault"
	"muster/internal/testkit/gitrepo"
	"muster/worktree"
)

// layouts are the checkouts that people really have. Each holds src/a.txt on main.
func layouts() map[string]func(*testing.T) *gitrepo.Repo {
	seed := func(g *gitrepo.Repo) *gitrepo.Repo {
		g.Commit("docs/d.txt", "d\n")
		g.Commit("src/a.txt", "a\n")
		return g
	}
	linked := func(t *testing.T, g *gitrepo.Repo) *gitrepo.Repo {
		dir := filepath.Join(gitrepo.TempDir(t), "mon dépôt")
		g.Git("worktree", "add", "-q", dir, "main")
		return gitrepo.At(t, dir)
	}
	return map[string]func(*testing.T) *gitrepo.Repo{
		"plain":   func(t *testing.T) *gitrepo.Repo { return seed(gitrepo.New(t)) },
		"sha256":  func(t *testing.T) *gitrepo.Repo { return seed(gitrepo.New(t, "--object-format=sha256")) },
		"shallow": func(t *testing.T) *gitrepo.Repo { return seed(gitrepo.New(t)).Clone("--depth=1") },
		"bare":    func(t *testing.T) *gitrepo.Repo { return linked(t, seed(gitrepo.New(t)).Clone("--bare")) },
		"separate git dir": func(t *testing.T) *gitrepo.Repo {
			return seed(gitrepo.New(t, "--separate-git-dir="+gitrepo.TempDir(t)+"/store"))
		},
		"linked": func(t *testing.T) *gitrepo.Repo {
			g := seed(gitrepo.New(t))
			g.Git("switch", "-qc", "other")
			return linked(t, g)
		},
		"sparse": func(t *testing.T) *gitrepo.Repo {
			g := seed(gitrepo.New(t))
			g.Git("sparse-checkout", "set", "--sparse-index", "src")
			return g
		},
		"split index and hostile settings": func(t *testing.T) *gitrepo.Repo {
			g := seed(gitrepo.New(t))
			for _, setting := range []string{"core.splitIndex=true", "color.ui=always", "diff.noprefix=true", "merge.ff=false",
				"status.showUntrackedFiles=no", "branch.main.mergeOptions=--squash", "safe.bareRepository=explicit"} {
				key, value, _ := strings.Cut(setting, "=")
				g.Git("config", key, value)
			}
			g.Git("update-index", "--split-index")
			g.Hook("commit-msg", "exit 1")
			return g
		},
	}
}

func TestATaskGoesFromCreationToLandingInEveryLayout(t *testing.T) {
	t.Parallel()
	for name, layout := range layouts() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := layout(t)
			r, ctx, spec := open(t, g), t.Context(), taskSpec(t)
			spec.From, spec.WithChanges = g.Path("src"), true
			w, agent, start := create(t, r, spec)
			equal(t, "start", start, g.Head())
			equal(t, "branch", agent.Git("branch", "--show-current"), spec.Branch)
			equal(t, "docs are checked out", exists(agent.Path("docs")), name != "sparse")

			agent.Write("src/a.txt", "b\n")
			agent.Write("new/é.txt", "new\n")
			stats, err := r.Stat(ctx, worktree.Range{Start: start, Live: w.Path})
			ok(t, err)
			equal(t, "stat", fmt.Sprint(stats), "[{new/é.txt  A 1 0 false} {src/a.txt  M 1 1 false}]")
			_, err = r.SaveWork(ctx, w, "Save")
			ok(t, err)
			_, err = r.CommitFile(ctx, w, ".muster/results/r1.md", []byte("done\n"), "Result")
			ok(t, err)
			equal(t, "the agent's status", agent.Status(), "")

			merge, err := r.Merge(ctx, "main", w.Branch, "Land")
			ok(t, err)
			ok(t, r.Scratch(ctx, w.Path+"-scratch", merge))
			equal(t, "checked", gitrepo.At(t, w.Path+"-scratch").Read("src/a.txt"), "b\n")
			ok(t, r.Advance(ctx, "main", start, merge))
			ok(t, r.Remove(ctx, w))

			equal(t, "the user's HEAD", g.Head(), merge)
			equal(t, "the user's file", g.Read("src/a.txt"), "b\n")
			equal(t, "the user's status", g.Status(), "")
			equal(t, "tree", g.Git("ls-tree", "-rz", "--name-only", "main"), "README.md\x00docs/d.txt\x00new/é.txt\x00src/a.txt\x00")
			equal(t, "the worktree is left", exists(w.Path), false)
			g.Git("fsck", "--strict")
		})
	}
}

func TestCreateAgainKeepsWorkAndItsStart(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	r, spec := open(t, g), taskSpec(t)
	w, agent, start := create(t, r, spec)
	tip := agent.Commit("work", "committed")
	agent.Write("draft", "uncommitted")
	g.Commit("later", "")
	again := func(when string, keepsDraft bool) {
		t.Helper()
		_, _, got := create(t, r, spec)
		equal(t, "start "+when, got, start)
		equal(t, "branch "+when, agent.Git("branch", "--show-current"), spec.Branch)
		equal(t, "HEAD "+when, agent.Head(), tip)
		equal(t, "work "+when, agent.Read("work"), "committed")
		equal(t, "draft "+when, exists(agent.Path("draft")), keepsDraft)
	}
	again("as it was", true)
	ok(t, os.Rename(g.Dir, g.Dir+"-moved"))
	g.Dir += "-moved"
	r = open(t, g)
	again("with the repository moved", true)
	ok(t, os.RemoveAll(w.Path))
	again("deleted by hand", false)
	ok(t, os.RemoveAll(w.Path))
	g.Git("worktree", "prune")
	again("deleted and pruned", false)
}

func TestCreateRedoesACheckoutCutShort(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	r, spec := open(t, g), taskSpec(t)
	// The hook saves the state that a crash at that moment would leave.
	saved := gitrepo.TempDir(t)
	g.Hook("post-checkout", fmt.Sprintf("cp -R %s %s/state; exit 1", g.Path(".git/worktrees"), saved))
	_, _, err := r.Create(t.Context(), spec)
	fails(t, err, worktree.GitFailed, "post-checkout")
	ok(t, os.CopyFS(g.Path(".git/worktrees"), os.DirFS(saved+"/state")))
	gitrepo.At(t, spec.Path).Write(".git", "gitdir: "+g.Path(".git/worktrees/t1"))
	g.Hook("post-checkout", "true")

	_, agent, _ := create(t, r, spec)
	equal(t, "file", agent.Read("README.md"), "# Project\n")
	equal(t, "locked", strings.Contains(g.Git("worktree", "list", "--porcelain"), "locked"), false)
}

func TestCreateTakesNothingThatIsTheUsers(t *testing.T) {
	t.Parallel()
	g, stranger := gitrepo.New(t), gitrepo.New(t)
	r, spec := open(t, g), taskSpec(t)
	try := func(path, branch string) error {
		_, _, err := r.Create(t.Context(), worktree.Spec{Path: path, Branch: branch, Start: "main"})
		return err
	}
	for _, name := range []string{"-f", "a..b", "a b", "", "HEAD", "@{-1}", "a\x00"} {
		fails(t, try(spec.Path, name), worktree.InvalidName)
	}
	fails(t, try(spec.Path, "main"), worktree.PathTaken, g.Dir)
	gitrepo.At(t, spec.Path).Write("precious", "")
	for _, path := range []string{spec.Path, g.Dir, stranger.Dir} {
		fails(t, try(path, spec.Branch), worktree.PathTaken)
		fails(t, r.Scratch(t.Context(), path, "main"), worktree.PathTaken)
		fails(t, r.Remove(t.Context(), worktree.Worktree{Path: path}), worktree.PathTaken)
	}
	equal(t, "kept", exists(spec.Path+"/precious"), true)
}

func TestSixteenAtOnce(t *testing.T) {
	t.Parallel()
	g, dir := withSubmodule(t, gitrepo.New(t)), gitrepo.TempDir(t)
	r := open(t, g)
	var group errgroup.Group
	for i := range 18 { // Two tasks are asked for twice.
		group.Go(func() error {
			_, _, err := r.Create(t.Context(), worktree.Spec{Path: fmt.Sprintf("%s/%d/work", dir, i%16), Branch: fmt.Sprint("muster/t", i%16), Start: "main"})
			return err
		})
	}
	ok(t, group.Wait())
	equal(t, "worktrees on a task branch", strings.Count(g.Git("worktree", "list"), "[muster/t"), 16)
	for i := range 16 {
		equal(t, "file", gitrepo.At(t, fmt.Sprintf("%s/%d/work", dir, i)).Read("lib/README.md"), "# Project\n")
	}
}

func TestPrerequisitesAreMergedIntoTheStart(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	a, b, clash := branch(g, "a", "a", "1"), branch(g, "b", "b", "2"), branch(g, "clash", "a", "3")
	r, spec := open(t, g), taskSpec(t)
	spec.Also = []string{a, clash}
	_, _, err := r.Create(t.Context(), spec)
	fails(t, err, worktree.Conflict, "prerequisites")
	same(t, "files", named(err), "a")
	noDebris(t, g, spec)

	spec.Also = []string{a, b, g.Head()}
	_, agent, start := create(t, r, spec)
	equal(t, "files", agent.Read("a")+agent.Read("b"), "12")
	equal(t, "start", start, agent.Head())
	agent.Commit("c", "")
	_, _, again := create(t, r, spec)
	equal(t, "start again", again, start)
}

func noDebris(t *testing.T, g *gitrepo.Repo, spec worktree.Spec) {
	t.Helper()
	equal(t, "the folder is left", exists(spec.Path), false)
	equal(t, "worktrees beside the main one", strings.Count(g.Git("worktree", "list"), "\n"), 0)
	equal(t, "refs", g.Git("for-each-ref", "refs/muster", "refs/heads/muster"), "")
}

func TestWithChangesCopiesEditsAndLeavesTheCheckoutAlone(t *testing.T) {
	t.Parallel()
	for _, start := range []string{"main", "release"} {
		g := gitrepo.New(t)
		g.Commit("gone", "")
		g.Commit(".gitignore", "secret\n")
		branch(g, "release", "only-release", "")
		g.Commit("only-main", "")
		for _, file := range []string{"README.md", "staged", "dir/untracked", "secret", ".muster/config.toml"} {
			g.Write(file, file)
		}
		g.Git("add", "staged")
		g.Git("worktree", "add", "-q", "--detach", "nested")
		ok(t, os.Remove(g.Path("gone")))
		status, index := g.Status(), g.Read(".git/index")

		spec := taskSpec(t)
		spec.Start, spec.WithChanges = start, true
		_, agent, first := create(t, open(t, g), spec)
		equal(t, "index", g.Read(".git/index"), index)
		equal(t, "status", g.Status(), status)
		equal(t, "copied", g.Git("diff", "--name-status", start, first), "M\tREADME.md\nA\tdir/untracked\nD\tgone\nA\tstaged")
		equal(t, "the agent's status", agent.Status(), "")
	}
}

func TestIncludedFilesArriveAndStayIgnored(t *testing.T) {
	t.Parallel()
	const patterns = "# secrets\r\n.env\r\nconf/*\r\n!conf/skip\r\nnot-ignored\r\nlocal \\[1]\r\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(patterns, ""), "\x00") + "\x00"
	for _, saved := range []string{"\ufeff" + patterns, utf16} {
		g := gitrepo.New(t)
		g.Commit(".gitignore", ".env\nconf/\nbuild/\n")
		g.Write(".gitignore", ".env\nconf/\nbuild/\nlocal*\n")
		g.Write(".worktreeinclude", saved)
		for _, file := range []string{".env", "conf/a/b", "conf/skip", "build/out", "not-ignored", "local [1]", "../outside"} {
			g.Write(file, file)
		}
		ok(t, os.Chmod(g.Path(".env"), 0o600))
		ok(t, os.Symlink("../../outside", g.Path("conf/link")))

		_, agent, _ := create(t, open(t, g), taskSpec(t))
		equal(t, "copies", agent.Read(".env")+agent.Read("conf/a/b")+agent.Read("local [1]")+agent.Read("conf/link"), ".envconf/a/blocal [1]../outside")
		for _, file := range []string{"conf/skip", "build", "not-ignored"} {
			equal(t, file+" was copied", exists(agent.Path(file)), false)
		}
		info, err := os.Stat(agent.Path(".env"))
		ok(t, err)
		equal(t, "mode", info.Mode().Perm(), 0o600)
		equal(t, "status", agent.Status(), "")
	}
}

// expiring passes its deadline when it is cancelled, so that a test can choose the moment.
type expiring struct{ context.Context }

func (c expiring) Deadline() (time.Time, bool) { return time.Now().Add(time.Hour), true }
func (c expiring) Value(any) any               { return nil }
func (c expiring) Err() error {
	if c.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func TestASlowOrMissingFilterIsNamedAndLeavesNoDebris(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	g.Commit(".gitattributes", "*.bin filter=big\n")
	g.Commit("model.bin", "pointer")
	g.Git("config", "filter.big.required", "true")
	g.Git("config", "filter.big.smudge", "no-such-program")
	r, spec := open(t, g), taskSpec(t)
	_, _, err := r.Create(t.Context(), spec)
	fails(t, err, worktree.FilterFailed, "big (no-such-program)")
	noDebris(t, g, spec)

	started := g.Path(".git/started")
	g.Git("config", "filter.big.smudge", "touch "+started+"; sleep 600")
	ctx, expire := context.WithCancel(t.Context())
	go func() {
		defer expire()
		eventually(t, "the filter runs", func() bool { return exists(started) })
	}()
	_, _, err = r.Create(expiring{ctx}, spec)
	fails(t, err, fault.Timeout, "filter big", "sleep 600")
	noDebris(t, g, spec)
}

func TestGitWritableExistsAndLeavesOutTheBase(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	w, _, _ := create(t, open(t, g), taskSpec(t))
	g.Git("pack-refs", "--all")
	dirs, err := w.GitWritable()
	ok(t, err)
	same(t, "dirs", dirs, g.Path(".git/worktrees/t1"), g.Path(".git/objects"), g.Path(".git/lfs"),
		g.Path(".git/refs/remotes"), g.Path(".git/logs/refs/remotes"), g.Path(".git/refs/heads/muster"), g.Path(".git/logs/refs/heads/muster"))
	for _, dir := range dirs {
		equal(t, dir+" exists", exists(dir), true)
	}
}

func TestAWorktreeDoesNotExistUntilItIsWhole(t *testing.T) {
	t.Parallel()
	g, spec := gitrepo.New(t), taskSpec(t)
	r, w := open(t, g), worktree.Worktree{Path: spec.Path, Branch: spec.Branch}
	g.Write(".git/hooks/post-checkout", "#!/bin/sh\ntouch waiting\nwhile [ -e waiting ]; do sleep 0.01; done\n")
	ok(t, os.Chmod(g.Path(".git/hooks/post-checkout"), 0o755))
	for _, step := range []string{"created", "restored"} {
		made, waiting := make(chan error, 1), spec.Path+"/waiting"
		go func() {
			_, _, err := r.Create(t.Context(), spec)
			made <- err
		}()
		eventually(t, "the hook runs", func() bool { return exists(waiting) })
		equal(t, "exists while being "+step, w.Exists(), false)
		ok(t, os.Remove(waiting))
		ok(t, <-made)
		equal(t, "exists once "+step, w.Exists(), true)
		ok(t, os.RemoveAll(spec.Path))
	}
}
