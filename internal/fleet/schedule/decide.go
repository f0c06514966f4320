package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"muster/internal/api"
	"muster/internal/base/hours"
	"muster/internal/store/record"
	"muster/internal/work/charter"
	"muster/roles"
)

const (
	// upkeepPatience is how long a full backlog can keep all upkeep waiting.
	upkeepPatience = time.Hour
	// suspectErrors is when a task is more likely at fault than the provider, and goes behind the others.
	suspectErrors = 3
)

// World is what the board, the disk and the budget say.
type World struct {
	// Tasks has, by role, the planned tasks that can start together, best first.
	Tasks map[string][]string
	// Gated has the running ticks' tasks whose authors are not at work, and so hold no slot.
	Gated map[string]bool
	// Inbox is its text, if there is any.
	Inbox string
	// Needless has, by role, why a tick with no task would be wasted.
	Needless map[string]string
	// Founding is a new project's first task, until it is ready. Other work cannot pass the check before then.
	Founding string
	// New is set for a project that began with a first task, of which Done counts the finished tasks.
	New  bool
	Done int
	// Blocked says why nothing can start.
	Blocked string
	// Admit says why a role may not spend now, and until when if that is known.
	Admit func(role string) (refusal string, until time.Time)
}

// Verdict is why a role starts nothing more.
type Verdict struct {
	State api.RoleState
	Note  string
	Next  time.Time
}

// Decision is what to do now.
type Decision struct {
	Start    []Tick
	Verdicts map[string]Verdict
	// Next is when time alone can change the decision; zero is never.
	Next time.Time
}

type decider struct {
	*State
	Decision
	rules Rules
	world World
	now   time.Time
}

// Decide says which ticks to start. Call Advance first.
func Decide(state *State, rules Rules, world World, now time.Time) Decision {
	d := &decider{state, Decision{Verdicts: map[string]Verdict{}}, rules, world, now}
	order := slices.Clone(rules.Roles)
	slices.SortStableFunc(order, func(a, b Role) int {
		return cmp.Or(d.rank(a)-d.rank(b), d.Of(a.Name).LastStart.Compare(d.Of(b.Name).LastStart))
	})
	// One tick a role in each round, so that a role with many instances cannot take every slot.
	for started := -1; started < len(d.Start); {
		started = len(d.Start)
		for _, role := range order {
			if tick, verdict := d.consider(role); verdict == nil {
				d.Start = append(d.Start, tick)
			} else {
				d.Verdicts[role.Name] = *verdict
			}
		}
	}
	for name, verdict := range d.Verdicts {
		d.lookAgain(verdict.Next)
		d.lookAgain(d.Of(name).WakeAt)
	}
	d.lookAgain(state.Spell.Until)
	if !state.Spell.Draining.IsZero() {
		d.lookAgain(state.Spell.Draining.Add(time.Duration(rules.Drain)))
	}
	return d.Decision
}

// Upcoming is the tick that a role would start next, were nothing holding it back.
func Upcoming(state *State, role Role, world World, now time.Time) Tick {
	role.Enabled = true
	tick, _ := (&decider{State: state, world: world, now: now}).work(role)
	return tick
}

// FindsWork reports whether a role looks for work by itself, rather than wait to be given some.
func FindsWork(role string) bool {
	return !slices.Contains([]string{roles.Director, roles.Triage, roles.Feature, roles.Bugfix}, role)
}

func (d *decider) lookAgain(at time.Time) {
	if d.Spell.On && at.After(d.now) && (d.Next.IsZero() || at.Before(d.Next)) {
		d.Next = at
	}
}

// rank orders the roles' claims on a slot: a person's words, then the backlog, then upkeep.
func (d *decider) rank(role Role) int {
	_, asked := d.request(role)
	switch {
	case role.Name == roles.Director:
		return 0
	case role.Name == roles.Triage, asked != nil:
		return 1
	case role.Kind == roles.Work:
		return 3
	case d.now.Sub(d.LastUpkeep) >= upkeepPatience:
		return 2
	}
	return 4
}

func wait(until time.Time, format string, args ...any) *Verdict {
	return &Verdict{api.RoleWaiting, fmt.Sprintf(format, args...), until}
}

// consider returns the role's next tick, or why that does not start now.
func (d *decider) consider(role Role) (Tick, *Verdict) {
	if verdict := d.suspended(role); verdict != nil {
		return Tick{}, verdict
	}
	tick, verdict := d.work(role)
	if verdict != nil {
		return tick, verdict
	}
	return tick, cmp.Or(d.held(role, tick), d.crowded(role, tick))
}

func (d *decider) suspended(role Role) *Verdict {
	standing := d.Of(role.Name)
	switch {
	case standing.Retired:
		return &Verdict{State: api.RoleOff, Note: "retired"}
	case !d.Spell.On, !d.Spell.Draining.IsZero():
		return &Verdict{State: api.RoleOff}
	case standing.Stopped:
		return &Verdict{State: api.RoleOff, Note: "stopped"}
	}
	if pause := cmp.Or(d.Pause, standing.Pause); pause != nil {
		return &Verdict{api.RolePaused, pause.Describe(d.now), pause.Until}
	}
	return nil
}

// request returns the role's first request that is due and not begun, or else when one will be due.
func (d *decider) request(role Role) (next time.Time, _ *api.Request) {
	for i, r := range d.Requests {
		switch {
		case r.Role != role.Name || r.Task != "" || slices.ContainsFunc(d.Start, func(t Tick) bool { return t.Request == r.ID }):
		case !r.At.After(d.now):
			return time.Time{}, &d.Requests[i]
		case next.IsZero() || r.At.Before(next):
			next = r.At
		}
	}
	return next, nil
}

