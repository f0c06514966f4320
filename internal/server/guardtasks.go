package server

import (
	"cmp"
	"context"
	"slices"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/config"
)

func (s *server) vetOptions(caller api.Caller, options api.Options) error {
	if s.engine == nil {
		return nil // the operation says why
	}
	if err := mayPermit(caller, options.Permissions); err != nil || !s.guarded(caller) {
		return err
	}
	return s.mayLand(caller, options.Land, options.Push)
}

func (s *server) guardTasks(r *api.Router) {
	vet(s, r, api.WorkLand, s.vetLanding)
	vet(s, r, api.WorkRetry, func(ctx context.Context, caller api.Caller, req api.RetryRequest) error {
		return s.onTask(ctx, caller, req.Task, mayLiftHold)
	})

	mayEnd := func(ctx context.Context, caller api.Caller, id api.ID) error {
		return s.onTask(ctx, caller, id.ID, func(d api.TaskDetail) error { return s.mayEnd(caller, d) })
	}
	vet(s, r, api.RunCancel, mayEnd)
	vet(s, r, api.WorkDiscard, mayEnd)
	// An interrupted `run` stops its own tasks, and leaves those that it was only following.
	api.Intercept(r, api.WorkStop, func(ctx context.Context, caller api.Caller, req api.TaskIDs, next func(api.TaskIDs) (api.Report, error)) (api.Report, error) {
		if !s.guarded(caller) {
			return next(req)
		}
		own := slices.DeleteFunc(slices.Clone(req.Tasks), func(id string) bool { return !s.created(caller, taskKey(id)) })
		if _, err := next(api.TaskIDs{Tasks: own}); err != nil {
			return api.Report{}, err
		}
		return s.engine.Monitor.Report(ctx, caller, req)
	})

	vet(s, r, api.TaskMove, func(ctx context.Context, caller api.Caller, req api.TaskMoveRequest) error {
		return s.onTask(ctx, caller, req.ID, func(d api.TaskDetail) error { return s.mayMove(caller, d, req.Status) })
	})
	vet(s, r, api.TaskRelease, func(ctx context.Context, caller api.Caller, id api.ID) error {
		return s.onTask(ctx, caller, id.ID, mayLiftHold)
	})
	vet(s, r, api.TaskHold, func(ctx context.Context, caller api.Caller, req api.TaskHoldRequest) error {
		if req.Hold == task.NeedsReview {
			return nil
		}
		return s.onTask(ctx, caller, req.ID, mayLiftHold)
	})
	vet(s, r, api.TaskEdit, func(ctx context.Context, caller api.Caller, edit api.TaskEditRequest) error {
		return s.onTask(ctx, caller, edit.ID, func(d api.TaskDetail) error {
			if edit.Checks != nil && slices.ContainsFunc(d.Task.Checks, func(c task.Check) bool { return manual(c) && !slices.Contains(*edit.Checks, c) }) {
				return personsGate(d.Task, "has a manual check, which this would remove")
			}
			return nil
		})
	})
}

// onTask checks the task that an id, or a run's id, names. One that is not found is for the operation to report.
func (s *server) onTask(ctx context.Context, caller api.Caller, id string, check func(api.TaskDetail) error) error {
	if s.engine == nil {
		return nil
	}
	detail, err := s.engine.Backlog.ShowTask(ctx, caller, api.ID{ID: id})
	switch {
	case err == nil:
		return check(detail)
	case fault.Is(err, task.NotFound):
		return nil
	}
	return err
}

func (s *server) mayEnd(caller api.Caller, d api.TaskDetail) error {
	if begun := d.Task.Branch != "" || d.Work.Phase != api.Parked; begun && !s.created(caller, taskKey(d.Task.ID)) {
		return notCreator("task", d.Task.ID)
	}
	return nil
}

func personsGate(t task.Task, why string) error {
	return fault.New(api.NeedsPerson, "task %s %s; only a person can pass that", t.ID, why).WithHint("tell the user, who can see it with `muster task show %s`", t.ID)
}

func manual(c task.Check) bool { return c.Kind() == task.CheckManual }

func mayLiftHold(d api.TaskDetail) error {
	if d.Task.Hold == task.NeedsReview {
		return personsGate(d.Task, "is held for review")
	}
	return nil
}

func (s *server) mayMove(caller api.Caller, d api.TaskDetail, to task.Status) error {
	t := d.Task
	if to == task.Cancelled {
		return s.mayEnd(caller, d)
	}
	settings, err := s.usersSettings(caller)
	if err := cmp.Or(err, mayLiftHold(d)); err != nil {
		return err
	}
	next, _ := settings.Flow.After(t.Status)
	switch owner := settings.Flow.Stage(t.Status).Owner; {
	case to != next.Status || t.Status.Unstarted():
	case to == task.Done:
		if settings.Land == config.LandAsk {
			return personsGate(t, `is ready, and the user's setting is land = "ask"`)
		}
	case owner == task.ByPerson:
		return personsGate(t, "is at the gate "+string(t.Status))
	case t.Status == task.Review && slices.ContainsFunc(t.Checks, manual):
		return personsGate(t, "has a manual check")
	case t.Branch != "":
		return fault.New(api.NeedsPerson, "muster takes task %s through %s, and only a person can skip that", t.ID, t.Status).WithHint("run `muster retry %s`", t.ID)
	}
	return nil
}

// usersSettings leaves out what an untrusted repository asks for.
func (s *server) usersSettings(caller api.Caller) (config.Settings, error) {
	settings, err := s.settings(caller.Env)
	if fault.Is(err, config.Untrusted) {
		settings.Land, err = config.LandAsk, nil
	}
	return settings, err
}

// mayLand allows only the way of landing that the user has set. Pushing comes with pull requests.
func (s *server) mayLand(caller api.Caller, mode config.Land, push bool) error {
	settings, err := s.usersSettings(caller)
	refuse := func(what string, needs config.Land) error {
		return fault.New(api.NeedsPerson, "an agent or a script may %s only if the user has set land = %q, and it is %q", what, needs, settings.Land).
			WithHint("leave the work ready, and tell the user that `muster land` takes it from there")
	}
	switch {
	case err != nil:
		return err
	case mode != "" && mode != config.LandAsk && mode != settings.Land:
		return refuse("land so", mode)
	case push && settings.Land != config.LandPR:
		return refuse("push", config.LandPR)
	}
	return nil
}

// vetLanding holds a guarded caller to what muster would land by itself, as a person's asking overrides that.
func (s *server) vetLanding(ctx context.Context, caller api.Caller, req api.LandRequest) error {
	if s.engine == nil {
		return nil
	}
	if err := s.mayLand(caller, req.Mode, req.Push); err != nil || req.Mode == config.LandAsk {
		return err
	}
	settings, err := s.usersSettings(caller)
	if err != nil {
		return err
	}
	ready, err := s.engine.Backlog.ListTasks(ctx, caller, api.TaskListRequest{Status: task.Ready})
	for _, t := range ready.Tasks {
		if t.Branch == "" || !req.All && !slices.Contains(req.Tasks, t.ID) {
			continue
		}
		reason, err := s.engine.Monitor.KeptForPerson(ctx, t, settings)
		if err != nil {
			return err
		}
		if reason != "" {
			return fault.New(api.NeedsPerson, "task %s is kept for a person: %s", t.ID, reason).WithHint("tell the user, who can see it with `muster task show %s`", t.ID)
		}
	}
	return err
}
