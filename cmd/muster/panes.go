package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"muster/detect"
	"muster/fault"
	"muster/internal/api"
	"muster/panes/layout"
)

// scriptable has a group's verbs print JSON whenever nobody is reading them at a terminal.
func (c *cli) scriptable(cmd *cobra.Command) *cobra.Command {
	for _, each := range cmd.Commands() {
		if each.Name() == "read" {
			continue
		}
		check := each.Args
		each.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
			c.json = c.json || !isTerminal(c.out)
			return err
		})
		each.Args = func(cmd *cobra.Command, args []string) error {
			c.json = c.json || !isTerminal(c.out)
			return check(cmd, args)
		}
	}
	return cmd
}

func focusFlags(cmd *cobra.Command, focus *bool) {
	cmd.Flags().BoolVar(focus, "focus", false, "move the focus to it")
	cmd.Flags().Bool("no-focus", false, "leave the focus where it is, which is the default")
	cmd.MarkFlagsMutuallyExclusive("focus", "no-focus")
}

func (c *cli) createVerb(what string, op api.Op[api.CreateRequest, api.Created], req *api.CreateRequest) *cobra.Command {
	cmd := verb("create [-- CMD…]", "Open a "+what+" with a shell, or a command", func(ctx context.Context, args []string) error {
		req.Command = args
		created, err := op.Call(ctx, c.paneClient(), *req)
		return show(c, created, err, func(created api.Created) { c.say("%s", created.RootPane.ID) })
	})
	cmd.Flags().StringVar(&req.Cwd, "cwd", "", "the `folder` to start in")
	cmd.Flags().StringVar(&req.Label, "label", "", "its name")
	focusFlags(cmd, &req.Focus)
	return cmd
}

func (c *cli) closeVerb(what string, op api.Op[api.ID, api.Closed]) *cobra.Command {
	return verb("close ID", "Close a "+what+", ending every process in it", func(ctx context.Context, args []string) error {
		closed, err := op.Call(ctx, c.paneClient(), api.ID{ID: args[0]})
		return show(c, closed, err, func(api.Closed) { c.say("Closed %s.", args[0]) })
	})
}

func mark(focused bool) string {
	if focused {
		return "*"
	}
	return ""
}

func (c *cli) workspaceCommand() *cobra.Command {
	var req api.CreateRequest
	create := c.createVerb("workspace", api.WorkspaceCreate, &req)
	create.Flags().StringVar(&req.Worktree, "worktree", "", "start in the worktree of this `name`, made on the branch muster/NAME if need be")
	create.MarkFlagsMutuallyExclusive("cwd", "worktree")
	list := verb("list", "List the workspaces", func(ctx context.Context, _ []string) error {
		list, err := api.WorkspaceList.Call(ctx, c.paneClient(), api.None{})
		return show(c, list, err, func(list api.Workspaces) {
			rows := [][]string{{"WORKSPACE", "LABEL", "TABS", "FOLDER"}}
			for _, w := range list.Workspaces {
				rows = append(rows, []string{w.ID + mark(w.Focused), w.Label, strconv.Itoa(w.Tabs), w.Cwd})
			}
			c.table(rows)
		})
	})
	return c.scriptable(group("workspace", "Open, list and close workspaces", create, list, c.closeVerb("workspace", api.WorkspaceClose)))
}

func (c *cli) tabCommand() *cobra.Command {
	var req api.CreateRequest
	create := c.createVerb("tab", api.TabCreate, &req)
	create.Flags().StringVar(&req.Workspace, "workspace", "", "the workspace's `id` (default: this pane's, or the focused one)")
	list := verb("list", "List the tabs", func(ctx context.Context, _ []string) error {
		list, err := api.TabList.Call(ctx, c.paneClient(), api.ID{ID: req.Workspace})
		return show(c, list, err, func(list api.Tabs) {
			rows := [][]string{{"TAB", "LABEL", "PANES"}}
			for _, t := range list.Tabs {
				rows = append(rows, []string{t.ID + mark(t.Focused), t.Label, strconv.Itoa(t.Panes)})
			}
			c.table(rows)
		})
	})
	list.Flags().StringVar(&req.Workspace, "workspace", "", "only those of the workspace with this `id`")
	return c.scriptable(group("tab", "Open, list and close tabs", create, list, c.closeVerb("tab", api.TabClose)))
}

func (c *cli) paneCommand() *cobra.Command {
	focus := verb("focus ID", "Bring a pane to the front", func(ctx context.Context, args []string) error {
		focused, err := api.PaneFocus.Call(ctx, c.paneClient(), api.ID{ID: args[0]})
		return show(c, focused, err, func(api.PaneResult) {})
	})
	sendText := verb("send-text ID TEXT", "Type text into a pane, with no Enter", func(ctx context.Context, args []string) error {
		sent, err := api.PaneSend.Call(ctx, c.paneClient(), api.SendRequest{Pane: args[0], Text: args[1]})
		return show(c, sent, err, func(api.PaneResult) {})
	})
	sendKeys := verb("send-keys ID KEY…", "Press keys in a pane, such as Enter, C-c or shift+tab", func(ctx context.Context, args []string) error {
		sent, err := api.PaneSend.Call(ctx, c.paneClient(), api.SendRequest{Pane: args[0], Keys: args[1:]})
		return show(c, sent, err, func(api.PaneResult) {})
	})
	return c.scriptable(group("pane", "Split, read, type into and close panes",
		c.splitVerb(), c.paneListVerb(), c.layoutVerb(), c.processInfoVerb(), focus, sendText, sendKeys,
		c.readVerb("read ID", func(_ context.Context, id string) (string, error) { return id, nil }),
		c.waitOutputVerb(), c.closeVerb("pane", api.PaneClose)))
}

