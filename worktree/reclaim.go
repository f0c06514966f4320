package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Reclaim deletes the files in a worktree that git ignores, and returns their number and
// size; with dry it only counts them. It spares muster's own files, personal ones, nested
// repositories, and whatever a .worktreeinclude names there or in one of the checkouts from.
func (r *Repo) Reclaim(ctx context.Context, w Worktree, dry bool, from ...string) (files int, size int64, _ error) {
	ignored, err := r.Git().In(w.Path).Fields(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard")
	if err != nil {
		return 0, 0, err
	}
	spared, err := r.includedIn(ctx, w.Path, from)
	if err != nil {
		return 0, 0, err
	}
	root, err := os.OpenRoot(w.Path)
	if err != nil {
		return 0, 0, err
	}
	defer root.Close()
	if !dry {
		openUp(w.Path)
	}
	for _, file := range without(ignored, append(spared, personalIn(w.Path)...)) {
		info, err := root.Lstat(file)
		if err != nil || info.IsDir() || within(file, ".muster") {
			continue
		}
		if !dry {
			if err := errors.Join(ctx.Err(), root.Remove(file)); err != nil {
				return files, size, err
			}
			// Only an empty folder can be removed.
			for dir := filepath.Dir(file); dir != "." && root.Remove(dir) == nil; {
				dir = filepath.Dir(dir)
			}
		}
		files, size = files+1, size+info.Size()
	}
	return files, size, nil
}

// Ignored lists the files and folders of a worktree that git ignores, less muster's own.
func (r *Repo) Ignored(ctx context.Context, w Worktree) ([]string, error) {
	if !w.Exists() {
		return nil, nil
	}
	ignored, err := r.Git().In(w.Path).Fields(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory")
	return slices.DeleteFunc(ignored, func(file string) bool { return within(file, ".muster") }), err
}

// includedIn lists the files of a worktree that may have been copied into it.
func (r *Repo) includedIn(ctx context.Context, dir string, from []string) (all []string, _ error) {
	for _, checkout := range slices.Compact(append([]string{dir, r.Root}, from...)) {
		files, err := r.included(ctx, checkout, dir)
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	return all, nil
}

// portable are the folders of dependencies that still work after a move. A Python
// environment does not: it would go on importing from the worktree where it was made.
func portable() []string { return []string{"node_modules", "vendor", "deps"} }

// SaveDependencies moves a worktree's installed dependencies into the folder spare, unless that has some.
func (r *Repo) SaveDependencies(ctx context.Context, w Worktree, spare string) error {
	return r.moveDependencies(ctx, w, w.Path, spare)
}

// RestoreDependencies moves what SaveDependencies kept into a new worktree, for its setup to bring up to date.
func (r *Repo) RestoreDependencies(ctx context.Context, w Worktree, spare string) error {
	return r.moveDependencies(ctx, w, spare, w.Path)
}

func (r *Repo) moveDependencies(ctx context.Context, w Worktree, from, to string) error {
	git := r.Git().In(w.Path)
	for _, name := range portable() {
		if info, err := os.Lstat(filepath.Join(from, name)); err != nil || !info.IsDir() || exists(filepath.Join(to, name)) {
			continue
		}
		// With the index consulted, a folder that holds a tracked file is not ignored.
		if ignored, err := git.Test(ctx, "check-ignore", "--quiet", name+"/"); err != nil || !ignored {
			continue
		}
		copied, err := r.includedIn(ctx, w.Path, nil)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(copied, func(file string) bool { return strings.HasPrefix(file, name+"/") }) {
			continue
		}
		if err := os.MkdirAll(to, 0o700); err != nil {
			return err
		}
		// Another task may have got there first.
		err = os.Rename(filepath.Join(from, name), filepath.Join(to, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}
