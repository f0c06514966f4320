package worktree_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/fault"
	"muster/internal/testkit/gitrepo"
	"muster/worktree"
)

func TestEveryCheckoutFindsTheSameRepository(t *testing.T) {
	t.Parallel()
	g, temp := gitrepo.New(t), gitrepo.TempDir(t)
	g.Commit("a/b/c", "")
	g.Git("worktree", "add", "-q", temp+"/linked")
	ok(t, os.Symlink(g.Path("a"), temp+"/link"))
	for _, dir := range []string{g.Dir, g.Path("a/b"), g.Path(".git/refs"), temp + "/linked/a", temp + "/link/b"} {
		common, err := worktree.Locate(dir)
		ok(t, err)
		equal(t, "common dir from "+dir, common, g.Path(".git"))
		equal(t, "root from "+dir, open(t, gitrepo.At(t, dir)).Root, g.Dir)
	}
	for _, dir := range []string{temp, temp + "/absent"} {
		_, err := worktree.Locate(dir)
		fails(t, err, worktree.NotARepository, dir)
	}
	ok(t, os.Rename(g.Dir, g.Dir+"-moved"))
	_, err := worktree.Locate(temp + "/linked")
	fails(t, err, worktree.NotARepository, "git worktree repair")
}

func TestRootOfUnusualLayouts(t *testing.T) {
	t.Parallel()
	temp := gitrepo.TempDir(t)
	bare := gitrepo.New(t).Clone("--bare")
	equal(t, "bare, with no worktree", open(t, bare).Root, bare.Dir)
	bare.Git("worktree", "add", "-q", temp+"/feature")
	bare.Git("worktree", "add", "-q", temp+"/main", "main")
	equal(t, "bare", open(t, gitrepo.At(t, temp+"/feature")).Root, temp+"/main")

	apart := gitrepo.New(t, "--separate-git-dir="+temp+"/store")
	equal(t, "separate git dir", open(t, apart).Root, apart.Dir)

	super := withSubmodule(t, gitrepo.New(t))
	gitrepo.At(t, super.Path("lib")).Git("worktree", "add", "-q", temp+"/of-lib")
	equal(t, "submodule", open(t, gitrepo.At(t, temp+"/of-lib")).Root, super.Path("lib"))
}

func TestWhatARunNeedsIsCheckedWithARemedy(t *testing.T) {
	t.Parallel()
	g := gitrepo.Empty(t)
	r, ctx := open(t, g), t.Context()
	for _, rev := range []string{"HEAD", "main"} {
		_, err := r.Resolve(ctx, rev)
		fails(t, err, worktree.NoCommits, "git commit")
	}
	old := g.Commit("a", "")
	g.Commit("b", "")
	for _, rev := range []string{"nope", "--all", "", "main..main", "^main", "main:a"} {
		_, err := r.Resolve(ctx, rev)
		fails(t, err, worktree.UnknownRevision)
	}
	g.Git("tag", "main", old)
	tip, err := r.Resolve(ctx, "main")
	ok(t, err)
	equal(t, "a branch outranks a tag", tip, g.Head())
	name, err := r.CurrentBranch(ctx, g.Dir)
	ok(t, err)
	equal(t, "branch", name, "main")
	g.Git("switch", "-q", "--detach")
	_, err = r.CurrentBranch(ctx, g.Dir)
	fails(t, err, worktree.DetachedHead, "--base")

	ok(t, r.CheckIdentity(ctx))
	g.Git("config", "user.useConfigOnly", "true")
	g.Git("config", "--unset", "user.email")
	fails(t, r.CheckIdentity(ctx), worktree.NoGitIdentity, "user.email")
	ok(t, r.WithEnv(append(gitrepo.Env(), "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_EMAIL=a@example.com")).CheckIdentity(ctx))
}

func TestGitVersion(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	_, err := worktree.GitVersion(t.Context())
	fails(t, err, worktree.GitMissing)
	for version, old := range map[string]bool{"2.9.5": true, "2.37.1 (Apple Git-137.1)": true, "2.38.0": false, "3.0.0": false} {
		ok(t, os.WriteFile(filepath.Join(bin, "git"), []byte("#!/bin/sh\necho 'git version "+version+"'\n"), 0o755))
		got, err := worktree.GitVersion(t.Context())
		equal(t, "version", got, version)
		equal(t, version+" is too old", fault.Is(err, worktree.GitTooOld), old)
	}
}

func TestAHooksEnvironmentDoesNotRedirectGit(t *testing.T) {
	t.Parallel()
	g, other := gitrepo.New(t), gitrepo.New(t)
	g.Write("mine", "")
	r := open(t, g).WithEnv(append(gitrepo.Env(), "GIT_DIR="+other.Path(".git"), "GIT_WORK_TREE="+other.Dir, "GIT_INDEX_FILE=/absent"))
	files, err := r.Dirty(t.Context(), g.Dir)
	ok(t, err)
	same(t, "dirty", files, "mine")
}

