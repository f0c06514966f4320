package schedule

import (
	"fmt"
	"slices"
	"time"

	"muster/internal/api"
)

const (
	longestIdleRest  = time.Hour
	longestErrorRest = 10 * time.Minute
	// streakPause ends by itself, so that one outage does not cost the whole night.
	streakPause = time.Hour
	// MaxErrors is how often one task is tried before it is left to a person.
	MaxErrors = 10
)

// Outcome is how a tick ended.
type Outcome int

// The outcomes. After the last two the tick is kept, and is resumed in its own conversation.
const (
	Changed     Outcome = iota // its change landed, or is ready to
	Proposed                   // it only filed tasks
	Idle                       // it found nothing to do
	Denied                     // it did nothing, and says that commands were denied
	Deferred                   // it asked or refused, or a person took it away
	Failed                     // the work was not good enough
	Errored                    // its agent or provider broke down
	Interrupted                // it was stopped
)

// Open begins a spell, in which only a retired role stays off.
func (s *State) Open(now time.Time, firstEvent int64) {
	s.Spell, s.Pause = Spell{On: true, FirstEvent: firstEvent, FleetSummary: api.FleetSummary{Started: now}}, nil
	s.LastUpkeep = now
	for _, role := range s.Roles {
		role.Pause, role.Stopped, role.Denied = nil, false, nil
		role.clearRests()
	}
}

// Drain starts no more ticks in this spell.
func (s *State) Drain(now time.Time, reason string) {
	if s.Spell.On && s.Spell.Draining.IsZero() {
		s.Spell.Draining, s.Spell.Reason = now, reason
	}
}

// Advance applies what time alone changes.
func (s *State) Advance(now time.Time) {
	if day := now.Format(time.DateOnly); s.Today.Day != day {
		s.Today = Tally{Day: day}
	}
	if until := s.Spell.Until; !until.IsZero() && !now.Before(until) {
		s.Drain(until, "its time was up")
	}
	if s.Pause.over(now) {
		s.Pause = nil
	}
	for _, role := range s.Roles {
		if role.Pause.over(now) {
			role.Pause = nil
		}
		if !role.WakeAt.IsZero() && !now.Before(role.WakeAt) {
			role.Wake()
			role.WakeAt = time.Time{}
		}
	}
}

// Wake cuts every rest short. It lifts no pause, quota, cap or quiet hour.
func (r *Standing) Wake() {
	r.Idles, r.IdleUntil, r.ErrorUntil, r.Woken = 0, time.Time{}, time.Time{}, true
}

func (r *Standing) clearRests() {
	r.Idles, r.IdleUntil, r.Errors, r.ErrorUntil = 0, time.Time{}, 0, time.Time{}
}

// SeeBase ends idle rests if the base has moved, as there may now be something to do.
func (s *State) SeeBase(tip string) {
	if tip == s.Tip {
		return
	}
	s.Tip = tip
	for _, role := range s.Roles {
		role.Idles, role.IdleUntil = 0, time.Time{}
	}
}

// Begin records that a tick, which now has its task, starts or is resumed.
func (s *State) Begin(tick Tick, now time.Time) {
	tick.Running = true
	if known := s.Tick(tick.Task); known != nil {
		*known = tick
	} else {
		s.Ticks = append(s.Ticks, tick)
	}
	if request := s.Request(tick.Request); request != nil {
		request.Task = tick.Task
	}
	if s.Spell.On && !slices.Contains(s.Spell.Tasks, tick.Task) {
		s.Spell.Tasks = append(s.Spell.Tasks, tick.Task)
	}
	if tick.Upkeep {
		s.LastUpkeep = now
	}
	role := s.Of(tick.Role)
	role.LastStart, role.LastTask, role.Woken = now, tick.Task, false
	role.Summoned = role.Summoned && !role.WakeAt.IsZero()
}

// Settle records a tick's outcome, and reports whether that paused its role for a streak of errors.
func (s *State) Settle(task string, outcome Outcome, account string, rules Rules, now time.Time) (alarm bool) {
	tick := s.Tick(task)
	role := s.Of(tick.Role)
	tick.Running, role.Last = false, account
	if outcome == Interrupted {
		return false
	}
	if s.Spell.On {
		s.Spell.count(outcome)
	}
	switch outcome {
	case Errored, Failed:
		alarm = role.fail(rules, now)
		if tick.Errors++; outcome == Errored && tick.Errors < MaxErrors {
			return alarm
		}
	case Idle, Denied, Deferred:
		role.Errors, role.Idles = 0, role.Idles+1
		role.IdleUntil = now.Add(climb(time.Duration(rules.IdleRest), role.Idles, longestIdleRest))
	default:
		role.clearRests()
	}
	if outcome == Changed && tick.Upkeep {
		s.Today.Upkeep++
	} else if outcome == Changed {
		s.Today.Work++
	}
	s.Drop(task)
	return alarm
}

// Drop forgets a tick. Its request leaves the queue only now, and in the same write.
func (s *State) Drop(task string) {
	if tick := s.Tick(task); tick != nil {
		s.Dequeue(tick.Request)
	}
	s.Ticks = slices.DeleteFunc(s.Ticks, func(t Tick) bool { return t.Task == task })
}

func (s *Spell) count(outcome Outcome) {
	s.Ticks++
	switch outcome {
	case Idle:
		s.Idle++
	case Denied:
		s.Denied++
	case Errored, Failed:
		s.Errors++
	}
}

// fail rests a role after an error, and reports whether that newly paused it.
func (r *Standing) fail(rules Rules, now time.Time) bool {
	r.Errors++
	r.ErrorUntil = now.Add(climb(time.Duration(rules.ErrorRest), r.Errors, longestErrorRest))
	if r.Errors < rules.ErrorStreak || r.Pause != nil {
		return false
	}
	r.Pause = &Pause{Reason: fmt.Sprintf("%d errors in a row", r.Errors), Until: now.Add(streakPause)}
	return true
}

// climb doubles a rest for each step after the first, up to a limit.
func climb(first time.Duration, step int, limit time.Duration) time.Duration {
	for ; step > 1 && first < limit; step-- {
		first = min(2*first, limit)
	}
	return first
}

// Stumble rests a role whose tick could not even be given a task. It reports what Settle does.
func (s *State) Stumble(role, account string, rules Rules, now time.Time) (alarm bool) {
	s.Of(role).Last = account
	return s.Of(role).fail(rules, now)
}
