package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"muster/fault"
)

// startRefs remembers each branch's start commit, so that Create answers the same every time.
const startRefs = "refs/muster/start/"

// Spec describes a task's worktree. Start, Also and WithChanges apply only if Branch is new.
type Spec struct {
	Path   string
	Branch string
	Start  string   // the revision to branch from
	Also   []string // commits of prerequisites that have not landed, to merge in
	// From is any folder of the user's checkout, and the main worktree if empty. Sparse
	// patterns, submodules and the files named in .worktreeinclude come from there.
	From string
	// WithChanges copies From's uncommitted edits, as a commit under the task's work.
	WithChanges bool
	// Personal names more ignored files to copy from there. A bare name counts in any
	// folder that is not ignored, and a path with a slash is a file or folder from the top.
	Personal []string
}

// Create makes a worktree and returns it with its start commit, from which diffs run.
//
// It reuses a worktree or branch that exists, and restores a worktree that was deleted by
// hand. On failure it leaves nothing new behind. If Also or the user's edits do not merge,
// the error is a [Conflict].
func (r *Repo) Create(ctx context.Context, spec Spec) (w Worktree, start string, err error) {
	if err := r.checkBranchName(ctx, spec.Branch); err != nil {
		return Worktree{}, "", err
	}
	if err := r.HideOwnFiles(ctx); err != nil {
		return Worktree{}, "", err
	}
	err = r.atSite(ctx, spec.Path, func(s *site) error {
		if spec.From != "" {
			if s.from, err = Top(spec.From); err != nil {
				return err
			}
		}
		s.personal = spec.Personal
		w = Worktree{Path: s.path, Branch: spec.Branch}
		start, err = s.create(ctx, spec)
		return err
	})
	if err != nil {
		return Worktree{}, "", err
	}
	return w, start, nil
}

func (s *site) create(ctx context.Context, spec Spec) (start string, err error) {
	r, ref := s.repo, heads+spec.Branch
	for _, c := range s.others {
		if c.Branch == spec.Branch && !c.Missing {
			return "", fault.New(PathTaken, "the branch %s is checked out in %s", spec.Branch, c.Path).
				WithHint("switch that checkout to another branch")
		}
	}
	if s.entry != nil && (s.marked(scratchMark) || s.entry.Branch != "" && s.entry.Branch != spec.Branch) {
		return "", fault.New(PathTaken, "the worktree %s is not on the branch %s", s.path, spec.Branch).
			WithHint("run `git switch %s` there", spec.Branch)
	}
	tip, err := r.Tip(ctx, ref)
	if err != nil {
		return "", err
	}
	if tip != "" {
		start, err = r.recallStart(ctx, spec, tip)
	} else {
		start, err = r.buildStart(ctx, spec, s.from)
	}
	if err != nil {
		return "", err
	}

	if s.entry != nil && tip == "" {
		return "", fault.New(PathTaken, "%s is a worktree, but there is no branch %s", s.path, spec.Branch).
			WithHint("run `git switch -c %s` there, or remove it with `git worktree remove`", spec.Branch)
	}
	if s.entry != nil {
		return start, s.restore(ctx)
	}
	// The branch comes last, so that a failed checkout leaves none.
	git := r.Git().In(s.path).WithoutHooks()
	attach := func() error { return git.do(ctx, "symbolic-ref", "HEAD", ref) }
	if tip != "" {
		return start, s.add(ctx, tip, attach)
	}
	return start, s.add(ctx, start, func() error {
		if err := r.Pin(ctx, startRefs+spec.Branch, start); err != nil {
			return err
		}
		if err := git.swap(ctx, ref, "", start, "muster: create"); err != nil {
			return err
		}
		return attach()
	})
}

