package work

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"muster/detect"
	"muster/internal/spend/budget"
	"muster/internal/spend/usage"
	"muster/internal/store/record"
	"muster/internal/work/charter"
)

const (
	// meterEvery is how often a working agent's transcript is read, and so how late a cap can stop it.
	meterEvery = 10 * time.Second
	// A CLI may say that its turn is over before it has written the last reply down.
	flushBound, flushLook = 2 * time.Second, 20 * time.Millisecond
)

// tab is what a session has read of its agent's spending.
type tab struct {
	meter     usage.Meter
	readAt    time.Time
	responses int
	// booked is how much of the session's time is in the ledger.
	booked time.Duration
}

func (s *session) account() record.Account {
	return record.Account{
		Run: s.run.ID, Role: s.run.Role, Owner: cmp.Or(s.probingFor, charter.AuthorOf(s.task)),
		Request: s.job.get().Options.Account, Attended: s.job.get().Options.Attended,
	}
}

// meter books what the agent has used since it was last asked. Work goes on without that, so a failure is only logged.
func (s *session) meter() (midTurn bool) {
	if s.tab.readAt = time.Now(); s.agent == nil || s.agent.Snapshot().TranscriptPath == "" {
		return false
	}
	charges, midTurn, err := s.tab.meter.Read(s.agent.Snapshot().TranscriptPath, s.settings.Prices)
	if err != nil {
		slog.Error("cannot read an agent's transcript", "run", s.run.ID, "error", err)
	}
	for i, c := range charges {
		if i == 0 || c.ID != charges[i-1].ID {
			s.tab.responses++
		}
	}
	s.charge(charges...)
	return midTurn
}

func (s *session) charge(charges ...record.Charge) {
	if len(charges) == 0 {
		return
	}
	err := s.Store.AddCharges(s.account(), charges)
	if err == nil {
		s.run.Usage, err = s.Store.UsageOfRun(s.run.ID)
	}
	if err != nil {
		slog.Error("cannot store what a run has used", "run", s.run.ID, "error", err)
		s.tab.meter = usage.Meter{} // so that it is all read again
	}
	s.show()
}

// meterTurn is meter for a turn that is over. One that left no record is booked as unknown.
func (s *session) meterTurn(ctx context.Context) {
	if s.agent == nil || s.run.Delivered == 0 {
		return
	}
	at := s.agent.Snapshot()
	finished := at.LastTurn.Outcome == detect.Finished
	for deadline := time.Now().Add(flushBound); s.meter() && finished && time.Now().Before(deadline); {
		if sleep(ctx, nil, flushLook, false) != nil {
			break
		}
	}
	if at.TranscriptPath == "" || finished && s.run.Usage.Tokens() == 0 {
		s.charge(record.Charge{ID: fmt.Sprintf("%s/%d", s.run.ID, s.run.Delivered), At: time.Now(), Usage: record.Usage{Unmetered: 1}})
	}
}

// allowance judges the run by its caps, and tells a person, once, of each that is near or reached.
func (s *session) allowance() (budget.Decision, error) {
	now := time.Now()
	decision, err := s.Books.Allowance(s.settings.Budget, s.account(), s.job.get().Options.Budget, now)
	announce := func(kind record.EventType, g budget.Gauge) {
		if news, _ := s.Books.IsNews(g, s.account().Request, now); news { // a store that fails does so louder elsewhere
			s.tell(kind, "%s", g)
		}
	}
	for _, g := range decision.Near {
		announce(record.EventBudgetWarning, g)
	}
	if decision.Reached != nil {
		announce(record.EventCapReached, *decision.Reached)
	}
	return decision, err
}

// overspent reports, at most once in a while, that an agent at work has to be stopped.
func (s *session) overspent() bool {
	if time.Since(s.tab.readAt) < s.limits.look || s.member.Held() {
		return false
	}
	if s.meter(); s.probingFor != "" && s.tab.responses > maxProbeResponses {
		return true
	}
	decision, _ := s.allowance() // the next turn's check fails on the same error
	return decision.Reached != nil
}

// book enters in the ledger how the run's work since the last entry ended.
func (s *session) book(outcome record.Outcome, reason, detail string) {
	attempt := record.Attempt{Account: s.account(), At: time.Now(), Outcome: outcome, Reason: reason, Detail: detail, Worked: s.limits.total - s.tab.booked}
	s.tab.booked = s.limits.total
	if err := s.Store.AddAttempt(attempt); err != nil {
		slog.Error("cannot store how a run ended", "run", s.run.ID, "error", err)
	}
}
