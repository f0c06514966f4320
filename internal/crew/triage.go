package crew

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"muster/internal/api"
	"muster/internal/charter"
	"muster/internal/crew/rota"
	"muster/internal/task"
	"muster/roles"
)

// Triage turns the inbox into tasks, whether or not the fleet is on, and returns once that is over.
func (c *Crew) Triage(ctx context.Context, caller api.Caller, options api.Options) (api.Triaged, error) {
	result := api.Triaged{Inbox: filepath.Join(c.fleet.Board.Dir(), charter.Inbox), Tasks: []task.Task{}}
	var id string
	_, err := c.steer(ctx, caller, func(now time.Time) error {
		tick := rota.Tick{Role: roles.Triage}
		if i := slices.IndexFunc(c.state.Ticks, func(t rota.Tick) bool { return t.Inbox != "" }); i >= 0 {
			tick = c.state.Ticks[i]
		} else {
			inbox, err := c.fleet.Board.Doc(charter.Inbox)
			if tick.Inbox = charter.InboxText(inbox); err != nil || tick.Inbox == "" {
				return err
			}
		}
		if id = tick.Task; tick.Running {
			return nil
		}
		var err error
		if options.Base, err = c.fleet.Vet(ctx, caller, options); err == nil {
			err = c.begin(context.WithoutCancel(ctx), tick, caller, options, now)
		}
		id = c.state.Of(roles.Triage).LastTask
		return err
	})
	if err != nil || id == "" {
		return result, err
	}
	for req, over := (api.FollowRequest{Cursor: api.Cursor{Tasks: []string{id}}}), false; !over; {
		progress, err := c.fleet.Monitor.Follow(ctx, caller, req)
		if err != nil {
			return result, err
		}
		if over = progress.Over; len(progress.Events) > 0 {
			req.After = progress.Events[len(progress.Events)-1].ID
		}
	}
	if _, err := c.Status(ctx, caller, api.None{}); err != nil { // which takes the outcome in
		return result, err
	}
	run, err := c.fleet.Monitor.CollectRun(ctx, caller, api.ID{ID: id})
	result.Run, result.Tasks = &run.Run, charter.Proposed(c.survey().all, id)
	return result, err
}
