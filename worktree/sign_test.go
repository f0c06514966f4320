package worktree_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/testkit"
	"muster/internal/testkit/gitrepo"
	"muster/worktree"
)

// withKey gives a repository an SSH key to sign with, and returns its file.
func withKey(t *testing.T, g *gitrepo.Repo) string {
	t.Helper()
	key := gitrepo.TempDir(t) + "/key"
	ok(t, exec.Command(testkit.RequireProgram(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
	public, err := os.ReadFile(key + ".pub")
	ok(t, err)
	ok(t, os.WriteFile(key+".allowed", append([]byte("* "), public...), 0o600))
	g.Git("config", "gpg.format", "ssh")
	g.Git("config", "user.signingKey", key)
	g.Git("config", "gpg.ssh.allowedSignersFile", key+".allowed")
	return key
}

func unsigned(t *testing.T, r *worktree.Repo, count int, theirs ...string) worktree.Unsigned {
	t.Helper()
	u, err := r.Unsigned(t.Context(), "task", theirs...)
	ok(t, err)
	equal(t, "the commits to sign", u.Count(), count)
	return u
}

// signatures has a letter for each commit of the first-parent line, oldest first: G for good, N for none.
func signatures(g *gitrepo.Repo) string {
	return strings.ReplaceAll(g.Git("log", "--first-parent", "--reverse", "--format=%G?"), "\n", "")
}

func TestSignChangesNothingButSignatures(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		g := gitrepo.New(t, "--object-format="+format)
		withKey(t, g)
		r := open(t, g)
		g.Git("branch", "task")
		base := g.Commit("base", "moved on")
		g.Git("switch", "-q", "task")
		g.Git("commit", "-S", "--allow-empty", "-m", "By hand")
		byHand := g.Head()
		g.Git("commit", "--allow-empty", "--cleanup=verbatim", "-m", "Odd  \n\n\n# kept\ngpgsig no", "--author=Zoë O'Neil <z@example.com>", "--date=@5 +0530")
		g.Git("-c", "i18n.commitEncoding=ISO-8859-1", "commit", "--allow-empty", "-m", "Caf\xe9")
		result := g.Commit("result", "done")
		g.Git("merge", "--no-edit", "main")
		g.Git("commit", "-S", "--allow-empty", "--allow-empty-message", "-m", "")
		g.Write("result", "edited")
		describe := func() string {
			return g.Git("log", "--first-parent", "--date=raw", "--format=%T %an %ae %ad %cd %e [%B]") + g.Status()
		}
		before := describe()

		ok(t, r.Sign(t.Context(), unsigned(t, r, 5, "main", "gone", "")))
		equal(t, "the history", describe(), before)
		equal(t, "the signatures", signatures(g), "NGGGGGG")
		equal(t, "the commit signed by hand", g.Git("rev-parse", "HEAD~5"), byHand)
		equal(t, "the merged commit", g.Git("rev-parse", "HEAD~1^2"), base)
		signed, err := r.SignedCopy(t.Context(), "task", result, "result")
		ok(t, err)
		equal(t, "the result's copy", signed, g.Git("rev-parse", "HEAD~2"))
		unsigned(t, r, 0, "main")

		g.Commit("result", "again")
		unsigned(t, r, 1, "main")
		kept, err := r.SignedCopy(t.Context(), "task", signed, "result")
		ok(t, err)
		equal(t, "the copy of a result that was replaced", kept, signed)
	}
}

func TestSignLeavesWhatOthersHave(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	withKey(t, g)
	r := open(t, g)
	g.Git("switch", "-qc", "task")
	start := g.Commit("a", "1")
	g.Git("branch", "other", g.Commit("a", "2"))
	g.Git("tag", "other", start)
	pushed := g.Commit("a", "3")
	g.Commit("a", "4")
	unsigned(t, r, 3, start)
	unsigned(t, r, 2, start, "other")
	g.Git("update-ref", "refs/remotes/origin/task", pushed)
	ok(t, r.Sign(t.Context(), unsigned(t, r, 1, start)))
	equal(t, "the parent", g.Git("rev-parse", "HEAD^"), pushed)
}

func TestSignThatFailsMovesNothing(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	key := withKey(t, g)
	r := open(t, g)
	g.Git("switch", "-qc", "task")
	g.Commit("a", "1")
	stale := unsigned(t, r, 1, "main")
	tip := g.Commit("a", "2")
	fails(t, r.Sign(t.Context(), stale), worktree.RefMoved)
	ok(t, os.Remove(key))
	fails(t, r.Sign(t.Context(), unsigned(t, r, 2, "main")), worktree.SigningFailed, key, "ssh-agent")
	equal(t, "the tip", g.Head(), tip)
}
