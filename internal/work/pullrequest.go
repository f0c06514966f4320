package work

import (
	"cmp"
	"context"
	"strings"

	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/internal/work/github"
	"muster/worktree"
)

// push sends the task's branch, without its results, to the base's remote.
func (w *worker) push(ctx context.Context) error {
	w.doing("pushing %s", w.task.Branch)
	upstream, err := w.repo.Upstream(ctx, w.task.Base)
	if err != nil {
		return err
	}
	if _, err := w.repo.StripResults(ctx, w.trees.of(w.task)); err != nil {
		return err
	}
	if err := w.sign(ctx); err != nil {
		return err
	}
	tip, err := w.repo.Resolve(ctx, w.task.Branch)
	if err != nil {
		return err
	}
	if err := w.repo.Push(ctx, tip, worktree.RemoteBranch{Remote: upstream.Remote, Branch: w.task.Branch}); err != nil {
		return err
	}
	w.tell(record.EventProgress, "pushed %s to %s", w.task.Branch, upstream.Remote)
	return nil
}

// openPullRequest leaves the task ready, with its worktree and pane, until the request is merged.
func (w *worker) openPullRequest(ctx context.Context) error {
	if _, err := github.Find(w.batch.env); err != nil {
		return err // before anything leaves this machine
	}
	if err := w.push(ctx); err != nil {
		return err
	}
	if w.task.PR == "" {
		url, err := w.createPullRequest(ctx)
		if err != nil {
			return err
		}
		if err := w.update(func(t *task.Task) { t.PR = url }); err != nil {
			return err
		}
	}
	w.tell(record.EventReady, "its pull request is open: %s", w.task.PR)
	w.scheduler.lookAgainLater()
	return pause{note: "its pull request is open: " + w.task.PR}
}

func (w *worker) createPullRequest(ctx context.Context) (string, error) {
	upstream, err := w.repo.Upstream(ctx, w.task.Base)
	if err != nil {
		return "", err
	}
	run, err := w.runs.author(w.task)
	if err != nil {
		return "", err
	}
	return github.CLI{Dir: w.Repo.Root, Env: w.batch.env}.Create(ctx, github.Draft{
		Head: w.task.Branch, Base: upstream.Branch, Title: w.task.Title, Body: strings.TrimSpace(run.Summary + "\n\n" + run.Body),
	})
}

// pullRequestOutcome returns the commit that the task's pull request was merged as, or "" while
// it is open. If it ended without all of the branch's work, the task goes to a person.
func (w *worker) pullRequestOutcome(ctx context.Context) (string, error) {
	url := w.task.PR
	pr := github.CLI{Dir: w.Repo.Root, Env: w.batch.env}.LookUp(ctx, url)
	if !pr.Ended() {
		return "", nil
	}
	problem := "was closed without being merged"
	if pr.Merged() {
		// A head that is not here was pushed by someone else, on top of ours.
		head, _ := w.repo.Tip(ctx, cmp.Or(pr.Head, w.task.Branch))
		if contains, _ := w.repo.IsAncestor(ctx, w.task.Branch, head); head == "" || contains {
			return pr.MergeCommit.OID, nil
		}
		if later, err := w.repo.CodeChanged(ctx, head, w.task.Branch); err != nil || !later {
			return pr.MergeCommit.OID, err
		}
		problem = "was merged without its latest commits"
	}
	if err := w.update(func(t *task.Task) { t.PR = "" }); err != nil {
		return "", err
	}
	return "", held(task.NeedsReview, "its pull request %s %s; land it again, or discard it", url, problem)
}
