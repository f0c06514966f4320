package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"

	"github.com/spf13/cobra"

	"muster/detect"
	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/site"
)

func (c *cli) agentCommand() *cobra.Command {
	byName := func(use, short string, op api.Op[api.ID, api.AgentResult]) *cobra.Command {
		return verb(use, short, func(ctx context.Context, args []string) error {
			result, err := op.Call(ctx, c.paneClient(), api.ID{ID: args[0]})
			return show(c, result, err, c.printAgent)
		})
	}
	list := verb("list", "List the agents", func(ctx context.Context, _ []string) error {
		list, err := api.AgentList.Call(ctx, c.paneClient(), api.None{})
		return show(c, list, err, func(list api.Agents) {
			rows := [][]string{{"NAME", "AGENT", "STATUS", "PANE", "TASK", "FOLDER"}}
			for _, a := range list.Agents {
				rows = append(rows, []string{a.Name, a.Kind, detect.State{Status: a.Status, Reason: a.Reason}.String(), a.PaneID, a.Task, a.Cwd})
			}
			c.table(rows)
		})
	})
	sendKeys := verb("send-keys NAME KEY…", "Press keys in an agent's pane, as to answer a dialog", func(ctx context.Context, args []string) error {
		pane, err := c.paneOfAgent(ctx, args[0])
		if err != nil {
			return err
		}
		if _, err := api.PaneSend.Call(ctx, c.paneClient(), api.SendRequest{Pane: pane, Keys: args[1:]}); err != nil {
			return err
		}
		result, err := api.AgentGet.Call(ctx, c.paneClient(), api.ID{ID: pane})
		return show(c, result, err, func(api.AgentResult) {})
	})
	return c.scriptable(group("agent", "Start, prompt, wait for and read agents",
		c.agentStartVerb(), c.promptVerb(), c.agentWaitVerb(), c.readVerb("read NAME", c.paneOfAgent),
		byName("get NAME", "Show an agent's state", api.AgentGet), list, c.explainVerb(), sendKeys,
		byName("stop NAME", "End an agent", api.AgentStop)))
}

func (c *cli) paneOfAgent(ctx context.Context, name string) (string, error) {
	result, err := api.AgentGet.Call(ctx, c.paneClient(), api.ID{ID: name})
	return result.Agent.PaneID, err
}

func (c *cli) printAgent(r api.AgentResult) {
	a := r.Agent
	c.say("%s (%s in %s) is %s", a.Name, a.Kind, a.PaneID, detect.State{Status: a.Status, Reason: a.Reason, Detail: a.Detail})
	switch turn := cmp.Or(r.Turn, a.LastTurn); {
	case turn == nil:
	case turn.Queued:
		c.say("turn %s is queued", turn.ID)
	default:
		c.say("turn %s: %s", turn.ID, cmp.Or(string(turn.Outcome), "under way"))
	}
}

func permissionsFlag(cmd *cobra.Command, level *dispatch.Permissions, usual dispatch.Permissions) {
	cmd.Flags().Var(choiceOf(level, "ask|work|full"), "permissions", "what the agent may do unasked (default: the setting, or "+string(usual)+")")
}

func (c *cli) agentStartVerb() *cobra.Command {
	var req api.AgentStartRequest
	cmd := verb("start NAME [-- ARG…]", "Start an agent, and return once it is ready", func(ctx context.Context, args []string) error {
		req.Name, req.Args = args[0], args[1:]
		result, err := api.AgentStart.Call(ctx, c.paneClient(), req)
		if result.Agent.Restraint == string(site.Fallback) {
			c.warn([]string{"muster does not confine this agent, so its CLI's own rules serve, and pi has none; " +
				"it needs a folder of its own, as --worktree gives, and a machine that `muster doctor` passes"})
		}
		return show(c, result, err, c.printAgent)
	})
	flags := cmd.Flags()
	flags.StringVar(&req.Kind, "kind", "", "claude, codex, pi, or a `kind` from the settings (default: the setting, or the first on PATH)")
	flags.StringVar(&req.Pane, "pane", "", "start it in the shell of the pane with this `id` (default: a new tab)")
	flags.StringVar(&req.Worktree, "worktree", "", "start it in the worktree of this `name`, made if need be")
	flags.StringVar(&req.Cwd, "cwd", "", "start it in this `folder`")
	flags.StringVar(&req.Model, "model", "", "the model, as the agent names it")
	flags.Var(&req.Timeout, "timeout", "how long it may take to be ready (default 1m)")
	permissionsFlag(cmd, &req.Permissions, dispatch.Ask)
	cmd.MarkFlagsMutuallyExclusive("pane", "worktree", "cwd")
	return cmd
}

