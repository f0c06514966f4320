// Package accounts keeps a project's accounts: what its runs have spent, which
// providers are failing, what was downgraded, and the trail. It joins the store
// to the pure rules, and starts and stops nothing.
package accounts

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"muster/detect"
	"muster/internal/api"
	"muster/internal/base/changes"
	"muster/internal/base/environ"
	"muster/internal/base/hours"
	"muster/internal/board"
	"muster/internal/config"
	"muster/internal/project"
	"muster/internal/spend/budget"
	"muster/internal/spend/provider"
	"muster/internal/store"
	"muster/internal/store/record"
	"muster/roles"
)

// Books is safe for concurrent use.
type Books struct {
	Project  project.Project
	Root     string // the main worktree
	Store    *store.Store
	Board    *board.Board
	Changes  *changes.Signal
	Settings func(environ.Env) (config.Settings, error)

	// mu is held while a stored document is read, changed and written back.
	mu sync.Mutex
}

// Allowance judges a run by every cap that applies to it. limit is its request's budget, or 0.
func (b *Books) Allowance(caps budget.Caps, of record.Account, limit float64, now time.Time) (budget.Decision, error) {
	var gauges []budget.Gauge
	if !of.Attended {
		capped := slices.DeleteFunc(slices.Compact([]string{of.Role, of.Owner}), func(role string) bool { return caps.Roles[role] == 0 })
		var err error
		if gauges, err = b.gauges(caps, capped, now); err != nil {
			return budget.Decision{}, err
		}
	}
	if limit > 0 {
		spent, err := b.Store.UsageOfRequest(of.Request)
		if err != nil {
			return budget.Decision{}, err
		}
		gauges = append(gauges, caps.OfRequest(limit, spent))
	}
	return budget.Decide(now, gauges...), nil
}

// gauges measures the day's spending: in all, and then by each of some roles.
func (b *Books) gauges(caps budget.Caps, capped []string, now time.Time) (gauges []budget.Gauge, _ error) {
	start, _ := hours.Day(now)
	for _, role := range append([]string{""}, capped...) {
		spent, err := b.Store.Unattended(start, role)
		if err != nil {
			return nil, err
		}
		gauges = append(gauges, caps.Gauge(role, spent))
	}
	return gauges, nil
}

// IsNews reports, once, that a cap is near or reached: for each day, or for a request's own budget, each request.
func (b *Books) IsNews(g budget.Gauge, request string, now time.Time) (bool, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	type notice struct {
		Day     string  `json:"day"`
		Cap     float64 `json:"cap"`
		Reached bool    `json:"reached"`
	}
	told, key := store.DocumentsOf[notice](b.Store, "cap notice"), string(g.Kind)+" "+g.Role
	fresh := notice{now.Format(time.DateOnly), g.Cap, g.Share >= 1}
	if g.Kind == budget.Request {
		key, fresh.Day = key+request, ""
	}
	if last, err := told.Get(key); err != nil || last == fresh {
		return false, err
	}
	return true, told.Put(key, fresh)
}

// Today is what unattended runs have spent since midnight.
func (b *Books) Today(_ context.Context, caller api.Caller, _ api.None) (api.Spend, error) {
	settings, err := b.Settings(caller.Env)
	if err != nil {
		return api.Spend{}, err
	}
	now := time.Now()
	gauges, err := b.gauges(settings.Budget, slices.Sorted(maps.Keys(settings.Budget.Roles)), now)
	if err != nil {
		return api.Spend{}, err
	}
	spend := api.Spend{Daily: gauges[0], Roles: gauges[1:], Outages: []api.Outage{}}
	_, spend.Resets = hours.Day(now)
	outages, err := b.outages().All()
	for _, o := range outages {
		if back := settings.Providers.Back(o); back.After(now) {
			spend.Outages = append(spend.Outages, api.Outage{Outage: o, Until: back})
		}
	}
	return spend, err
}

func (b *Books) outages() store.Documents[provider.Outage] {
	return store.DocumentsOf[provider.Outage](b.Store, "outage")
}

// Route picks from a seat's agent and its fallbacks, by how their providers have been doing.
func (b *Books) Route(policy provider.Policy, chain []roles.Binding, request string, now time.Time) (provider.Route, error) {
	outages, err := b.outages().All()
	return policy.Route(chain, outages, request, now), err
}

// ProviderFailed records a turn that a provider refused.
func (b *Books) ProviderFailed(policy provider.Policy, who roles.Occupant, failure detect.State, request string) (provider.Outage, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	outage, err := b.outages().Get(who.String())
	if err != nil {
		return outage, err
	}
	outage = policy.Worsen(outage, who, failure, request, time.Now())
	return outage, b.outages().Put(who.String(), outage)
}

// ProviderServed ends an agent's run of errors. A limit stands until its reset, as a turn under way may outlive its start.
func (b *Books) ProviderServed(who roles.Occupant) error {
	return b.forget(func(o provider.Outage) bool {
		return o.Agent == who.Agent && o.Model == who.Model && !o.Reset.After(time.Now())
	})
}

// LiftLimit forgets an agent's subscription limit, for a person who may have raised it.
func (b *Books) LiftLimit(agent string) error {
	return b.forget(func(o provider.Outage) bool { return o.Agent == agent && !o.Reset.IsZero() })
}

func (b *Books) forget(over func(provider.Outage) bool) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	outages, err := b.outages().All()
	for _, o := range outages {
		if err == nil && over(o) {
			err = b.outages().Delete(roles.Occupant{Agent: o.Agent, Model: o.Model}.String())
		}
	}
	return err
}
