package main

import (
	"cmp"
	"context"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// The Makefile has the linker set these. Without them, what Go recorded serves.
var stampedVersion, stampedCommit string

type build struct {
	Version string `json:"version"`
	// Commit is empty if the build recorded none. Modified says that the tree differed from it.
	Commit   string `json:"commit"`
	Modified bool   `json:"modified"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func thisBuild() build {
	b := build{Version: stampedVersion, Commit: stampedCommit, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok && b.Commit == "" {
		b.Version = strings.Trim(info.Main.Version, "()")
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				b.Commit = setting.Value
			}
		}
	}
	b.Modified = strings.HasSuffix(b.Version, "dirty")
	return b
}

func (c *cli) printVersion(context.Context, []string) error {
	return show(c, thisBuild(), nil, func(b build) {
		c.say("muster %s (commit %s, %s, %s)", b.Version, cmp.Or(b.Commit, "not recorded"), b.Go, b.Platform)
	})
}

// versionCommand also gives root --version. Cobra's own flag would ignore --json.
func (c *cli) versionCommand(root *cobra.Command) *cobra.Command {
	const short = "Print the version and the commit"
	cmd, otherwise := verb("version", short, c.printVersion), root.RunE
	cmd.GroupID = setupGroup
	asked := root.Flags().Bool("version", false, strings.ToLower(short))
	root.RunE = func(root *cobra.Command, args []string) error {
		if *asked {
			return cmd.RunE(root, args)
		}
		return otherwise(root, args)
	}
	return cmd
}