// textFrom returns a command's text: its argument, or the file given in its place.
func textFrom(args []string, file string) (string, error) {
	switch {
	case file == "" && len(args) > 0:
		return args[0], nil
	case file != "" && len(args) == 0:
		return readText(file, dispatch.MaxPrompt)
	}
	return "", fault.New(fault.Usage, "give either TEXT or --file").WithHint("put the text in quotes, or use --file - to read standard input")
}

func (c *cli) promptVerb() *cobra.Command {
	var req api.PromptRequest
	var file string
	cmd := verb("prompt NAME [TEXT]", "Deliver a prompt, once, and return when its turn has begun", func(ctx context.Context, args []string) (err error) {
		if req.Text, err = textFrom(args[1:], file); err != nil {
			return err
		}
		req.Name, req.ID = args[0], cmp.Or(req.ID, rand.Text())
		result, err := api.AgentPrompt.Call(ctx, c.paneClient(), req)
		if err := show(c, result, err, c.printAgent); err != nil || !req.Wait {
			return err
		}
		return settledStatus(result.Agent, nil)
	})
	flags := cmd.Flags()
	flags.StringVar(&file, "file", "", "read the prompt from this `file`, or - for standard input")
	flags.BoolVar(&req.Wait, "wait", false, "also wait for the turn to settle")
	flags.BoolVar(&req.Queue, "queue", false, "if the agent is busy, deliver it later, in order")
	flags.StringVar(&req.ID, "id", "", "a `key` that makes a repeat of this call send nothing")
	flags.BoolVar(&req.Raw, "raw", false, "add no tag, and let a slash command through")
	flags.Var(&req.Timeout, "timeout", "how long to wait (default 1m, or 1h with --wait)")
	return cmd
}

// settledStatus tells by the exit status how a wait ended, unless that is what it was for.
func settledStatus(agent api.Agent, wanted []detect.Status) error {
	switch {
	case slices.Contains(wanted, agent.Status):
		return nil
	case agent.Status == detect.Blocked:
		return statusNeedsPerson
	case agent.Status == detect.Exited:
		return fault.New(dispatch.NotRunning, "agent %s has exited", agent.Name).WithHint("`muster agent read %s` shows its last screen", agent.Name)
	}
	return nil
}

func (c *cli) agentWaitVerb() *cobra.Command {
	var req api.AgentWaitRequest
	var until []string
	cmd := verb("wait NAME", "Wait for an agent's latest turn to settle; exits 4 if it is blocked", func(ctx context.Context, args []string) error {
		req.Name = args[0]
		for _, name := range until {
			status, err := detect.ParseStatus(name)
			if err != nil {
				return err
			}
			req.Until = append(req.Until, status)
		}
		result, err := api.AgentWait.Call(ctx, c.paneClient(), req)
		if err := show(c, result, err, c.printAgent); err != nil {
			return err
		}
		return settledStatus(result.Agent, req.Until)
	})
	cmd.Flags().StringSliceVar(&until, "until", nil, "wait for this `status` instead; may be repeated")
	cmd.Flags().StringVar(&req.Turn, "turn", "", "wait for the turn with this `id`")
	cmd.Flags().Var(&req.Timeout, "timeout", "how long to wait (default 1h)")
	return cmd
}

func (c *cli) explainVerb() *cobra.Command {
	var verbose bool
	cmd := verb("explain NAME", "Show the evidence for an agent's state", func(ctx context.Context, args []string) error {
		explained, err := api.AgentExplain.Call(ctx, c.paneClient(), api.ID{ID: args[0]})
		if !verbose {
			explained.Evidence.Screen = nil
		}
		return show(c, explained, err, func(e api.Explanation) { c.say("%s", e.Evidence) })
	})
	cmd.Flags().BoolVar(&verbose, "verbose", false, "also show the screen that the rules read")
	return cmd
}
