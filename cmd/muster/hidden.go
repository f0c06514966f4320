package main

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"muster/detect"
	"muster/internal/api"
	"muster/internal/remote"
	"muster/internal/setup/demo/scripted"
	"muster/internal/site"
	"muster/panes/keeper"
)

const (
	// hookBound keeps an agent from waiting long on a server that is gone.
	hookBound = 3 * time.Second
	maxHook   = 64 << 20
)

// hookCommand is what agents' hooks run. It must never disturb the agent, so it cannot fail.
func (c *cli) hookCommand() *cobra.Command {
	cmd := verb("hook", "Pass an agent's hook event to its server", func(ctx context.Context, _ []string) error {
		payload, _ := io.ReadAll(io.LimitReader(os.Stdin, maxHook))
		if call, ok := detect.ParseToolCall(payload); ok {
			rules, _ := site.RulesOf(c.env) // an agent with none is left alone
			// The server need only hear of a request that a person will have to answer.
			if reply := rules.ToolHook(call); reply != nil || call.Event != detect.AskForTool && rules.Mode != site.Free {
				_, _ = c.out.Write(reply)
				return nil
			}
		}
		place, inside := detect.Inside(c.env.Get)
		if hook, err := detect.ParseHook(payload); err == nil && inside {
			ctx, cancel := context.WithTimeout(ctx, hookBound)
			defer cancel()
			_, _ = api.AgentHook.Call(ctx, &api.Client{Dial: redialSocket(place.Socket), Caller: api.Caller{Pane: place.PaneID}}, hook)
		}
		return nil
	})
	cmd.Hidden = true
	return cmd
}

// relayCommand is the far end of --host.
func (c *cli) relayCommand() *cobra.Command {
	cmd := verb("relay", "Serve a muster on another machine, over standard input and output", func(ctx context.Context, _ []string) error {
		return remote.Serve(ctx, os.Stdin, os.Stdout, c.env)
	})
	cmd.Hidden = true
	return cmd
}

func keeperCommand() *cobra.Command {
	cmd := verb("keeper", "Hold the panes' processes for the server", func(context.Context, []string) error { return keeper.Serve() })
	cmd.Hidden = true
	return cmd
}

func scriptedCommand() *cobra.Command {
	cmd := verb("scripted-agent [ARG…]", "Be the demo's agent, which follows a script and uses no model", func(_ context.Context, args []string) error {
		return exitStatus(scripted.Main(args))
	})
	cmd.Hidden, cmd.DisableFlagParsing = true, true
	return cmd
}
