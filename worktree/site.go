package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"muster/fault"
)

// What a crash leaves is recognised by these. Marks are files in a worktree's git directory.
const (
	creatingReason = "muster is creating this worktree" // git records a lock's reason as it registers the worktree
	restoringMark  = "muster-restoring"
	removingMark   = "muster-removing"
	scratchMark    = "muster-scratch"
)

// site is the place of one linked worktree, held against every other muster operation.
type site struct {
	repo   *Repo
	path   string    // canonical
	from   string    // the user's checkout
	entry  *Checkout // nil unless git has a worktree registered here
	others []Checkout
	// personal is Spec.Personal.
	personal []string
}

// atSite locks path, clears away a creation or removal that was cut short, and calls do.
func (r *Repo) atSite(ctx context.Context, path string, do func(*site) error) error {
	if !filepath.IsAbs(path) {
		return fault.New(InvalidName, "the worktree path %q is not absolute", path)
	}
	s := &site{repo: r, path: resolveExisting(filepath.Clean(path)), from: r.Root}
	return r.exclusively(ctx, keyOf(s.path), func(holder *Repo) error {
		s.repo = holder
		all, err := r.Checkouts(ctx)
		if err != nil {
			return err
		}
		for _, c := range all {
			if c.Path == s.path {
				s.entry = &c
			} else {
				s.others = append(s.others, c)
			}
		}
		at, err := locate(s.path)
		foreign := err == nil && at.top == s.path && at.commonDir != r.CommonDir
		if foreign || s.path == r.Root || s.path == all[0].Path || s.entry == nil && !vacant(s.path) {
			return s.taken()
		}
		if err := s.settle(ctx); err != nil {
			return err
		}
		return do(s)
	})
}

// keyOf is a file name for what muster keeps about a path.
func keyOf(path string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(path))) }

func (s *site) settle(ctx context.Context) error {
	switch {
	case s.entry == nil:
		return nil
	case s.entry.lockReason == creatingReason:
		return s.erase(ctx)
	case s.marked(removingMark):
		return s.undoRemoval(ctx)
	case s.marked(restoringMark):
		return s.undoRestore()
	}
	return nil
}

func (s *site) taken() error {
	return fault.New(PathTaken, "%s holds something that muster did not put there", s.path).WithHint("move it away")
}

// add registers a detached worktree, fills it and calls finish. It is all or nothing.
func (s *site) add(ctx context.Context, commit string, finish func() error) error {
	// Only the quick steps hold the registry, so checkouts run side by side.
	git := s.repo.Git().In(s.from).WithoutHooks()
	err := s.register(ctx, git, "add", "-q", "--detach", "--no-checkout", "--lock", "--reason", creatingReason, "--", s.path, commit)
	if err == nil {
		err = s.populate(ctx, commit)
	}
	if err == nil {
		err = finish()
	}
	if err == nil {
		return s.register(ctx, git, "unlock", "--", s.path)
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	return errors.Join(err, s.erase(ctx))
}

func (s *site) register(ctx context.Context, git Git, args ...string) error {
	return s.repo.exclusively(ctx, registryLock, func(*Repo) error {
		return git.do(ctx, append([]string{"worktree"}, args...)...)
	})
}

// restore brings back a worktree that was deleted, or cut off by a move of the repository.
// Its git directory is kept, for it may hold the only copy of a submodule's commits.
func (s *site) restore(ctx context.Context) error {
	if !vacant(s.path) {
		return s.relink()
	}
	if err := s.mark(restoringMark); err != nil {
		return err
	}
	err := s.relink()
	if err == nil {
		err = s.populate(ctx, "")
	}
	if err != nil {
		return errors.Join(err, s.undoRestore())
	}
	return s.unmark(restoringMark)
}

func (s *site) undoRestore() error {
	if err := Purge(s.path); err != nil {
		return err
	}
	return s.unmark(restoringMark)
}

// relink points the folder at its git directory. `git worktree repair` would do so to
// every other worktree as well.
func (s *site) relink() error {
	if at, err := locate(s.path); err == nil && at.top == s.path {
		return nil
	}
	if err := os.MkdirAll(s.path, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.path, ".git"), []byte("gitdir: "+s.gitDir()+"\n"), 0o666)
}

// erase deletes a worktree that is known to hold no work. `git worktree prune` would also
// drop the user's worktrees on disks that are not mounted.
func (s *site) erase(ctx context.Context) error {
	gitDir := s.gitDir()
	if gitDir == "" {
		return nil
	}
	if err := Purge(s.path); err != nil {
		return err
	}
	s.entry = nil
	return s.repo.exclusively(ctx, registryLock, func(*Repo) error { return os.RemoveAll(gitDir) })
}

// gitDir finds the worktree's own git directory from the repository's side, which works
// with the folder gone. It is empty if there is none.
func (s *site) gitDir() string {
	for _, dir := range s.repo.linkedGitDirs() {
		if back, _ := readPointer(filepath.Join(dir, "gitdir"), ""); back == filepath.Join(s.path, ".git") {
			return dir
		}
	}
	return ""
}

func (r *Repo) linkedGitDirs() []string {
	parent := filepath.Join(r.CommonDir, "worktrees")
	entries, _ := os.ReadDir(parent) // Absent until the first linked worktree.
	dirs := make([]string, len(entries))
	for i, entry := range entries {
		dirs[i] = filepath.Join(parent, entry.Name())
	}
	return dirs
}

func (s *site) mark(name string) error {
	return os.WriteFile(filepath.Join(s.gitDir(), name), nil, 0o666)
}

func (s *site) unmark(name string) error { return os.Remove(filepath.Join(s.gitDir(), name)) }

func (s *site) marked(name string) bool { return exists(filepath.Join(s.gitDir(), name)) }

// resolveExisting is the canonical form of a path whose last parts may not exist yet.
func resolveExisting(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Join(resolveExisting(filepath.Dir(path)), filepath.Base(path))
}

func vacant(dir string) bool {
	entries, err := os.ReadDir(dir)
	return len(entries) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist))
}
