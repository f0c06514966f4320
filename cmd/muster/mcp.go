package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"muster/internal/ui/mcp"
	"muster/internal/ui/mcp/register"
	"muster/worktree"
)

func (c *cli) mcpCommand() *cobra.Command {
	cmd := verb("mcp", "Serve the board and runs to an agent, over MCP on standard input and output", func(ctx context.Context, _ []string) error {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		// A person uses the dashboard, so it is not a caller in this agent's pane.
		dashboard := mcp.Program{Argv: []string{self, "web"}, Env: c.env.With("MUSTER_ENV=")}
		if c.link != nil {
			dashboard.Argv = append(dashboard.Argv, "--host="+c.host)
		}
		if isTerminal(os.Stdin) {
			c.note("This waits for an MCP client. `muster mcp init` sets one up; Ctrl-C ends it.")
		}
		ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		if err := mcp.Serve(ctx, mcp.Config{Client: c.repoClient, Dashboard: dashboard}, os.Stdin, c.out); !errors.Is(err, context.Canceled) {
			return err
		}
		return nil
	})
	cmd.AddCommand(c.mcpInitVerb())
	return cmd
}

func (c *cli) mcpInitVerb() *cobra.Command {
	type result struct {
		Files []register.Change `json:"files"`
	}
	return verb("init [AGENT…]", "Add the server to this project's settings for claude, codex and opencode", func(_ context.Context, args []string) error {
		root, err := worktree.Top(c.dir)
		if err != nil {
			return err
		}
		changes, err := register.In(root, args)
		return show(c, result{changes}, err, func(result) {
			var rows [][]string
			for _, change := range changes {
				rows = append(rows, []string{change.Agent, map[bool]string{true: "added", false: "already there"}[change.Added], change.Path})
			}
			c.table(rows)
			if _, err := exec.LookPath("muster"); err != nil {
				c.note("warning: the agents will look for muster on PATH, where it is not")
			}
		})
	})
}
