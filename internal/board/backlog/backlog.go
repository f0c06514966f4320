// Package backlog serves the operations that read and edit tasks and epics. It starts
// and stops no agent: whatever must, such as cancelling a task, is package fleet's.
package backlog

import (
	"context"
	"slices"
	"strings"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/changes"
	"muster/internal/base/environ"
	"muster/internal/board"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/store"
	"muster/roles"
	"muster/worktree"
)

// Jobs is what a Backlog needs of the work that is under way.
type Jobs interface {
	// WorkOn says what is being done about a task.
	WorkOn(task.Task) api.Work
	// NoticeLandings starts a look for tasks that have landed without muster.
	NoticeLandings()
	// Changed is told of an edit before the call that made it returns.
	Changed()
}

// Backlog is one repository's tasks and epics. It is safe for concurrent use.
type Backlog struct {
	Board    *board.Board
	Store    *store.Store
	Repo     *worktree.Repo
	Changes  *changes.Signal
	Settings func(environ.Env) (config.Settings, error)
	Role     func(name string) (roles.Role, error)
	Jobs     Jobs
}

// SettingsFor are the settings for work on the board, which runs no command and so needs no trust.
func (b *Backlog) SettingsFor(caller api.Caller) (config.Settings, error) {
	settings, err := b.Settings(caller.Env)
	if fault.Is(err, config.Untrusted) {
		return settings, nil
	}
	return settings, err
}

// baseNow is the base for a task made now. It is empty on a detached HEAD, so that its run must say.
func (b *Backlog) baseNow(ctx context.Context, caller api.Caller) (string, error) {
	settings, err := b.SettingsFor(caller)
	if err != nil {
		return "", err
	}
	base, _ := b.DefaultBase(ctx, settings, caller)
	return base, nil
}

// Change edits a task, and warns of any that it leaves stranded.
func (b *Backlog) Change(id string, change func(*task.Task) error) (api.TaskResult, error) {
	t, err := b.Board.Update(id, change)
	b.Jobs.Changed() // at once, so that a wait that follows sees the job move
	return api.TaskResult{Task: t, Warnings: b.stranded(t)}, err
}

// stranded warns of the tasks that follow a cancelled one.
func (b *Backlog) stranded(t task.Task) (warnings []string) {
	if t.Status != task.Cancelled {
		return nil
	}
	all, _ := b.Board.Tasks() // the change itself has succeeded
	for _, other := range all {
		if end, found := DeadEnd(b.Board, other); found && slices.Contains(other.After, t.ID) {
			warnings = append(warnings, end.Reason+"; to do it anyway, run `"+end.Command+"`")
		}
	}
	return warnings
}

// Find takes a task's id, or that of one of its runs.
func (b *Backlog) Find(id string) (task.Task, error) {
	t, err := b.Board.Task(id)
	if run, runErr := b.Store.Run(id); fault.Is(err, task.NotFound) && runErr == nil {
		return b.Board.Task(run.Task)
	}
	return t, err
}

// Named returns the tasks with some ids, each once.
func (b *Backlog) Named(ids []string) (tasks []task.Task, _ error) {
	for _, id := range ids {
		t, err := b.Board.Task(id)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(tasks, func(other task.Task) bool { return other.ID == t.ID }) {
			tasks = append(tasks, t)
		}
	}
	return tasks, nil
}

// DefaultBase is the setting, or else the branch that is checked out where the caller is. A person in a
// task's worktree gets that task's base, as work that landed on its branch might never reach theirs.
func (b *Backlog) DefaultBase(ctx context.Context, settings config.Settings, caller api.Caller) (string, error) {
	if settings.Base != "" {
		return settings.Base, nil
	}
	dir := caller.Dir
	if strings.HasPrefix(dir+"/", b.Board.Dir()+"/") {
		dir = b.Repo.Root
	}
	branch, err := b.Repo.CurrentBranch(ctx, dir)
	if id, ours := strings.CutPrefix(branch, worktree.BranchPrefix); ours && caller.Env.Get("MUSTER_RUN") == "" {
		if t, err := b.Board.Task(id); err == nil && t.Branch == branch {
			return t.Base, nil
		}
	}
	return branch, err
}
