package worktree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"strings"

	"muster/fault"
)

// notResults is the pathspec of every diff.
const notResults = ":(top,exclude)" + ResultsDir

// Range is the work done since a start commit. Results are never part of it.
type Range struct {
	Start string
	Tip   string
	// Live is a worktree's path. While it exists its files stand in for Tip, uncommitted
	// and untracked ones too.
	Live string
}

// FileStat is the change to one file.
type FileStat struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"` // set for a rename
	Status  string `json:"status"`             // git's letter: A, D, M, R or T
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
	Binary  bool   `json:"binary,omitempty"`
}

// Diff is a change, file by file and as a patch.
type Diff struct {
	Files []FileStat
	// Patch is a unified diff with the files in the same order. It holds their own bytes:
	// escape it for a terminal.
	Patch     string
	Truncated bool
}

// Stat counts the changed lines of each file.
func (r *Repo) Stat(ctx context.Context, of Range) ([]FileStat, error) {
	diff, err := r.describe(ctx, of, report{})
	return diff.Files, err
}

// Diff is Stat with a patch of at most limit bytes, cut at the end of a line.
func (r *Repo) Diff(ctx context.Context, of Range, limit int) (Diff, error) {
	return r.describe(ctx, of, report{withPatch: true, patch: cappedBuffer{limit: max(limit, 0)}})
}

func (r *Repo) describe(ctx context.Context, of Range, blank report) (Diff, error) {
	if err := r.ids(ctx, &of.Start); err != nil {
		return Diff{}, err
	}
	live := Worktree{Path: of.Live}
	for attempt := 1; live.Exists(); attempt++ {
		got := blank
		switch err := r.liveDiff(ctx, of, &got); {
		case err == nil:
			return got.diff(), nil
		case live.Exists() && (!fault.Is(err, GitFailed) || attempt == liveAttempts):
			return Diff{}, err
		}
	}
	err := r.diffTrees(ctx, &blank, of.Start, of.Tip, blank.options()...)
	return blank.diff(), err
}

// diffTrees compares two commits by git's plumbing, which the user's diff settings do not affect.
func (r *Repo) diffTrees(ctx context.Context, out io.Writer, start, tip string, options ...string) error {
	if err := r.ids(ctx, &start, &tip); err != nil {
		return err
	}
	return r.Git().stream(ctx, out, slices.Concat([]string{"diff-tree", "-r", "--ignore-submodules=none"}, options, []string{start, tip, "--", notResults})...)
}

// PatchID identifies a change wherever it is applied; it is empty for no change. Unlike
// `git patch-id` it counts whitespace, which can change what a program means.
func (r *Repo) PatchID(ctx context.Context, start, tip string) (string, error) {
	var patch bytes.Buffer
	if err := r.diffTrees(ctx, &patch, start, tip, "--patch", "--full-index"); err != nil || patch.Len() == 0 {
		return "", err
	}
	sum := sha256.New()
	var blobs []byte
	for line := range bytes.Lines(patch.Bytes()) {
		switch {
		case bytes.HasPrefix(line, []byte("index ")):
			blobs = line
		case bytes.HasPrefix(line, []byte("Binary files ")):
			sum.Write(blobs)
		case bytes.HasPrefix(line, []byte("@@ ")):
			sum.Write([]byte("@@\n"))
		default:
			sum.Write(line)
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// ChangedPaths lists the paths that differ between two commits, both sides of a rename included.
func (r *Repo) ChangedPaths(ctx context.Context, start, tip string) ([]string, error) {
	var out strings.Builder
	err := r.diffTrees(ctx, &out, start, tip, "-z", "--name-only")
	return splitFields(out.String()), err
}

// CodeChanged reports whether two commits differ in anything but results.
func (r *Repo) CodeChanged(ctx context.Context, start, tip string) (bool, error) {
	err := r.diffTrees(ctx, nil, start, tip, "--quiet")
	if saidNo(err) {
		return true, nil
	}
	return false, err
}
