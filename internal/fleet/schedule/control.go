package schedule

import (
	"cmp"
	"time"

	"muster/fault"
	"muster/internal/api"
)

// Control applies a person's action to one role, or with none to the fleet. Stopping agents is for the caller.
func (s *State) Control(req api.FleetControlRequest, rules Rules, now time.Time) error {
	pause, delay := &s.Pause, time.Duration(req.For)
	var chosen []*Standing
	for _, role := range rules.Roles {
		if req.Role == "" || req.Role == role.Name {
			chosen = append(chosen, s.Of(role.Name))
		}
	}
	if req.Role != "" {
		pause = &s.Of(req.Role).Pause
	}
	switch req.Action {
	case api.Pause:
		if *pause = (&Pause{Reason: req.Reason}); delay > 0 {
			(*pause).Until = now.Add(delay)
		}
	case api.Abort:
		*pause = &Pause{Reason: cmp.Or(req.Reason, "aborted")}
	case api.Resume:
		s.resume(req.Role, chosen, now)
	case api.Wake:
		for _, role := range chosen {
			role.WakeAt, role.Summoned = now.Add(delay), req.Role != ""
		}
	case api.Stop, api.Retire:
		if req.Role == "" {
			s.Drain(now, "it was stopped")
		} else {
			chosen[0].Stopped, chosen[0].Retired = true, chosen[0].Retired || req.Action == api.Retire
		}
	default:
		return fault.New(fault.Usage, "unknown action %q", req.Action).WithHint("use pause, resume, wake, abort, stop or retire")
	}
	return nil
}

// resume for the fleet leaves the roles that were stopped or retired by name.
func (s *State) resume(role string, chosen []*Standing, now time.Time) {
	for _, standing := range chosen {
		standing.Pause = nil
		standing.clearRests()
	}
	if role != "" {
		chosen[0].Stopped, chosen[0].Retired = false, false
		return
	}
	if s.Pause = nil; s.Spell.Until.IsZero() || now.Before(s.Spell.Until) {
		s.Spell.Draining, s.Spell.Reason = time.Time{}, ""
	}
}
