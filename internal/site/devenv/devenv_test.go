package devenv

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/base/environ"
	"muster/internal/testkit"
	"muster/internal/testkit/gitrepo"
)

// fixture is a checkout that every kind of variable points into, and a way to add worktrees to it.
func fixture(tb testing.TB) (env environ.Env, move func(name string) Move) {
	g, outside := gitrepo.New(tb), gitrepo.TempDir(tb)
	g.Commit("pyproject.toml", "")
	g.Commit("cli.js", "")
	for name, text := range map[string]string{"venv/pyvenv.cfg": "home = /usr/bin\n", "venv/bin/activate": "", "venv/lib/python3/site-packages/x.py": "", "bin/other": "", "go.work": "use " + g.Dir + "\n"} {
		if err := testkit.WriteFile(filepath.Join(outside, name), text); err != nil {
			tb.Fatal(err)
		}
	}
	if err := os.Symlink(g.Path("cli.js"), outside+"/bin/cli"); err != nil {
		tb.Fatal(err)
	}
	env = environ.Env(gitrepo.Env()).With("HOME="+outside, "VIRTUAL_ENV="+outside+"/venv", "GOWORK="+outside+"/go.work", "PYTHONPATH="+g.Path("src"), "DIRENV_DIFF=x",
		"PATH="+strings.Join([]string{outside + "/venv/bin", outside + "/bin", g.Path("node_modules/.bin"), "/usr/bin", "/bin"}, ":"))
	return env, func(name string) Move {
		g.Git("worktree", "add", "-q", "--detach", filepath.Join(outside, name))
		return Move{Checkout: g.Dir, Worktree: filepath.Join(outside, name)}
	}
}

func carry(tb testing.TB, env environ.Env, m Move) environ.Env {
	tb.Helper()
	moved, err := For(tb.Context(), env, m)
	if err != nil {
		tb.Fatal(err)
	}
	slices.Sort(moved)
	return moved
}

func TestApplyingItTwiceChangesNothing(t *testing.T) {
	env, move := fixture(t)
	m := move("t1")
	once := carry(t, env, m)
	if twice := carry(t, once, m); !slices.Equal(once, twice) {
		t.Errorf("once:\n%q\ntwice:\n%q", once, twice)
	}
	if status := gitrepo.At(t, m.Worktree).Status(); status != "" {
		t.Errorf("git sees:\n%s", status)
	}
}

func TestWorkAskedForInOneWorktreeNeverUsesItInAnother(t *testing.T) {
	env, move := fixture(t)
	first, second := move("t1"), move("t2")
	second.Checkout = first.Worktree
	moved := carry(t, carry(t, env, first), second)
	for _, name := range []string{"VIRTUAL_ENV", "PYTHONPATH", "GOWORK"} {
		if value := moved.Get(name); strings.Contains(value, first.Worktree) || !strings.HasPrefix(value, second.Worktree) {
			t.Errorf("%s=%s", name, value)
		}
	}
	if path := moved.Get("PATH"); strings.Contains(path, first.Worktree+"/.muster") || !strings.HasPrefix(path, second.Worktree+"/.muster/env/bin:"+moved.Get("VIRTUAL_ENV")+"/bin:") {
		t.Errorf("PATH=%s", path)
	}
}

func TestALinkInTheWorktreeLeadsNoWriteOutOfIt(t *testing.T) {
	env, move := fixture(t)
	m, elsewhere := move("t1"), gitrepo.TempDir(t)
	if err := os.Symlink(elsewhere, m.Worktree+"/.muster"); err != nil {
		t.Fatal(err)
	}
	_, err := For(t.Context(), env, m)
	if written, _ := os.ReadDir(elsewhere); err == nil || len(written) > 0 {
		t.Errorf("the error is %v, and %d files were written", err, len(written))
	}
}

func BenchmarkFor(b *testing.B) {
	env, move := fixture(b)
	m := move("t1")
	for b.Loop() {
		carry(b, env, m)
	}
}
