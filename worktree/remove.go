package worktree

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"muster/fault"
)

// Remove deletes a worktree and keeps its branch. It fails with [Uncommitted] or
// [UnsavedCommits], changing nothing, if anything but ignored files would be lost.
// A worktree that is already gone is no error. With [Undeletable] it is gone, but for some files.
func (r *Repo) Remove(ctx context.Context, w Worktree) error {
	return r.atSite(ctx, w.Path, func(s *site) error {
		defer r.forgetIndex(s.path)
		if s.entry == nil {
			return nil
		}
		if s.entry.locked {
			return fault.New(PathTaken, "the worktree %s is locked", s.path).WithHint("run `git worktree unlock` on it")
		}
		if s.marked(scratchMark) && !vacant(s.path) {
			return s.discard(ctx)
		}
		if s.marked(scratchMark) {
			return s.erase(ctx)
		}
		if err := cmp.Or(s.proveCommitsStored(ctx), s.keepStash(ctx)); err != nil {
			return err
		}
		if vacant(s.path) {
			return s.erase(ctx)
		}
		return s.remove(ctx)
	})
}

func (s *site) remove(ctx context.Context) error {
	if err := s.relink(); err != nil {
		return err
	}
	if err := s.repo.proveClean(ctx, s.path); err != nil {
		return err
	}
	return s.discard(ctx)
}

// discard deletes the worktree, whatever it holds.
func (s *site) discard(ctx context.Context) error {
	if err := s.mark(removingMark); err != nil {
		return err
	}
	// `git worktree remove` would hold the registry for as long as deleting takes, and refuses
	// submodules. The folder is moved out in one step, since half of it would look like edits.
	if err := os.Rename(s.path, s.path+trashInfix+rand.Text()); err != nil {
		return errors.Join(err, s.unmark(removingMark))
	}
	left := s.emptyTrash()
	return cmp.Or(s.erase(ctx), left)
}

// trashInfix is in the name of a worktree's folder while it is deleted.
const trashInfix = "." + removingMark + "."

// emptyTrash deletes what this removal, and any earlier one, moved out of the site.
func (s *site) emptyTrash() (left error) {
	parent, name := filepath.Split(s.path)
	entries, _ := os.ReadDir(parent) // One that is gone holds no trash.
	for _, entry := range entries {
		if trash := filepath.Join(parent, entry.Name()); strings.HasPrefix(entry.Name(), name+trashInfix) {
			if err := Purge(trash); err != nil {
				left = fault.New(Undeletable, "some of the worktree's ignored files cannot be deleted: %w", err).
					WithHint("delete %s as their owner", trash)
			}
		}
	}
	return left
}

// undoRemoval puts back the files that an interrupted removal took, and only those, so
// that they do not pass for an agent's deletions and any work done since is still seen.
func (s *site) undoRemoval(ctx context.Context) error {
	_ = s.emptyTrash() // The next removal reports what is left.
	if err := s.relink(); err != nil {
		return err
	}
	git := s.repo.Git().In(s.path).WithoutHooks()
	missing, err := git.Output(ctx, "ls-files", "--deleted", "-z")
	if err != nil {
		return err
	}
	if err := git.WithInput(missing).do(ctx, "checkout-index", "--index", "-z", "--stdin"); err != nil {
		return err
	}
	return s.unmark(removingMark)
}

func (s *site) proveCommitsStored(ctx context.Context) error {
	if s.entry.Branch == "" {
		loose, err := s.repo.Git().Run(ctx, "rev-list", "-1", s.entry.Head, "--not", "--branches", "--tags", "--remotes", "--glob=refs/muster")
		if err != nil {
			return err
		}
		if loose != "" {
			return fault.New(UnsavedCommits, "%s has a detached HEAD at %.12s, which is on no branch", s.path, loose).
				WithHint("keep it with `git branch NAME %.12s`, then try again", loose)
		}
	}
	return s.repo.proveModulesStored(ctx, s.gitDir(), s.repo.CommonDir)
}

// proveClean fails if dir or a submodule has uncommitted work.
func (r *Repo) proveClean(ctx context.Context, dir string) error {
	git := r.Git().In(dir)
	files, err := git.status(ctx)
	if err != nil {
		return err
	}
	if len(files) > 0 {
		return uncommitted(dir, files)
	}
	subs, err := git.submodules(ctx)
	if err != nil {
		return err
	}
	for _, sub := range subs {
		path := filepath.Join(dir, sub.path)
		if vacant(path) {
			continue
		}
		at, err := locate(path)
		if err != nil || at.top != path {
			// git shows nothing of files put in a submodule that is not checked out.
			return uncommitted(dir, []string{sub.path})
		}
		if at.gitDir == filepath.Join(path, ".git") {
			if err := r.proveStored(ctx, sub.path, at.gitDir, filepath.Join(r.CommonDir, "modules", sub.name)); err != nil {
				return err
			}
		}
		if err := r.proveClean(ctx, path); err != nil {
			return err
		}
	}
	return nil
}
