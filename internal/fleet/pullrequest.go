package fleet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"os/exec"
	"strings"

	"muster/fault"
	"muster/internal/environ"
	"muster/internal/record"
	"muster/internal/task"
	"muster/panes"
	"muster/worktree"
)

// PullRequestFailed means that gh is missing, or refused.
const PullRequestFailed fault.Code = "pull_request_failed"

// maxPullRequestBody is below GitHub's limit of 65,536 characters.
const maxPullRequestBody = 60_000

// push sends the task's branch, without its results, to the base's remote.
func (w *worker) push(ctx context.Context) error {
	w.doing("pushing %s", w.task.Branch)
	upstream, err := w.repo.Upstream(ctx, w.task.Base)
	if err != nil {
		return err
	}
	tip, err := w.repo.StripResults(ctx, w.treeOf(w.task))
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
	if _, err := findGH(w.batch.env); err != nil {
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
	run, err := w.authorRun(w.task)
	if err != nil {
		return "", err
	}
	body := strings.TrimSpace(run.Summary + "\n\n" + run.Body)
	body = strings.ToValidUTF8(body[:min(len(body), maxPullRequestBody)], "")
	printed, err := w.gh(ctx, w.batch.env, body,
		"pr", "create", "--head", w.task.Branch, "--base", upstream.Branch, "--title", w.task.Title, "--body-file", "-")
	if err == nil {
		return lastLines(printed, 1), nil
	}
	// It exists already if the last server died just after asking for it.
	if existing, viewErr := w.viewPullRequest(ctx, w.task.Branch, w.batch.env); viewErr == nil && existing.State == "OPEN" {
		return existing.URL, nil
	}
	return "", err
}

type pullRequest struct {
	URL         string `json:"url"`
	State       string `json:"state"`
	Head        string `json:"headRefOid"`
	MergeCommit struct {
		OID string `json:"oid"`
	} `json:"mergeCommit"`
}

func (f *Fleet) viewPullRequest(ctx context.Context, name string, env environ.Env) (pr pullRequest, _ error) {
	if strings.HasPrefix(name, "-") {
		return pr, fault.New(PullRequestFailed, "%q is not a pull request", name)
	}
	printed, err := f.gh(ctx, env, "", "pr", "view", name, "--json", "url,state,mergeCommit,headRefOid")
	if err != nil {
		return pr, err
	}
	err = json.Unmarshal([]byte(printed), &pr)
	return pr, err
}

// lookUp returns a pull request. One that cannot be seen counts as open.
func (f *Fleet) lookUp(ctx context.Context, url string, env environ.Env) pullRequest {
	pr, err := f.viewPullRequest(ctx, url, env)
	if err != nil {
		slog.Warn("cannot look at a pull request", "url", url, "error", err)
	}
	return pr
}

func (pr pullRequest) ended() bool { return pr.State == "MERGED" || pr.State == "CLOSED" }

// pullRequestOutcome returns the commit that the task's pull request was merged as, or "" while
// it is open. If it ended without all of the branch's work, the task goes to a person.
func (w *worker) pullRequestOutcome(ctx context.Context) (string, error) {
	url := w.task.PR
	pr := w.lookUp(ctx, url, w.batch.env)
	if !pr.ended() {
		return "", nil
	}
	problem := "was closed without being merged"
	if pr.State == "MERGED" {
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

func findGH(env environ.Env) (string, error) {
	path, err := panes.LookPath("gh", "/", env)
	if err != nil {
		return "", fault.New(PullRequestFailed, "a pull request needs GitHub's CLI, gh, which is not on PATH").
			WithHint("install it and run `gh auth login`, or land by merge")
	}
	return path, nil
}

func (f *Fleet) gh(ctx context.Context, env environ.Env, input string, args ...string) (string, error) {
	path, err := findGH(env)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, remoteBound)
	defer cancel()
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = f.Repo.Root, env.With("GH_PROMPT_DISABLED=1", "NO_COLOR=1"), remoteBound
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
	printed, err := cmd.Output()
	if err != nil {
		return "", fault.New(PullRequestFailed, "`gh %s %s` failed (%w): %s", args[0], args[1], err, lastLines(strings.TrimSpace(complaint.String()), 5)).
			WithHint("see `gh auth status`")
	}
	return strings.TrimSpace(string(printed)), nil
}