func TestFailuresKeepGitsWords(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	git := open(t, g).Git()
	g.Hook("pre-commit", `printf '\033[2Jlint failed\n' >&2; exit 1`)
	_, err := git.Run(t.Context(), "commit", "--allow-empty", "-m", "m")
	fails(t, err, worktree.GitFailed, "git commit", "lint failed")
	equal(t, "has an escape", strings.Contains(err.Error(), "\x1b"), false)

	g.Write(".git/index.lock", "")
	_, err = git.Run(t.Context(), "add", ".")
	fails(t, err, worktree.GitLocked, "delete "+g.Path(".git/index.lock"))
}

func TestCancellingEndsHooksAndFreesLocks(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	g.Write("README.md", "edited")
	// The hook's child ignores SIGTERM, and holds a pipe open for as long as it lives.
	g.Hook("pre-commit", `mkfifo .git/new; mv .git/new .git/alive; (trap '' TERM; exec sleep 600 >.git/alive) & wait`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	git, ended := open(t, g).Git(), make(chan error)
	go func() {
		_, err := git.Run(ctx, "commit", "-am", "m")
		ended <- err
	}()
	eventually(t, "the hook runs", func() bool { return exists(g.Path(".git/alive")) })
	alive, err := os.Open(g.Path(".git/alive"))
	ok(t, err)
	defer alive.Close()
	cancel()
	fails(t, <-ended, fault.Cancelled)
	n, _ := alive.Read(make([]byte, 1)) // Returns once the child is dead.
	equal(t, "bytes from the child", n, 0)
	equal(t, "index.lock is left", exists(g.Path(".git/index.lock")), false)
}

func TestOwnFilesAreHiddenOnce(t *testing.T) {
	t.Parallel()
	g := gitrepo.New(t)
	g.Write(".git/info/exclude", "mine")
	for _, file := range []string{"mine", ".muster/board/t1.md", ".muster/brief/r1.md", ".muster/config.toml"} {
		g.Write(file, "")
	}
	for range 2 {
		ok(t, open(t, g).HideOwnFiles(t.Context()))
	}
	equal(t, "status", g.Status(), "?? .muster/config.toml")
	equal(t, "entries", strings.Count(g.Read(".git/info/exclude"), "board"), 1)
}

func TestSuggest(t *testing.T) {
	t.Parallel()
	const tested = `{"scripts": {"test": "vitest"}}`
	const packaged = "[build-system]\nrequires = ['hatchling']\n[project]\noptional-dependencies.docs = []\noptional-dependencies.tests = ['pytest']\n"
	for _, c := range []struct {
		files        map[string]string
		setup, check string
	}{
		{nil, "", ""},
		{map[string]string{"go.mod": ""}, "", "go test ./..."},
		{map[string]string{"package-lock.json": "", "package.json": "\ufeff" + tested}, "npm ci", "npm test"},
		{map[string]string{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "", ""},
		{map[string]string{"pnpm-lock.yaml": "", "package.json": tested, "Cargo.toml": ""}, "pnpm install --frozen-lockfile", "pnpm test && cargo test"},
		{map[string]string{"uv.lock": "", "pyproject.toml": "[tool.pytest.ini_options]"}, "uv sync --locked", "uv run pytest"},
		{map[string]string{"package.json": `{"devDependencies": {"mocha": "10"}}`}, "npm install --no-package-lock", ""},
		{map[string]string{"uv.lock": "", "pyproject.toml": packaged}, "uv sync --locked --extra tests", "uv run pytest"},
		{map[string]string{"uv.lock": "", "pyproject.toml": "[dependency-groups]\ntest = ['pytest']"}, "uv sync --locked --group test", "uv run pytest"},
		{map[string]string{"pyproject.toml": packaged}, "", "pytest"},
		{map[string]string{"pyproject.toml": packaged, "env/bin/pip": ""}, "pip install -e '.[tests]'", "pytest"},
		{map[string]string{"setup.py": "", "tox.ini": "[pytest]", "env/pyvenv.cfg": "home = /bin\nuv = 0.9\n"}, "uv pip install -e .", "pytest"},
		{map[string]string{"pyproject.toml": "[tool.ruff]", "requirements-dev.txt": "pytest", "env/bin/pip": ""}, "pip install -r requirements-dev.txt", "pytest"},
		{map[string]string{"go.mod": "", "env/bin/pip": ""}, "", "go test ./..."},
		{map[string]string{"go.mod": "", "Makefile": "all:\r\ntest: all\r\n"}, "", "make test"},
		{map[string]string{"Makefile": "test := 1\n.PHONY: test\n"}, "", ""},
	} {
		dir := gitrepo.At(t, t.TempDir())
		var virtualenv string
		for name, content := range c.files {
			dir.Write(name, content)
			if strings.HasPrefix(name, "env/") {
				virtualenv = filepath.Join(dir.Dir, "env")
			}
		}
		equal(t, "suggestion", worktree.Suggest(dir.Dir, virtualenv), worktree.Suggestion{Setup: c.setup, Check: c.check})
	}
}