// recallStart finds the start of a branch that exists, even if it was rebased or made by hand.
func (r *Repo) recallStart(ctx context.Context, spec Spec, tip string) (string, error) {
	start, err := r.Tip(ctx, startRefs+spec.Branch)
	if err != nil {
		return "", err
	}
	if start == "" {
		start = spec.Start
	}
	shared, err := r.MergeBase(ctx, start, tip)
	if err == nil && shared == "" {
		err = fault.New(PathTaken, "the branch %s exists, and shares no history with %s", spec.Branch, start).
			WithHint("rename it with `git branch -m`")
	}
	return shared, err
}

func (r *Repo) buildStart(ctx context.Context, spec Spec, from string) (string, error) {
	start, err := r.Resolve(ctx, spec.Start)
	if err != nil {
		return "", err
	}
	for _, also := range spec.Also {
		if start, err = r.Merge(ctx, start, also, "Merge prerequisite "+also); err != nil {
			return "", fmt.Errorf("combining prerequisites: %w", err)
		}
	}
	if spec.WithChanges {
		if start, err = r.withChanges(ctx, start, from); err != nil {
			return "", fmt.Errorf("copying uncommitted changes: %w", err)
		}
	}
	return start, nil
}

// withChanges puts what is uncommitted in a checkout on top of start.
func (r *Repo) withChanges(ctx context.Context, start, from string) (string, error) {
	const message = "Copy uncommitted changes from the checkout"
	head, err := r.Git().In(from).commit(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	tree, err := r.treeOfFiles(ctx, from)
	if err != nil {
		return "", err
	}
	if head != start {
		// With both as children of HEAD, the merge carries over the edits and nothing else.
		edits, err := r.commitTree(ctx, tree, message, "-p", head)
		if err != nil {
			return "", err
		}
		target, err := r.commitTree(ctx, start+"^{tree}", message, "-p", head)
		if err != nil {
			return "", err
		}
		if tree, err = r.mergeTree(ctx, target, edits); err != nil {
			return "", err
		}
	}
	if changed, err := r.CodeChanged(ctx, start, tree); err != nil || !changed {
		return start, err
	}
	return r.commitToLand(ctx, tree, message, "-p", start)
}

// treeOfFiles stores a checkout's files as they are, untracked ones too, and returns their tree.
func (r *Repo) treeOfFiles(ctx context.Context, dir string) (string, error) {
	index, err := r.copyIndex(dir)
	if err != nil {
		return "", err
	}
	defer index.discard()
	git := index.git
	if err := git.do(ctx, "add", "--update", "--sparse"); err != nil {
		return "", err
	}
	// Unlike `git add`, this passes over the repositories that people keep inside others.
	untracked, err := git.Output(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	if err := git.WithInput(untracked).do(ctx, "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	// Settings are read from the user's checkout, and a branch that changes them cannot land by itself.
	if err := git.do(ctx, "reset", "-q", "--", ".muster"); err != nil {
		return "", err
	}
	return git.Run(ctx, "write-tree")
}

// Scratch sets muster's own detached worktree at path to commit, making it if need be.
// Whatever a check left there is discarded, except ignored files such as build output.
// It refuses a path that Scratch did not make.
func (r *Repo) Scratch(ctx context.Context, path, commit string) error {
	if err := r.ids(ctx, &commit); err != nil {
		return err
	}
	return r.atSite(ctx, path, func(s *site) error {
		if s.entry != nil {
			if !s.marked(scratchMark) {
				return s.taken()
			}
			err := s.reuse(ctx, commit)
			if err == nil || !fault.Is(err, GitFailed) && !errors.Is(err, fs.ErrPermission) {
				return err
			}
			// Files that a container left can belong to another user. They can still be moved aside.
			if err := s.discard(ctx); err != nil && !fault.Is(err, Undeletable) {
				return err
			}
		}
		return s.add(ctx, commit, func() error { return s.mark(scratchMark) })
	})
}

func (s *site) reuse(ctx context.Context, commit string) error {
	sweep(s.path)
	if err := s.relink(); err != nil {
		return err
	}
	return s.populate(ctx, commit)
}
