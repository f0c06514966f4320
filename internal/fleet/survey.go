package fleet

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/fleet/schedule"
	"muster/internal/spend/audit"
	"muster/internal/work/charter"
	"muster/roles"
)

const (
	// These many tasks that wait for a person stop the planner, and these many of its own any role, from finding more.
	planningLimit = 10
	heldLimit     = 3
	// digestSpan is how far back the digest of failures goes.
	digestSpan = 7 * 24 * time.Hour
)

// survey is the board and the work at one moment.
type survey struct {
	all  []task.Task
	byID map[string]*task.Task
	work map[string]api.Work
	// err is set if the board cannot be read.
	err error
}

func (f *Fleet) survey() survey {
	s := survey{byID: map[string]*task.Task{}, work: map[string]api.Work{}}
	// The work comes first: a job is parked only after its task says why.
	for _, work := range f.engine.Monitor.Work() {
		s.work[work.Task] = work
	}
	s.all, s.err = f.engine.Board.Tasks()
	for i := range s.all {
		s.byID[s.all[i].ID] = &s.all[i]
	}
	return s
}

// taken reports whether a worker has a task, or is about to.
func (s survey) taken(id string) bool {
	work, known := s.work[id]
	return known && work.Phase != api.Parked
}

func (s survey) statusOf(id string) task.Status {
	if t := s.byID[id]; t != nil {
		return t.Status
	}
	return ""
}

// roleOf is the role that takes a task.
func roleOf(t task.Task) string {
	if t.Role == "" || t.Role == roles.Coder {
		return roles.Feature
	}
	return t.Role
}

// startable has, by role, the tasks that nobody has and that can start together.
func (s survey) startable() map[string][]string {
	all := slices.Clone(s.all)
	for i, t := range all {
		switch {
		case !s.taken(t.ID):
		case t.Status == task.Planned, t.Status == task.Ready && s.work[t.ID].Phase == api.Working:
			// It is about to start or to land, and what follows it is better started afterwards.
			all[i].Status = task.Active
		}
	}
	free, _ := task.Startable(all, func(t task.Task) bool { return !t.Hidden })
	byRole := map[string][]string{}
	for _, t := range free {
		byRole[roleOf(t)] = append(byRole[roleOf(t)], t.ID)
	}
	return byRole
}

// world is what the schedule needs to know. It also says when that should be looked at again.
func (f *Fleet) world(ctx context.Context, s survey, now time.Time) (w schedule.World, recheck time.Time) {
	w.Admit = f.admit
	w.Tasks = s.startable()
	if !f.state.Spell.On {
		return w, recheck
	}
	w.Gated = map[string]bool{}
	for id, work := range s.work {
		// One role's cap, or one provider's outage, must not keep the other roles from their slots.
		waits := work.Run != nil && !work.Run.Until.IsZero() || work.Phase == api.Queued && !f.engine.Monitor.Moving(id)
		w.Gated[id] = waits || work.Status != task.Planned && work.Status != task.Active
	}
	for _, t := range s.all {
		if t.Status == task.Done && !t.Hidden {
			w.Done++
		}
	}
	if first := charter.FirstOf(s.all); first != nil {
		if w.New = true; !first.Status.Closed() && first.Status != task.Icebox && (first.Status != task.Ready || s.taken(first.ID)) {
			w.Founding = first.ID
		}
	}
	inbox, _ := f.engine.Board.Doc(charter.Inbox) // `muster triage` says what is wrong with it
	w.Inbox = charter.InboxText(inbox)
	w.Needless = f.needless(s, f.hasBacklog(s, w), now)

	w.Blocked, recheck = f.tendDisk(ctx, now)
	if err := cmp.Or(f.policy.broken, s.err); err != nil {
		w.Blocked = err.Error()
	}
	return w, recheck
}

// hasBacklog reports whether there is work to do, under way or being filed, which a plan made now would not see.
func (f *Fleet) hasBacklog(s survey, w schedule.World) bool {
	return len(w.Tasks[roles.Feature])+len(w.Tasks[roles.Bugfix]) > 0 || w.Inbox != "" && w.Inbox != f.state.Triaged ||
		slices.ContainsFunc(f.state.Requests, func(r api.Request) bool { return r.Role == roles.Director && !r.At.After(time.Now()) }) ||
		slices.ContainsFunc(s.all, func(t task.Task) bool {
			tick := f.state.Tick(t.ID)
			return !charter.IsTick(t) && (s.work[t.ID].Phase == api.Working || tick != nil && !tick.Running)
		})
}

// admit says why a role may not spend now: a cap, or an outage of every agent that could serve it.
func (f *Fleet) admit(name string) (refusal string, until time.Time) {
	role, _ := f.policy.role(name) // the schedule asks only about those that it was given
	wait, err := f.engine.Seats.MayStart(f.policy.settings, f.state.Spell.Options, f.env, role.Role)
	if err != nil {
		return err.Error(), time.Now().Truncate(time.Minute).Add(time.Minute)
	}
	return wait.Detail, wait.Until
}

// budgetLeft is what the spell may still spend, if it was given a budget.
func (f *Fleet) budgetLeft() (usd float64, bounded bool) {
	spell := f.state.Spell
	if !spell.On || spell.Options.Budget == 0 {
		return 0, false
	}
	spent, err := f.engine.Store.Unattended(spell.Started, "")
	if err != nil {
		return 0, true
	}
	return spell.Options.Budget * (1 - f.policy.settings.Budget.OfRequest(spell.Options.Budget, spent).Share), true
}

// needless says, by role, why looking for work would be a waste.
func (f *Fleet) needless(s survey, backlog bool, now time.Time) map[string]string {
	why, held, waiting := map[string]string{}, map[string]int{}, 0
	for _, t := range s.all {
		if t.Status.Closed() || t.Hidden || t.Hold == "" && t.Status != task.Ready && t.Status != task.Planned || f.state.Tick(t.ID) != nil {
			continue
		}
		// With no backlog to start, a planned task waits behind one that waits for a person.
		if waiting++; !charter.IsTick(t) {
			continue
		}
		// A role that cannot see its last change in the base would make it again.
		if held[t.Role]++; t.Status == task.Ready || held[t.Role] >= heldLimit {
			why[t.Role] = t.ID + " waits for a person"
		}
	}
	switch brief, _ := f.engine.Board.Doc(charter.Brief); {
	case brief == "":
		why[roles.Plan] = "there is no brief; write one with `muster init BRIEF`"
	case backlog:
		why[roles.Plan] = "the backlog has work"
	case waiting >= planningLimit:
		why[roles.Plan] = fmt.Sprintf("%d tasks wait for a person", waiting)
	}
	if !slices.ContainsFunc(s.all, func(t task.Task) bool { return t.Status == task.Planned && !t.Hidden }) {
		why[roles.Steward] = "the backlog is empty"
	}
	if role, err := f.policy.role(roles.Telemetry); err == nil && role.Enabled && f.digest(now) == "" {
		why[roles.Telemetry] = "nothing has failed since its last tick"
	}
	return why
}

// digest is the past week's failures, or "" if none is new to the telemetry role.
func (f *Fleet) digest(now time.Time) string {
	failures, err := f.engine.Store.Failures(now.Add(-digestSpan))
	if err != nil {
		slog.Error("cannot read the failures", "error", err)
	}
	for _, failure := range failures {
		if failure.Last.After(f.state.Of(roles.Telemetry).LastStart) {
			return audit.Digest(failures)
		}
	}
	return ""
}
