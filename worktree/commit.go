package worktree

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/fault"
)

// Change is a bookkeeping commit. Paths have slashes and start at the top of the tree.
type Change struct {
	Ref     string // in full, as in refs/heads/muster-board
	Parent  string // the commit that Ref must still be at; empty to create Ref with no history
	Message string
	Write   map[string][]byte
	Delete  []string // files or whole folders; absent ones are fine
}

// Commit puts a change on top of its ref and returns the new tip, which is the parent if
// nothing changes. It fails with [RefMoved] if another writer came first.
//
// No index or checkout is read or updated, and hooks, signing and a missing identity have no effect.
func (r *Repo) Commit(ctx context.Context, c Change) (string, error) {
	if !strings.HasPrefix(c.Ref, "refs/") {
		return "", fault.New(InvalidName, "%q is not a full ref name", c.Ref)
	}
	commit, _, err := r.build(ctx, c)
	if err != nil {
		return "", err
	}
	if err := r.Git().WithoutHooks().swap(ctx, c.Ref, c.Parent, commit, "muster: "+c.Message); err != nil {
		return "", err
	}
	return commit, nil
}

// build stores a change's objects and moves no ref. One fast-import does it at a cost
// that follows the change, where an index would cost as much as the whole tree.
func (r *Repo) build(ctx context.Context, c Change) (commit, tree string, err error) {
	if c.Parent != "" && !isObjectID(c.Parent) {
		return "", "", fault.New(InvalidName, "the parent %q is not a commit id", c.Parent)
	}
	written := slices.Sorted(maps.Keys(c.Write))
	if err := checkPaths(slices.Concat(written, c.Delete)...); err != nil {
		return "", "", err
	}
	who, err := r.Git().Run(ctx, "var", "GIT_COMMITTER_IDENT")
	if err != nil {
		who = fmt.Sprintf("%s <%s> %d +0000", ownName, ownEmail, time.Now().Unix())
	}

	const unborn = "refs/muster/unborn" // Reset before the end, so never written.
	message := commitMessage(c.Message)
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var script bytes.Buffer
	fmt.Fprintf(&script, "commit %s\nmark :1\ncommitter %s\ndata %d\n%s\n", unborn, who, len(message), message)
	if c.Parent != "" {
		fmt.Fprintf(&script, "from %s\n", c.Parent)
	}
	for _, path := range c.Delete {
		fmt.Fprintf(&script, "D \"%s\"\n", quote.Replace(path))
	}
	for _, path := range written {
		fmt.Fprintf(&script, "M 100644 inline \"%s\"\ndata %d\n%s\n", quote.Replace(path), len(c.Write[path]), c.Write[path])
	}
	script.WriteString("\nget-mark :1\nls :1 \"\"\n")
	if c.Parent != "" {
		fmt.Fprintf(&script, "ls %s \"\"\n", c.Parent)
	}
	fmt.Fprintf(&script, "reset %s\n\ndone\n", unborn)

	out, err := r.Git().WithoutHooks().WithInput(script.Bytes()).Run(ctx, "fast-import", "--quiet", "--done")
	if err != nil {
		return "", "", err
	}
	// The commit, then "040000 tree ID" for it and for its parent.
	ids := slices.DeleteFunc(strings.Fields(out), func(word string) bool { return !isObjectID(word) })
	switch {
	case len(ids) < 2:
		return "", "", fault.New(GitFailed, "git fast-import answered %q", out)
	case len(ids) == 3 && ids[1] == ids[2]:
		return c.Parent, ids[1], nil
	}
	return ids[0], ids[1], nil
}

func checkPaths(paths ...string) error {
	for _, path := range paths {
		inGitDir := strings.Contains("/"+strings.ToLower(path)+"/", "/.git/")
		if !fs.ValidPath(path) || path == "." || strings.Contains(path, "\x00") || inGitDir {
			return fault.New(InvalidName, "%q is not a path inside a repository", path)
		}
	}
	return nil
}

func commitMessage(text string) []byte {
	return []byte(strings.TrimSpace(strings.ReplaceAll(text, "\x00", "")) + "\n")
}

// commitTree stores a commit, unsigned unless the options ask, and moves no ref.
func (r *Repo) commitTree(ctx context.Context, tree, message string, options ...string) (string, error) {
	return r.author(ctx).WithInput(commitMessage(message)).Run(ctx, slices.Concat([]string{"commit-tree"}, options, []string{tree})...)
}

// CommitFile commits one file, and nothing else, to a worktree's branch as [Repo.Commit]
// does. It also checks the file out, so that `git status` shows no difference.
func (r *Repo) CommitFile(ctx context.Context, w Worktree, path string, content []byte, message string) (string, error) {
	if err := checkPaths(path); err != nil {
		return "", err
	}
	// The checkout goes first: if it fails, nothing has been published.
	err := r.inCheckout(ctx, w, func(git Git) error {
		blob, err := git.WithInput(content).Run(ctx, "hash-object", "-w", "--no-filters", "--stdin")
		if err != nil {
			return err
		}
		if err := git.do(ctx, "update-index", "--add", "--cacheinfo", "100644", blob, path); err != nil {
			return err
		}
		return git.do(ctx, "checkout-index", "--force", "--index", "--", path)
	})
	if err != nil {
		return "", err
	}
	return r.commitOnTip(ctx, w.Branch, Change{Message: message, Write: map[string][]byte{path: content}})
}

const stripMessage = "Remove muster's result files"

// StripResults adds a commit that removes every result from a branch, as a pull request
// needs, and returns the tip. The worktree may be gone.
func (r *Repo) StripResults(ctx context.Context, w Worktree) (string, error) {
	err := r.inCheckout(ctx, w, func(git Git) error {
		return git.do(ctx, "rm", "-rfq", "--sparse", "--ignore-unmatch", "--", ResultsDir)
	})
	if err != nil {
		return "", err
	}
	return r.commitOnTip(ctx, w.Branch, Change{Message: stripMessage, Delete: []string{ResultsDir}})
}

// WithoutResults returns a child of commit that has no results and is on no branch,
// or commit itself if it has none.
func (r *Repo) WithoutResults(ctx context.Context, commit string) (string, error) {
	if err := r.ids(ctx, &commit); err != nil {
		return "", err
	}
	stripped, _, err := r.build(ctx, Change{Parent: commit, Message: stripMessage, Delete: []string{ResultsDir}})
	return stripped, err
}

// inCheckout calls do only if the worktree exists and is on its branch.
func (r *Repo) inCheckout(ctx context.Context, w Worktree, do func(Git) error) error {
	if !w.Exists() {
		return nil
	}
	git := r.Git().In(w.Path).WithoutHooks()
	if ref, err := git.lookup(ctx, "symbolic-ref", "-q", "HEAD"); err != nil || ref != heads+w.Branch {
		return err
	}
	return do(git)
}

func (r *Repo) commitOnTip(ctx context.Context, branch string, c Change) (tip string, err error) {
	c.Ref = heads + branch
	if c.Parent, err = r.Resolve(ctx, c.Ref); err != nil {
		return "", err
	}
	return r.Commit(ctx, c)
}
