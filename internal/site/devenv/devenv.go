// Package devenv carries a user's environment over to a worktree, so that what runs there
// uses the worktree's code and never the code in the user's checkout. It also says what it cannot carry.
//
// It changes nothing of the user's, and runs nothing from the worktree. What it makes is in the worktree and ignored by git.
package devenv

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"muster/confine"
	"muster/internal/base/environ"
	"muster/worktree"
)

// ownDir holds what this package makes in a worktree.
const ownDir = ".muster/env"

// Move is from a checkout to a worktree of the same repository.
type Move struct {
	Checkout string // where the user asked for the work
	Worktree string
	// HasSetup is set if the project has a setup command, which may install dependencies in their usual folders.
	HasSetup bool
}

// For returns env as it should be in the worktree. Applying it to its own result changes nothing.
func For(ctx context.Context, env environ.Env, m Move) (environ.Env, error) {
	root, err := os.OpenRoot(m.Worktree)
	if errors.Is(err, fs.ErrNotExist) {
		return env, nil // nothing can start there, and whoever tries has the better words for that
	}
	if err != nil {
		return nil, err
	}
	defer root.Close()
	c := &carrier{Move: m, places: m.places(env), root: root, original: env}
	// An agent must be able to start in a worktree whose index is damaged, and mend it.
	c.landmarks, _ = worktree.GitIn(m.Worktree, env).Files(ctx, slices.Concat(pythonManifests(), miseConfigs(), []string{envrc})...)
	c.env = c.places.moveVariables(forgetLoaders(env), onDisk)
	for _, step := range []func(context.Context) error{c.virtualenv, c.imports, c.goWork, c.linkedPrograms, c.linkedPackages, c.mise, c.miseState, c.direnv} {
		if err := step(ctx); err != nil {
			return nil, fmt.Errorf("carrying your environment over to %s: %w", m.Worktree, err)
		}
	}
	return c.env, nil
}

// places are the user's checkout and the main one, which an environment may name just as well.
func (m Move) places(env environ.Env) places {
	p := places{tree: confine.Real(m.Worktree)}
	checkouts := []string{confine.Real(m.Checkout)}
	if gitDir, err := worktree.Locate(m.Checkout); err == nil && filepath.Base(gitDir) == ".git" {
		checkouts = append(checkouts, filepath.Dir(gitDir))
	}
	for _, checkout := range slices.Compact(checkouts) {
		// In a repository of dotfiles, every program that the user has would count as the project's.
		if !confine.Within(confine.Real(env.Get("HOME")), checkout) {
			p.checkouts = append(p.checkouts, checkout)
		}
	}
	return p
}

// carrier is one call of For.
type carrier struct {
	Move
	places places
	// root is the worktree. An agent's link in it cannot lead a write elsewhere.
	root          *os.Root
	original, env environ.Env
	// landmarks are the worktree's files that tell which tools it uses.
	landmarks []string
}

func (c *carrier) abs(name string) string { return filepath.Join(c.places.tree, name) }

// write makes a file of the worktree hold a text. A program that is running never reads half of it.
func (c *carrier) write(name, text string, mode os.FileMode) error {
	if old, err := c.root.ReadFile(name); err == nil && string(old) == text {
		return nil
	}
	return c.replace(name, func(fresh string) error { return c.root.WriteFile(fresh, []byte(text), mode) })
}

func (c *carrier) link(name, target string) error {
	if old, err := c.root.Readlink(name); err == nil && old == target {
		return nil
	}
	return c.replace(name, func(fresh string) error { return c.root.Symlink(target, fresh) })
}

func (c *carrier) replace(name string, create func(fresh string) error) error {
	if err := c.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if confine.Within(name, ownDir) && name != ownDir+"/.gitignore" {
		if err := c.hide(ownDir); err != nil {
			return err
		}
	}
	fresh := name + "." + rand.Text()
	if err := create(fresh); err != nil {
		return err
	}
	return c.root.Rename(fresh, name)
}

// hide keeps a folder from git, whatever the project's own rules say.
func (c *carrier) hide(dir string) error { return c.write(dir+"/.gitignore", "*\n", 0o666) }

// prepend puts a folder first in a search path.
func (c *carrier) prepend(variable, dir string) {
	c.env = c.env.With(variable + "=" + joinList(append([]string{dir}, filepath.SplitList(c.env.Get(variable))...)))
}

// having lists the files that have one of the names, which may include the folder above.
func having(files, names []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !slices.ContainsFunc(names, func(name string) bool {
			matches, _ := path.Match(name, path.Base(file)) // the patterns are ours
			full, _ := path.Match(name, path.Join(path.Base(path.Dir(file)), path.Base(file)))
			return matches || full
		})
	})
}
