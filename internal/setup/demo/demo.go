// Package demo makes a scratch repository with a plan that the scripted agent
// can carry out. Everything of the demo's is in one folder: it reads none of the
// user's settings, and needs no key, network or git identity.
package demo

import (
	"context"
	"embed"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"muster/detect"
	"muster/internal/base/environ"
	"muster/internal/project"
	"muster/panes"
	"muster/worktree"
)

//go:embed project
var files embed.FS

// Stage is the demo's folder.
type Stage struct {
	Root string
	Repo string
	Plan string
	// Env is the user's, turned to the folder.
	Env environ.Env
}

// Prepare makes a stage whose agent is the given binary's scripted one.
func Prepare(ctx context.Context, binary string, env environ.Env) (Stage, error) {
	root, err := os.MkdirTemp("", "muster-demo-")
	if err != nil {
		return Stage{}, err
	}
	s := Stage{Root: root, Repo: filepath.Join(root, "greet"), Plan: filepath.Join(root, "greet", "plan.md")}
	s.Env = environ.Env(panes.CleanEnv(env)).With(
		"XDG_CONFIG_HOME="+filepath.Join(root, "config"), "XDG_DATA_HOME="+filepath.Join(root, "data"),
		"XDG_CACHE_HOME="+filepath.Join(root, "cache"), "XDG_STATE_HOME="+filepath.Join(root, "state"),
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "TERM="+env.Get("TERM"), "COLORTERM="+env.Get("COLORTERM"),
	)
	if err := s.writeSettings(binary); err != nil {
		return s, err
	}
	return s, s.makeRepo(ctx)
}

func (s Stage) writeSettings(binary string) error {
	text, err := toml.Marshal(struct {
		Agent  string                 `toml:"agent"`
		Check  string                 `toml:"check"`
		Agents map[string]detect.Kind `toml:"agents"`
	}{"scripted", "sh test.sh", map[string]detect.Kind{"scripted": {Command: []string{binary, "scripted-agent"}}}})
	if err != nil {
		return err
	}
	path := project.UserSettings(s.Env)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}

func (s Stage) makeRepo(ctx context.Context) error {
	tree, err := fs.Sub(files, "project")
	if err != nil {
		return err
	}
	if err := os.CopyFS(s.Repo, tree); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--initial-branch=main", "--template="},
		{"config", "user.name", "muster demo"},
		{"config", "user.email", "demo@muster.invalid"},
		{"add", "."},
		{"commit", "--quiet", "--message=Say hello"},
	} {
		if _, err := s.git().Run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// History is the base branch's commits, one a line.
func (s Stage) History(ctx context.Context) (string, error) {
	return s.git().Run(ctx, "log", "--first-parent", "--oneline", "--no-decorate")
}

func (s Stage) git() worktree.Git { return (&worktree.Repo{Root: s.Repo}).WithEnv(s.Env).Git() }

// Remove deletes the stage. Stop its server first.
func (s Stage) Remove() error { return os.RemoveAll(s.Root) }
