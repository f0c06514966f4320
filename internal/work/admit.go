package work

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"muster/detect"
	"muster/dispatch"
	"muster/fault"
	"muster/internal/spend/budget"
	"muster/internal/spend/provider"
	"muster/internal/spend/seats"
	"muster/internal/store/record"
	"muster/internal/work/charter"
	"muster/roles"
)

const (
	// maxProviderErrors ends a run whose provider never mends, whatever it promises.
	maxProviderErrors = 30
	// A waiting run looks again after a change, but not within leastNap. After mostNap it does
	// so unasked, as settings may be edited by hand, and timers stop while the machine sleeps.
	leastNap, mostNap = time.Second, time.Minute
)

// chain lists who may do the run, starting with its own agent. A run that has
// gone to a fallback stays there, with its conversation, unless it is taken up afresh.
func (s *session) chain(afresh bool) []roles.Binding {
	chain := s.chart().Chain(s.seat)
	own := roles.Occupant{Agent: s.run.Agent, Model: s.run.Model}
	switch i := slices.IndexFunc(chain, func(b roles.Binding) bool { return b.String() == own.String() }); {
	case s.run.StandsInFor == "" && s.seat.Agent == own.Agent:
		chain[0].Model = cmp.Or(s.seat.Model, own.Model)
		return chain
	case s.run.StandsInFor != "" && afresh:
		return chain
	case i >= 0:
		return chain[i:]
	}
	return []roles.Binding{{Occupant: own, Tier: s.run.Tier, Rung: s.run.Rung}}
}

// engage returns once the turn that has been written may be paid for, and an agent is ready for it.
func (s *session) engage(ctx context.Context, afresh bool) error {
	who, err := s.admit(ctx, afresh)
	if err == nil {
		err = s.seatWith(ctx, who)
	}
	if err != nil {
		return err
	}
	return s.spawn(ctx)
}

// admit waits out caps and providers, and returns who is to take the turn. No limit of the run's counts meanwhile.
func (s *session) admit(ctx context.Context, afresh bool) (roles.Binding, error) {
	for {
		changed, chain := s.Changes.Next(), s.chain(afresh)
		allowed, err := s.allowance()
		if err != nil {
			return roles.Binding{}, err
		}
		route, err := s.Books.Route(s.settings.Providers, chain, s.batch.id, time.Now())
		if err != nil {
			return roles.Binding{}, err
		}
		wait, capped := cmp.Or(seats.ForCap(allowed), seats.ForProvider(route)), allowed.Reached != nil
		long := time.Until(wait.Until) > mostNap
		switch {
		case wait.Reason == string(budget.Request):
			return roles.Binding{}, halt{outcome: record.Cancelled, reason: wait.Reason, detail: wait.Detail}
		case route.GiveUp:
			return roles.Binding{}, s.giveUp(route.Cause)
		case wait == seats.Wait{}:
			return chain[route.Link], cmp.Or(s.showWait(wait, false), s.takeSlot(ctx))
		case s.probingFor != "", s.dispensable && !capped:
			return roles.Binding{}, fault.New(fault.Code(wait.Reason), "%s", wait.Detail)
		case long && !capped:
			s.releaseSlot() // for the tasks of other agents
		}
		if err := s.showWait(wait, capped); err != nil {
			return roles.Binding{}, err
		}
		_ = sleep(ctx, nil, min(time.Until(wait.Until), leastNap), false) // the next one returns the same
		if err := cmp.Or(sleep(ctx, changed, min(time.Until(wait.Until), mostNap), false), s.refresh()); err != nil {
			return roles.Binding{}, err
		}
	}
}

// giveUp ends a run that nobody can serve. A task that has not had its try is left to be asked for again.
func (s *session) giveUp(cause provider.Outage) error {
	failure := providerError(record.Run{Agent: cause.Agent, Task: s.run.Task}, detect.State{Reason: cause.Reason, Detail: cause.Detail})
	if s.run.Delivered > 0 || s.dispensable {
		return failure
	}
	return halt{outcome: record.Errored, reason: string(fault.From(failure).Code), detail: "it was not started, as its provider keeps failing: " + failure.Error()}
}

