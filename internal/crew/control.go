package crew

import (
	"cmp"
	"context"
	"slices"
	"time"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/charter"
	"muster/internal/record"
)

// NotRunning means that the fleet is off.
const NotRunning fault.Code = "fleet_not_running"

// Start turns the fleet on, with the caller's environment. If it is on, it takes the new choices.
func (c *Crew) Start(ctx context.Context, caller api.Caller, req api.FleetStartRequest) (api.Fleet, error) {
	return c.steer(ctx, caller, func(now time.Time) error {
		options := req.Options
		settings, err := c.fleet.Settings(caller.Env)
		if err != nil {
			return err
		}
		if options.Land == "" && c.state.Spell.On {
			options.Land = c.state.Spell.Options.Land
		}
		if options.Land == "" && !settings.LandChosen && c.state.Land == "" {
			return fault.New(fault.Usage, "the fleet does not know how work should land").
				WithHint("pass --land merge, --land pr or --land ask, or set land in the settings")
		}
		if options.Base, err = c.fleet.Vet(ctx, caller, options); err != nil {
			return err
		}
		if err := c.prepare(caller); err != nil {
			return err
		}
		if !c.state.Spell.On {
			first, err := c.fleet.Store.LastEvent()
			if err != nil {
				return err
			}
			c.state.Open(now, first)
			c.tell(record.EventProgress, "", "the fleet has started")
		}
		if req.Remember {
			c.state.Land, options.Land = options.Land, ""
		}
		spell := &c.state.Spell
		spell.Options, spell.Until, spell.Draining, spell.Reason, c.state.Pause = options, time.Time{}, time.Time{}, "", nil
		if req.For != 0 {
			spell.Until = now.Add(time.Duration(req.For))
		}
		c.reload(ctx)
		return nil
	})
}

// prepare takes the caller's environment for the runs, and sees that there is an inbox to write in.
func (c *Crew) prepare(caller api.Caller) error {
	if err := c.fleet.Envs.KeepUnattended(caller.Env); err != nil {
		return err
	}
	c.env = marked(caller.Env)
	if inbox, err := c.fleet.Board.Doc(charter.Inbox); inbox == "" && err == nil {
		return c.fleet.Board.SetDoc(charter.Inbox, charter.EmptyInbox)
	}
	return nil
}

// Control steers the fleet, or one role.
func (c *Crew) Control(ctx context.Context, caller api.Caller, req api.FleetControlRequest) (api.Fleet, error) {
	return c.steer(ctx, caller, func(now time.Time) error {
		if _, err := c.policy.role(req.Role); req.Role != "" && err != nil {
			return err
		}
		lasting := req.Action == api.Retire || req.Action == api.Stop || req.Action == api.Abort || req.Action == api.Resume && req.Role != ""
		if !c.state.Spell.On && !lasting {
			return fault.New(NotRunning, "the fleet is off").WithHint("start it with `muster fleet start`")
		}
		if err := c.state.Control(req, c.policy.Rules, now); err != nil {
			return err
		}
		c.tell(record.EventProgress, req.Role, "%s is told to %s", cmp.Or(req.Role, "the fleet"), req.Action)
		switch req.Action {
		case api.Abort:
			c.halt(ctx, req.Role)
		case api.Retire:
			c.halt(ctx, req.Role)
			return c.giveUp(ctx, req.Role)
		}
		return nil
	})
}

// giveUp discards the unfinished ticks that nobody asked for. Their branches stay, and
// so do a person's tasks and requests.
func (c *Crew) giveUp(ctx context.Context, role string) error {
	for _, tick := range slices.Clone(c.state.Ticks) {
		t, err := c.fleet.Board.Task(tick.Task)
		if err != nil || role != "" && tick.Role != role || tick.Request != "" || !charter.IsTick(t) {
			continue
		}
		if _, err := c.fleet.Discard(ctx, c.caller(), api.ID{ID: t.ID}); err != nil {
			return err
		}
		c.state.Drop(t.ID)
	}
	return nil
}
