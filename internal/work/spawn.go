package work

import (
	"cmp"
	"context"
	"time"

	"muster/detect"
	"muster/dispatch"
	"muster/fault"
	"muster/internal/session/agents"
	"muster/internal/session/mux"
	"muster/internal/site/ports"
	"muster/internal/store/record"
)

// reattach finds the run's agent if it has outlived the last server.
func (s *session) reattach() bool {
	member := s.Roster.OfRun(s.run.ID)
	if member == nil {
		return false
	}
	agent, err := member.Agent()
	if err != nil || agent.Snapshot().State.Status == detect.Exited {
		return false
	}
	s.member, s.agent = member, agent
	member.Unpark()
	s.doing("%s is working", s.run.By())
	return true
}

// spawn returns once the run's agent is ready, resuming its conversation if it has one.
func (s *session) spawn(ctx context.Context) error {
	s.doing("starting %s", s.run.Agent)
	err := s.launch(ctx)
	if fault.Is(err, dispatch.NotRunning) && s.run.Session != "" && !s.killed(err) {
		// The CLI may have lost the conversation. The briefing and the worktree are enough to go on from.
		s.tell(record.EventWarning, "%s could not resume its conversation, so it starts a new one", s.run.Agent)
		s.trees.dismiss(s.run)
		s.run.Session = ""
		return s.launch(ctx)
	}
	return err
}

func (s *session) launch(ctx context.Context) (err error) {
	if s.member = s.Roster.OfRun(s.run.ID); s.member != nil && !s.fits(s.member.Profile()) {
		s.noteSession()
		s.trees.dismiss(s.run)
		s.member = nil
	}
	if s.member == nil {
		if s.member, err = s.enlist(); err != nil {
			return err
		}
		s.agent, err = s.member.Agent()
	} else {
		s.member.Unpark()
		s.agent, err = s.member.Wake(ctx, s.batch.env)
	}
	if err != nil {
		return err
	}
	s.run.Name, s.run.Model = s.member.Profile().Name, s.member.Profile().Model
	if err := s.save(); err != nil {
		return err
	}
	at, err := s.await(ctx, time.Duration(s.settings.Limits.Start), func(now dispatch.Snapshot) bool {
		status := now.State.Status
		return status != detect.Starting && status != detect.Unknown && (status != detect.Blocked || s.dispensable)
	})
	switch {
	case err != nil:
		return err
	case at.State.Status == detect.Exited:
		return s.exited(ctx)
	case at.State.Status == detect.Blocked:
		return s.agent.Ready(ctx)
	}
	return nil
}

// fits reports whether an agent was started as this turn wants it.
func (s *session) fits(p agents.Profile) bool {
	tree := s.trees.of(s.task)
	return p.Dir == tree.Path && p.Branch == tree.Branch && p.Permissions == s.permissions() && p.Model == s.chain(false)[0].Model &&
		s.Site.Current(p.Name, p.Permissions, s.settings, s.batch.env)
}

func (s *session) permissions() dispatch.Permissions {
	options := s.job.get().Options
	if s.batch.env.Confined() {
		return dispatch.Work
	}
	if level := cmp.Or(options.Permissions, s.settings.Permissions); level != "" {
		return level
	}
	if options.Attended {
		return dispatch.Ask
	}
	return dispatch.Work
}

func (s *session) enlist() (*agents.Member, error) {
	tree := s.trees.of(s.task)
	// Held until the agent is on the roster, where the next one finds its range.
	s.enlisting.Lock()
	defer s.enlisting.Unlock()
	who := s.chain(false)[0]
	return s.Roster.Start(agents.Profile{
		Name: s.run.ID, Kind: s.run.Agent, Dir: tree.Path, Model: who.Model, Effort: who.Effort,
		Permissions: s.permissions(), Branch: tree.Branch, Unattended: !s.job.get().Options.Attended,
		Session: s.run.Session, Run: s.run.ID, Task: s.task.ID,
		Vars: append(s.ownPorts(), "MUSTER_RUN="+s.run.ID, "MUSTER_ROLE="+s.run.Role, "MUSTER_BRIEF="+s.briefPath(), "TMPDIR="+s.Roster.TempDir(s.run.ID)),

		Checkout: s.checkoutAt(s.job.get().Dir),
	}, mux.Place{Worktree: true, Task: s.task.ID, Label: s.task.ID}, s.batch.env)
}

// ownPorts gives the variables that name a range of ports which no other agent has.
func (s *session) ownPorts() []string {
	var taken []ports.Range
	for _, m := range s.Roster.Members() {
		taken = append(taken, ports.In(m.Profile().Vars))
	}
	if own, found := ports.Pick(s.Project.Key()+s.run.ID, taken); found {
		return own.Vars()
	}
	s.tell(record.EventWarning, "no range of ports is free, so it has none of its own")
	return nil
}

// noteSession keeps the agent's newest conversation with the run, which outlasts the pane.
func (s *session) noteSession() {
	if s.member != nil {
		s.run.Session = cmp.Or(s.member.Profile().Session, s.run.Session)
	}
}

// exited says how an agent ended before it had finished.
func (s *session) exited(ctx context.Context) error {
	detail := s.run.Agent + " exited"
	if err := s.agent.Ready(ctx); fault.Is(err, dispatch.NotRunning) {
		detail = err.Error()
	}
	return fault.New(dispatch.NotRunning, "%s", detail).WithHint("`muster retry %s` starts it again", s.run.Task)
}

// providerError is a turn that the model's provider refused.
func providerError(run record.Run, state detect.State) error {
	failure := fault.New(fault.Code(cmp.Or(state.Reason, "api_error")), "%s: %s", run.Agent, cmp.Or(state.Detail, "its request failed"))
	switch state.Reason {
	case detect.Auth:
		return failure.WithHint("start %s by itself and log in, then run `muster retry %s`", run.Agent, run.Task)
	case detect.RateLimit:
		return failure.WithHint("once the limit has reset, run `muster retry %s`", run.Task)
	}
	return failure.WithHint("`muster retry %s` resumes its conversation", run.Task)
}