// showWait says in every view what the run waits for, or that it no longer does.
// Only a person can lift a cap early, so a run that waits for one is blocked.
func (s *session) showWait(wait seats.Wait, capped bool) error {
	if s.run.Until.Equal(wait.Until) && (wait == seats.Wait{} || s.run.Reason == wait.Reason) {
		return nil
	}
	s.run.Outcome, s.run.Reason, s.run.Detail, s.run.Hint, s.run.Until = record.Running, wait.Reason, "", "", wait.Until
	var patience time.Time
	if capped {
		patience = time.Now()
		s.run.Outcome, s.run.Hint = record.Blocked, "it goes on by itself then, or once that cap is raised; `muster cancel "+s.run.ID+"` stops it"
	}
	if wait != (seats.Wait{}) {
		s.run.Detail = wait.String()
		s.doing("%s", wait)
		s.tell(record.EventWaiting, "%s", wait)
		if s.member != nil {
			s.member.Park()
		}
	}
	err := s.save()
	s.job.mu.Lock()
	s.job.patience, s.job.briefed = patience, s.job.briefed || time.Until(wait.Until) > mostNap
	s.job.mu.Unlock()
	s.Changes.Fire()
	return err
}

// seatWith gives the run to an agent. Another kind cannot take up the conversation, so it gets a new run.
func (s *session) seatWith(ctx context.Context, who roles.Binding) error {
	if who.String() != s.chain(false)[0].String() {
		was := roles.Occupant{Agent: s.run.Agent, Model: s.run.Model}
		if who.Agent != was.Agent && s.run.Delivered > 0 {
			if err := s.handOver(ctx, who); err != nil {
				return err
			}
		}
		s.run.Agent, s.run.Model, s.run.StandsInFor = who.Agent, who.Model, ""
		if who.String() != s.seat.String() {
			s.run.StandsInFor = s.seat.String()
			s.tell(record.EventFallback, "%s takes over as the fallback, since %s cannot serve", who, was)
		}
	}
	if s.run.Role != charter.AuthorOf(s.task) {
		return nil
	}
	if d, err := s.Books.NoteSeat(s.task, s.run); err != nil {
		slog.Error("cannot record a downgrade", "task", s.task.ID, "error", err)
	} else if d != nil {
		s.tell(record.EventDowngrade, "downgrade %s (%s): it asked for the tier %s, and got %s", d.ID, d.Cause, d.Asked, d.Got)
	}
	return nil
}

func (s *session) handOver(ctx context.Context, to roles.Binding) error {
	s.noteSession()
	s.trees.dismiss(s.run)
	s.run.Outcome, s.run.Reason, s.run.Detail = record.Errored, seats.Outage, s.run.Agent+" could not go on, so "+to.String()+" took its place"
	if s.run.Role == charter.AuthorOf(s.task) {
		if err := s.job.set(func(o *order) { o.Answered = 0 }); err != nil {
			return err
		}
	}
	next, err := s.openSession(record.Run{}, s.run.Role, to)
	if err != nil {
		return err
	}
	s.run.Ended, s.run.Seen, s.run.ReplacedBy = time.Now(), true, next.run.ID
	if err := s.save(); err != nil {
		return err
	}
	next.run.Start, next.run.Tier, next.run.Rung = s.run.Start, s.run.Tier, s.run.Rung
	s.run, s.member, s.agent = next.run, nil, nil
	return s.nextTurn(ctx, "Another agent began this, and could not go on. See `git status` and `git log` for what it left, then carry on from there.\n\n"+s.message)
}

// outlast records a turn that the provider refused, and returns the error unless there is something to wait for or to fall back on.
func (s *session) outlast(at dispatch.Snapshot) error {
	who, state := s.chain(false)[0].Occupant, at.State
	if _, said := provider.ResetTime(at.Message, time.Now()); said {
		state.Detail = at.Message
	}
	failure := providerError(s.run, state)
	down, err := s.Books.ProviderFailed(s.settings.Providers, who, state, s.batch.id)
	if s.providerErrors++; err != nil || s.dispensable || s.providerErrors >= maxProviderErrors || who.Fallback == "" && down.Reset.IsZero() {
		return cmp.Or(err, failure)
	}
	s.book(record.Errored, string(fault.From(failure).Code), failure.Error())
	s.tell(record.EventWarning, "%v", failure)
	return nil
}
