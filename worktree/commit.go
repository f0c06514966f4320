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
	for _, path := range slices.Concat(written, c.Delete) {
		if !fs.ValidPath(path) || path == "." || strings.Contains(path, "\x00") || strings.Contains("/"+strings.ToLower(path)+"/", "/.git/") {
			return "", "", fault.New(InvalidName, "%q is not a path inside a repository", path)
		}
	}
	who, err := r.Git().Run(ctx, "var", "GIT_COMMITTER_IDENT")
	if err != nil {
		who = fmt.Sprintf("%s <%s> %d +0000", ownName, ownEmail, time.Now().Unix())
	}

	const unborn = "refs/muster/unborn" // Reset before the end, so never written.
	message := strings.TrimSpace(strings.ReplaceAll(c.Message, "\x00", "")) + "\n"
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

// Who commits when the user has no identity.
const (
	ownName  = "muster"
	ownEmail = "muster@localhost"
)
