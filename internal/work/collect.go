package work

import (
	"context"
	"os"
	"slices"

	"muster/collect"
	"muster/internal/project"
	"muster/internal/store"
	"muster/internal/store/record"
	"muster/roles"
	"muster/worktree"
)

// readResult reads the result of a run's latest turn from its branch, and puts it in the run if it counts.
func readResult(ctx context.Context, repo *worktree.Repo, run *record.Run, needsVerdict bool) (collect.Report, error) {
	report, err := collect.Read(ctx, repo, collect.Want{
		Run: run.ID, Turn: run.Turn, Branch: run.Branch, Start: run.Start, Worktree: run.Worktree, NeedsVerdict: needsVerdict,
	})
	if report.Reason == collect.NoChanges && run.Role == roles.Fixer {
		report.Reason = "" // one side may already hold all that the other wanted
	}
	if err != nil || report.Reason != "" {
		return report, err
	}
	result := report.Result
	run.Outcome, run.Reason, run.Detail, run.Hint = record.Outcome(result.Status), "", "", ""
	run.Commit, run.Summary, run.Body = report.Commit, result.Summary, result.Body
	run.Verdict, run.Denied = string(result.Verdict), result.Denied
	if len(run.Denied) > 0 {
		run.Hint = record.DeniedRemedy
	}
	return report, nil
}

// CollectAlone gives a run's verdict while no server is running.
func CollectAlone(ctx context.Context, p project.Project, id string) (record.Run, error) {
	if err := os.MkdirAll(p.State, 0o700); err != nil {
		return record.Run{}, err
	}
	db, err := store.Open(p.Database())
	if err != nil {
		return record.Run{}, err
	}
	defer db.Close()
	run, err := db.Run(id)
	if runs, _ := db.RunsOf(id); err != nil && len(runs) > 0 {
		author := runs[0].Role // a task's first run is its author's
		runs = slices.DeleteFunc(runs, func(r record.Run) bool { return r.Role != author })
		run, err = runs[len(runs)-1], nil
	}
	if err != nil {
		return run, err
	}
	repo, err := worktree.Open(ctx, p.GitDir)
	if err != nil {
		return run, err
	}
	return verdict(ctx, repo, run)
}

// verdict returns a stored run as its branch now shows it. An agent may have
// committed its result after muster stopped waiting, or while no server ran.
func verdict(ctx context.Context, repo *worktree.Repo, run record.Run) (record.Run, error) {
	if reported(run.Outcome) || run.Turn == 0 {
		return run, nil
	}
	_, err := readResult(ctx, repo, &run, run.Role == roles.Reviewer)
	return run, err
}
