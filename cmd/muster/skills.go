package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"muster/skills"
	"muster/worktree"
)

func (c *cli) skillsCommand() *cobra.Command {
	type listed struct {
		Skills []skills.Skill `json:"skills"`
	}
	type shown struct {
		Skill skills.Skill `json:"skill"`
		Text  string       `json:"text"`
	}
	list := verb("list", "List the skills", func(context.Context, []string) error {
		all, err := skills.Named()
		return show(c, listed{all}, err, func(listed) {
			for _, skill := range all {
				c.say("%s\n  %s", skill.Name, skill.Description)
			}
		})
	})
	detail := verb("show NAME", "Print a skill's SKILL.md", func(_ context.Context, args []string) error {
		found, err := skills.Named(args[0])
		if err != nil {
			return err
		}
		return show(c, shown{found[0], found[0].Text}, nil, func(s shown) { fmt.Fprint(c.out, s.Text) })
	})
	return group("skills", "Teach agents to drive muster, and to be driven by it", list, detail, c.skillsInstallVerb())
}

func (c *cli) skillsInstallVerb() *cobra.Command {
	type result struct {
		Files []skills.File `json:"files"`
	}
	var global, force bool
	var dir string
	cmd := verb("install [NAME…]", "Put skills, or all of them, where claude, codex, pi and opencode look", func(_ context.Context, args []string) error {
		chosen, err := skills.Named(args...)
		root := c.env.Get("HOME")
		if err == nil && !global && dir == "" {
			root, err = worktree.Top(c.dir)
		}
		if err != nil {
			return err
		}
		dirs := []string{filepath.Join(root, ".claude/skills"), filepath.Join(root, ".agents/skills")}
		if dir != "" {
			dirs = []string{c.abs(dir)}
		}
		files, err := skills.Install(chosen, dirs, force)
		return show(c, result{files}, err, func(result) {
			var rows [][]string
			for _, file := range files {
				rows = append(rows, []string{map[bool]string{true: "written", false: "up to date"}[file.Written], file.Path})
			}
			c.table(rows)
		})
	})
	cmd.Flags().BoolVar(&global, "global", false, "install in your home folder, for every project")
	cmd.Flags().StringVar(&dir, "dir", "", "install in this `folder` instead")
	cmd.Flags().BoolVar(&force, "force", false, "replace copies that have been edited")
	cmd.MarkFlagsMutuallyExclusive("global", "dir")
	return cmd
}
