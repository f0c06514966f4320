package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/config"
	"muster/internal/environ"
	"muster/internal/record"
	"muster/internal/roster"
	"muster/internal/task"
	"muster/roles"
)

// InvalidSeats is what `seats lint` fails with.
const InvalidSeats fault.Code = "invalid_seats"

// withFallbacks lists a seat's agent, and then those that stand behind it.
func withFallbacks(settings config.Settings, env environ.Env, first roles.Binding) []roles.Binding {
	chain, _ := roles.Fallbacks(settings.Overrides, settings.Seats, first)
	for i := range chain {
		if chain[i].Agent == "" {
			kind, _ := roster.DefaultKind(settings, env)
			chain[i].Agent = cmp.Or(kind, first.Agent)
		}
	}
	return append([]roles.Binding{first}, chain...)
}

// Wait is why no run should start yet. The zero value is no reason.
type Wait struct {
	// Reason is a code, and Detail says it in words.
	Reason, Detail string
	Until          time.Time
}

// MayStart says what would keep an unattended run of a role waiting: a cap, or a
// limit or outage of every agent that could fill its seat.
func (f *Fleet) MayStart(settings config.Settings, options api.Options, env environ.Env, role roles.Role) (Wait, error) {
	now := time.Now()
	allowed, err := f.Books.Allowance(settings.Budget, record.Account{Role: role.Name, Owner: role.Name}, 0, now)
	if err != nil || allowed.Reached != nil {
		return capWait(allowed), err
	}
	if settings, err = settings.Seated(options.Preset, options.Seats); err != nil {
		return Wait{}, err
	}
	first, err := resolveSeat(settings, env, task.Task{Agent: options.Agent, Model: options.Model, Tier: string(role.Tier)}, cmp.Or(role.Seat, roles.Coder))
	if err != nil {
		return Wait{}, err
	}
	route, err := f.Books.Route(settings.Providers, withFallbacks(settings, env, first), "", now)
	return providerWait(route), err
}

// ResolveSeat says who would sit in a seat.
func (f *Fleet) ResolveSeat(_ context.Context, caller api.Caller, req api.SeatRequest) (api.Seat, error) {
	r, err := f.requestUnder(f.settingsAsWritten, caller, api.WorkRequest{Options: req.Options})
	if err != nil {
		return api.Seat{}, err
	}
	seat, tier, err := roles.ParsePlace(req.Seat)
	if err == nil {
		tier, err = roles.ParseTier(string(cmp.Or(req.Tier, tier)))
	}
	if err != nil {
		return api.Seat{}, err
	}
	return r.describeSeat(seat, tier)
}

func (r *request) describeSeat(name string, tier roles.Tier) (api.Seat, error) {
	first, err := resolveSeat(r.settings, r.env, task.Task{Agent: r.Agent, Model: r.Model, Tier: string(tier)}, name)
	if err != nil {
		return api.Seat{}, err
	}
	chain := withFallbacks(r.settings, r.env, first)
	seat := api.Seat{Seat: name, Binding: first, Fallbacks: chain[1:]}
	route, err := r.Books.Route(r.settings.Providers, chain, "", time.Now())
	if route.Link > 0 {
		seat.Serving = &chain[route.Link]
	}
	return seat, err
}

// ListSeats resolves every seat at every tier.
func (f *Fleet) ListSeats(_ context.Context, caller api.Caller, req api.SeatRequest) (api.Seats, error) {
	r, err := f.requestUnder(f.settingsAsWritten, caller, api.WorkRequest{Options: req.Options})
	if err != nil {
		return api.Seats{}, err
	}
	list := api.Seats{Preset: r.settings.Preset, Presets: append([]string{}, slices.Sorted(maps.Keys(r.settings.Presets))...)}
	for _, name := range roles.SeatNames() {
		for _, tier := range roles.Tiers() {
			seat, err := r.describeSeat(name, tier)
			if err != nil {
				return list, err
			}
			list.Seats = append(list.Seats, seat)
		}
	}
	return list, nil
}

// LintSeats fails if anything is wrong with the seats or a preset.
func (f *Fleet) LintSeats(_ context.Context, caller api.Caller, _ api.None) (api.None, error) {
	settings, err := f.settingsAsWritten(caller.Env)
	if problems := settings.LintSeats(); err == nil && len(problems) > 0 {
		err = fault.New(InvalidSeats, "%s", strings.Join(problems, "\n")).WithHint("correct those keys in the settings")
	}
	return api.None{}, err
}

// Rerun starts a copy of a downgrade's task, at the tier that it should have had.
func (f *Fleet) Rerun(ctx context.Context, caller api.Caller, req api.RerunRequest) (api.Cursor, error) {
	d, err := f.Store.Downgrade(req.ID)
	if err != nil {
		return api.Cursor{}, err
	}
	old, err := f.Board.Task(d.Task)
	if err != nil {
		return api.Cursor{}, err
	}
	again := old.Clone()
	again.Status, again.Hold, again.Created, again.Source, again.Wave = "", "", time.Time{}, task.Source{}, 0
	again.Agent, again.Model, again.Branch, again.Start, again.Landed, again.PR = "", "", "", "", "", ""
	again.Call, again.Tier = "", string(cmp.Or(req.Tier, d.Asked))
	earlier := "That attempt is on the branch " + old.Branch + ", which you may read; yours takes its place."
	if old.Landed != "" {
		earlier = "That work landed as " + short(old.Landed) + ". Hold it to the task, mend what falls short, and finish with `nothing` if nothing does."
	}
	again.Notes = strings.TrimSpace(fmt.Sprintf("%s\n\nThis does task %s again, as %s may not have been up to it. %s %s", old.Notes, old.ID, d.Got, earlier, d.Note))
	added, err := f.Board.Add(again)
	if err != nil {
		return api.Cursor{}, err
	}
	cursor, err := f.Start(ctx, caller, api.WorkRequest{Tasks: []string{added[0].ID}, Options: req.Options})
	if err != nil {
		return cursor, cmp.Or(f.Board.Remove(added[0].ID), err)
	}
	_, err = f.Books.ChangeDowngrade(d.ID, func(d *record.Downgrade) { d.Status, d.Rerun = record.Requeued, added[0].ID })
	return cursor, err
}
