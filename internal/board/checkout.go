package board

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"muster/worktree"
)

const (
	branchRef = "refs/heads/" + worktree.BoardBranch
	// checkoutName is git's name for the checkout, under worktrees/ in its common dir.
	checkoutName = "muster-board-checkout"
)

// checkout is the board's directory. It is a linked worktree, so that people
// can push, pull and read the log there, and so that `git clean` passes it by.
type checkout struct {
	repo     *worktree.Repo
	dir      string
	gitDir   string
	madeHere string // a marker that no clone or fetch can carry
}

func newCheckout(repo *worktree.Repo) checkout {
	return checkout{
		repo:     repo,
		dir:      filepath.Join(repo.Root, worktree.BoardDir),
		gitDir:   filepath.Join(repo.CommonDir, "worktrees", checkoutName),
		madeHere: filepath.Join(repo.CommonDir, "muster-board-made-here"),
	}
}

func (c checkout) path(name string) string { return filepath.Join(c.dir, name) }

func (c checkout) git() worktree.Git {
	return c.repo.Git().In(c.dir).WithoutHooks().WithVars("GIT_DIR="+c.gitDir, "GIT_WORK_TREE="+c.dir).
		WithConfig("core.sparseCheckout=false", "core.symlinks=false", "core.autocrlf=false", "core.fsmonitor=false")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// intact tells a checkout with some files deleted from one that was deleted, or is being.
func (c checkout) intact() bool { return exists(c.path(".git")) && exists(c.path(tasksDir)) }

// linked is false after the repository was moved or copied, or its worktrees pruned.
func (c checkout) linked() bool {
	back, err := os.ReadFile(filepath.Join(c.gitDir, "gitdir"))
	return err == nil && strings.TrimSpace(string(back)) == c.path(".git")
}

// merging reports whether a person is part way through a merge or rebase there.
func (c checkout) merging() bool {
	return slices.ContainsFunc([]string{"MERGE_HEAD", "rebase-merge", "rebase-apply"}, func(name string) bool {
		return exists(filepath.Join(c.gitDir, name))
	})
}

// ensure makes the checkout whole, from the branch here or on a remote. If
// there is no board it starts one if create is set, and otherwise reports false.
func (c checkout) ensure(ctx context.Context, create bool) (bool, error) {
	intact := c.intact()
	if intact && c.linked() {
		return true, nil
	}
	refs, err := c.repo.Git().Run(ctx, "for-each-ref", "--format=%(refname)", branchRef, "refs/remotes/*/"+worktree.BoardBranch)
	if err != nil {
		return false, err
	}
	found := strings.Fields(refs)
	if len(found) == 0 && !create && !exists(c.dir) {
		return false, nil
	}
	if !slices.Contains(found, branchRef) {
		if err := c.startBranch(ctx, found); err != nil {
			return false, err
		}
	}
	return true, c.link(ctx, !intact)
}

func (c checkout) startBranch(ctx context.Context, remotes []string) error {
	if len(remotes) > 0 {
		from := remotes[max(slices.Index(remotes, "refs/remotes/origin/"+worktree.BoardBranch), 0)]
		if err := os.Remove(c.madeHere); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		_, err := c.repo.Git().WithoutHooks().Run(ctx, "branch", worktree.BoardBranch, from)
		return err
	}
	// Files that are there before the branch may have come with a clone.
	if !exists(c.dir) {
		if err := os.WriteFile(c.madeHere, nil, 0o666); err != nil {
			return err
		}
	}
	index, err := rewrite(nil, indexContent(0), indexContent(0))
	if err != nil {
		return err
	}
	_, err = c.repo.Commit(ctx, worktree.Change{Ref: branchRef, Message: "Start the board", Write: map[string][]byte{indexName: index}})
	return err
}

func (c checkout) makeDirs() error {
	if err := makeDir(filepath.Dir(c.dir)); err != nil {
		return err
	}
	return makeDir(c.dir)
}

// link registers the directory with git and, if restore is set, adds the
// branch's files that it lacks. It overwrites none.
func (c checkout) link(ctx context.Context, restore bool) error {
	if err := c.makeDirs(); err != nil {
		return err
	}
	// git adds a worktree only in an empty directory, so add one elsewhere and point it here.
	scratch := filepath.Join(c.repo.CommonDir, checkoutName)
	if err := c.repo.HideOwnFiles(ctx); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := c.repo.Registering(ctx, func() error {
		if err := errors.Join(os.RemoveAll(scratch), os.RemoveAll(c.gitDir)); err != nil {
			return err
		}
		_, err := c.repo.Git().WithoutHooks().WithConfig("core.sparseCheckout=false").
			Run(ctx, "worktree", "add", "--no-checkout", "--force", scratch, worktree.BoardBranch)
		return err
	}); err != nil {
		return err
	}
	if err := c.resetIndex(ctx); err != nil {
		return err
	}
	if restore {
		if err := c.restoreMissing(ctx); err != nil {
			return err
		}
	}
	// These come last: until they are there, the checkout is not intact and linked.
	if err := makeDir(c.path(tasksDir)); err != nil {
		return err
	}
	if err := renameio.WriteFile(c.path(".git"), []byte("gitdir: "+c.gitDir+"\n"), 0o666, renameio.WithTempDir(c.dir)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.gitDir, "gitdir"), []byte(c.path(".git")+"\n"), 0o666)
}

func (c checkout) restoreMissing(ctx context.Context) error {
	// A restore that is cut short must not look like a person's deletions.
	if err := os.Remove(c.path(".git")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	missing, err := c.git().Output(ctx, "ls-files", "--deleted", "-z")
	if err != nil || len(missing) == 0 {
		return err
	}
	_, err = c.git().WithInput(missing).Run(ctx, "checkout-index", "-z", "--stdin")
	return err
}

// resetIndex makes `git status` in the checkout agree with the branch.
func (c checkout) resetIndex(ctx context.Context) error {
	_, err := c.git().Run(ctx, "read-tree", "--reset", branchRef)
	return err
}
