package main

import (
	"context"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"muster/dispatch"
	"muster/internal/api"
	"muster/internal/store/record"
	"muster/internal/ui/web"
)

type fleetResult struct {
	Fleet api.Fleet `json:"fleet"`
}

func (c *cli) fleetCommand() *cobra.Command {
	status := verb("status", "Show each role, what has landed, and what needs you", func(ctx context.Context, _ []string) error {
		fleet, err := inRepo(ctx, c, api.FleetStatus, api.None{})
		return show(c, fleetResult{fleet}, err, func(fleetResult) { c.printFleet(fleet) })
	})
	watch := verb("watch", "Follow the fleet until it ends, then print its summary", func(ctx context.Context, _ []string) error {
		return c.watchFleet(ctx, time.Time{})
	})
	return group("fleet", "Run roles unattended: plan, build, review and land",
		c.fleetStartCommand(), status, watch,
		c.fleetControl(api.Pause, "Start nothing new; runs under way go on"),
		c.fleetControl(api.Resume, "Undo a pause, an abort, a stop or a retirement"),
		c.fleetControl(api.Wake, "Cut rests short; with --role, give that role a tick"),
		c.fleetControl(api.Stop, "Let the runs under way end, and start no more"),
		c.fleetControl(api.Abort, "Stop the agents now and pause; resume continues their conversations"),
		c.fleetControl(api.Retire, "Stop now, and give up unfinished routine ticks; a role stays off until it is resumed"))
}

func (c *cli) fleetStartCommand() *cobra.Command {
	var req api.FleetStartRequest
	var follow, dashboard bool
	cmd := verb("start", "Turn the fleet on, and return once its first agents have their briefings", func(ctx context.Context, _ []string) error {
		if form := c.form(); form != nil && req.Land == "" {
			now, err := inRepo(ctx, c, api.FleetStatus, api.None{})
			if req.Remember = now.Land == ""; err == nil && req.Remember {
				err = form.askLand(&req.Land)
			}
			if err != nil {
				return err
			}
		}
		fleet, err := inRepo(ctx, c, api.FleetStart, req)
		if err == nil && dashboard {
			return c.serveDashboard(ctx, web.Config{})
		}
		if err == nil && follow {
			return c.watchFleet(ctx, time.Time{})
		}
		if err != nil {
			return err
		}
		return c.confirmStart(ctx, fleet)
	})
	cmd.Example = "  muster fleet start --for 8h --land merge"
	flags := cmd.Flags()
	flags.Var(longTime{&req.For}, "for", "end after this long (default: when it is stopped)")
	flags.BoolVarP(&follow, "follow", "f", false, "stay, as `muster fleet watch` does")
	flags.BoolVar(&dashboard, "web", false, "stay, and serve the dashboard")
	cmd.MarkFlagsMutuallyExclusive("follow", "web")
	flags.Var(choiceOf(&req.Land, "ask|merge|pr"), "land", "what to do with finished work (default: the setting; else you are asked once)")
	flags.StringVar(&req.Agent, "agent", "", "the `kind` of agent for tasks that name none")
	flags.StringVar(&req.Model, "model", "", "its model, as the agent names it")
	flags.StringVar(&req.Base, "base", "", "the `branch` to start from and land on (default: the setting, or the one checked out)")
	flags.IntVar(&req.Parallel, "parallel", 0, "at most `N` authors at work at once (default: the setting, or 3)")
	seatFlags(cmd, &req.Options)
	unattendedFlags(cmd, &req.Options)
	permissionsFlag(cmd, &req.Permissions, dispatch.Work)
	return cmd
}

func (c *cli) fleetControl(action api.FleetAction, short string) *cobra.Command {
	req, wait := api.FleetControlRequest{Action: action}, false
	cmd := verb(string(action), short, func(ctx context.Context, _ []string) error {
		fleet, err := inRepo(ctx, c, api.FleetControl, req)
		if err == nil && wait {
			return c.watchFleet(ctx, time.Now())
		}
		return show(c, fleetResult{fleet}, err, func(fleetResult) {
			if fleet.State == api.FleetOff && req.Role == "" {
				c.printFleet(fleet)
			} else {
				c.printRoles(fleet)
			}
		})
	})
	flags := cmd.Flags()
	flags.StringVar(&req.Role, "role", "", "only the role with this `name`")
	switch action {
	case api.Pause:
		flags.Var(longTime{&req.For}, "for", "resume by itself after this long")
		flags.StringVar(&req.Reason, "reason", "", "why, for whoever looks at the status")
	case api.Wake:
		flags.Var(longTime{&req.For}, "in", "wake after this long")
	case api.Stop:
		flags.BoolVar(&wait, "wait", false, "stay until the fleet has ended, and print its summary")
		cmd.MarkFlagsMutuallyExclusive("wait", "role")
	}
	return cmd
}

// watchFleet shows the events since a time, and then the summary. A signal leaves the fleet running.
func (c *cli) watchFleet(ctx context.Context, since time.Time) error {
	client, err := c.repoClient()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	display := &progress{cli: c}
	for cursor := (api.FleetCursor{}); ; {
		now, err := api.FleetFollow.Call(ctx, client, cursor)
		if ctx.Err() != nil {
			c.note("The fleet goes on. `muster fleet stop` ends it.")
			return statusFailed
		}
		shown := slices.DeleteFunc(slices.Clone(now.Events), func(e record.Event) bool { return e.At.Before(since) })
		if display.update(api.Progress{Events: shown}); len(now.Events) > 0 {
			cursor.After = now.Events[len(now.Events)-1].ID
		} else if err != nil || now.Fleet.State == api.FleetOff {
			return show(c, fleetResult{now.Fleet}, err, func(fleetResult) { c.printFleet(now.Fleet) })
		}
	}
}
