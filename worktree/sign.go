package worktree

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"muster/fault"
)

// SigningFailed means that git could not sign a commit.
const SigningFailed fault.Code = "signing_failed"

// Signs reports whether commit.gpgSign is on.
func (r *Repo) Signs(ctx context.Context) (bool, error) {
	sign, err := r.Git().lookup(ctx, "config", "--bool", "commit.gpgSign")
	return sign == "true", err
}

// commitToLand is commitTree for a commit that may reach the base: it is signed if commit.gpgSign asks.
func (r *Repo) commitToLand(ctx context.Context, tree, message string, options ...string) (string, error) {
	sign, err := r.Signs(ctx)
	if err != nil {
		return "", err
	}
	if sign {
		options = append(options, "--gpg-sign")
	}
	return r.commitTree(ctx, tree, message, options...)
}

// Unsigned is the end of a branch, from its oldest commit that lacks a signature.
type Unsigned struct {
	branch  string
	commits []storedCommit // oldest first, each the first parent of the next
}

// Count is how many signatures it takes.
func (u Unsigned) Count() int { return len(u.commits) }

// Unsigned finds what there is to sign on a branch's first-parent line. It stops at what
// a remote-tracking ref or one of theirs has: revisions that need not exist.
func (r *Repo) Unsigned(ctx context.Context, branch string, theirs ...string) (Unsigned, error) {
	tip, err := r.Resolve(ctx, heads+branch)
	if err != nil {
		return Unsigned{}, err
	}
	var revs strings.Builder
	for _, rev := range theirs {
		if rev != "" && !strings.Contains(rev, "\n") {
			revs.WriteString("^" + heads + rev + "\n^" + rev + "\n") // a tag may have a branch's name
		}
	}
	git := r.Git().WithVars("GIT_NO_REPLACE_OBJECTS=1")
	ids, err := git.WithInput([]byte(revs.String())).
		Output(ctx, "rev-list", "--first-parent", "--reverse", "--ignore-missing", "--stdin", tip, "--not", "--remotes", "--")
	if err != nil || len(ids) == 0 {
		return Unsigned{}, err
	}
	batch, err := git.WithInput(ids).Output(ctx, "cat-file", "--batch")
	if err != nil {
		return Unsigned{}, err
	}
	commits, err := readCommits(string(batch))
	first := slices.IndexFunc(commits, func(c storedCommit) bool { return !c.signed })
	if err != nil || first < 0 {
		return Unsigned{}, err
	}
	return Unsigned{branch, commits[first:]}, nil
}

// Sign replaces the commits by signed ones, whose committer is the user. One that
// was signed already is signed anew, as its parent changes. No checkout is touched,
// since every tree stays the same.
//
// The branch moves once or not at all. It fails with [SigningFailed] or [RefMoved].
func (r *Repo) Sign(ctx context.Context, u Unsigned) error {
	if u.Count() == 0 {
		return nil
	}
	git, signed := r.author(ctx), ""
	for _, c := range u.commits {
		var err error
		if signed, err = c.signOnto(ctx, git, signed); err != nil {
			return signingFailed(u.branch, err)
		}
	}
	// The reflog keeps the old commits, by which results name their code.
	return r.Git().WithoutHooks().WithConfig("core.logAllRefUpdates=true").
		swap(ctx, heads+u.branch, u.commits[u.Count()-1].id, signed, "muster: sign")
}

// SignedCopy returns the commit that Sign made of one that last changed path, or
// else that commit itself. It needs no record of the signing.
func (r *Repo) SignedCopy(ctx context.Context, branch, commit, path string) (string, error) {
	last, err := r.LastChange(ctx, heads+branch, path)
	if err != nil || last == "" || last == commit {
		return commit, err
	}
	if known, err := r.Tip(ctx, commit); err != nil || known == "" {
		return commit, err
	}
	if same, err := r.Git().Test(ctx, "diff-tree", "--quiet", commit, last, "--"); err != nil || !same {
		return commit, err
	}
	return last, nil
}

func signingFailed(branch string, err error) error {
	if !fault.Is(err, GitFailed) && !fault.Is(err, fault.Timeout) {
		return err
	}
	return fault.New(SigningFailed, "commit.gpgSign is on, and the commits on %s cannot be signed: %s", branch, fault.From(err).Message).
		WithHint("get `git commit-tree -S -m test HEAD^{tree}` to work with no prompt, as muster has no terminal: unlock any passphrase in gpg-agent or ssh-agent")
}

// storedCommit is what a copy of a commit needs.
type storedCommit struct {
	id, tree          string
	parents           []string
	author, committer string // NAME <EMAIL> SECONDS ZONE
	encoding, message string
	signed            bool
}

// readCommits reads the output of `git cat-file --batch`.
func readCommits(batch string) (commits []storedCommit, _ error) {
	for batch != "" {
		heading, rest, _ := strings.Cut(batch, "\n")
		id, length, _ := strings.Cut(heading, " commit ")
		size, err := strconv.Atoi(length)
		if err != nil || size < 0 || size >= len(rest) {
			return nil, fault.New(GitFailed, "git cat-file answered %q", heading)
		}
		commits, batch = append(commits, readCommit(id, rest[:size])), rest[size+1:]
	}
	return commits, nil
}

func readCommit(id, object string) storedCommit {
	headers, message, _ := strings.Cut(object, "\n\n")
	c := storedCommit{id: id, message: message}
	for line := range strings.SplitSeq(headers, "\n") {
		switch name, value, _ := strings.Cut(line, " "); name {
		case "tree":
			c.tree = value
		case "parent":
			c.parents = append(c.parents, value)
		case "author":
			c.author = value
		case "committer":
			c.committer = value
		case "encoding":
			c.encoding = value
		case "gpgsig", "gpgsig-sha256":
			c.signed = true
		}
	}
	return c
}

// signOnto stores a signed copy, with another first parent unless that is "".
func (c storedCommit) signOnto(ctx context.Context, git Git, parent string) (string, error) {
	args := []string{"commit-tree", "--gpg-sign"}
	for i, old := range c.parents {
		if i == 0 {
			old = cmp.Or(parent, old)
		}
		args = append(args, "-p", old)
	}
	name, email, written := splitIdentity(c.author)
	_, _, committed := splitIdentity(c.committer)
	return git.WithConfig("i18n.commitEncoding="+cmp.Or(c.encoding, "UTF-8")).
		WithVars("GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+email, "GIT_AUTHOR_DATE=@"+written, "GIT_COMMITTER_DATE=@"+committed).
		WithInput([]byte(c.message)).Run(ctx, append(args, c.tree)...)
}

func splitIdentity(line string) (name, email, date string) {
	name, rest, _ := strings.Cut(line, " <")
	email, date, _ = strings.Cut(rest, "> ")
	return name, email, date
}
