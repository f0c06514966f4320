package site

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"muster/confine"
	"muster/internal/base/environ"
	"muster/internal/config"
	"muster/internal/site/gitguard"
	"muster/panes"
	"muster/worktree"
)

// program is an agent or a command, for which rules are being made.
type program struct {
	mode     Mode
	command  bool
	settings config.Settings
	env      environ.Env
	// dir is the folder for its rules, and temp and notes are its own to write in. notes may be empty.
	dir, temp, notes string
	// tree is where it works. Its Branch is the one that it may move, if any.
	tree worktree.Worktree
}

// rulesFor fills the program's folder, with all but the rules' own file.
func (s *Site) rulesFor(ctx context.Context, p program) (Rules, error) {
	r := Rules{Mode: p.mode, Command: p.command, Notes: p.notes, Bin: filepath.Join(p.dir, "bin")}
	if err := errors.Join(os.RemoveAll(r.Bin), os.MkdirAll(r.Bin, 0o700)); err != nil {
		return r, err
	}
	guard := gitguard.Options{
		Thin: []string{s.link, GitCommand, p.dir}, Home: p.env.Get("HOME"), Credentials: true,
		// muster signs only for a task. Without one, the agent signs if it can reach the key.
		Signing: p.mode == Watched || p.mode == Fallback && p.notes == "",
	}
	mode := gitguard.Refuse
	var secrets withheld
	switch {
	case p.command:
		mode = gitguard.Command
	case p.mode == Watched:
		if mode, guard.Changes = gitguard.Record, os.DevNull; p.notes != "" {
			guard.Changes = filepath.Join(p.notes, refNotes)
		}
	default:
		secrets = withhold(p.env, p.settings.Readable, p.temp)
		r.Set, r.Unset, guard.Credentials = secrets.set, secrets.unset, secrets.helpers
		if err := guardPublishers(r.Bin, p.env); err != nil {
			return r, err
		}
	}
	// Each half takes some milliseconds of every launch.
	var gitDirs []string
	var guarding errgroup.Group
	guarding.Go(func() (err error) {
		gitDirs, err = s.guardGit(ctx, &r, p, mode, guard)
		return err
	})
	l := s.layout(p.env)
	shared := l.sharedFolders(p.settings.Writable, p.tree.Path)
	if err := guarding.Wait(); err != nil {
		return r, err
	}
	own := append([]string{p.tree.Path, p.temp, p.notes}, gitDirs...)
	for i, path := range own {
		if path != "" {
			own[i] = confine.Real(path)
		}
	}
	r.Policy, r.Closed = l.policy(shared, own), l.closed
	r.Policy.Hidden = secrets.files
	r.Set = append(r.Set, pnpmStore(p.env, p.tree.Path, r.Policy)...)
	return r, nil
}

// guardGit installs the guards on git, if the program is in a worktree of the repository,
// and returns the folders of git's that it writes in.
func (s *Site) guardGit(ctx context.Context, r *Rules, p program, mode gitguard.Mode, o gitguard.Options) ([]string, error) {
	if commonDir, _ := worktree.Locate(p.tree.Path); s.repo == nil || commonDir != s.repo.CommonDir {
		return nil, nil
	}
	dirs, err := p.tree.GitWritable()
	if err != nil {
		return nil, err
	}
	git, err := panes.LookPath("git", "/", withoutStandIns(p.env))
	if err != nil {
		return nil, err
	}
	o.Checkout = s.repo.Root
	r.Git = &gitguard.Guard{
		Mode: mode, Dir: p.dir, Git: git, Worktree: confine.Real(p.tree.Path), GitDir: dirs[0], CommonDir: s.repo.CommonDir, Branch: p.tree.Branch,
	}
	vars, err := r.Git.Install(ctx, s.repo.WithEnv(p.env).Git(), o)
	r.Set = append(r.Set, vars...)
	return dirs, err
}

// withoutStandIns takes off PATH the thin programs of a caller that is itself under rules.
func withoutStandIns(env environ.Env) environ.Env {
	path := slices.DeleteFunc(filepath.SplitList(env.Get("PATH")), func(dir string) bool { return confine.Within(dir, env.Get(environ.RulesVariable)) })
	return env.With("PATH=" + strings.Join(path, ":"))
}
