package worktree

import (
	"context"
	"strings"

	"muster/fault"
)

// Who commits when the user has no identity.
const (
	ownName  = "muster"
	ownEmail = "muster@localhost"
)

// CheckIdentity fails with [NoGitIdentity] if git would refuse to commit for want of an author.
func (r *Repo) CheckIdentity(ctx context.Context) error {
	for _, who := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		err := r.Git().do(ctx, "var", who)
		if fault.Is(err, GitFailed) && strings.Contains(err.Error(), "user.email") {
			return fault.New(NoGitIdentity, "git has no name and email to commit with").
				WithHint("run `git config --global user.name NAME` and `git config --global user.email EMAIL`")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// author is Git with muster's identity, if the user has none.
func (r *Repo) author(ctx context.Context) Git {
	if r.CheckIdentity(ctx) == nil {
		return r.Git()
	}
	return r.Git().WithVars("GIT_AUTHOR_NAME="+ownName, "GIT_AUTHOR_EMAIL="+ownEmail,
		"GIT_COMMITTER_NAME="+ownName, "GIT_COMMITTER_EMAIL="+ownEmail)
}
