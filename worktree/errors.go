package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"unicode"

	"muster/fault"
)

// Codes of this package's errors.
const (
	NotARepository  fault.Code = "not_a_repository"
	NoCommits       fault.Code = "no_commits"
	NoGitIdentity   fault.Code = "no_git_identity"
	GitMissing      fault.Code = "git_missing"
	GitTooOld       fault.Code = "git_too_old"
	GitFailed       fault.Code = "git_failed"
	GitLocked       fault.Code = "git_locked"
	FilterFailed    fault.Code = "git_filter_failed"
	DiskFull        fault.Code = fault.DiskFull
	DetachedHead    fault.Code = "detached_head"
	UnknownRevision fault.Code = "unknown_revision"
	InvalidName     fault.Code = "invalid_name"
	RefMoved        fault.Code = "ref_moved"
	Conflict        fault.Code = "merge_conflict"
	BaseMoved       fault.Code = "base_moved"
	BaseBusy        fault.Code = "base_busy"
	EditsInTheWay   fault.Code = "edits_in_the_way"
	Uncommitted     fault.Code = "uncommitted"
	UnsavedCommits  fault.Code = "unsaved_commits"
	PathTaken       fault.Code = "path_taken"
	Undeletable     fault.Code = "undeletable"
	Missing         fault.Code = "worktree_missing"
	NoRemote        fault.Code = "no_remote"
	PushRejected    fault.Code = "push_rejected"
)

// Name lists paths for a message: the first few, quoted if they are not plain text.
func Name(paths []string) string {
	const shown = 10
	var names []string
	for _, path := range paths[:min(len(paths), shown)] {
		if quoted := strconv.Quote(path); quoted[1:len(quoted)-1] != path {
			path = quoted
		}
		names = append(names, path)
	}
	list := strings.Join(names, ", ")
	if len(paths) > shown {
		list += fmt.Sprintf(" and %d more", len(paths)-shown)
	}
	return list
}

// explain turns a failed command into a fault that keeps git's own words.
func (g Git) explain(args []string, stderr string, cause error) error {
	command := "git " + args[0]
	switch {
	case errors.Is(cause, context.DeadlineExceeded):
		return fault.New(fault.Timeout, "%s in %s did not finish: %w", command, g.dir, cause).
			WithHint("look for a git hook, filter or remote that hangs").Temporary()
	case errors.Is(cause, context.Canceled):
		return fault.New(fault.Cancelled, "%s: %w", command, cause)
	case errors.Is(cause, exec.ErrNotFound):
		return fault.New(GitMissing, "git is not on PATH").WithHint("install git %s or later", oldestGit)
	}
	if _, err := os.Stat(g.dir); g.dir != "" && err != nil {
		return fault.New(Missing, "%s: %w", command, err).WithHint("the folder was moved or deleted; run `muster doctor`")
	}

	said := complaint{words: plainWords(stderr), cause: cause}
	_, lock, _ := strings.Cut(stderr, "Unable to create '")
	lock, _, locked := strings.Cut(lock, "': File exists")
	switch {
	case locked:
		return fault.New(GitLocked, "%s: the lock %s is held", command, lock).
			WithHint("if no git command is running, a crash left it behind: delete %s", lock).Temporary()
	case strings.Contains(stderr, "No space left on device"), strings.Contains(stderr, "Out of diskspace"):
		return fault.New(DiskFull, "%s: %w", command, said).WithHint("free some disk space and try again").Temporary()
	case strings.Contains(stderr, "not a git repository"):
		return fault.New(NotARepository, "%s: %w", command, said).
			WithHint("if the repository was moved, run `git worktree repair` in it")
	}
	return fault.New(GitFailed, "%s: %w", command, said).WithHint("fix what git reports in %s, then try again", g.dir)
}

// complaint reads as git's words and unwraps to its exit status.
type complaint struct {
	words string
	cause error
}

func (c complaint) Error() string {
	if c.words == "" {
		return c.cause.Error()
	}
	return c.words
}

func (c complaint) Unwrap() error { return c.cause }

// plainWords keeps the last lines, where git gives its reason, without the control
// characters that hooks and remotes can print.
func plainWords(stderr string) string {
	const kept = 12
	var lines []string
	for _, line := range splitLines(stderr) {
		line = strings.TrimSpace(strings.Join(strings.FieldsFunc(line, unicode.IsControl), " "))
		if line != "" && !strings.HasPrefix(line, "hint:") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-kept):], "\n")
}
