package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
)

// setVariables adds NAME=VALUE pairs to the world's environment.
func setVariables(world *sandbox.World, pairs []string) error {
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return fmt.Errorf("-env %s: want NAME=VALUE", pair)
		}
		if name == "HOME" {
			return errors.New("-env cannot set HOME: the playground's own keeps the CLIs from any real login")
		}
		world.Env = append(world.Env, name+"="+os.Expand(value, world.Getenv))
	}
	// codex runs commands in a login shell, which takes its PATH from here.
	return testkit.WriteFile(filepath.Join(world.Dir, ".profile"), "export PATH="+shellquote.Join(world.Getenv("PATH"))+"\n")
}

// copyRepository replaces the world's repository with a copy of another, if one is named.
func copyRepository(world *sandbox.World, source string) error {
	if source == "" {
		return nil
	}
	// The copy of a linked worktree would still commit to the original.
	if info, err := os.Lstat(filepath.Join(source, ".git")); err != nil || !info.IsDir() {
		return fmt.Errorf("-repo %s: want the top of a repository, with a .git folder", source)
	}
	if err := os.RemoveAll(world.Repo); err != nil {
		return err
	}
	if out, err := exec.Command("cp", "-a", source+"/.", world.Repo).CombinedOutput(); err != nil {
		return fmt.Errorf("copying %s: %w\n%s", source, err, out)
	}
	// These name the original's worktrees and processes.
	return errors.Join(os.RemoveAll(world.Repo+"/.git/worktrees"), os.RemoveAll(world.Repo+"/.git/muster"))
}
