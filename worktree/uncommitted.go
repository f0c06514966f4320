package worktree

import (
	"context"
	"slices"
	"strings"

	"muster/fault"
)

// Dirty lists the uncommitted paths, untracked ones too, of the checkout that holds dir.
// It leaves out muster's board, briefings and results.
func (r *Repo) Dirty(ctx context.Context, dir string) ([]string, error) {
	paths, err := r.Git().In(dir).status(ctx)
	return slices.DeleteFunc(paths, func(path string) bool {
		return within(path, BoardDir) || within(path, BriefDir) || within(path, ResultsDir)
	}), err
}

func (g Git) status(ctx context.Context) ([]string, error) {
	// As a setting, showUntrackedFiles reaches submodules too.
	entries, err := g.WithConfig("status.showUntrackedFiles=all").
		Fields(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	paths, _ := readStatus(entries)
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// readStatus reads records of the form "XY PATH". The paths that differ from the index are unstaged.
func readStatus(entries []string) (all, unstaged []string) {
	for _, entry := range entries {
		path := entry[min(len("XY "), len(entry)):]
		if all = append(all, path); path != "" && entry[1] != ' ' {
			unstaged = append(unstaged, path)
		}
	}
	return all, unstaged
}

func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, dir+"/")
}

func uncommitted(dir string, files []string) error {
	return fault.New(Uncommitted, "%s has uncommitted work: %s", dir, Name(files)).
		WithHint("commit it or delete it, then try again")
}

// SaveWork commits whatever is uncommitted, past any hook, and returns the commit that
// is then checked out. Edits inside submodules are left as they are.
func (r *Repo) SaveWork(ctx context.Context, w Worktree, message string) (string, error) {
	if !w.Exists() {
		return r.Resolve(ctx, heads+w.Branch)
	}
	git := r.author(ctx).In(w.Path).WithoutHooks()
	conflicts, err := git.unmerged(ctx)
	if err != nil {
		return "", err
	}
	// As a merge commit, conflict markers would pass for a resolution.
	if len(conflicts) > 0 {
		if err := git.do(ctx, "merge", "--quit"); err != nil {
			return "", err
		}
	}
	if err := git.do(ctx, "add", "--all", "--sparse"); err != nil {
		return "", err
	}
	same, err := git.Test(ctx, "diff-index", "--quiet", "--cached", "--ignore-submodules=none", "HEAD", "--")
	if err == nil && (!same || w.Unfinished() == "merge") {
		err = git.WithInput(commitMessage(message)).
			do(ctx, "commit", "-q", "--no-gpg-sign", "--allow-empty-message", "--cleanup=whitespace", "--file=-")
	}
	if err != nil {
		return "", err
	}
	return git.commit(ctx, "HEAD")
}

func (g Git) unmerged(ctx context.Context) ([]string, error) {
	entries, err := g.Fields(ctx, "ls-files", "--unmerged", "-z")
	for i, entry := range entries {
		_, entries[i], _ = strings.Cut(entry, "\t")
	}
	return slices.Compact(entries), err
}
