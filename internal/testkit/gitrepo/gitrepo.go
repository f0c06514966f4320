// Package gitrepo makes real git repositories for tests, out of reach of the
// machine's git configuration.
package gitrepo

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Repo is a checkout. Its methods fail the test on any error.
type Repo struct {
	Dir string

	t testing.TB
}

var isolation = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}

// Env is an environment in which git reads no configuration but a repository's own.
func Env() []string {
	return append([]string{"PATH=" + os.Getenv("PATH")}, isolation...)
}

// Isolate does for this process what Env does for a child. Call it from TestMain.
func Isolate() {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_") || name == "EMAIL" {
			_ = os.Unsetenv(name) // Fails only for a malformed name.
		}
	}
	for _, entry := range isolation {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value)
	}
}

// TempDir is t.TempDir with symbolic links resolved, as git reports paths.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Empty makes a repository on the branch main, with an identity and no commits.
func Empty(t testing.TB, initArgs ...string) *Repo {
	t.Helper()
	r := At(t, filepath.Join(TempDir(t), "repo"))
	At(t, filepath.Dir(r.Dir)).Git(append([]string{"init", "-q", "--template=", "-b", "main", r.Dir}, initArgs...)...)
	r.identify()
	return r
}

// New is Empty with one commit, which adds README.md.
func New(t testing.TB, initArgs ...string) *Repo {
	t.Helper()
	r := Empty(t, initArgs...)
	r.Commit("README.md", "# Project\n")
	return r
}

// At wraps a checkout that exists, such as a linked worktree.
func At(t testing.TB, dir string) *Repo { return &Repo{Dir: dir, t: t} }

// Clone clones the repository through git's transport, so that options like --depth apply.
func (r *Repo) Clone(cloneArgs ...string) *Repo {
	r.t.Helper()
	clone := At(r.t, filepath.Join(TempDir(r.t), "clone"))
	r.Git(append([]string{"clone", "-q", "--template=", "file://" + r.Dir, clone.Dir}, cloneArgs...)...)
	clone.identify()
	return clone
}

func (r *Repo) identify() {
	r.t.Helper()
	r.Git("config", "user.name", "Test")
	r.Git("config", "user.email", "test@example.com")
}

// Git runs git and returns its output without the final newline.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	out, err := r.Try(args...)
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

// Try is Git for a command that may fail, whose output then includes its complaint.
func (r *Repo) Try(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.Dir, Env(), &stderr
	out, err := cmd.Output()
	if err != nil {
		return string(out) + stderr.String(), err
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// Path returns the full path of a file in the checkout.
func (r *Repo) Path(name string) string { return filepath.Join(r.Dir, name) }

// Write writes a file, and the folders above it.
func (r *Repo) Write(name, content string) {
	r.t.Helper()
	r.write(r.Path(name), content, 0o644)
}

func (r *Repo) write(path, content string, mode os.FileMode) {
	r.t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		r.t.Fatal(err)
	}
}

// Read returns a file's content.
func (r *Repo) Read(name string) string {
	r.t.Helper()
	data, err := os.ReadFile(r.Path(name))
	if err != nil {
		r.t.Fatal(err)
	}
	return string(data)
}

// Commit writes one file, commits it and returns the commit.
func (r *Repo) Commit(name, content string) string {
	r.t.Helper()
	r.Write(name, content)
	r.Git("add", "-f", "--", name)
	r.Git("commit", "-q", "-m", "Write "+name)
	return r.Head()
}

// Head returns the commit that is checked out.
func (r *Repo) Head() string {
	r.t.Helper()
	return r.Git("rev-parse", "HEAD")
}

// Status returns `git status --porcelain`, which is empty when the checkout is clean.
func (r *Repo) Status() string {
	r.t.Helper()
	return r.Git("status", "--porcelain", "--untracked-files=all")
}

// Hook installs a shell script as a git hook.
func (r *Repo) Hook(name, script string) {
	r.t.Helper()
	r.write(r.Git("rev-parse", "--path-format=absolute", "--git-path", "hooks/"+name), "#!/bin/sh\n"+script+"\n", 0o755)
}
