package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"muster/internal/api"
	"muster/internal/base/duration"
)

// firstBriefings bounds the wait of `fleet start`. It outlasts the default limits.start, but not a long setup.
const firstBriefings = 90 * time.Second

// confirmStart waits until the agents that the fleet has started have their briefings, and says how it stands.
func (c *cli) confirmStart(ctx context.Context, fleet api.Fleet) error {
	req := api.FollowRequest{Delivered: true}
	for _, role := range fleet.Roles {
		req.Tasks = append(req.Tasks, role.Tasks...)
	}
	bounded, cancel := context.WithTimeout(ctx, firstBriefings)
	defer cancel()
	confirmed := len(req.Tasks) == 0
	if !confirmed {
		client, err := c.repoClient()
		if err == nil {
			err = api.Follow(bounded, client, req, nil)
		}
		if confirmed = err == nil; !confirmed && bounded.Err() == nil {
			return err
		}
	}
	fleet, err := inRepo(ctx, c, api.FleetStatus, api.None{})
	blocked := slices.ContainsFunc(fleet.Roles, func(role api.Role) bool { return role.State == api.RoleBlocked })
	if !confirmed && !blocked {
		fleet.Warnings = append(fleet.Warnings, fmt.Sprintf("after %s, not every agent has its briefing yet; `muster status` shows what each is at", duration.Duration(firstBriefings)))
	}
	err = show(c, fleetResult{fleet}, err, func(fleetResult) {
		if fleet.State == api.FleetOff {
			c.printFleet(fleet)
			return
		}
		if c.printRoles(fleet); blocked {
			c.say("\nAn agent needs you, as muster never answers a dialog. The fleet stays on, and goes on once you have.")
			return
		}
		c.say("\nIt goes on without this terminal. `muster fleet watch` follows it, `muster fleet status` sums it up,\n" +
			"`muster prompt TEXT` steers it, and `muster fleet stop` ends it.")
	})
	if err == nil && blocked {
		return statusNeedsPerson
	}
	return err
}

// longTime is a flag for minutes or hours, in which a small bare number has lost its unit.
type longTime struct{ *duration.Duration }

func (l longTime) Set(text string) error {
	if n, err := strconv.Atoi(text); err == nil && n > 0 && n < int(time.Minute.Milliseconds()) {
		return fmt.Errorf("a bare number is milliseconds, so the time would run out at once; write %dh or %[1]dm", n)
	}
	return l.Duration.Set(text)
}
