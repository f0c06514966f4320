package main

import (
	"github.com/spf13/cobra"

	"muster/roles"
)

// section is a part of the help. The one with no id holds what the help leaves out.
type section struct {
	id, title string
	commands  []command
}

// command is built only if it is needed.
type command struct {
	name  string
	build func() *cobra.Command
}

const setupGroup = "setup"

func (c *cli) sections() []section {
	return []section{
		{"work", "Work:", []command{
			{"run", c.runCommand}, {"dispatch", c.dispatchCommand}, {"wait", c.waitCommand}, {"collect", c.collectCommand},
			{"diff", c.diffCommand}, {"land", c.landCommand}, {"retry", c.retryCommand}, {"cancel", c.cancelCommand},
			{"discard", c.discardCommand}, {"finish", c.finishCommand},
		}},
		{"fleet", "The unattended fleet:", []command{
			{"fleet", c.fleetCommand}, {"web", c.webCommand}, {"prompt", c.promptCommand},
			{"bug", func() *cobra.Command {
				return c.fileCommand("bug", roles.Bugfix, "File a bug, and wake the bugfix role")
			}},
			{"plan", func() *cobra.Command {
				return c.fileCommand("plan", roles.Plan, "File something to plan, and wake the plan role")
			}},
			{"triage", c.triageCommand}, {"role", c.roleCommand}, {"reclaim", c.reclaimCommand},
		}},
		{"board", "The board:", []command{{"task", c.taskCommand}, {"epic", c.epicCommand}, {"import", c.importCommand}}},
		{"audit", "Questions, costs and history:", []command{
			{"questions", c.questionsCommand}, {"report", c.reportCommand}, {"history", c.historyCommand},
			{"logs", c.logsCommand}, {"downgrades", c.downgradesCommand}, {"seats", c.seatsCommand},
		}},
		{"panes", "Panes and agents:", []command{
			{"attach", c.attachCommand}, {"agent", c.agentCommand}, {"pane", c.paneCommand}, {"tab", c.tabCommand},
			{"workspace", c.workspaceCommand},
		}},
		{setupGroup, "Setting up:", []command{
			{"init", c.initCommand}, {"demo", c.demoCommand}, {"doctor", c.doctorCommand}, {"status", c.statusCommand},
			{"ls", c.lsCommand}, {"config", c.configCommand}, {"trust", c.trustCommand}, {"skills", c.skillsCommand},
			{"mcp", c.mcpCommand}, {"server", c.serverCommand},
		}},
		{commands: []command{
			{"hook", c.hookCommand}, {"relay", c.relayCommand}, {"keeper", keeperCommand}, {"scripted-agent", scriptedCommand},
		}},
	}
}

// addCommands builds the commands that are wanted, and reports whether there were any.
func addCommands(root *cobra.Command, sections []section, wanted func(name string) bool) bool {
	for _, section := range sections {
		for _, command := range section.commands {
			if wanted(command.name) {
				cmd := command.build()
				cmd.GroupID = section.id
				root.AddCommand(cmd)
			}
		}
	}
	return root.HasSubCommands()
}
