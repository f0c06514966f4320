package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/store/record"
	"muster/internal/work/charter"
)

// NotRunning means that the fleet is off.
const NotRunning fault.Code = "fleet_not_running"

// Start turns the fleet on, with the caller's environment. If it is on, it takes the new choices.
func (f *Fleet) Start(ctx context.Context, caller api.Caller, req api.FleetStartRequest) (api.Fleet, error) {
	return f.steer(ctx, caller, func(now time.Time) error {
		options := req.Options
		settings, err := f.engine.Settings(caller.Env)
		if err != nil {
			return err
		}
		if options.Land == "" && f.state.Spell.On {
			options.Land = f.state.Spell.Options.Land
		}
		if options.Land == "" && !settings.LandChosen && f.state.Land == "" {
			return fault.New(fault.Usage, "the fleet does not know how work should land").
				WithHint("pass --land merge, --land pr or --land ask, or set land in the settings")
		}
		if options.Base, err = f.engine.Vet(ctx, caller, options); err != nil {
			return err
		}
		if err := f.prepare(caller); err != nil {
			return err
		}
		if !f.state.Spell.On {
			first, err := f.engine.Store.LastEvent()
			if err != nil {
				return err
			}
			f.state.Open(now, first)
			f.tell(record.EventProgress, "", "the fleet has started")
		}
		if req.Remember {
			f.state.Land, options.Land = options.Land, ""
		}
		spell := &f.state.Spell
		spell.Options, spell.Until, spell.Draining, spell.Reason, f.state.Pause = options, time.Time{}, time.Time{}, "", nil
		if req.For != 0 {
			spell.Until = now.Add(time.Duration(req.For))
		}
		f.reload(ctx)
		return nil
	})
}

// prepare takes the caller's environment for the runs, and sees that there is an inbox to write in.
func (f *Fleet) prepare(caller api.Caller) error {
	if err := f.engine.Envs.KeepUnattended(caller.Env); err != nil {
		return err
	}
	f.env = marked(caller.Env)
	if inbox, err := f.engine.Board.Doc(charter.Inbox); inbox == "" && err == nil {
		return f.engine.Board.SetDoc(charter.Inbox, charter.EmptyInbox)
	}
	return nil
}

// Control steers the fleet, or one role.
func (f *Fleet) Control(ctx context.Context, caller api.Caller, req api.FleetControlRequest) (api.Fleet, error) {
	return f.steer(ctx, caller, func(now time.Time) error {
		if _, err := f.policy.role(req.Role); req.Role != "" && err != nil {
			return err
		}
		lasting := req.Action == api.Retire || req.Action == api.Stop || req.Action == api.Abort || req.Action == api.Resume && req.Role != ""
		if !f.state.Spell.On && !lasting {
			return fault.New(NotRunning, "the fleet is off").WithHint("start it with `muster fleet start`")
		}
		if err := f.state.Control(req, f.policy.Rules, now); err != nil {
			return err
		}
		f.tell(record.EventProgress, req.Role, "%s is told to %s", cmp.Or(req.Role, "the fleet"), req.Action)
		switch req.Action {
		case api.Abort:
			f.halt(ctx, req.Role)
		case api.Retire:
			f.halt(ctx, req.Role)
			return f.giveUp(ctx, req.Role)
		}
		return nil
	})
}

// giveUp discards the unfinished ticks that nobody asked for. Their branches stay, and
// so do a person's tasks and requests.
func (f *Fleet) giveUp(ctx context.Context, role string) error {
	for _, tick := range slices.Clone(f.state.Ticks) {
		t, err := f.engine.Board.Task(tick.Task)
		if err != nil || role != "" && tick.Role != role || tick.Request != "" || !charter.IsTick(t) {
			continue
		}
		if _, err := f.engine.Discard(ctx, f.caller(), api.ID{ID: t.ID}); err != nil {
			return err
		}
		f.state.Drop(t.ID)
	}
	return nil
}