func (d *decider) starts(task string) bool {
	return slices.ContainsFunc(d.Start, func(t Tick) bool { return t.Task == task })
}

// work finds what a role would do next.
func (d *decider) work(role Role) (Tick, *Verdict) {
	var suspect *Tick
	for i, t := range d.Ticks {
		if t.Role != role.Name || t.Running || d.starts(t.Task) || !role.Enabled && t.Request == "" {
			continue
		}
		if t.Errors < suspectErrors {
			return t, nil
		}
		if suspect == nil || t.Errors < suspect.Errors {
			suspect = &d.Ticks[i]
		}
	}
	due, request := d.request(role)
	if request != nil {
		return Tick{Role: role.Name, Request: request.ID}, nil
	}
	d.lookAgain(due)
	free := slices.IndexFunc(d.world.Tasks[role.Name], func(task string) bool { return !d.starts(task) && d.Tick(task) == nil })
	switch {
	case free >= 0 && role.Enabled:
		return Tick{Role: role.Name, Task: d.world.Tasks[role.Name][free]}, d.tooSoon(role)
	case suspect != nil:
		return *suspect, nil
	case !role.Enabled && free >= 0:
		return Tick{}, &Verdict{State: api.RoleOff, Note: "not enabled, so " + d.world.Tasks[role.Name][free] + " waits"}
	case !role.Enabled:
		return Tick{}, &Verdict{State: api.RoleOff, Note: "not enabled"}
	}
	return d.unasked(role)
}

func (d *decider) tooSoon(role Role) *Verdict {
	standing := d.Of(role.Name)
	if slices.ContainsFunc(d.Start, func(t Tick) bool { return t.Role == role.Name }) && role.Interval > 0 {
		return wait(d.now.Add(role.Interval), "waits out its interval")
	}
	if next := standing.LastStart.Add(role.Interval); next.After(d.now) && !standing.Woken {
		return wait(next, "waits out its interval")
	}
	return nil
}

// unasked is a tick in which a role finds its own work.
func (d *decider) unasked(role Role) (Tick, *Verdict) {
	tick, standing := Tick{Role: role.Name, Upkeep: role.Kind == roles.Upkeep}, d.Of(role.Name)
	idle := func(note string) (Tick, *Verdict) { return tick, &Verdict{State: api.RoleIdle, Note: note} }
	switch role.Name {
	case roles.Director:
		return idle("no request is due")
	case roles.Feature, roles.Bugfix:
		return idle("no task can start")
	case roles.Triage:
		if tick.Inbox = d.world.Inbox; tick.Inbox == "" || tick.Inbox == d.Triaged {
			return idle("nothing is new in the inbox")
		}
		return tick, nil
	}
	if why := d.world.Needless[role.Name]; why != "" && (!standing.Summoned || !standing.Woken) {
		return idle(why)
	}
	if standing.IdleUntil.After(d.now) {
		if len(standing.Denied) > 0 {
			return tick, &Verdict{api.RoleIdle, "it was denied " + record.NameDenied(standing.Denied), standing.IdleUntil}
		}
		return tick, &Verdict{api.RoleIdle, "it found nothing to do", standing.IdleUntil}
	}
	return tick, d.tooSoon(role)
}

// held says what keeps a tick from starting, however many slots are free.
func (d *decider) held(role Role, tick Tick) *Verdict {
	standing, world := d.Of(role.Name), d.world
	quota := d.rules.UpkeepPerDay + d.rules.UpkeepPerLanding*d.Today.Work
	switch {
	case standing.ErrorUntil.After(d.now):
		return &Verdict{api.RoleFailing, standing.Last, standing.ErrorUntil}
	case world.Blocked != "":
		return wait(time.Time{}, "%s", world.Blocked)
	case role.Quiet.Has(d.now):
		return wait(role.Quiet.End(d.now), "its quiet hours")
	case d.rules.QuietHours.Has(d.now) && role.Name != roles.Director:
		return wait(d.rules.QuietHours.End(d.now), "quiet hours")
	case world.Founding != "" && tick.Task != world.Founding && !charter.BeforeFirst(role.Name):
		return wait(time.Time{}, "waits for %s, which sets up the check", world.Founding)
	case tick.Upkeep && world.New && world.Done < d.rules.UpkeepAfter:
		return wait(time.Time{}, "waits until %d tasks are done", d.rules.UpkeepAfter)
	case tick.Upkeep && !role.Advises && d.Today.Upkeep >= quota:
		_, midnight := hours.Day(d.now)
		return wait(midnight, "upkeep has had its %d landings today", quota)
	}
	if refusal, until := world.Admit(role.Name); refusal != "" {
		return wait(until, "%s", refusal)
	}
	return nil
}

// crowded says why there is no room for a tick.
func (d *decider) crowded(role Role, tick Tick) *Verdict {
	var own, writing, open int
	upkeep := false
	for i, t := range slices.Concat(d.Start, d.Ticks) {
		if !t.Running && i >= len(d.Start) {
			continue
		}
		gated := d.world.Gated[t.Task]
		// A role that finds its own work must see its last change land, or it would find the same again.
		if t.Role == role.Name && (!gated || tick.Task == "") {
			own++
		}
		if upkeep = upkeep || t.Upkeep; t.Role != roles.Director {
			open++
			if !gated {
				writing++
			}
		}
	}
	switch {
	case own >= role.Instances:
		return &Verdict{State: api.RoleWorking}
	case role.Name == roles.Director:
		return nil
	case tick.Upkeep && upkeep:
		return wait(time.Time{}, "upkeep goes one tick at a time")
	case writing >= d.rules.Slots, open >= 2*d.rules.Slots:
		return wait(time.Time{}, "waits for a free slot")
	}
	return nil
}
