// Command muster is a terminal multiplexer and orchestrator for coding agents.
// This package parses arguments and prints results; the server does the rest.
package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"muster/fault"
)

func main() {
	if status, done := underRules(os.Args[1:]); done {
		os.Exit(status)
	}
	c := newCLI()
	cmd, err := c.root(os.Args[1:]...).ExecuteContextC(context.Background())
	if err != nil && !c.parsed {
		err = fault.New(fault.Usage, "%w", err).WithHint("%s", usageHint(cmd, err))
	}
	c.hangUp()
	os.Exit(c.exit(err))
}

// root returns the tree of commands for these arguments. If they begin with a command's name, it
// holds only that one: building them all is a tenth of the time of a whole call.
func (c *cli) root(args ...string) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := group("muster", "A terminal multiplexer and orchestrator for coding agents")
	root.Long = "muster runs claude, codex and pi in terminal panes, one git worktree each.\n" +
		"A prompt is delivered once or the call fails; every wait ends; done means a commit; work is never lost."
	root.Example = "  muster demo\n  muster run \"add a --version flag\"\n  muster run --plan plan.md --land merge"
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().BoolVar(&c.json, "json", c.json, "print the result as JSON")
	root.PersistentFlags().StringVar(&c.host, "host", "", "work on another machine, through ssh: `HOST[:DIR]`")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmd.ValidateRequiredFlags(); err != nil {
			return err
		}
		if err := cmd.ValidateFlagGroups(); err != nil {
			return err
		}
		c.parsed = true
		return c.reachHost(cmd)
	}
	sections := c.sections()
	for _, section := range sections {
		if section.id != "" {
			root.AddGroup(&cobra.Group{ID: section.id, Title: section.title})
		}
	}
	root.SetHelpCommandGroupID(setupGroup)
	root.SetCompletionCommandGroupID(setupGroup)
	if addCommands(root, sections, func(name string) bool { return len(args) > 0 && name == args[0] }) {
		return root
	}
	addCommands(root, sections, func(string) bool { return true })
	c.openSession(root)
	root.AddCommand(c.versionCommand(root), c.manualCommand(root))
	return root
}

// group is a command that only holds verbs. With none it prints its help.
func group(use, short string, verbs ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: knownVerb, SuggestionsMinimumDistance: 2, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(verbs...)
	return cmd
}
