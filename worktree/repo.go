package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/fault"
)

// muster's places in a checkout, and its branches.
const (
	BoardDir     = ".muster/board"
	BriefDir     = ".muster/brief"
	ResultsDir   = ".muster/results"
	BoardBranch  = "muster-board"
	BranchPrefix = "muster/"
)

const (
	heads     = "refs/heads/"
	oldestGit = "2.38"
)

// Repo is a git repository with all its worktrees. It is safe for concurrent use.
type Repo struct {
	// Root is the main worktree. A bare repository has none, so one of the user's linked
	// worktrees stands in, or else the git directory.
	Root string
	// CommonDir is the git directory that all worktrees share.
	CommonDir string

	env  []string
	held *os.File
}

// Open finds the repository that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	at, err := locate(dir)
	if err != nil {
		return nil, err
	}
	r := &Repo{Root: at.commonDir, CommonDir: at.commonDir}
	root, err := r.findRoot(ctx, at)
	if err != nil {
		return nil, err
	}
	r.Root = root
	return r, nil
}

func (r *Repo) findRoot(ctx context.Context, at location) (string, error) {
	git := r.Git().WithVars("GIT_DIR=" + r.CommonDir)
	bare, err := git.lookup(ctx, "config", "--bool", "core.bare")
	if err != nil {
		return "", err
	}
	if bare != "true" {
		if at.gitDir == at.commonDir && at.top != "" {
			return at.top, nil
		}
		if filepath.Base(r.CommonDir) == ".git" {
			return filepath.Dir(r.CommonDir), nil
		}
		// A submodule's git directory names its checkout.
		if top, err := git.Run(ctx, "rev-parse", "--show-toplevel"); err == nil && top != r.CommonDir {
			return top, nil
		}
	}
	return r.standIn(ctx, git)
}

// standIn picks the same linked worktree whoever asks: the one that has the board, or
// else the default branch, or else any branch that is not muster's.
func (r *Repo) standIn(ctx context.Context, git Git) (string, error) {
	head, err := git.lookup(ctx, "symbolic-ref", "-q", "HEAD")
	if err != nil {
		return "", err
	}
	all, err := listCheckouts(ctx, git)
	if err != nil {
		return "", err
	}
	root := r.CommonDir
	for _, c := range all[1:] {
		users := c.Branch != "" && c.Branch != BoardBranch && !strings.HasPrefix(c.Branch, BranchPrefix)
		switch {
		case exists(filepath.Join(c.Path, BoardDir)):
			return c.Path, nil
		case users && !c.Missing && (root == r.CommonDir || heads+c.Branch == head):
			root = c.Path
		}
	}
	return root, nil
}

// WithEnv returns a Repo whose git commands get env, a client's, in place of this process's.
func (r *Repo) WithEnv(env []string) *Repo {
	other := *r
	other.env = env
	return &other
}

// Git runs git in the main worktree.
func (r *Repo) Git() Git {
	git := Git{dir: r.Root, env: r.env, held: r.held}
	if r.held != nil {
		return git.WithConfig("core.fsmonitor=false") // Its daemon would keep the lock.
	}
	return git
}

// GitVersion returns the version of the git on PATH, and an error if it is too old.
func GitVersion(ctx context.Context) (string, error) {
	out, err := Git{}.Run(ctx, "version")
	if err != nil {
		return "", err
	}
	version := strings.TrimPrefix(out, "git version ")
	if slices.Compare(release(version), release(oldestGit)) < 0 {
		return version, fault.New(GitTooOld, "git %s is too old", version).WithHint("install git %s or later", oldestGit)
	}
	return version, nil
}

func release(version string) []int {
	var major, minor int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor) // An unreadable version counts as too old.
	return []int{major, minor}
}
