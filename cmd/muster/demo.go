package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"muster/internal/api"
	"muster/internal/base/environ"
	"muster/internal/config"
	"muster/internal/setup/demo"
	"muster/internal/ui/tui"
)

func (c *cli) demoCommand() *cobra.Command {
	var keep, headless bool
	cmd := verb("demo", "Try the whole flow in a scratch repository, with a scripted agent", func(ctx context.Context, _ []string) error {
		binary, err := os.Executable()
		if err != nil {
			return err
		}
		stage, err := demo.Prepare(ctx, binary, c.env)
		if !keep {
			defer func() { _ = stage.Remove() }() // it is in the temp folder anyway
		}
		if err != nil {
			return err
		}
		terminalEnv := c.env
		c.dir, c.env = stage.Repo, stage.Env
		defer func() {
			was, _ := api.ServerStop.Call(ctx, c.runningClient(), api.StopRequest{Force: true}) // it may never have started
			awaitExit(was.PID)
		}()
		if headless || c.json || !c.hasTerminal() {
			return c.headlessDemo(ctx, stage, keep)
		}
		return c.sessionDemo(ctx, stage, terminalEnv, keep)
	})
	cmd.Flags().BoolVar(&headless, "headless", false, "print the progress, rather than open the session")
	cmd.Flags().BoolVar(&keep, "keep", false, "leave the scratch repository, to look at afterwards")
	return cmd
}

func (c *cli) headlessDemo(ctx context.Context, stage demo.Stage, keep bool) error {
	c.note("This is `muster run --plan plan.md --land merge` in a scratch repository.\n" +
		"The agent is scripted and uses no model; the worktrees, panes, checks and merges are real.\n")
	req := api.WorkRequest{Plan: stage.Plan, Options: api.Options{Land: config.LandMerge}}
	client := c.client()
	report, err := c.see(ctx, client, 0, false, func() (api.Cursor, error) { return api.WorkStart.Call(ctx, client, req) })
	c.note("")
	if status := c.conclude(report, err, false); status != statusOK || c.json { //nolint:errorlint // it is never wrapped
		return status
	}
	history, err := stage.History(ctx)
	if c.say("\nmain now has:\n%s", indent(history, "  ")); keep {
		c.say("\nThe repository is %s", stage.Repo)
	}
	c.say("\nNow try it with a real agent, in a repository of your own:\n  muster run \"add a --version flag\"")
	return err
}

func (c *cli) sessionDemo(ctx context.Context, stage demo.Stage, terminalEnv environ.Env, keep bool) error {
	tour, err := demo.Tour()
	if err != nil {
		return err
	}
	client, attended := c.client(), api.Options{Attended: true}
	if _, err := api.WorkspaceCreate.Call(ctx, client, api.CreateRequest{}); err != nil {
		return err
	}
	started, err := api.WorkStart.Call(ctx, client, api.WorkRequest{Plan: stage.Plan, Options: attended})
	for i := 0; err == nil && i < len(tour); i++ {
		started, err = api.WorkStart.Call(ctx, client, api.WorkRequest{Text: tour[i], Options: attended})
	}
	if err != nil {
		return err
	}
	if _, err := c.see(ctx, client, 0, true, func() (api.Cursor, error) { return started, nil }); err != nil {
		return err
	}
	_, err = tui.Run(ctx, client, tui.Options{
		In: os.Stdin, Out: os.Stdout, Env: terminalEnv, Target: started.Tasks[0],
		Greeting: tmuxClash(ctx, terminalEnv, config.Session{}) + "These agents are scripted. Press ctrl+b, then: tab for who needs you, b for the board, ? for every key, d to end the demo.",
	})
	if keep {
		c.say("The repository is %s", stage.Repo)
	}
	c.say("Now try it with real agents: run `muster` in a repository of your own.")
	return err
}
