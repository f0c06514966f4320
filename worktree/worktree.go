package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"muster/fault"
)

// Worktree is a task's checkout and its branch.
type Worktree struct {
	Path   string
	Branch string
}

// Exists reports whether the worktree is on disk.
func (w Worktree) Exists() bool {
	return w.Path != "" && exists(filepath.Join(w.Path, ".git"))
}

// GitWritable returns the git directories that a sandbox must leave writable for commits
// on the worktree's branch, and makes sure that they exist. For a branch under muster/
// they do not reach other branches, unless the repository keeps its refs in a reftable.
func (w Worktree) GitWritable() ([]string, error) {
	at, err := locate(w.Path)
	if err != nil {
		return nil, err
	}
	dirs := []string{at.gitDir, filepath.Join(at.commonDir, "objects")}
	if reftable := filepath.Join(at.commonDir, "reftable"); exists(reftable) {
		return append(dirs, reftable), nil
	}
	for _, root := range []string{"", "logs"} {
		// Packing refs removes these folders once they are empty.
		dir := filepath.Join(at.commonDir, root, path.Dir(heads+w.Branch))
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, err
		}
		dirs = append(dirs, dir)
	}
	return dirs, nil
}

// WriteBriefFile atomically writes a file in the worktree's [BriefDir], which git
// ignores, and returns its full path. It follows no link out of the worktree.
func (w Worktree) WriteBriefFile(name string, content []byte) (string, error) {
	root, err := os.OpenRoot(w.Path)
	if err != nil {
		return "", fault.New(Missing, "%w", err).WithHint("`muster retry` makes the worktree again from its branch")
	}
	defer root.Close()
	if err := root.MkdirAll(BriefDir, 0o777); err != nil {
		return "", err
	}
	// A project's own .gitignore outranks info/exclude, but not this.
	if err := root.WriteFile(path.Join(BriefDir, ".gitignore"), []byte("*\n"), 0o666); err != nil {
		return "", err
	}
	file := path.Join(BriefDir, name)
	if err := root.WriteFile(file+".new", content, 0o600); err != nil {
		return "", err
	}
	return filepath.Join(w.Path, file), root.Rename(file+".new", file)
}

// Unfinished names the operation that has stopped halfway in the worktree: "merge",
// "rebase", "cherry-pick" or "revert". It is empty if there is none.
func (w Worktree) Unfinished() string {
	at, err := locate(w.Path)
	if err != nil {
		return ""
	}
	for _, sign := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if exists(filepath.Join(at.gitDir, sign[0])) {
			return sign[1]
		}
	}
	return ""
}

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
	var paths []string
	for _, entry := range entries {
		paths = append(paths, entry[len("XY "):])
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, dir+"/")
}

func uncommitted(dir string, files []string) error {
	return filesError{fault.New(Uncommitted, "%s has uncommitted work: %s", dir, Name(files)).
		WithHint("commit it or delete it, then try again"), files}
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
