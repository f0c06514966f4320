package main

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"muster/internal/project"
	"muster/worktree"
)

func (c *cli) trustCommand() *cobra.Command {
	type result struct {
		Trusted    bool   `json:"trusted"`
		Repository string `json:"repository"`
	}
	var revoke bool
	cmd := verb("trust", "Let this repository's settings and board run commands", func(ctx context.Context, _ []string) error {
		if err := c.requirePerson(ctx, "trust a repository"); err != nil && !revoke {
			return err
		}
		gitDir, err := worktree.Locate(c.dir)
		if err != nil {
			return err
		}
		root := gitDir
		if filepath.Base(root) == ".git" {
			root = filepath.Dir(root)
		}
		return show(c, result{!revoke, root}, project.At(gitDir, c.env).SetTrusted(!revoke), func(r result) {
			if revoke {
				c.say("%s is no longer trusted.", r.Repository)
				return
			}
			c.say("%s is trusted: its settings and board may run commands, and muster vouches for it to codex and pi.\n"+
				"claude cannot be told so, and asks once by itself: start it in this folder and answer, or attach to its first run.", r.Repository)
		})
	})
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take the trust back")
	return cmd
}
