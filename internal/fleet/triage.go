package fleet

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/fleet/schedule"
	"muster/internal/work/charter"
	"muster/roles"
)

// Triage turns the inbox into tasks, whether or not the fleet is on, and returns once that is over.
func (f *Fleet) Triage(ctx context.Context, caller api.Caller, options api.Options) (api.Triaged, error) {
	result := api.Triaged{Inbox: filepath.Join(f.engine.Board.Dir(), charter.Inbox), Tasks: []task.Task{}}
	var id string
	_, err := f.steer(ctx, caller, func(now time.Time) error {
		tick := schedule.Tick{Role: roles.Triage}
		if i := slices.IndexFunc(f.state.Ticks, func(t schedule.Tick) bool { return t.Inbox != "" }); i >= 0 {
			tick = f.state.Ticks[i]
		} else {
			inbox, err := f.engine.Board.Doc(charter.Inbox)
			if tick.Inbox = charter.InboxText(inbox); err != nil || tick.Inbox == "" {
				return err
			}
		}
		if id = tick.Task; tick.Running {
			return nil
		}
		var err error
		if options.Base, err = f.engine.Vet(ctx, caller, options); err == nil {
			err = f.begin(context.WithoutCancel(ctx), tick, caller, options, now)
		}
		id = f.state.Of(roles.Triage).LastTask
		return err
	})
	if err != nil || id == "" {
		return result, err
	}
	for req, over := (api.FollowRequest{Cursor: api.Cursor{Tasks: []string{id}}}), false; !over; {
		progress, err := f.engine.Monitor.Follow(ctx, caller, req)
		if err != nil {
			return result, err
		}
		if over = progress.Over; len(progress.Events) > 0 {
			req.After = progress.Events[len(progress.Events)-1].ID
		}
	}
	if _, err := f.Status(ctx, caller, api.None{}); err != nil { // which takes the outcome in
		return result, err
	}
	run, err := f.engine.Monitor.CollectRun(ctx, caller, api.ID{ID: id})
	result.Run, result.Tasks = &run.Run, charter.Proposed(f.survey().all, id)
	return result, err
}
