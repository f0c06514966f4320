package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/api"
	"muster/internal/base/duration"
	"muster/internal/base/hours"
	"muster/internal/fleet"
)

// fleetNow is the fleet for `status`, or nil if it has never run here. It starts nothing.
func (c *cli) fleetNow(ctx context.Context, s status) *api.Fleet {
	ctx, cancel := context.WithTimeout(ctx, statusBound)
	defer cancel()
	var now *api.Fleet
	if !s.Server.Running {
		now = fleet.LastSeen(c.project())
	} else if live, err := api.FleetStatus.Call(ctx, c.runningClient(), api.None{}); err == nil {
		now = &live
	}
	if now == nil || now.Summary == nil {
		return nil
	}
	if !s.Server.Running && now.State != api.FleetOff {
		now.Note = "its server is down; `muster fleet status` starts one, which takes it up again"
	}
	return now
}

func (c *cli) printFleet(fleet api.Fleet) {
	if fleet.State != api.FleetOff {
		c.printRoles(fleet)
	} else if c.warn(fleet.Warnings); fleet.Summary == nil {
		c.say("fleet: off; start it with `muster fleet start`")
	} else {
		c.say("fleet: off since %s, as %s", hours.Brief(fleet.Summary.Ended, time.Now()), fleet.Summary.Reason)
	}
	if len(fleet.Requests) > 0 {
		c.say("\nPrompts in the queue: %d; see `muster prompt --list`", len(fleet.Requests))
	}
	if fleet.Summary != nil {
		c.printSummary(*fleet.Summary)
	}
}

// printRoles prints the fleet's state, and each role that is not simply off.
func (c *cli) printRoles(fleet api.Fleet) {
	c.warn(fleet.Warnings)
	line := "fleet: " + string(fleet.State)
	if !fleet.Until.IsZero() && fleet.State != api.FleetDraining {
		line += ", ends " + hours.Brief(fleet.Until, time.Now())
	}
	if fleet.Land != "" {
		line += ", land = " + string(fleet.Land)
	}
	if c.say("%s", line); fleet.Note != "" {
		c.say("  %s", fleet.Note)
	}
	var rows [][]string
	for _, role := range fleet.Roles {
		if role.State != api.RoleOff || role.Note != "" && role.Note != "not enabled" {
			rows = append(rows, []string{"", role.Name, string(role.State), doing(role)})
		}
	}
	c.table(rows)
}

// doing says what a role is at, or waits for.
func doing(role api.Role) string {
	text := strings.TrimSpace(strings.Join(role.Tasks, ", ") + " " + role.Note)
	if !role.Next.IsZero() && role.State != api.RolePaused {
		text += " (until " + hours.Brief(role.Next, time.Now()) + ")"
	}
	return text
}

func (c *cli) printSummary(s api.FleetSummary) {
	c.say("\nIn %s from %s: %d landed, %d filed, %d still planned.", duration.Elapsed(cmp.Or(s.Ended, time.Now()).Sub(s.Started)),
		hours.Brief(s.Started, time.Now()), len(s.Landed), s.Filed, s.Backlog)
	denied := ""
	if s.Denied > 0 {
		denied = fmt.Sprintf(", %d could not work for a denial", s.Denied)
	}
	c.say("Ticks: %d, of which %d found nothing to do%s and %d failed. Spent: %s.", s.Ticks, s.Idle, denied, s.Errors, s.Spent)
	if len(s.Landed) > 0 {
		c.say("\nLanded:")
		var rows [][]string
		for _, landing := range s.Landed {
			rows = append(rows, []string{"", landing.Task, fmt.Sprintf("%.10s", landing.Commit), landing.Role, landing.Title})
		}
		c.table(rows)
	}
	if len(s.Needs) == 0 {
		c.say("\nNothing needs you.")
		return
	}
	c.say("\nNeeds you:")
	for _, need := range s.Needs {
		if c.say("  %s  %s", need.About, oneLine(need.What)); need.Command != "" {
			c.say("    %s", need.Command)
		}
	}
}

func (c *cli) roleCommand() *cobra.Command {
	list := verb("list", "List the fleet's roles", func(ctx context.Context, _ []string) error {
		found, err := inRepo(ctx, c, api.RoleList, api.None{})
		return show(c, found, err, func(api.Roles) {
			rows := [][]string{{"ROLE", "KIND", "ENABLED", "STATE", "PURPOSE"}}
			for _, role := range found.Roles {
				rows = append(rows, []string{role.Name, string(role.Kind), strconv.FormatBool(role.Enabled), string(role.State), role.Purpose})
			}
			c.table(rows)
		})
	})
	one := verb("show NAME", "Print a role's settings, its note and its next briefing", func(ctx context.Context, args []string) error {
		detail, err := inRepo(ctx, c, api.RoleShow, api.ID{ID: args[0]})
		return show(c, detail, err, c.printRole)
	})
	return group("role", "List or show the fleet's roles", list, one)
}

func (c *cli) printRole(detail api.RoleDetail) {
	role := detail.Role
	c.table([][]string{
		{"role:", role.Name + " (" + string(role.Kind) + ")"},
		{"purpose:", role.Purpose},
		{"prompt:", cmp.Or(detail.Source, "built in")},
		{"enabled:", strconv.FormatBool(role.Enabled)},
		{"instances:", strconv.Itoa(role.Instances)},
		{"interval:", cmp.Or(role.Interval.String(), "none")},
		{"quiet hours:", cmp.Or(role.QuietHours, "none of its own")},
		{"seat:", role.Seat + ", " + cmp.Or(string(role.Tier), "medium")},
		{"state:", string(role.State) + " " + doing(role)},
		{"last tick:", cmp.Or(role.Last, "none")},
	})
	c.say("\nIts note:\n\n%s\n\nIts next briefing:\n\n%s", indent(cmp.Or(detail.Memory, "(none)"), "  "), detail.Briefing)
}
