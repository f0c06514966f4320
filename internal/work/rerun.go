package work

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/store/record"
)

// Rerun starts a copy of a downgrade's task, at the tier that it should have had.
func (e *Engine) Rerun(ctx context.Context, caller api.Caller, req api.RerunRequest) (api.Cursor, error) {
	d, err := e.Store.Downgrade(req.ID)
	if err != nil {
		return api.Cursor{}, err
	}
	old, err := e.Board.Task(d.Task)
	if err != nil {
		return api.Cursor{}, err
	}
	again := old.Clone()
	again.Status, again.Hold, again.Created, again.Source, again.Wave = "", "", time.Time{}, task.Source{}, 0
	again.Agent, again.Model, again.Branch, again.Start, again.Landed, again.PR = "", "", "", "", "", ""
	again.Call, again.Tier = "", string(cmp.Or(req.Tier, d.Asked))
	earlier := "That attempt is on the branch " + old.Branch + ", which you may read; yours takes its place."
	if old.Landed != "" {
		earlier = "That work landed as " + short(old.Landed) + ". Hold it to the task, mend what falls short, and finish with `nothing` if nothing does."
	}
	again.Notes = strings.TrimSpace(fmt.Sprintf("%s\n\nThis does task %s again, as %s may not have been up to it. %s %s", old.Notes, old.ID, d.Got, earlier, d.Note))
	added, err := e.Board.Add(again)
	if err != nil {
		return api.Cursor{}, err
	}
	cursor, err := e.Start(ctx, caller, api.WorkRequest{Tasks: []string{added[0].ID}, Options: req.Options})
	if err != nil {
		return cursor, cmp.Or(e.Board.Remove(added[0].ID), err)
	}
	_, err = e.Books.ChangeDowngrade(d.ID, func(d *record.Downgrade) { d.Status, d.Rerun = record.Requeued, added[0].ID })
	return cursor, err
}
