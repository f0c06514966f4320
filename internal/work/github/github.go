// Package github opens pull requests and looks at them, through the user's own gh.
// Each call is bounded, and none asks a question.
package github

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"os/exec"
	"strings"
	"time"

	"muster/fault"
	"muster/internal/base/environ"
	"muster/internal/site/shell"
	"muster/panes"
)

// Failed means that gh is missing, or refused.
const Failed fault.Code = "pull_request_failed"

const (
	callBound = time.Minute
	// maxBody is below GitHub's limit of 65,536 characters.
	maxBody = 60_000
)

// CLI is gh, as run in a checkout with someone's environment.
type CLI struct {
	Dir string
	Env environ.Env
}

// Draft is a pull request to open.
type Draft struct{ Head, Base, Title, Body string }

// PullRequest is one as GitHub has it.
type PullRequest struct {
	URL         string `json:"url"`
	State       string `json:"state"`
	Head        string `json:"headRefOid"`
	MergeCommit struct {
		OID string `json:"oid"`
	} `json:"mergeCommit"`
}

// Merged reports whether it has been merged.
func (pr PullRequest) Merged() bool { return pr.State == "MERGED" }

// Ended reports whether it has been merged or closed.
func (pr PullRequest) Ended() bool { return pr.Merged() || pr.State == "CLOSED" }

// Find returns the path of gh.
func Find(env environ.Env) (string, error) {
	path, err := panes.LookPath("gh", "/", env)
	if err != nil {
		return "", fault.New(Failed, "a pull request needs GitHub's CLI, gh, which is not on PATH").
			WithHint("install it and run `gh auth login`, or land by merge")
	}
	return path, nil
}

// Create opens a pull request, or finds the branch's open one, and returns its URL.
func (c CLI) Create(ctx context.Context, d Draft) (string, error) {
	body := strings.ToValidUTF8(d.Body[:min(len(d.Body), maxBody)], "")
	printed, err := c.run(ctx, body, "pr", "create", "--head", d.Head, "--base", d.Base, "--title", d.Title, "--body-file", "-")
	if err == nil {
		return shell.LastLines(printed, 1), nil
	}
	// It exists already if the last server died just after asking for it.
	if existing, viewErr := c.view(ctx, d.Head); viewErr == nil && existing.State == "OPEN" {
		return existing.URL, nil
	}
	return "", err
}

// LookUp returns a pull request. One that cannot be seen counts as open.
func (c CLI) LookUp(ctx context.Context, url string) PullRequest {
	pr, err := c.view(ctx, url)
	if err != nil {
		slog.Warn("cannot look at a pull request", "url", url, "error", err)
	}
	return pr
}

func (c CLI) view(ctx context.Context, name string) (pr PullRequest, _ error) {
	if strings.HasPrefix(name, "-") {
		return pr, fault.New(Failed, "%q is not a pull request", name)
	}
	printed, err := c.run(ctx, "", "pr", "view", name, "--json", "url,state,mergeCommit,headRefOid")
	if err != nil {
		return pr, err
	}
	err = json.Unmarshal([]byte(printed), &pr)
	return pr, err
}

func (c CLI) run(ctx context.Context, input string, args ...string) (string, error) {
	path, err := Find(c.Env)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, callBound)
	defer cancel()
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = c.Dir, c.Env.With("GH_PROMPT_DISABLED=1", "NO_COLOR=1"), callBound
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
	printed, err := cmd.Output()
	if err != nil {
		return "", fault.New(Failed, "`gh %s %s` failed (%w): %s", args[0], args[1], err, shell.LastLines(strings.TrimSpace(complaint.String()), 5)).
			WithHint("see `gh auth status`")
	}
	return strings.TrimSpace(string(printed)), nil
}
