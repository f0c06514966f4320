package work

import (
	"context"
	"fmt"

	"muster/collect"
	"muster/internal/board/backlog"
	"muster/internal/board/task"
	"muster/internal/store"
	"muster/internal/store/record"
	"muster/internal/work/charter"
)

// takenProposals holds, by run, the commit whose proposals are on the board.
func takenProposals(db *store.Store) store.Documents[string] {
	return store.DocumentsOf[string](db, "proposals")
}

// takeProposals puts on the board what the author proposed with the work that has
// passed the gates. It does so once, however often the task comes up for landing.
func (w *worker) takeProposals(ctx context.Context, changed bool) error {
	run, err := w.runs.author(w.task)
	if err != nil || run.Commit == "" {
		return err
	}
	if changed && w.task.Hidden && charter.IsTick(w.task) {
		// A tick that made a change is a task like any other, for a person to see and land.
		if err := w.update(func(t *task.Task) { t.Hidden, t.Title = false, backlog.Title(run.Role+": "+run.Summary) }); err != nil {
			return err
		}
	}
	proposals, err := collect.Proposed(ctx, w.repo, run.Commit, run.ID)
	if err != nil || !proposals.Substantial() && proposals.Note == "" {
		return err
	}
	taken := takenProposals(w.Store)
	if commit, err := taken.Get(run.ID); err != nil || commit == run.Commit {
		return err
	}
	account, err := charter.Apply(w.Board, charter.Proposal{
		Proposals: proposals, Run: run, From: w.task, Check: w.settings.CheckCommand(), Allow: w.settings.Allow,
	})
	if err != nil {
		return fmt.Errorf("its proposals cannot be stored: %w", err)
	}
	for _, line := range account {
		w.Trail.Tell(record.Event{Type: record.EventProgress, Task: run.Task, Run: run.ID, Role: run.Role}, "%s %s", run.Role, line)
	}
	return taken.Put(run.ID, run.Commit)
}
