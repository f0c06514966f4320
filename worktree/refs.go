package worktree

import (
	"context"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"muster/fault"
)

// CurrentBranch returns the branch checked out in dir, or fails with [DetachedHead].
func (r *Repo) CurrentBranch(ctx context.Context, dir string) (string, error) {
	ref, err := r.Git().In(dir).lookup(ctx, "symbolic-ref", "-q", "HEAD")
	if err == nil && ref == "" {
		err = fault.New(DetachedHead, "no branch is checked out in %s", dir).
			WithHint("name the branch to work from with --base, or switch to one")
	}
	return strings.TrimPrefix(ref, heads), err
}

// Resolve returns the commit that rev names, or fails with [NoCommits] or [UnknownRevision].
// A branch wins over a tag of the same name. HEAD is the main worktree's.
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	if commit, err := r.Tip(ctx, rev); commit != "" || err != nil {
		return commit, err
	}
	head, err := r.Git().commit(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	if branch, _ := r.CurrentBranch(ctx, r.Root); head == "" && (rev == "HEAD" || strings.TrimPrefix(rev, heads) == branch) {
		return "", fault.New(NoCommits, "%s has no commits yet", r.Root).
			WithHint("commit your files, as every task starts from a commit: `git add -A && git commit --allow-empty -m \"Initial commit\"`")
	}
	return "", fault.New(UnknownRevision, "no branch or commit is named %q", rev).WithHint("list the branches with `git branch`")
}

// Tip is like Resolve, but returns "" if rev names no commit.
func (r *Repo) Tip(ctx context.Context, rev string) (string, error) {
	if rev == "" {
		return "", nil
	}
	if !strings.HasPrefix(rev, "refs/") && !isObjectID(rev) {
		if commit, err := r.Git().commit(ctx, heads+rev); commit != "" || err != nil {
			return commit, err
		}
	}
	return r.Git().commit(ctx, rev)
}

func (g Git) commit(ctx context.Context, rev string) (string, error) {
	id, err := g.lookup(ctx, "rev-parse", "-q", "--verify", "--end-of-options", rev+"^{commit}")
	if !isObjectID(id) { // git also verifies "^main".
		return "", err
	}
	return id, err
}

func isObjectID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// ids replaces each revision by an object id, which no git command can take for an option.
func (r *Repo) ids(ctx context.Context, revs ...*string) (err error) {
	for _, rev := range revs {
		if !isObjectID(*rev) {
			if *rev, err = r.Resolve(ctx, *rev); err != nil {
				return err
			}
		}
	}
	return nil
}

// IsAncestor reports whether commit is in the history of tip, or is tip.
func (r *Repo) IsAncestor(ctx context.Context, commit, tip string) (bool, error) {
	if err := r.ids(ctx, &commit, &tip); err != nil {
		return false, err
	}
	return r.Git().Test(ctx, "merge-base", "--is-ancestor", commit, tip)
}

// MergeBase returns the newest commit that two revisions share, or "" if they share none.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	if err := r.ids(ctx, &a, &b); err != nil {
		return "", err
	}
	return r.Git().lookup(ctx, "merge-base", a, b)
}

// LastChange returns the newest commit on tip's first-parent line that changed path, or "".
func (r *Repo) LastChange(ctx context.Context, tip, path string) (string, error) {
	if err := r.ids(ctx, &tip); err != nil {
		return "", err
	}
	return r.Git().Run(ctx, "rev-list", "-1", "--first-parent", tip, "--", literal(path))
}

func (r *Repo) checkBranchName(ctx context.Context, name string) error {
	valid := name != "HEAD" && !strings.HasPrefix(name, "-") && !strings.Contains(name, "\x00")
	if valid {
		var err error
		if valid, err = r.Git().Test(ctx, "check-ref-format", heads+name); err != nil {
			return err
		}
	}
	if !valid {
		return fault.New(InvalidName, "%q is not a valid branch name", name).WithHint("see `git help check-ref-format`")
	}
	return nil
}

// Pin points ref, a full name under refs/muster/, at commit, which keeps it from being collected.
func (r *Repo) Pin(ctx context.Context, ref, commit string) error {
	if !strings.HasPrefix(ref, "refs/muster/") {
		return fault.New(InvalidName, "cannot pin %q: it is not under refs/muster/", ref)
	}
	if err := r.ids(ctx, &commit); err != nil {
		return err
	}
	return r.Git().WithoutHooks().do(ctx, "update-ref", ref, commit)
}

// swap moves ref from one commit to another, or creates it if from is empty. It fails
// with [RefMoved] if ref is at neither.
func (g Git) swap(ctx context.Context, ref, from, to, why string) error {
	err := g.do(ctx, "update-ref", "-m", why, "--end-of-options", ref, to, from)
	if !fault.Is(err, GitFailed) {
		return err
	}
	switch now, lookErr := g.commit(ctx, ref); {
	case lookErr != nil || now == from:
		return err
	case now != to:
		return fault.New(RefMoved, "%s was changed by another writer", ref).WithHint("try again").Temporary()
	}
	return nil
}

// ReadFile returns a file as it is at rev. The error matches [fs.ErrNotExist] if there is
// none, and is [fault.TooLarge] if it has over limit bytes.
func (r *Repo) ReadFile(ctx context.Context, rev, path string, limit int) ([]byte, error) {
	if err := r.ids(ctx, &rev); err != nil {
		return nil, err
	}
	entry, err := r.Git().Run(ctx, "ls-tree", "--full-tree", "--long", rev, "--", literal(path))
	if err != nil {
		return nil, err
	}
	fields := strings.Fields(entry) // mode, type, id, size, path
	if len(fields) < 5 || fields[1] != "blob" {
		return nil, fmt.Errorf("%s at %.12s: %w", path, rev, fs.ErrNotExist)
	}
	if size, err := strconv.Atoi(fields[3]); err != nil || size > limit {
		return nil, fault.New(fault.TooLarge, "%s has %s bytes; the limit is %d", path, fields[3], limit).WithHint("shorten it")
	}
	return r.Git().Output(ctx, "cat-file", "blob", fields[2])
}

func literal(path string) string { return ":(literal)" + path }

// Dropped returns the newest commit that tip was built on while the branch base had
// it, if base has since been rewritten without it, and otherwise "". It reads base's reflog.
func (r *Repo) Dropped(ctx context.Context, base, tip string) (string, error) {
	if err := r.ids(ctx, &tip); err != nil {
		return "", err
	}
	fork, err := r.Git().lookup(ctx, "merge-base", "--fork-point", heads+base, tip)
	if err != nil || fork == "" {
		return "", err
	}
	if kept, err := r.IsAncestor(ctx, fork, heads+base); err != nil || kept {
		return "", err
	}
	return fork, nil
}
