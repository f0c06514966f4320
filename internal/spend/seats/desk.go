package seats

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/environ"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/spend/accounts"
	"muster/internal/store/record"
	"muster/panes"
	"muster/roles"
)

// Desk answers questions about seats.
type Desk struct{ Books *accounts.Books }

// chart is from the settings as written, since showing them runs no command and so needs no trust.
func (d Desk) chart(caller api.Caller, options api.Options) (Chart, error) {
	env := environ.Env(panes.CleanEnv(caller.Env))
	settings, err := d.Books.Settings(env)
	if err == nil {
		settings, err = settings.Seated(options.Preset, options.Seats)
	}
	return Chart{settings, env}, err
}

// Invalid is what `seats lint` fails with.
const Invalid fault.Code = "invalid_seats"

// MayStart says what would keep an unattended run of a role waiting: a cap, or a
// limit or outage of every agent that could fill its seat.
func (d Desk) MayStart(settings config.Settings, options api.Options, env environ.Env, role roles.Role) (Wait, error) {
	now := time.Now()
	allowed, err := d.Books.Allowance(settings.Budget, record.Account{Role: role.Name, Owner: role.Name}, 0, now)
	if err != nil || allowed.Reached != nil {
		return ForCap(allowed), err
	}
	if settings, err = settings.Seated(options.Preset, options.Seats); err != nil {
		return Wait{}, err
	}
	chart := Chart{settings, env}
	first, err := chart.Resolve(task.Task{Agent: options.Agent, Model: options.Model, Tier: string(role.Tier)}, cmp.Or(role.Seat, roles.Coder))
	if err != nil {
		return Wait{}, err
	}
	route, err := d.Books.Route(settings.Providers, chart.Chain(first), "", now)
	return ForProvider(route), err
}

// ResolveSeat says who would sit in a seat.
func (d Desk) ResolveSeat(_ context.Context, caller api.Caller, req api.SeatRequest) (api.Seat, error) {
	chart, err := d.chart(caller, req.Options)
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
	return d.describe(chart, req.Options, seat, tier)
}

func (d Desk) describe(chart Chart, options api.Options, name string, tier roles.Tier) (api.Seat, error) {
	first, err := chart.Resolve(task.Task{Agent: options.Agent, Model: options.Model, Tier: string(tier)}, name)
	if err != nil {
		return api.Seat{}, err
	}
	chain := chart.Chain(first)
	seat := api.Seat{Seat: name, Binding: first, Fallbacks: chain[1:]}
	route, err := d.Books.Route(chart.Settings.Providers, chain, "", time.Now())
	if route.Link > 0 {
		seat.Serving = &chain[route.Link]
	}
	return seat, err
}

// ListSeats resolves every seat at every tier.
func (d Desk) ListSeats(_ context.Context, caller api.Caller, req api.SeatRequest) (api.Seats, error) {
	chart, err := d.chart(caller, req.Options)
	if err != nil {
		return api.Seats{}, err
	}
	list := api.Seats{Preset: chart.Settings.Preset, Presets: append([]string{}, slices.Sorted(maps.Keys(chart.Settings.Presets))...)}
	for _, name := range roles.SeatNames() {
		for _, tier := range roles.Tiers() {
			seat, err := d.describe(chart, req.Options, name, tier)
			if err != nil {
				return list, err
			}
			list.Seats = append(list.Seats, seat)
		}
	}
	return list, nil
}

// LintSeats fails if anything is wrong with the seats or a preset.
func (d Desk) LintSeats(_ context.Context, caller api.Caller, _ api.None) (api.None, error) {
	settings, err := d.Books.Settings(caller.Env)
	if problems := settings.LintSeats(); err == nil && len(problems) > 0 {
		err = fault.New(Invalid, "%s", strings.Join(problems, "\n")).WithHint("correct those keys in the settings")
	}
	return api.None{}, err
}
