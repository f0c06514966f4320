// Package sandbox runs the built muster for end-to-end tests, as a fresh user
// with an empty environment, a repository, and no network but loopback.
//
// Sandboxes share nothing, so tests may run in parallel. When a test ends, its
// servers are stopped, and a process that outlives them fails it. A test that
// failed logs the server's log and every pane's screen.
package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/testkit"
	"muster/internal/testkit/clis"
)

// Sandbox is a World that belongs to a test. Its methods end the test on an error.
type Sandbox struct {
	*World

	tb    testing.TB
	cwd   string
	fakes map[string]*testkit.Fake
}

// Option prepares a sandbox.
type Option func(*Sandbox)

// New returns a sandbox whose commands run in Repo. Its default agent is the kind "scripted".
func New(tb testing.TB, options ...Option) *Sandbox {
	tb.Helper()
	world, err := NewWorld()
	if err != nil {
		tb.Fatal(err)
	}
	s := &Sandbox{World: world, tb: tb, cwd: world.Repo, fakes: map[string]*testkit.Fake{}}
	tb.Cleanup(func() {
		if tb.Failed() {
			tb.Log("\n" + world.Postmortem())
		}
		if err := world.Close(); err != nil {
			tb.Error(err)
		}
	})
	for _, option := range options {
		option(s)
	}
	return s
}

// WithCLI installs a real CLI that trusts the repository and talks to Model.
// The first is the default agent. See [clis.CLI.Require] for one that is missing.
func WithCLI(cli clis.CLI) Option { return withCLI(cli, true) }

// WithUntrustingCLI is like WithCLI, but the CLI has never seen the repository.
func WithUntrustingCLI(cli clis.CLI) Option { return withCLI(cli, false) }

func withCLI(cli clis.CLI, trusted bool) Option {
	return func(s *Sandbox) {
		cli.Require(s.tb)
		s.must(s.AddCLI(cli, trusted))
	}
}

// WithFake declares the fake agent with the given flags as a kind. [Sandbox.Fake] has its logs.
func WithFake(kind string, flags ...string) Option {
	return func(s *Sandbox) {
		logs, err := os.MkdirTemp(s.Marks, "fake")
		s.must(err)
		s.fakes[kind] = testkit.NewFakeIn(s.tb, logs, flags...)
		s.must(s.AddKind(kind, s.fakes[kind].Command...))
	}
}

// WithSettings lays TOML over the user's settings.
func WithSettings(text string) Option {
	return func(s *Sandbox) { s.must(s.AddSettings(text)) }
}

// WithEnv adds NAME=VALUE pairs to the environment.
func WithEnv(pairs ...string) Option {
	return func(s *Sandbox) { s.Env = append(s.Env, pairs...) }
}

// WithFiles commits files to the repository.
func WithFiles(files map[string]string) Option {
	return func(s *Sandbox) {
		for path, content := range files {
			s.Write(path, content)
		}
		s.Commit("Add files")
	}
}

// WithoutIdentity leaves git with no name or email to commit under.
func WithoutIdentity() Option {
	return func(s *Sandbox) {
		s.Git("config", "--global", "--unset", "user.name")
		s.Git("config", "--global", "--unset", "user.email")
	}
}

// Fake returns the fake agent that WithFake declared as the kind.
func (s *Sandbox) Fake(kind string) *testkit.Fake {
	s.tb.Helper()
	if s.fakes[kind] == nil {
		s.tb.Fatalf("the sandbox has no fake %q", kind)
	}
	return s.fakes[kind]
}

// In returns the same sandbox with another working directory, which it makes
// if need be. Root is in no repository.
func (s *Sandbox) In(dir string) *Sandbox {
	s.tb.Helper()
	moved := *s
	moved.cwd = s.Path(dir)
	s.must(os.MkdirAll(moved.cwd, 0o777))
	return &moved
}

// Path resolves a path against the working directory.
func (s *Sandbox) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.cwd, path)
}

// Write writes a file and the directories above it, and returns its absolute path.
func (s *Sandbox) Write(path, content string) string {
	s.tb.Helper()
	s.must(testkit.WriteFile(s.Path(path), content))
	return s.Path(path)
}

// Read returns a file's content.
func (s *Sandbox) Read(path string) string {
	s.tb.Helper()
	content, err := os.ReadFile(s.Path(path))
	s.must(err)
	return string(content)
}

// Exists reports whether there is a file or directory at the path.
func (s *Sandbox) Exists(path string) bool {
	_, err := os.Lstat(s.Path(path))
	return err == nil
}

// Git runs git, which must succeed, and returns its output less the final newline.
func (s *Sandbox) Git(args ...string) string {
	s.tb.Helper()
	return strings.TrimSuffix(s.Exec("git", args...).OK().Stdout, "\n")
}

// Commit commits everything in the working directory.
func (s *Sandbox) Commit(message string) {
	s.tb.Helper()
	s.Git("add", "-A")
	s.Git("commit", "-m", message)
}

// Eventually waits for the condition.
func (s *Sandbox) Eventually(what string, condition func() bool) {
	s.tb.Helper()
	testkit.Eventually(s.tb, what, condition)
}

func (s *Sandbox) must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}

// Script returns steps as the fenced block that the scripted agent and the mock
// model follow. options is "", or such as "role=reviewer turn=2".
func Script(options string, steps ...string) string {
	return "\n\n```" + strings.TrimSpace("script "+options) + "\n" + strings.Join(steps, "\n") + "\n```\n"
}
