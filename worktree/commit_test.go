package worktree_test

import (
	"errors"
	"io/fs"
	"testing"

	"muster/fault"
	"muster/internal/testkit/gitrepo"
	"muster/worktree"
)

func TestCommitIgnoresHooksSigningAndIdentity(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		g := gitrepo.New(t, "--object-format="+format)
		for _, hook := range []string{"pre-commit", "commit-msg", "reference-transaction"} {
			g.Hook(hook, "exit 1")
		}
		g.Git("config", "commit.gpgSign", "true")
		g.Git("config", "user.useConfigOnly", "true")
		g.Git("config", "--unset", "user.email")
		r, ctx := open(t, g), t.Context()

		const ref, odd = "refs/heads/notes", "a \"b\"\\\né*.md"
		first, err := r.Commit(ctx, worktree.Change{Ref: ref, Message: "--one", Write: map[string][]byte{odd: []byte("x\r\n\x00"), "d/e/f": nil}})
		ok(t, err)
		second, err := r.Commit(ctx, worktree.Change{Ref: ref, Parent: first, Message: "two", Delete: []string{"d", "absent"}})
		ok(t, err)
		equal(t, "log", g.Git("log", "--format=%s %an", ref), "two muster\n--one muster")
		equal(t, "files", g.Git("ls-tree", "-rtz", "--name-only", ref), odd+"\x00")

		data, err := r.ReadFile(ctx, "notes", odd, 4)
		ok(t, err)
		equal(t, "content", string(data), "x\r\n\x00")
		_, err = r.ReadFile(ctx, second, odd, 3)
		fails(t, err, fault.TooLarge)
		_, err = r.ReadFile(ctx, first, "d", 100)
		equal(t, "a folder is no file", errors.Is(err, fs.ErrNotExist), true)

		again, err := r.Commit(ctx, worktree.Change{Ref: ref, Parent: second, Message: "same", Write: map[string][]byte{odd: data}})
		ok(t, err)
		equal(t, "tip after no change", again, second)
		equal(t, "refs", g.Git("for-each-ref", "--format=%(refname)"), "refs/heads/main\n"+ref)
		g.Git("fsck", "--strict")
	}
}

func TestCommitRefusesAStaleParentAndBadPaths(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	r, stale := open(t, g), g.Head()
	tip := g.Commit("b", "b")
	for _, parent := range []string{stale, ""} {
		_, err := r.Commit(t.Context(), worktree.Change{Ref: "refs/heads/main", Parent: parent, Message: "m", Write: map[string][]byte{"c": nil}})
		fails(t, err, worktree.RefMoved)
	}
	for _, path := range []string{"../x", "/x", "", ".", "a/.GIT/config", "a\x00b"} {
		_, err := r.Commit(t.Context(), worktree.Change{Ref: "refs/heads/main", Parent: tip, Write: map[string][]byte{path: nil}})
		fails(t, err, worktree.InvalidName)
	}
	fails(t, r.Pin(t.Context(), "refs/heads/main", stale), worktree.InvalidName)
	equal(t, "tip", g.Head(), tip)

	ok(t, r.Pin(t.Context(), "refs/muster/runs/r1", stale))
	equal(t, "pin", g.Git("rev-parse", "refs/muster/runs/r1"), stale)
}
