package worktree

import (
	"context"
	"path/filepath"
	"strings"

	"muster/fault"
)

// registryLock orders changes to git's list of worktrees, because git fails on
// meeting an entry that is half written.
const registryLock = "registry"

// Checkout is one entry of git's list of worktrees.
type Checkout struct {
	Path    string
	Head    string
	Branch  string // empty if detached or bare
	Missing bool   // registered, but deleted or moved by hand

	bare, locked bool
	lockReason   string
}

// Checkouts lists every worktree, the main one first.
func (r *Repo) Checkouts(ctx context.Context) (all []Checkout, err error) {
	err = r.exclusively(ctx, registryLock, func(*Repo) error {
		all, err = listCheckouts(ctx, r.Git())
		return err
	})
	// git misnames the main worktree when its git directory is kept elsewhere.
	if err == nil && all[0].Head != "" {
		if at, err := locate(r.Root); err == nil && at.gitDir == r.CommonDir {
			all[0].Path, all[0].Missing = r.Root, false
		}
	}
	return all, err
}

// Registering calls do while no other muster operation reads or changes git's list of
// worktrees. git fails on an entry that another git has only half written.
func (r *Repo) Registering(ctx context.Context, do func() error) error {
	return r.exclusively(ctx, registryLock, func(*Repo) error { return do() })
}

func listCheckouts(ctx context.Context, git Git) ([]Checkout, error) {
	fields, err := git.Fields(ctx, "worktree", "list", "--porcelain", "-z")
	if err != nil {
		return nil, err
	}
	all := readCheckouts(fields)
	if len(all) == 0 {
		return nil, fault.New(GitFailed, "git worktree list answered %q", fields)
	}
	for i, c := range all {
		all[i].Missing = !c.bare && !exists(filepath.Join(c.Path, ".git"))
	}
	return all, nil
}

func readCheckouts(fields []string) (all []Checkout) {
	for _, field := range fields {
		key, value, _ := strings.Cut(field, " ")
		if key == "worktree" {
			all = append(all, Checkout{Path: value})
		} else if all == nil {
			continue
		}
		switch c := &all[len(all)-1]; key {
		case "HEAD":
			c.Head = value
		case "branch":
			c.Branch = strings.TrimPrefix(value, heads)
		case "bare":
			c.bare = true
		case "locked":
			c.locked, c.lockReason = true, value
		}
	}
	return all
}
