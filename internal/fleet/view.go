package fleet

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"unicode/utf8"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/config"
	"muster/internal/record"
	"muster/internal/task"
	"muster/worktree"
)

// MaxPatch is the most of a diff that is shown, in bytes.
const MaxPatch = 16 << 20

// NoBranch means that a task has not been worked on.
const NoBranch fault.Code = "task_has_no_branch"

// work says what is being done about a task, and what a person can do.
func (f *Fleet) work(t task.Task) api.Work {
	view := api.Work{Task: t.ID, Title: t.Title, Status: t.Status, Hold: t.Hold, Phase: api.Parked}
	j := f.job(t.ID)
	var o order
	if j != nil && !t.Status.Closed() {
		j.mu.Lock()
		o, view.Run = j.order, j.run
		j.mu.Unlock()
		view.Phase, view.Note, view.Unchecked = o.Phase, o.Note, t.Status == task.Ready && !o.Checked
		view.Gate, view.Halted = o.Gate != nil, o.Halted
	}
	if view.Run == nil {
		view.Run = f.rememberAuthor(j, t)
	}
	if view.Run != nil && view.Run.ID == "" {
		view.Run = nil
	}
	if t.Hold != "" {
		view.Note = cmp.Or(t.HoldReason, view.Note)
	}
	if end, found := f.deadEnd(t); found {
		view.Note = cmp.Or(view.Note, end.Reason)
	}
	view.Next = f.nextSteps(t, view, j)
	return view
}

func (f *Fleet) deadEnd(t task.Task) (task.DeadEnd, bool) {
	return t.DeadEnd(func(id string) task.Status {
		before, err := f.Board.Task(id)
		if err != nil && !fault.Is(err, task.NotFound) {
			return task.Planned // its file can yet be mended
		}
		return before.Status
	})
}

// rememberAuthor looks up the author's run once, as live views ask at every change.
func (f *Fleet) rememberAuthor(j *job, t task.Task) *record.Run {
	if j != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.run != nil {
			return j.run
		}
	}
	run, err := f.authorRun(t)
	if err != nil {
		slog.Error("cannot read a task's runs", "task", t.ID, "error", err)
		return nil
	}
	if j != nil {
		j.run = &run
	}
	return &run
}

func (f *Fleet) nextSteps(t task.Task, view api.Work, j *job) []string {
	commands := func(formats ...string) (lines []string) {
		for _, format := range formats {
			lines = append(lines, "muster "+fmt.Sprintf(format, t.ID))
		}
		return lines
	}
	if end, found := f.deadEnd(t); found && t.Hold == "" {
		return []string{end.Command, "muster task move " + t.ID + " cancelled"}
	}
	switch {
	case view.Phase == api.Working && view.Run != nil && !view.Run.Until.IsZero():
		return []string{"muster report", "muster cancel " + view.Run.ID}
	case view.Phase == api.Working && view.Run != nil && view.Run.Outcome == record.Blocked:
		return []string{"muster attach " + view.Run.Name, "muster wait " + view.Run.ID}
	case view.Phase == api.Working && view.Run != nil:
		return []string{"muster wait " + view.Run.ID, "muster attach " + view.Run.Name + " --watch"}
	case view.Phase != api.Parked, t.Status.Closed(), t.PR != "" && t.Hold == "":
		return nil
	case t.Hold == task.Question, t.Hold == task.Refused && t.Branch != "":
		return commands("retry %s --message TEXT", "discard %s")
	case t.Hold != "" && t.Status == task.Ready:
		return commands("land %s")
	case t.Hold == task.Failed:
		return commands("retry %s", "diff %s", "discard %s")
	case t.Hold != "":
		return commands("task release %s")
	case t.Status == task.Ready:
		return commands("diff %s", "land %s")
	}
	var settings config.Settings
	if j != nil {
		settings, _, _ = j.currentBatch().settings(f.Settings)
	}
	if next, ok := settings.Flow.After(t.Status); ok && settings.Flow.Stage(t.Status).Owner == task.ByPerson {
		return commands("task move %s " + string(next.Status))
	}
	return commands("run --task %s")
}

// Diff is a task's change from its start, with what is not yet committed.
func (f *Fleet) Diff(ctx context.Context, _ api.Caller, req api.DiffRequest) (diff api.Diff, err error) {
	t, err := f.findTask(req.ID)
	if err != nil {
		return diff, err
	}
	if t.Branch == "" {
		return diff, fault.New(NoBranch, "task %s has not been worked on", t.ID).WithHint("start it with `muster run --task %s`", t.ID)
	}
	change := worktree.Range{Start: t.Start, Tip: t.Branch, Live: f.treeOf(t).Path}
	if req.StatOnly {
		files, err := f.Repo.Stat(ctx, change)
		return api.Diff{Task: t.ID, Files: files}, err
	}
	whole, err := f.Repo.Diff(ctx, change, MaxPatch)
	diff = api.Diff{Task: t.ID, Files: whole.Files, Patch: whole.Patch, Truncated: whole.Truncated}
	if !utf8.ValidString(whole.Patch) {
		diff.PatchBytes = []byte(whole.Patch)
	}
	return diff, err
}
