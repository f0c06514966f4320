// Package provider decides which of a seat's agents serves while models'
// providers fail or ration, and how long to wait for one. It is pure.
package provider

import (
	"slices"
	"time"

	"muster/detect"
	"muster/internal/base/duration"
	"muster/roles"
)

// Policy says when to give an agent a rest.
type Policy struct {
	// Errors in a row take an agent out of its seats for Cooldown. Before that, each earns a wait of Backoff.
	Errors   int               `toml:"errors"`
	Backoff  duration.Duration `toml:"backoff"`
	Cooldown duration.Duration `toml:"cooldown"`
}

// Default is the policy of a user who has set none.
func Default() Policy {
	return Policy{Errors: 3, Backoff: duration.Duration(5 * time.Second), Cooldown: duration.Duration(15 * time.Minute)}
}

// Outage is the errors of one agent and model since its last good turn.
type Outage struct {
	Agent  string `json:"agent"`
	Model  string `json:"model,omitempty"`
	Errors int    `json:"errors"`

	// These are of the latest error. Request is the command whose work met it.
	At      time.Time     `json:"at"`
	Reason  detect.Reason `json:"reason,omitempty"`
	Detail  string        `json:"detail"`
	Request string        `json:"request"`
	// Reset is when a subscription's limit lifts, if the provider said. It holds every model of the agent.
	Reset time.Time `json:"reset,omitzero"`
}

// Worsen adds an error to an outage, which may be the zero one.
func (p Policy) Worsen(o Outage, who roles.Occupant, failure detect.State, request string, now time.Time) Outage {
	if o.Errors < p.Errors && now.Sub(o.At) > time.Duration(p.Cooldown) {
		o.Errors = 0
	}
	o = Outage{who.Agent, who.Model, o.Errors + 1, now, failure.Reason, failure.Detail, request, time.Time{}}
	if failure.Reason == detect.RateLimit {
		if reset, known := ResetTime(failure.Detail, now); known {
			// Waiting mends this one, so it is no step towards giving up.
			o.Errors, o.Reset = o.Errors-1, reset
		}
	}
	return o
}

// Back is when the agent can be tried again. It is past, or zero, if the outage does not keep it out.
func (p Policy) Back(o Outage) time.Time {
	if o.Reset.IsZero() && o.Errors >= p.Errors {
		return o.At.Add(time.Duration(p.Cooldown))
	}
	return o.Reset
}

// Route is what a run should do next.
type Route struct {
	// Link is the place in the chain of the agent to use.
	Link int
	// Until, if it is set, is when to ask again.
	Until time.Time
	// GiveUp says that nobody can serve, and that no end to that is known.
	GiveUp bool
	// Cause is the outage behind a wait, a fallback or giving up.
	Cause Outage
}

// Route picks from a seat's agent and its fallbacks. An outage with no known end
// and no way round holds only the request that met it: whoever asks anew may know better.
func (p Policy) Route(chain []roles.Binding, outages []Outage, request string, now time.Time) Route {
	var route, soonest Route
	for i, link := range chain {
		own, worst := p.find(outages, link.Occupant)
		back := p.Back(worst)
		holds := link.Fallback != "" || own.Reason == detect.RateLimit && own.Request == request
		if !back.After(now) || worst.Reset.IsZero() && !holds && own.Request != request {
			route.Link = i
			if rested := own.At.Add(time.Duration(p.Backoff)); holds && own.Errors > 0 && rested.After(now) && own.Errors < p.Errors {
				route.Until, route.Cause = rested, own
			}
			return route
		}
		if i == 0 {
			route.Cause = worst
		}
		if ends := !worst.Reset.IsZero() || chain[len(chain)-1].Fallback == roles.Pause; ends && (soonest.Until.IsZero() || back.Before(soonest.Until)) {
			soonest = Route{Link: i, Until: back, Cause: worst}
		}
	}
	if !soonest.Until.IsZero() {
		return soonest
	}
	// Errors other than a rate limit may be the tasks' own, so with no fallback each task has its try.
	route.GiveUp = len(chain) > 1 || route.Cause.Reason == detect.RateLimit
	return route
}

// find returns an occupant's own outage, and the one that keeps it out longest.
func (p Policy) find(outages []Outage, who roles.Occupant) (own, worst Outage) {
	if i := slices.IndexFunc(outages, func(o Outage) bool { return o.Agent == who.Agent && o.Model == who.Model }); i >= 0 {
		own = outages[i]
	}
	worst = own
	for _, o := range outages {
		if o.Agent == who.Agent && o.Reset.After(p.Back(worst)) {
			worst = o
		}
	}
	return own, worst
}
