package fleet

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/backlog"
	"muster/internal/board/task"
	"muster/internal/fleet/schedule"
	"muster/internal/store/record"
	"muster/internal/work/charter"
	"muster/roles"
	"muster/worktree"
)

// hiddenTask is the task of a tick that has none of its own.
func (f *Fleet) hiddenTask(tick schedule.Tick, now time.Time) (t task.Task, err error) {
	role, err := f.policy.role(tick.Role)
	if err != nil {
		return t, err
	}
	switch request := f.state.Request(tick.Request); {
	case request != nil:
		t, err = backlog.FromText(request.Text)
		t.Description = request.Text
		for _, path := range request.Attach {
			t.Description += "\n\nAttached: `" + worktree.BriefDir + "/" + filepath.Base(path) + "`"
		}
	case tick.Inbox != "":
		t = task.Task{Title: "Triage the inbox", Description: "The owner's notes:\n\n" + roles.Quote(tick.Inbox)}
	case role.Advises:
		t = task.Task{Title: "A routine " + role.Name + " tick", Description: "Do what your role describes. Finding nothing to propose is a good result."}
	default:
		t = task.Task{Title: "A routine " + role.Name + " tick", Description: "Make one change: the most valuable " +
			"one within your role, small enough to review in a few minutes, and plainly an improvement. If nothing is worth a reviewer's time, " +
			"change nothing and finish with `nothing`, which is a good result."}
	}
	if tick.Role == roles.Telemetry {
		t.Description += "\n\n" + f.digest(now)
	}
	t.Role, t.Hidden, t.Source = tick.Role, true, charter.Tick(cmp.Or(tick.Request, tick.Role+"/"+now.Format(time.RFC3339Nano)))
	return t, err
}

// begin starts or resumes a tick. A failure to start counts as its role's error.
func (f *Fleet) begin(ctx context.Context, tick schedule.Tick, caller api.Caller, options api.Options, now time.Time) error {
	t, err := f.claim(tick, options, now)
	if err != nil {
		f.alarm(tick.Role, f.state.Stumble(tick.Role, err.Error(), f.policy.Rules, now))
		return err
	}
	tick.Task = t.ID
	f.state.Begin(tick, now)
	if err = f.save(); err == nil {
		err = f.start(ctx, t, caller, options)
	}
	if err != nil {
		f.engine.Trail.Tell(record.Event{Type: record.EventWarning, Task: t.ID, Role: tick.Role}, "%s cannot start: %v", tick.Role, err)
		f.settle(t, schedule.Errored, fmt.Sprintf("%s cannot start: %v", t.ID, err), now)
	}
	return err
}

// claim returns a tick's task, as the board has it once it is fit to start.
func (f *Fleet) claim(tick schedule.Tick, options api.Options, now time.Time) (task.Task, error) {
	s := f.survey()
	if tick.Task == "" {
		t, err := f.hiddenTask(tick, now)
		if err != nil {
			return t, err
		}
		// A crash before its tick was stored leaves a task unclaimed, and spent ones would fill the board.
		for _, old := range s.all {
			unclaimed := old.Status == task.Planned && old.Branch == "" && f.state.Tick(old.ID) == nil
			spent := old.Status.Closed() && old.ID == f.state.Of(tick.Role).LastTask && f.state.Tick(old.ID) == nil && len(charter.Proposed(s.all, old.ID)) == 0
			if old.Hidden && charter.IsTick(old) && (unclaimed || spent && tick.Request == "" && old.Title == t.Title) {
				_, _ = f.engine.RemoveTask(context.Background(), f.caller(), api.ID{ID: old.ID}) // it does no harm if it has to stay
			}
		}
		added, err := f.engine.Board.Add(t)
		if err != nil {
			return t, err
		}
		tick.Task = added[0].ID
	}
	return f.engine.Board.Update(tick.Task, func(t *task.Task) error {
		if t.Branch != "" {
			return nil
		}
		t.Role, t.Base = tick.Role, cmp.Or(t.Base, options.Base)
		return nil
	})
}

func (f *Fleet) start(ctx context.Context, t task.Task, caller api.Caller, options api.Options) (err error) {
	options.Base, options.Parallel, options.Land = "", 1, cmp.Or(options.Land, f.landing())
	if t.Agent != "" {
		options.Agent, options.Model = "", ""
	}
	if t.Tier != "" {
		options.Tier = ""
	}
	options.Account = "fleet/" + f.state.Spell.Started.Format(time.RFC3339Nano) // so that all of its ticks spend one budget
	if t.Hold != "" {
		_, err = f.engine.Retry(ctx, caller, api.RetryRequest{Task: t.ID, Options: options})
	} else {
		_, err = f.engine.Start(ctx, caller, api.WorkRequest{Tasks: []string{t.ID}, Options: options})
	}
	return err
}

