package fleet

import (
	"cmp"

	"muster/internal/config"
	"muster/internal/environ"
	"muster/internal/roster"
	"muster/internal/task"
	"muster/roles"
)

// seat finds who fills a seat for the worker's task.
func (w *worker) seat(name string) (roles.Binding, error) {
	return resolveSeat(w.settings, w.batch.env, w.task, name)
}

// resolveSeat finds who sits in a seat for a task. One that nobody filled goes to the coder's agent.
func resolveSeat(settings config.Settings, env environ.Env, t task.Task, name string) (roles.Binding, error) {
	binding := roles.Resolve(settings.Overrides, settings.Seats, name, roles.Tier(t.Tier))
	if binding.Agent != "" && name != roles.Coder {
		return binding, nil
	}
	coder, err := resolveCoder(settings, env, t)
	if name == roles.Coder {
		return coder, err
	}
	binding.Agent, binding.Model, binding.Fallback = coder.Agent, cmp.Or(binding.Model, coder.Model), cmp.Or(binding.Fallback, coder.Fallback)
	return binding, err
}

// resolveCoder gives the seat to the agent that a person chose for the task. Naming
// the agent that would sit there anyway, or one for an empty seat, overrides
// nothing: the tier still picks its model, or is still seen to have had no effect.
func resolveCoder(settings config.Settings, env environ.Env, t task.Task) (binding roles.Binding, err error) {
	resolve := func(overrides roles.Seats) {
		if binding, err = roles.Resolve(overrides, settings.Seats, roles.Coder, roles.Tier(t.Tier)), nil; binding.Occupant == (roles.Occupant{}) {
			binding.Agent = t.Agent
		}
		if binding.Agent == "" {
			binding.Agent, err = roster.DefaultKind(settings, env)
		}
	}
	resolve(settings.Overrides)
	if own := settings.Overrides[roles.Coder]; own.Occupant == (roles.Occupant{}) && (t.Model != "" || t.Agent != "" && t.Agent != binding.Agent) {
		own.Agent, own.Model = t.Agent, t.Model
		resolve(roles.Seats{roles.Coder: own})
	}
	return binding, err
}

// reviewers lists who to ask for a verdict, in order. With the seat empty, another
// kind of agent goes first, as it does not share the author's blind spots; it may
// not be logged in, so the author's kind stands behind it.
func (w *worker) reviewers() ([]roles.Binding, error) {
	seat, err := w.seat(roles.Reviewer)
	if err != nil {
		return nil, err
	}
	_, filled := w.settings.Seats[roles.Reviewer]
	filled = filled || seat.Rung != roles.LastRung
	installed := roster.Installed(w.settings, w.batch.env)
	for i, kind := range installed {
		if kind == seat.Agent && !filled && len(installed) > 1 {
			other := seat
			other.Occupant = roles.Occupant{Agent: installed[(i+1)%len(installed)]}
			return []roles.Binding{other, seat}, nil
		}
	}
	return []roles.Binding{seat, seat}, nil
}
