package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"muster/detect"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/project"
	"muster/internal/ui/tui/listing"
)

// statusBound keeps `status` quick even if the server hangs.
const statusBound = 3 * time.Second

type status struct {
	Server     api.Server `json:"server"`
	Compatible bool       `json:"compatible"`
	// Inside says that this process runs in a pane of a live, compatible server.
	Inside bool          `json:"inside"`
	Place  *detect.Place `json:"place,omitempty"`
	Fleet  *api.Fleet    `json:"fleet,omitempty"`
	// Crashing tells of servers that died one after another.
	Crashing *fault.Error `json:"crashing,omitempty"`
}

func (c *cli) status(ctx context.Context) (s status) {
	ctx, cancel := context.WithTimeout(ctx, statusBound)
	defer cancel()
	client := c.runningClient()
	s.Server, _ = api.ServerStatus.Call(ctx, client, api.None{}) // any doubt means that there is none
	s.Compatible = s.Server.APIVersion == api.Version
	if place, inside := detect.Inside(c.env.Get); inside && s.Compatible {
		if _, err := api.PaneLayout.Call(ctx, client, api.ID{ID: place.PaneID}); err == nil {
			s.Inside, s.Place = true, &place
		}
	}
	return s
}

func (c *cli) crashing() *fault.Error {
	if c.host != "" {
		return nil
	}
	return c.project().Crashing()
}

// explained gives a crash loop as the cause of a server that cannot be reached.
func (c *cli) explained(failure *fault.Error) *fault.Error {
	if slices.Contains([]fault.Code{project.NotRunning, project.StartFailed, api.Disconnected}, failure.Code) {
		if loop := c.crashing(); loop != nil {
			loop.Message += " (" + failure.Message + ")"
			return loop
		}
	}
	return failure
}

func (c *cli) statusCommand() *cobra.Command {
	return verb("status", "Say whether a server runs here, and what needs you; starts nothing", func(ctx context.Context, _ []string) error {
		now := c.status(ctx)
		now.Fleet, now.Crashing = c.fleetNow(ctx, now), c.crashing()
		return show(c, now, nil, func(s status) {
			if s.Fleet != nil {
				defer c.printFleet(*s.Fleet)
			}
			if s.Crashing != nil {
				defer c.say("warning: %s\n  next: %s", s.Crashing.Message, s.Crashing.Hint)
			}
			if !s.Server.Running {
				c.say("server: not running\ninside: no")
				return
			}
			c.say("server: running (pid %d, keeper %d)\nsocket: %s", s.Server.PID, s.Server.KeeperPID, s.Server.Socket)
			if s.Compatible {
				c.say("compatible: yes")
			} else {
				c.say("compatible: no; run `muster server restart`")
			}
			if s.Inside {
				c.say("inside: yes (pane %s)", s.Place.PaneID)
			} else {
				c.say("inside: no")
			}
			c.say("panes: %d\nagents: %d", s.Server.Panes, s.Server.Agents)
			c.printGroups(ctx)
		})
	})
}

// printGroups names the work in each of the sidebar's groups.
func (c *cli) printGroups(ctx context.Context) {
	const most = 8
	ctx, cancel := context.WithTimeout(ctx, statusBound)
	defer cancel()
	overview, _ := api.Watch.Call(ctx, c.runningClient(), api.WatchRequest{}) // the lines above say if the server is of no use
	groups := map[listing.Group][]string{}
	for _, e := range listing.Entries(overview, nil) {
		groups[e.Group] = append(groups[e.Group], fmt.Sprintf("%s (%s)", cmp.Or(e.Work.Task, e.Agent.Name), e.State))
	}
	for _, group := range []listing.Group{listing.NeedsYou, listing.Finished, listing.Working} {
		names := groups[group]
		if len(names) > most {
			names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
		}
		if len(names) > 0 {
			c.say("%s: %s", strings.ToLower(group.String()), strings.Join(names, ", "))
		}
	}
}
