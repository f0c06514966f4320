package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"muster/fault"
	"muster/internal/base/environ"
	"muster/internal/config"
	"muster/internal/project"
	"muster/internal/ui/tui"
)

// tmuxBound keeps a tmux that hangs from holding the session up.
const tmuxBound = 2 * time.Second

func (c *cli) hasTerminal() bool { return isTerminal(os.Stdin) && isTerminal(c.out) }

// openSession makes bare `muster` the full-screen session. With no terminal it stays the help.
func (c *cli) openSession(root *cobra.Command) {
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if !c.hasTerminal() {
			return cmd.Help()
		}
		return c.attach(cmd.Context(), tui.Options{})
	}
}

func (c *cli) attachCommand() *cobra.Command {
	var watch bool
	cmd := verb("attach [NAME]", "Open the full-screen session, on an agent, run, task or pane", func(ctx context.Context, args []string) error {
		options := tui.Options{Watch: watch}
		if len(args) > 0 {
			options.Target, options.Take = args[0], !watch
		}
		return c.attach(ctx, options)
	})
	cmd.Long = cmd.Short + ".\nA named agent is taken over: muster sends it nothing until you hand it back or detach."
	cmd.Flags().BoolVar(&watch, "watch", false, "only look: send no keys, and resize nothing")
	return cmd
}

func (c *cli) attach(ctx context.Context, options tui.Options) error {
	settings, err := c.sessionSettings()
	if err != nil {
		return err
	}
	options.In, options.Out, options.ClientAt = os.Stdin, os.Stdout, c.clientAt
	options.Env, options.Settings, options.Keys = c.env, settings.Session, settings.Keys
	if clash := tmuxClash(ctx, c.env, settings.Session); clash != "" {
		options.Greeting = clash + "Or choose another: muster config set --user session.prefix ctrl+space"
	}
	farewell, err := tui.Run(ctx, c.client(), options)
	if err == nil {
		c.note("%s", farewell)
	}
	return err
}

// tmuxClash is advice for a person whose tmux would take the session's prefix, or else "".
func tmuxClash(ctx context.Context, env environ.Env, settings config.Session) string {
	prefix, err := settings.PrefixKey()
	if err != nil || env.Get("TMUX") == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, tmuxBound)
	defer cancel()
	ask := exec.CommandContext(ctx, "tmux", "display-message", "-p", "#{prefix}")
	ask.Env, ask.WaitDelay = env, tmuxBound
	name, _ := ask.Output() // a tmux that does not answer takes no keys either
	if strings.Replace(strings.TrimSpace(string(name)), "C-", "ctrl+", 1) != prefix.String() {
		return ""
	}
	return "tmux has " + prefix.String() + " too, so press it twice to reach muster. "
}

// sessionSettings are read here, not by the server: keys and colours belong to this terminal.
func (c *cli) sessionSettings() (config.Settings, error) {
	p := c.project()
	from := config.Sources{User: project.UserSettings(c.env), Trusted: p.Trusted(), Typed: p.TypedSettings()}
	if filepath.Base(p.GitDir) == ".git" {
		from.Root = filepath.Dir(p.GitDir)
	}
	settings, err := config.Load(from)
	if fault.Is(err, config.Untrusted) {
		return settings, nil
	}
	return settings, err
}
