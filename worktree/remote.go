package worktree

import (
	"context"
	"slices"
	"strings"

	"muster/fault"
)

// RemoteBranch is a branch of a named remote.
type RemoteBranch struct {
	Remote string
	Branch string
}

// Remotes lists the names of the repository's remotes.
func (r *Repo) Remotes(ctx context.Context) ([]string, error) {
	out, err := r.Git().Run(ctx, "remote")
	return splitLines(out), err
}

// Upstream returns the remote branch that a branch tracks, or else its namesake on origin
// or on the only remote. It fails with [NoRemote].
func (r *Repo) Upstream(ctx context.Context, branch string) (RemoteBranch, error) {
	remotes, err := r.Remotes(ctx)
	if err != nil {
		return RemoteBranch{}, err
	}
	remote, err := r.Git().lookup(ctx, "config", "branch."+branch+".remote")
	if err != nil {
		return RemoteBranch{}, err
	}
	tracked, err := r.Git().lookup(ctx, "config", "branch."+branch+".merge")
	switch {
	case err != nil:
		return RemoteBranch{}, err
	case tracked != "" && slices.Contains(remotes, remote):
		return RemoteBranch{remote, strings.TrimPrefix(tracked, heads)}, nil
	case slices.Contains(remotes, "origin"):
		return RemoteBranch{"origin", branch}, nil
	case len(remotes) == 1:
		return RemoteBranch{remotes[0], branch}, nil
	}
	return RemoteBranch{}, fault.New(NoRemote, "%s has no upstream, and no remote is named origin", branch).
		WithHint("add one with `git remote add origin URL`")
}

// Push sends a branch or commit to a remote branch, never by force. It fails with
// [PushRejected] if the remote has commits that rev lacks, or declines it.
func (r *Repo) Push(ctx context.Context, rev string, to RemoteBranch) error {
	remotes, err := r.Remotes(ctx)
	if err != nil {
		return err
	}
	if !slices.Contains(remotes, to.Remote) {
		return fault.New(NoRemote, "no remote is named %q", to.Remote).WithHint("list them with `git remote`")
	}
	if err := r.checkBranchName(ctx, to.Branch); err != nil {
		return err
	}
	if err := r.ids(ctx, &rev); err != nil {
		return err
	}
	err = r.Git().do(ctx, "push", "-q", "--no-follow-tags", "--", to.Remote, rev+":"+heads+to.Branch)
	if fault.Is(err, GitFailed) && strings.Contains(err.Error(), "rejected]") {
		return fault.New(PushRejected, "%w", err).
			WithHint("if %s/%s has newer commits, pull them and try again; muster never forces a push", to.Remote, to.Branch)
	}
	return err
}
