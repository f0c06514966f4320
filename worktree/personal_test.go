package worktree_test

import (
	"os"
	"path/filepath"
	"testing"

	"muster/internal/testkit/gitrepo"
)

func TestAReusedScratchKeepsNothingStale(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	head := g.Commit(".gitignore", "mise.local.toml\n__pycache__/\n.venv/\n")
	g.Write("mise.local.toml", "mine")
	r, dir := open(t, g), filepath.Join(gitrepo.TempDir(t), "check")
	ok(t, r.Scratch(t.Context(), dir, head))
	check := gitrepo.At(t, dir)
	equal(t, "the copy", check.Read("mise.local.toml"), "mine")

	const ours, theirs = "calc/__pycache__/a.pyc", ".venv/lib/site-packages/b/__pycache__/b.pyc"
	check.Write(ours, "")
	check.Write(theirs, "")
	ok(t, os.Remove(g.Path("mise.local.toml")))
	ok(t, r.Scratch(t.Context(), dir, head))
	equal(t, "the copy is there", exists(check.Path("mise.local.toml")), false)
	equal(t, "the project's bytecode is there", exists(check.Path(ours)), false)
	equal(t, "a dependency's bytecode is there", exists(check.Path(theirs)), true)
}
