package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/fault"
)

// updateGrace lets an update of the user's checkout finish after its context has ended,
// since stopping halfway would leave the files of two commits.
const updateGrace = 10 * time.Second

// Advance moves the branch base from one commit to a descendant, and updates the checkout
// that has it, if any. If base already has the commit, it does nothing.
//
// It changes nothing and fails with [BaseMoved] if base is no longer at from, [BaseBusy]
// while it is being rebased or merged into, or [EditsInTheWay] if uncommitted, untracked
// or ignored files would be overwritten.
func (r *Repo) Advance(ctx context.Context, base, from, to string) error {
	if err := r.ids(ctx, &from, &to); err != nil {
		return err
	}
	if forward, err := r.IsAncestor(ctx, from, to); err != nil {
		return err
	} else if !forward {
		return fault.New(fault.Internal, "moving %s from %.12s to %.12s would drop commits", base, from, to)
	}
	return r.exclusively(ctx, "advance", func(holder *Repo) error {
		if done, err := r.arrived(ctx, base, from, to); done || err != nil {
			return err
		}
		failure := holder.moveBase(ctx, base, from, to)
		if failure == nil {
			return nil
		}
		// Another writer may have come first, or only a hook may have failed.
		ctx, cancel := afterwards(ctx)
		defer cancel()
		if done, err := r.arrived(ctx, base, from, to); done || err != nil {
			return err
		}
		return failure
	})
}

// arrived reports whether base has to, and fails if it has left from for anywhere else.
func (r *Repo) arrived(ctx context.Context, base, from, to string) (bool, error) {
	tip, err := r.Resolve(ctx, heads+base)
	if err != nil || tip == from {
		return tip == to, err
	}
	if done, err := r.IsAncestor(ctx, to, tip); done || err != nil {
		return done, err
	}
	return false, fault.New(BaseMoved, "%s has moved from %.12s to %.12s", base, from, tip).
		WithHint("merge and check again").Temporary()
}

func (r *Repo) moveBase(ctx context.Context, base, from, to string) error {
	// A rebase detaches HEAD, so the branch seems to be checked out nowhere.
	for _, gitDir := range append(r.linkedGitDirs(), r.CommonDir) {
		for _, state := range []string{"rebase-merge", "rebase-apply"} {
			if name, _ := os.ReadFile(filepath.Join(gitDir, state, "head-name")); strings.TrimSpace(string(name)) == heads+base {
				return busy(base, "rebase")
			}
		}
	}
	all, err := r.Checkouts(ctx)
	if err != nil {
		return err
	}
	for _, c := range all {
		if c.Branch == base && !c.Missing {
			return r.fastForward(ctx, Worktree{Path: c.Path, Branch: base}, from, to)
		}
	}
	return r.Git().swap(ctx, heads+base, from, to, "muster: land")
}

func busy(base, operation string) error {
	return fault.New(BaseBusy, "%s is in the middle of a %s", base, operation).
		WithHint("finish it, or run `git %s --abort`, then land again", operation).Temporary()
}

func (r *Repo) fastForward(ctx context.Context, w Worktree, from, to string) error {
	if operation := w.Unfinished(); operation != "" {
		return busy(w.Branch, operation)
	}
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(updateGrace, cancel) })()

	failure := mergeForward(patient, r.Git().In(w.Path).WithVars("GIT_REFLOG_ACTION=muster: land"), w.Branch, to)
	if !fault.Is(failure, GitFailed) {
		return failure
	}
	files, err := r.inTheWay(ctx, w.Path, from, to)
	if err != nil || len(files) == 0 {
		return failure
	}
	return fault.New(EditsInTheWay, "landing on %s would overwrite your files in %s: %s", w.Branch, w.Path, Name(files)).
		WithHint("commit, stash or move them, then land again").Temporary()
}

// mergeForward runs the post-merge hook apart from the merge, which would hand it the lock.
func mergeForward(ctx context.Context, git Git, branch, to string) error {
	// The plain form overwrites ignored files, and mergeOptions could turn it into a squash.
	git = git.WithConfig("branch." + branch + ".mergeOptions=")
	merge := []string{"merge", "-q", "--ff-only", "--no-autostash", "--no-overwrite-ignore", to}
	veto, err := git.Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks/reference-transaction")
	if err != nil {
		return err
	}
	if exists(veto) { // Only the merge itself can ask this one.
		return git.do(ctx, merge...)
	}
	if err := git.WithoutHooks().do(ctx, merge...); err != nil {
		return err
	}
	_ = git.hook(ctx, "post-merge", "0") // As for git, it cannot undo the merge.
	return nil
}

// inTheWay works out which files made git refuse. Its own list is prose, and cut short.
func (r *Repo) inTheWay(ctx context.Context, dir, from, to string) ([]string, error) {
	git := r.Git().In(dir)
	changes, err := git.Fields(ctx, "diff-tree", "-r", "-z", "--name-status", from, to)
	if err != nil {
		return nil, err
	}
	files, err := git.status(ctx)
	if err != nil {
		return nil, err
	}
	changed := map[string]string{}
	for change := range slices.Chunk(changes, 2) {
		changed[change[1]] = change[0]
	}
	files = slices.DeleteFunc(files, func(file string) bool { return changed[file] == "" })
	for file, status := range changed {
		// A new file is blocked by anything at its path, or by a file where a folder must go.
		for at := file; status == "A" && at != "."; at = path.Dir(at) {
			if info, err := os.Lstat(filepath.Join(dir, at)); err == nil && (at == file || !info.IsDir() && changed[at] == "") {
				files = append(files, at)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}
