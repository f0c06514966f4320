package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"muster/dispatch"
	"muster/internal/remote"
)

// arrived is the --host of a command that has been sent to its host. No host has this name.
const arrived = "(arrived)"

// runsFar says where a command runs under --host. Most run here and call the far
// server, so that they outlive a dropped link. Those in the help's setup section
// work on a machine's own files and processes instead, so they run there.
func runsFar(cmd *cobra.Command) bool {
	switch cmd.CommandPath() {
	case "muster collect", "muster finish": // they read and write the repository, with or without a server
		return true
	case "muster mcp", "muster web": // they serve somebody on this machine
		return false
	}
	for cmd.HasParent() && cmd.GroupID == "" {
		cmd = cmd.Parent()
	}
	return cmd.GroupID == setupGroup
}

// reachHost points the invocation at --host, if that was given. A command that
// runs there ends here, with its exit status.
func (c *cli) reachHost(cmd *cobra.Command) (err error) {
	if !cmd.Flags().Changed("host") || c.host == arrived || cmd.Name() == "help" || cmd.Name() == cobra.ShellCompRequestCmd {
		return nil
	}
	target, err := remote.ParseTarget(c.host)
	if err != nil {
		return err
	}
	if c.link, err = remote.Open(cmd.Context(), target); err != nil {
		return err
	}
	if runsFar(cmd) {
		return c.runFar(cmd)
	}
	if fullScreen := !cmd.HasParent() || cmd.Name() == "attach"; !fullScreen { // the session says so itself
		c.link.Dropped = func() { c.note("The link to %s dropped, and the work there goes on. Reconnecting.", target.Host) }
	}
	// The pane that this may run in is none of the far server's.
	c.dir, c.env = c.link.Dir(), c.env.With("MUSTER_ENV=", "MUSTER_SOCKET=")
	return c.link.Compatible()
}

func (c *cli) runFar(cmd *cobra.Command) (err error) {
	var command remote.Command
	// The last of a repeated flag counts, so the user's words need no parsing.
	overrides := []string{"--host=" + arrived}
	for _, name := range []string{"file", "body-file"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed {
			if command.Input, err = readText(flag.Value.String(), dispatch.MaxPrompt); err != nil {
				return err
			}
			overrides = append(overrides, "--"+name+"=-")
		}
	}
	args := os.Args[1:]
	end := slices.Index(slices.Concat(args, []string{"--"}), "--")
	command.Args = slices.Concat(args[:end], overrides, args[end:])
	status, err := c.link.Run(cmd.Context(), command, c.out, c.err)
	if err != nil {
		return err
	}
	return exitStatus(status)
}

func (c *cli) hangUp() {
	if c.link != nil {
		c.link.Close()
	}
}
