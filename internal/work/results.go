package work

import (
	"context"
	"errors"
	"unicode/utf8"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/store/record"
	"muster/worktree"
)

// findRun takes a run's id, or its task's.
func (m Monitor) findRun(id string) (record.Run, error) {
	run, err := m.Store.Run(id)
	if t, taskErr := m.Board.Task(id); err != nil && taskErr == nil {
		if run, authorErr := m.runs.author(t); run.ID != "" || authorErr != nil {
			return run, authorErr
		}
	}
	return run, err
}

// WaitRun returns once a run has ended and its task has come to rest, or the run is blocked.
func (m Monitor) WaitRun(ctx context.Context, caller api.Caller, req api.RunWaitRequest) (api.RunResult, error) {
	run, err := m.findRun(req.Run)
	if err != nil {
		return api.RunResult{}, err
	}
	bounded, cancel := context.WithTimeout(ctx, req.Timeout.Or(api.DefaultRunWait))
	defer cancel()
	err = m.Changes.Until(bounded, func() bool {
		j := m.jobs.get(run.Task)
		if j == nil {
			return true
		}
		j.mu.Lock()
		blocked := !j.patience.IsZero()
		j.mu.Unlock()
		over, _ := m.over(api.FollowRequest{Cursor: api.Cursor{Tasks: []string{run.Task}}})
		return blocked || over
	})
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return api.RunResult{}, err
	}
	result, collectErr := m.CollectRun(ctx, caller, api.ID{ID: run.ID})
	for collectErr == nil && result.Run.ReplacedBy != "" {
		result, collectErr = m.CollectRun(ctx, caller, api.ID{ID: result.Run.ReplacedBy})
	}
	result.TimedOut = err != nil
	return result, collectErr
}

// CollectRun gives a run's verdict as its branch now shows it.
func (m Monitor) CollectRun(ctx context.Context, _ api.Caller, id api.ID) (result api.RunResult, err error) {
	if result.Run, err = m.findRun(id.ID); err != nil {
		return result, err
	}
	// While its agent works, a result may yet be overtaken by more commits.
	if result.Run.Outcome.Final() {
		if result.Run, err = verdict(ctx, m.Repo, result.Run); err != nil {
			return result, err
		}
	}
	if t, err := m.Board.Task(result.Run.Task); err == nil {
		result.Task, result.Work = t, m.WorkOn(t)
	}
	return result, nil
}

// MarkSeen records that a person has looked at a finished run.
func (m Monitor) MarkSeen(_ context.Context, _ api.Caller, id api.ID) (api.None, error) {
	var err error
	m.scheduler.between(func() {
		var run record.Run
		if run, err = m.findRun(id.ID); err != nil || run.Seen || !run.Outcome.Final() {
			return
		}
		j := m.jobs.get(run.Task)
		if j == nil || j.hasWorker() {
			return
		}
		run.Seen = true
		err = m.Store.SaveRun(run)
		j.mu.Lock()
		j.run = nil
		j.mu.Unlock()
	})
	return api.None{}, err
}

// MaxPatch is the most of a diff that is shown, in bytes.
const MaxPatch = 16 << 20

// NoBranch means that a task has not been worked on.
const NoBranch fault.Code = "task_has_no_branch"

// Diff is a task's change from its start, with what is not yet committed.
func (m Monitor) Diff(ctx context.Context, _ api.Caller, req api.DiffRequest) (diff api.Diff, err error) {
	t, err := m.Backlog.Find(req.ID)
	if err != nil {
		return diff, err
	}
	if t.Branch == "" {
		return diff, fault.New(NoBranch, "task %s has not been worked on", t.ID).WithHint("start it with `muster run --task %s`", t.ID)
	}
	change := worktree.Range{Start: t.Start, Tip: t.Branch, Live: m.trees.of(t).Path}
	if req.StatOnly {
		files, err := m.Repo.Stat(ctx, change)
		return api.Diff{Task: t.ID, Files: fileStats(files)}, err
	}
	whole, err := m.Repo.Diff(ctx, change, MaxPatch)
	diff = api.Diff{Task: t.ID, Files: fileStats(whole.Files), Patch: whole.Patch, Truncated: whole.Truncated}
	if !utf8.ValidString(whole.Patch) {
		diff.PatchBytes = []byte(whole.Patch)
	}
	return diff, err
}

func fileStats(files []worktree.FileStat) []api.FileStat {
	if files == nil {
		return nil
	}
	stats := make([]api.FileStat, len(files))
	for i, file := range files {
		stats[i] = api.FileStat(file)
	}
	return stats
}
