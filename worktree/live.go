package worktree

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"muster/fault"
)

// liveAttempts allows for git giving up on a file that changes while it is being read.
const liveAttempts = 5

// maxPathspecs is about where matching each against every file costs what a look at the disk does.
const maxPathspecs = 24

// liveDiff compares start with a worktree's files. Looking at every one of them is nearly all
// of the cost in a large repository, so that is done once, and the rest is kept to what it finds.
func (r *Repo) liveDiff(ctx context.Context, of Range, want *report) error {
	index, err := r.copyIndex(of.Live)
	if err != nil {
		return err
	}
	defer index.discard()
	edited, untracked, err := index.scan(ctx)
	if fault.Is(err, GitFailed) {
		r.forgetIndex(of.Live) // A power cut may have spoiled it.
	}
	if err != nil {
		return err
	}
	index.keep()
	compare := func(options, pathspecs []string) error {
		return index.git.stream(ctx, want, slices.Concat([]string{"diff-index"}, want.options(), options, []string{of.Start, "--", notResults}, pathspecs)...)
	}
	if len(edited)+len(untracked) == 0 {
		return compare([]string{"--cached"}, nil)
	}

	staged, err := index.git.Fields(ctx, "diff-index", "--cached", "-z", "--name-only", "--ignore-submodules=none", of.Start, "--", notResults)
	if err != nil {
		return err
	}
	if len(untracked) > 0 {
		// Status 1 is about single files, such as a nested repository with no commits.
		add := []string{"add", "--intent-to-add", "--sparse", "--ignore-errors", "--"}
		_, err := index.git.Test(ctx, append(add, cover(untracked)...)...)
		if fault.Is(err, GitFailed) { // One has gone since the scan.
			_, err = index.git.Test(ctx, append(add, ".")...)
		}
		if err != nil {
			return err
		}
	}
	if err := compare(nil, cover(slices.Concat(staged, edited, untracked))); err != nil {
		return err
	}
	return want.dropRestored(ctx, index.git)
}

// scan lists the files that may differ from the index and those that are not in it, results
// aside. It brings the index's record of the others up to date.
func (i *indexCopy) scan(ctx context.Context) (edited, untracked []string, _ error) {
	var group errgroup.Group
	group.Go(func() (err error) {
		untracked, err = i.git.Fields(ctx, "ls-files", "-z", "--others", "--exclude-standard")
		return err
	})
	group.Go(func() error {
		// This may write an index, so it must not go into submodules, where that is the agent's own.
		entries, err := i.git.WithVars("GIT_OPTIONAL_LOCKS=1").
			Fields(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty")
		_, edited = readStatus(entries)
		if err != nil || !exists(filepath.Join(i.git.dir, ".gitmodules")) {
			return err
		}
		subs, err := i.git.submodules(ctx)
		for _, sub := range subs {
			edited = append(edited, sub.path)
		}
		return err
	})
	err := group.Wait()
	isResult := func(file string) bool { return within(file, ResultsDir) }
	return slices.DeleteFunc(edited, isResult), slices.DeleteFunc(untracked, isResult), err
}

// cover returns a few pathspecs that match all of files: they themselves, or folders above them.
func cover(files []string) []string {
	paths := make([]string, len(files))
	depth := 0
	for i, file := range files {
		paths[i] = strings.TrimSuffix(file, "/") // as a nested repository is listed
		depth = max(depth, strings.Count(paths[i], "/"))
	}
	for ; ; depth-- {
		slices.Sort(paths)
		if paths = slices.Compact(paths); len(paths) <= maxPathspecs {
			break
		}
		for i, file := range paths {
			if strings.Count(file, "/") == depth {
				paths[i] = path.Dir(file)
			}
		}
	}
	for i, file := range paths {
		paths[i] = literal(file)
	}
	return paths
}
