// Package seats says which agent takes a run, who stands behind it, and what would
// keep it waiting. It reads the settings and the books, and changes nothing.
package seats

import (
	"cmp"

	"muster/internal/base/environ"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/session/agents"
	"muster/roles"
)

// Chart is the seats as some settings fill them, with the agents that an environment has installed.
type Chart struct {
	Settings config.Settings
	Env      environ.Env
}

// Author finds who fills the seat of a task's role, at the task's tier or else the role's.
func (c Chart) Author(t task.Task, role roles.Role) (roles.Binding, error) {
	t.Tier = cmp.Or(t.Tier, string(c.Settings.Roles[role.Name].Tier), string(role.Tier))
	return c.Resolve(t, cmp.Or(role.Seat, roles.Coder))
}

// Resolve finds who sits in a seat for a task. One that nobody filled goes to the coder's agent.
func (c Chart) Resolve(t task.Task, name string) (roles.Binding, error) {
	binding := roles.Resolve(c.Settings.Overrides, c.Settings.Seats, name, roles.Tier(t.Tier))
	if binding.Agent != "" && name != roles.Coder {
		return binding, nil
	}
	coder, err := c.coder(t)
	if name == roles.Coder {
		return coder, err
	}
	binding.Agent, binding.Model, binding.Fallback = coder.Agent, cmp.Or(binding.Model, coder.Model), cmp.Or(binding.Fallback, coder.Fallback)
	return binding, err
}

// coder gives the seat to the agent that a person chose for the task. Naming
// the agent that would sit there anyway, or one for an empty seat, overrides
// nothing: the tier still picks its model, or is still seen to have had no effect.
func (c Chart) coder(t task.Task) (binding roles.Binding, err error) {
	resolve := func(overrides roles.Seats) {
		if binding, err = roles.Resolve(overrides, c.Settings.Seats, roles.Coder, roles.Tier(t.Tier)), nil; binding.Occupant == (roles.Occupant{}) {
			binding.Agent = t.Agent
		}
		if binding.Agent == "" {
			binding.Agent, err = agents.DefaultKind(c.Settings, c.Env)
		}
	}
	resolve(c.Settings.Overrides)
	if own := c.Settings.Overrides[roles.Coder]; own.Occupant == (roles.Occupant{}) && (t.Model != "" || t.Agent != "" && t.Agent != binding.Agent) {
		own.Agent, own.Model = t.Agent, t.Model
		resolve(roles.Seats{roles.Coder: own})
	}
	return binding, err
}

// Reviewers lists who to ask for a verdict, in order. With the seat empty, another
// kind of agent goes first, as it does not share the author's blind spots; it may
// not be logged in, so the author's kind stands behind it.
func (c Chart) Reviewers(t task.Task) ([]roles.Binding, error) {
	seat, err := c.Resolve(t, roles.Reviewer)
	if err != nil {
		return nil, err
	}
	_, filled := c.Settings.Seats[roles.Reviewer]
	filled = filled || seat.Rung != roles.LastRung
	installed := agents.Installed(c.Settings, c.Env)
	for i, kind := range installed {
		if kind == seat.Agent && !filled && len(installed) > 1 {
			other := seat
			other.Occupant = roles.Occupant{Agent: installed[(i+1)%len(installed)]}
			return []roles.Binding{other, seat}, nil
		}
	}
	return []roles.Binding{seat, seat}, nil
}

// Chain lists a seat's agent, and then those that stand behind it.
func (c Chart) Chain(first roles.Binding) []roles.Binding {
	chain, _ := roles.Fallbacks(c.Settings.Overrides, c.Settings.Seats, first)
	for i := range chain {
		if chain[i].Agent == "" {
			kind, _ := agents.DefaultKind(c.Settings, c.Env)
			chain[i].Agent = cmp.Or(kind, first.Agent)
		}
	}
	return append([]roles.Binding{first}, chain...)
}
