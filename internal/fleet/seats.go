package fleet

import (
	"cmp"
	"maps"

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

// resolveSeat gives the coder's seat to the agent that a person chose for the
// task. Any other seat that nobody filled goes to the coder's agent.
func resolveSeat(settings config.Settings, env environ.Env, t task.Task, name string) (binding roles.Binding, err error) {
	chosen := roles.Seats{}
	maps.Copy(chosen, settings.Overrides)
	if own := chosen[roles.Coder]; own.Occupant == (roles.Occupant{}) {
		own.Agent, own.Model = t.Agent, t.Model
		chosen[roles.Coder] = own
	}
	binding = roles.Resolve(chosen, settings.Seats, name, roles.Tier(t.Tier))
	if binding.Agent == "" && name != roles.Coder {
		coder := roles.Resolve(chosen, settings.Seats, roles.Coder, roles.Tier(t.Tier))
		binding.Agent, binding.Model = coder.Agent, cmp.Or(binding.Model, coder.Model)
		binding.Fallback = cmp.Or(binding.Fallback, coder.Fallback)
	}
	if binding.Agent == "" {
		binding.Agent, err = roster.DefaultKind(settings, env)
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
