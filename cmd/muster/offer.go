package main

import (
	"context"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"muster/internal/config"
	"muster/worktree"
)

// offer is a setting that is not set, and the command that the project's files suggest for it.
type offer struct {
	key, question, suggestion string
}

func offers(settings config.Settings, suggested worktree.Suggestion) (list []offer) {
	if settings.Check == "" && suggested.Check != "" {
		list = append(list, offer{"check", "Check, which every change must pass", suggested.Check})
	}
	if settings.Setup == "" && suggested.Setup != "" {
		list = append(list, offer{"setup", "Setup, run in each new worktree", suggested.Setup})
	}
	return list
}

// command is what an answer stands for. It is empty for a refusal, which must not
// be saved as the check "none": that would let work land by itself, unchecked.
func (o offer) command(answer string) string {
	switch strings.ToLower(answer) {
	case "y", "yes":
		return o.suggestion
	case "n", "no":
		return ""
	}
	return answer
}

// offerSettings asks a person, once for each repository, whether to use the check and the setup that muster detects.
func (c *cli) offerSettings(ctx context.Context) error {
	f, p := c.form(), c.project()
	if f == nil || c.env.Get("CI") != "" || !inForeground() || p.GitDir == "" {
		return nil
	}
	from, err := c.settingSources(ctx, false)
	if err != nil {
		return err
	}
	settings, err := config.Load(from)
	if err != nil {
		return nil //nolint:nilerr // the run reports settings that cannot be used
	}
	open := slices.DeleteFunc(offers(settings, worktree.Suggest(from.Root, c.env.Get("VIRTUAL_ENV"))), func(o offer) bool { return p.Offered(o.key) })
	if len(open) == 0 || c.requirePerson(ctx, "change the settings") != nil {
		return nil //nolint:nilerr // an agent is not asked, and gets the warning
	}
	c.say("Enter takes what muster found for this project. Or type another command, or \"no\". It asks only once.")
	for _, o := range open {
		if err := f.ask(o.question, o.suggestion, func(answer string) error { return c.accept(from, o.key, o.command(answer)) }); err != nil {
			return err
		}
		if err := p.SetOffered(o.key); err != nil {
			return err
		}
	}
	return nil
}

func (c *cli) accept(from config.Sources, key, command string) error {
	if command == "" {
		return nil
	}
	err := config.Set(from, key, command)
	if err == nil {
		c.say("Set %s in %s.", key, from.File())
	}
	return err
}

// inForeground is false for `muster run … &`, which the shell would stop as soon as it read an answer.
func inForeground() bool {
	group, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}