// paneFlags adds the flags that choose a pane. With neither, it is the caller's, or else the focused one.
func (c *cli) paneFlags(cmd *cobra.Command, pane *string) {
	cmd.Flags().StringVar(pane, "pane", "", "the pane's `id` (default: this pane, or the focused one)")
	current := cmd.Flags().Bool("current", false, "the pane that this command runs in")
	cmd.MarkFlagsMutuallyExclusive("pane", "current")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if _, inside := detect.Inside(c.env.Get); *current && !inside {
			return fault.New(fault.Usage, "--current was given outside a muster pane").WithHint("name one with --pane ID")
		}
		return nil
	}
}

func (c *cli) splitVerb() *cobra.Command {
	var req api.SplitRequest
	var direction string
	cmd := verb("split [-- CMD…]", "Open a pane beside another, with a shell or a command", func(ctx context.Context, args []string) (err error) {
		if req.Command = args; direction != "" {
			if req.Direction, err = layout.ParseDirection(direction); err != nil {
				return err
			}
		}
		split, err := api.PaneSplit.Call(ctx, c.paneClient(), req)
		return show(c, split, err, func(split api.PaneResult) { c.say("%s", split.Pane.ID) })
	})
	c.paneFlags(cmd, &req.Pane)
	cmd.Flags().StringVar(&direction, "direction", "", "`right` or down (default: right for a wide pane, down for a tall one)")
	cmd.Flags().StringVar(&req.Cwd, "cwd", "", "the `folder` to start in (default: the other pane's)")
	focusFlags(cmd, &req.Focus)
	return cmd
}

func (c *cli) paneListVerb() *cobra.Command {
	var workspace api.ID
	cmd := verb("list", "List the panes", func(ctx context.Context, _ []string) error {
		list, err := api.PaneList.Call(ctx, c.paneClient(), workspace)
		return show(c, list, err, func(list api.Panes) {
			rows := [][]string{{"PANE", "TAB", "LABEL", "PID", "FOLDER"}}
			for _, p := range list.Panes {
				process := strconv.Itoa(p.PID)
				if p.Exit != nil {
					process = "exited " + strconv.Itoa(*p.Exit)
				} else if p.PID == 0 {
					process = "asleep"
				}
				rows = append(rows, []string{p.ID + mark(p.Focused), p.TabID, p.Label, process, p.Cwd})
			}
			c.table(rows)
		})
	})
	cmd.Flags().StringVar(&workspace.ID, "workspace", "", "only those of the workspace with this `id`")
	return cmd
}

func (c *cli) layoutVerb() *cobra.Command {
	var pane api.ID
	cmd := verb("layout", "Show where the panes of a tab are", func(ctx context.Context, _ []string) error {
		placed, err := api.PaneLayout.Call(ctx, c.paneClient(), pane)
		return show(c, placed, err, func(r api.LayoutResult) {
			c.say("%s is %dx%d", r.Layout.TabID, r.Layout.Area.Width, r.Layout.Area.Height)
			for _, p := range r.Layout.Panes {
				c.say("  %s%s %dx%d at %d,%d", p.ID, mark(p.Focused), p.Rect.Width, p.Rect.Height, p.Rect.X, p.Rect.Y)
			}
		})
	})
	c.paneFlags(cmd, &pane.ID)
	return cmd
}

func (c *cli) processInfoVerb() *cobra.Command {
	var pane api.ID
	cmd := verb("process-info", "Show what runs in the foreground of a pane", func(ctx context.Context, _ []string) error {
		info, err := api.PaneProcesses.Call(ctx, c.paneClient(), pane)
		return show(c, info, err, func(r api.ProcessResult) {
			for _, process := range r.Info.Foreground {
				c.say("%d %s", process.PID, process.Name)
			}
		})
	})
	c.paneFlags(cmd, &pane.ID)
	return cmd
}

func sourceFlags(cmd *cobra.Command, req *api.ReadRequest, usual api.Source) {
	cmd.Flags().StringVar((*string)(&req.Source), "source", string(usual), "visible, recent (with scrollback), recent-unwrapped or detection")
	cmd.Flags().IntVar(&req.Lines, "lines", 0, "only the last `N` lines")
}

func (c *cli) readVerb(use string, paneOf func(context.Context, string) (string, error)) *cobra.Command {
	var req api.ReadRequest
	cmd := verb(use, "Print a pane's text", func(ctx context.Context, args []string) (err error) {
		if req.Pane, err = paneOf(ctx, args[0]); err != nil {
			return err
		}
		text, err := api.PaneRead.Call(ctx, c.paneClient(), req)
		return show(c, text, err, func(text api.Text) { c.sayLong(text.Text) })
	})
	sourceFlags(cmd, &req, api.Recent)
	return cmd
}

func (c *cli) waitOutputVerb() *cobra.Command {
	var req api.WaitOutputRequest
	cmd := verb("wait-output ID", "Wait until a pane shows some text, which may be there already", func(ctx context.Context, args []string) error {
		req.Pane = args[0]
		match, err := api.PaneWaitOutput.Call(ctx, c.paneClient(), req)
		return show(c, match, err, func(match api.Match) { c.say("%s", match.Line) })
	})
	cmd.Flags().StringVar(&req.Regex, "regex", "", "the `pattern` to wait for; ^ and $ match at each line")
	cmd.Flags().Var(&req.Timeout, "timeout", "how long to wait (default 1m)")
	sourceFlags(cmd, &req.ReadRequest, api.RecentUnwrapped)
	_ = cmd.MarkFlagRequired("regex")
	return cmd
}