// takeOutcomes settles the ticks that have come to rest, and reports whether any had.
func (f *Fleet) takeOutcomes(s survey, now time.Time) (settled bool) {
	if s.err != nil {
		return false
	}
	for _, tick := range slices.Clone(f.state.Ticks) {
		t := s.byID[tick.Task]
		switch {
		case t == nil:
			f.state.Drop(tick.Task)
		case !t.Status.Closed() && s.taken(t.ID) && !f.stranded(s, *t):
			f.state.Tick(t.ID).Running = true // a person may have taken it up again
		case !t.Status.Closed() && t.Status != s.work[t.ID].Status && s.work[t.ID].Task != "":
			// It moved during the survey, and the next look will tell.
		default:
			outcome, account := f.outcome(s, *t)
			if tick.Running || outcome != schedule.Errored && outcome != schedule.Interrupted {
				f.settle(*t, outcome, t.ID+" "+account, now)
				settled = true
			}
		}
	}
	return settled
}

// stranded reports whether a finished task only waits to land after one that waits for a person.
// It lands by itself afterwards, and must not hold a slot until then.
func (f *Fleet) stranded(s survey, t task.Task) bool {
	return t.Status == task.Ready && s.work[t.ID].Phase == api.Queued && !f.engine.Monitor.Moving(t.ID)
}

// outcome judges a task that is at rest.
func (f *Fleet) outcome(s survey, t task.Task) (schedule.Outcome, string) {
	filed := len(charter.Proposed(s.all, t.ID))
	switch {
	case t.Status == task.Done && t.Landed != "":
		return schedule.Changed, "landed"
	case t.Status == task.Done && filed > 0:
		return schedule.Proposed, "filed " + english.Plural(filed, "task", "")
	case t.Status == task.Done:
		if denied := f.denied(t); len(denied) > 0 {
			return schedule.Denied, "was denied " + record.NameDenied(denied)
		}
		return schedule.Idle, "had nothing to change"
	case t.Status == task.Cancelled, t.Status == task.Icebox:
		return schedule.Deferred, "was given up"
	case t.Hold == task.Failed:
		return f.failure(t), "failed: " + t.HoldReason
	case t.Status == task.Ready && s.work[t.ID].Halted == "":
		return schedule.Changed, "is ready"
	case t.Hold != "":
		return schedule.Deferred, "is held (" + string(t.Hold) + ")"
	case s.work[t.ID].Gate:
		return schedule.Changed, "waits at a person's gate"
	}
	return schedule.Interrupted, "was stopped"
}

// denied lists the commands that a task's runs say they were not allowed to run.
func (f *Fleet) denied(t task.Task) (commands []string) {
	runs, _ := f.engine.Store.RunsOf(t.ID) // the runs have warned of them too
	for _, run := range runs {
		commands = append(commands, run.Denied...)
	}
	return commands
}

// failure tells a breakdown, which is worth another try, from work that was not good enough.
func (f *Fleet) failure(t task.Task) schedule.Outcome {
	runs, err := f.engine.Store.RunsOf(t.ID)
	if err != nil || len(runs) == 0 {
		return schedule.Errored
	}
	switch slices.MaxFunc(runs, func(a, b record.Run) int { return a.Ended.Compare(b.Ended) }).Outcome {
	case record.Errored:
		return schedule.Errored
	case record.Cancelled:
		return schedule.Deferred
	}
	return schedule.Failed
}

func (f *Fleet) settle(t task.Task, outcome schedule.Outcome, account string, now time.Time) {
	tick := *f.state.Tick(t.ID)
	if tick.Inbox != "" && outcome == schedule.Proposed {
		if err := charter.ClearInbox(f.engine.Board, tick.Inbox); err != nil {
			f.tell(record.EventWarning, tick.Role, "the inbox has become tasks, but cannot be emptied: %v", err)
			f.state.Triaged = tick.Inbox
		}
	}
	f.state.Of(tick.Role).Denied = f.denied(t)
	f.alarm(tick.Role, f.state.Settle(t.ID, outcome, account, f.policy.Rules, now))
	if f.state.Tick(t.ID) != nil {
		return
	}
	if tick.Inbox != "" && outcome != schedule.Proposed {
		f.state.Triaged = tick.Inbox
	}
	if t.Status.Closed() {
		return
	}
	// The fleet has let go of it, so a person must be able to see it.
	if _, err := f.engine.Board.Update(t.ID, func(t *task.Task) error {
		if t.Hidden = false; outcome == schedule.Errored && t.Hold == "" {
			t.Hold, t.HoldReason = task.Failed, account
		}
		return nil
	}); err != nil && !fault.Is(err, task.NotFound) {
		slog.Error("cannot show a task", "task", t.ID, "error", err)
	}
}

func (f *Fleet) alarm(role string, raised bool) {
	if standing := f.state.Of(role); raised {
		f.tell(record.EventNeedsPerson, role, "%s is %s; the last: %s", role, standing.Pause.Describe(time.Now()), standing.Last)
	}
}
