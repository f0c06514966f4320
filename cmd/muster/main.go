// Command muster is a terminal multiplexer and orchestrator for coding agents.
// This package parses arguments and prints results; the server does the rest.
package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"muster/fault"
	"muster/roles"
)

func main() {
	c := newCLI()
	cmd, err := c.root().ExecuteContextC(context.Background())
	if err != nil && !c.parsed {
		err = fault.New(fault.Usage, "%w", err).WithHint("%s", usageHint(cmd, err))
	}
	c.hangUp()
	os.Exit(c.exit(err))
}

// The sections of the help.
const (
	workGroup  = "work"
	fleetGroup = "fleet"
	boardGroup = "board"
	auditGroup = "audit"
	panesGroup = "panes"
	setupGroup = "setup"
)

func (c *cli) root() *cobra.Command {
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
	section := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = id
			root.AddCommand(cmd)
		}
	}
	section(workGroup, "Work:",
		c.runCommand(), c.dispatchCommand(), c.waitCommand(), c.collectCommand(), c.diffCommand(), c.landCommand(),
		c.retryCommand(), c.cancelCommand(), c.discardCommand(), c.finishCommand())
	section(fleetGroup, "The unattended fleet:",
		c.fleetCommand(), c.webCommand(), c.promptCommand(), c.fileCommand("bug", roles.Bugfix, "File a bug, and wake the bugfix role"),
		c.fileCommand("plan", roles.Plan, "File something to plan, and wake the plan role"), c.triageCommand(), c.roleCommand(), c.reclaimCommand())
	section(boardGroup, "The board:",
		c.taskCommand(), c.epicCommand(), c.importCommand())
	section(auditGroup, "Questions, costs and history:",
		c.questionsCommand(), c.reportCommand(), c.historyCommand(), c.logsCommand(), c.downgradesCommand(), c.seatsCommand())
	section(panesGroup, "Panes and agents:",
		c.attachCommand(), c.agentCommand(), c.paneCommand(), c.tabCommand(), c.workspaceCommand())
	section(setupGroup, "Setting up:",
		c.initCommand(), c.demoCommand(), c.doctorCommand(), c.statusCommand(), c.lsCommand(), c.configCommand(), c.trustCommand(), c.skillsCommand(), c.mcpCommand(), c.serverCommand())
	root.SetHelpCommandGroupID(setupGroup)
	root.SetCompletionCommandGroupID(setupGroup)
	root.AddCommand(c.hookCommand(), c.relayCommand(), keeperCommand(), scriptedCommand())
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
