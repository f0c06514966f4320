package accounts

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/store"
	"muster/internal/store/record"
	"muster/roles"
)

// NoteSeat records, once for a task, that its run got less than was asked for.
// It returns the downgrade if it is new.
func (b *Books) NoteSeat(t task.Task, run record.Run) (*record.Downgrade, error) {
	cause := record.OnFallback
	if run.StandsInFor == "" {
		cause = record.Untiered
	}
	if t.Hidden || cause == record.Untiered && (t.Tier == "" || run.Rung != roles.LastRung) {
		return nil, nil
	}
	d, added, err := b.addDowngrade(t, run, cause, "")
	if !added {
		return nil, err
	}
	return &d, err
}

func (b *Books) addDowngrade(t task.Task, run record.Run, cause record.Cause, note string) (_ record.Downgrade, added bool, _ error) {
	d := record.Downgrade{
		Project: b.Project.Name(), Plan: t.Source.Plan, Task: run.Task, Title: t.Title, Run: run.ID, Cause: cause, Note: note,
		Asked:  cmp.Or(roles.Tier(t.Tier), roles.Medium),
		Got:    roles.Binding{Occupant: roles.Occupant{Agent: run.Agent, Model: run.Model}, Tier: run.Tier, Rung: run.Rung},
		Status: record.Open, At: time.Now(),
	}
	added, err := b.Store.AddDowngrade(&d)
	if added {
		link := filepath.Join(b.projects(), b.Project.Key())
		if err := cmp.Or(os.MkdirAll(b.projects(), 0o700), renameio.Symlink(b.Project.Database(), link)); err != nil {
			slog.Warn("other projects will not list this one's downgrades", "error", err)
		}
	}
	return d, added, err
}

// projects is a folder with a link to the database of each of the user's projects that has had a downgrade.
func (b *Books) projects() string { return filepath.Join(filepath.Dir(b.Project.Data()), "downgrades") }

// Flag records a person's doubt about a run. Flagging it again changes the note, and opens it again.
func (b *Books) Flag(ctx context.Context, caller api.Caller, req api.FlagRequest) (api.DowngradeResult, error) {
	run, err := b.run(req.Run)
	if err != nil {
		return api.DowngradeResult{}, err
	}
	t, _ := b.Board.Task(run.Task) // a run outlasts its task
	d, added, err := b.addDowngrade(t, run, record.Flagged, req.Note)
	if err != nil || added {
		return api.DowngradeResult{Downgrade: d}, err
	}
	return b.SetDowngrade(ctx, caller, api.DowngradeChange{ID: d.ID, Status: record.Open, Note: req.Note})
}

// SetDowngrade changes a downgrade's status, priority or note.
func (b *Books) SetDowngrade(_ context.Context, _ api.Caller, req api.DowngradeChange) (api.DowngradeResult, error) {
	d, err := b.ChangeDowngrade(req.ID, func(d *record.Downgrade) {
		d.Status, d.Note, d.Priority = cmp.Or(req.Status, d.Status), cmp.Or(req.Note, d.Note), *cmp.Or(req.Priority, &d.Priority)
	})
	return api.DowngradeResult{Downgrade: d}, err
}

// ChangeDowngrade edits a stored downgrade.
func (b *Books) ChangeDowngrade(id string, change func(*record.Downgrade)) (record.Downgrade, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.Changes.Fire()
	d, err := b.Store.Downgrade(id)
	if err != nil {
		return d, err
	}
	change(&d)
	return d, b.Store.SaveDowngrade(d)
}

// Downgrades lists this project's, another's, or all projects'.
func (b *Books) Downgrades(_ context.Context, caller api.Caller, filter api.DowngradeFilter) (api.Downgrades, error) {
	found, err := b.Store.Downgrades()
	if err == nil && (filter.AllProjects || filter.Project != "") {
		var others []record.Downgrade
		others, err = b.elsewhere()
		found = append(found, others...)
	}
	found = slices.DeleteFunc(found, func(d record.Downgrade) bool {
		return filter.Status != "" && d.Status != filter.Status || filter.Project != "" && d.Project != filter.Project ||
			filter.Plan != "" && !b.isPlan(d.Plan, filter.Plan, caller.Dir)
	})
	slices.SortStableFunc(found, func(a, b record.Downgrade) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), a.At.Compare(b.At))
	})
	return api.Downgrades{Downgrades: found}, err
}

// isPlan takes a plan's path from the caller's folder, or the end of its path.
func (b *Books) isPlan(plan, asked, dir string) bool {
	return strings.HasSuffix("/"+plan, "/"+filepath.Clean(asked)) ||
		plan != "" && slices.Contains([]string{filepath.Clean(asked), filepath.Join(dir, asked)}, filepath.Join(b.Root, plan)) || plan == asked
}

// elsewhere reads the other projects' downgrades, and starts none of their servers.
func (b *Books) elsewhere() (all []record.Downgrade, _ error) {
	links, err := os.ReadDir(b.projects())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, link := range links {
		path, err := filepath.EvalSymlinks(filepath.Join(b.projects(), link.Name()))
		if err != nil || link.Name() == b.Project.Key() {
			continue // a project that is gone takes its downgrades along
		}
		db, err := store.OpenToRead(path)
		if err != nil {
			return nil, err
		}
		theirs, err := db.Downgrades()
		if err := cmp.Or(err, db.Close()); err != nil {
			return nil, fault.New(store.Unreadable, "cannot read %s: %w", path, err).WithHint("run `muster doctor` in that project")
		}
		all = append(all, theirs...)
	}
	return all, nil
}
