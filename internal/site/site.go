// Package site decides how an agent, a setup or a check runs on this machine: any
// command, the network and reading are free, writing is confined, and an agent has
// no means to publish.
//
// The server writes the decision to a folder as [Rules]. The program is then started by
// a launcher, muster itself, which reads them, puts them in force and becomes the program.
package site

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"muster/confine"
	"muster/fault"
	"muster/internal/base/environ"
	"muster/internal/config"
	"muster/internal/project"
	"muster/internal/site/gitguard"
	"muster/worktree"
)

// Mode is what restrains a program.
type Mode string

// The modes.
const (
	// Free is no restraint.
	Free Mode = ""
	// Confined is muster's confinement.
	Confined Mode = "confined"
	// Fallback is for where muster cannot confine: the CLI's own rules serve, and the guards on git.
	Fallback Mode = "fallback"
	// Watched refuses nothing, but notes an agent's changes to the user's refs and the CLI's settings.
	Watched Mode = "watched"
)

const probeBound = 20 * time.Second

// Site is this machine, for one project. It is safe for concurrent use.
type Site struct {
	project project.Project
	repo    *worktree.Repo // nil outside a repository
	binary  string
	link    string
	proven  atomic.Bool
}

// New returns the site of a project, whose launcher is the given muster. link is a path
// that leads to muster for as long as an agent lives, whatever an upgrade removes.
func New(p project.Project, repo *worktree.Repo, binary, link string) *Site {
	return &Site{project: p, repo: repo, binary: binary, link: link}
}

// Probe says why muster cannot confine on this machine, or is nil. Only a
// success is remembered, so that a passing fault does not leave later agents unconfined.
func (s *Site) Probe() (err error) {
	if !s.proven.Load() {
		err = s.try()
		s.proven.CompareAndSwap(false, err == nil)
	}
	return err
}

func (s *Site) try() error {
	ctx, cancel := context.WithTimeout(context.Background(), probeBound)
	defer cancel()
	// In memory on most machines, so that a full disk is not taken for a kernel that cannot confine.
	var failures error
	for _, parent := range []string{s.project.Runtime(), os.TempDir()} {
		err := confine.Probe(ctx, parent, func(dir string, p confine.Policy) ([]string, error) {
			return s.launcher(dir), Rules{Mode: Confined, Policy: p}.save(dir)
		})
		if _, unmade := errors.AsType[*os.PathError](err); !unmade {
			return err
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

func (s *Site) launcher(rulesDir string) []string { return []string{s.binary, LaunchCommand, rulesDir} }

// ModeFor says how programs are restrained, given whether the settings want them confined.
// What a confined caller asks for is confined whatever they say.
func (s *Site) ModeFor(wanted bool, env environ.Env) Mode {
	switch {
	case env.Confined():
		return Confined
	case !wanted:
		return Watched
	case s.Probe() != nil:
		return Fallback
	}
	return Confined
}

// Notices are what the user would rather hear before an agent starts.
func (s *Site) Notices(settings config.Settings, env environ.Env) (notices []*fault.Error) {
	if !settings.Confine.Agents && !settings.Confine.Commands {
		return nil
	}
	if err := s.Probe(); err != nil {
		return append(notices, fault.New("not_confined", "muster cannot confine writes on this machine (%w), so each CLI's own rules serve: "+
			"pi has none, and the setup and checks run with all your rights", err).
			WithHint("it needs Linux 5.19 with Landlock on, or macOS; `allow` lets claude run more commands"))
	}
	_, ignored := s.layout(env).writable(settings.Writable, "")
	for _, path := range ignored {
		notices = append(notices, fault.New("not_writable", "`writable` names %s, which stays read-only: muster never opens "+
			"your whole home folder, a folder on PATH, a checkout, or git's or its own files", path).
			WithHint("name another folder, or turn confinement off under `[confine]`"))
	}
	return notices
}

// Recover takes up what a killed git of an agent's left in a worktree. Call it before the worktree's state is read.
func Recover(tree worktree.Worktree) error {
	if gitDir := tree.GitDir(); gitDir != "" {
		return gitguard.Recover(gitDir)
	}
	return nil
}
