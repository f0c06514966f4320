package worktree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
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

// liveAttempts allows for git giving up on a file that changes while it is being read.
const liveAttempts = 5

// diff returns at most limit bytes from git's plumbing, which the user's diff settings do not affect.
func (r *Repo) diff(ctx context.Context, of Range, limit int, options ...string) (out *cappedBuffer, err error) {
	out = &cappedBuffer{limit: limit}
	if err := r.ids(ctx, &of.Start); err != nil {
		return out, err
	}
	for attempt := 1; (Worktree{Path: of.Live}).Exists(); attempt++ {
		err := r.onIndexCopy(of.Live, func(git Git) error {
			// Status 1 is about single files, such as a nested repository with no commits.
			if _, err := git.Test(ctx, "add", "--intent-to-add", "--sparse", "--ignore-errors", "."); err != nil {
				return err
			}
			if _, err := git.Test(ctx, "update-index", "-q", "--unmerged", "--refresh"); err != nil {
				return err
			}
			return git.stream(ctx, out, slices.Concat([]string{"diff-index"}, options, []string{of.Start, "--", notResults})...)
		})
		if !fault.Is(err, GitFailed) || attempt == liveAttempts {
			return out, err
		}
		out = &cappedBuffer{limit: limit}
	}
	if err := r.ids(ctx, &of.Tip); err != nil {
		return out, err
	}
	args := slices.Concat([]string{"diff-tree", "-r", "--ignore-submodules=none"}, options, []string{of.Start, of.Tip, "--", notResults})
	return out, r.Git().stream(ctx, out, args...)
}

// Stat counts the changed lines of each file.
func (r *Repo) Stat(ctx context.Context, of Range) ([]FileStat, error) {
	out, err := r.diff(ctx, of, math.MaxInt, "-z", "--find-renames", "--raw", "--numstat")
	if err != nil {
		return nil, err
	}
	rest := out.String()
	next := func() (field string) {
		field, rest, _ = strings.Cut(rest, "\x00")
		return field
	}
	statuses := map[string]string{}
	for strings.HasPrefix(rest, ":") { // ":MODE MODE ID ID STATUS", then a path, or two for a rename
		status, path := strings.Fields(next())[4][:1], next()
		if status == "R" {
			path = next()
		}
		statuses[path] = status
	}
	var stats []FileStat
	for rest != "" { // "ADDED\tDELETED\tPATH", or no path and then two
		counts := strings.SplitN(next(), "\t", 3)
		stat := FileStat{Path: counts[2], Binary: counts[0] == "-"}
		if stat.Path == "" {
			stat.OldPath, stat.Path = next(), next()
		}
		stat.Status = statuses[stat.Path]
		stat.Added, _ = strconv.Atoi(counts[0]) // A binary file has no counts.
		stat.Deleted, _ = strconv.Atoi(counts[1])
		stats = append(stats, stat)
	}
	return stats, nil
}

// Patch returns a unified diff of at most limit bytes, cut at the end of a line. It holds
// the files' own bytes: escape it for a terminal.
func (r *Repo) Patch(ctx context.Context, of Range, limit int) (text string, truncated bool, err error) {
	out, err := r.diff(ctx, of, max(limit, 0), "--patch", "--find-renames")
	if err != nil {
		return "", false, err
	}
	return string(out.data[:bytes.LastIndexByte(out.data, '\n')+1]), out.dropped, nil
}

// PatchID identifies a change wherever it is applied; it is empty for no change. Unlike
// `git patch-id` it counts whitespace, which can change what a program means.
func (r *Repo) PatchID(ctx context.Context, start, tip string) (string, error) {
	patch, err := r.diff(ctx, Range{Start: start, Tip: tip}, math.MaxInt, "--patch", "--full-index")
	if err != nil || len(patch.data) == 0 {
		return "", err
	}
	sum := sha256.New()
	var blobs []byte
	for line := range bytes.Lines(patch.data) {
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
	out, err := r.diff(ctx, Range{Start: start, Tip: tip}, math.MaxInt, "-z", "--name-only")
	return splitFields(out.String()), err
}

// CodeChanged reports whether two commits differ in anything but results.
func (r *Repo) CodeChanged(ctx context.Context, start, tip string) (bool, error) {
	_, err := r.diff(ctx, Range{Start: start, Tip: tip}, 0, "--quiet")
	if saidNo(err) {
		return true, nil
	}
	return false, err
}

// Subjects lists the commits that changed code after start, oldest first, without merges.
func (r *Repo) Subjects(ctx context.Context, start, tip string) ([]string, error) {
	if err := r.ids(ctx, &start, &tip); err != nil {
		return nil, err
	}
	out, err := r.Git().Run(ctx, "rev-list", "--reverse", "--no-merges", "--full-history", "--encoding=UTF-8",
		"--no-commit-header", "--format=%s", start+".."+tip, "--", notResults)
	return splitLines(out), err
}
