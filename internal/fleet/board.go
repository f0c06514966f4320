package fleet

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"muster/internal/api"
	"muster/internal/board"
	"muster/internal/board/backlog"
	"muster/internal/work/charter"
	"muster/worktree"
)

// FileTask puts a task on the board for a role, and wakes the role.
func (f *Fleet) FileTask(ctx context.Context, caller api.Caller, req api.FileTaskRequest) (result api.FiledTask, _ error) {
	view, err := f.steer(ctx, caller, func(time.Time) error {
		_, noRole := f.policy.role(req.Role)
		t, err := backlog.FromText(req.Text)
		if err := cmp.Or(noRole, err); err != nil {
			return err
		}
		t.Role = req.Role
		added, err := f.engine.Backlog.AddTask(ctx, caller, t)
		if result.Task = added.Task; err == nil {
			f.state.Of(req.Role).Wake()
		}
		return err
	})
	result.Fleet = view.State
	return result, err
}

// InitBoard stores a project's brief, inbox and first task, each only if it has none.
func (f *Fleet) InitBoard(_ context.Context, _ api.Caller, req api.BoardInitRequest) (done api.BoardInitialised, _ error) {
	err := f.engine.Board.Batch(func(tx *board.Tx) error {
		done = api.BoardInitialised{}
		for _, doc := range []struct{ name, text string }{{charter.Brief, strings.TrimSpace(req.Brief)}, {charter.Inbox, strings.TrimSpace(charter.EmptyInbox)}} {
			path := filepath.Join(worktree.BoardDir, doc.name)
			if old, err := tx.Doc(doc.name); err != nil || old != "" {
				done.Kept = append(done.Kept, path)
				if doc.name == charter.Brief && doc.text != "" && doc.text != strings.TrimSpace(old) {
					done.Warnings = append(done.Warnings, "the project has a brief already, so the new one was not stored; add it to "+path+
						", or ask for it with `muster prompt TEXT`")
				}
			} else if doc.text != "" {
				if err := tx.SetDoc(doc.name, doc.text+"\n"); err != nil {
					return err
				}
				done.Created = append(done.Created, path)
			}
		}
		all, err := tx.Tasks()
		if err != nil || req.First == nil || charter.FirstOf(all) != nil {
			return err
		}
		req.First.Source = charter.First()
		first, err := tx.Add(*req.First)
		done.First = &first
		return err
	})
	return done, err
}
