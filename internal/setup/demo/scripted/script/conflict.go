package script

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Resolutions returns the Write steps that a Resolve step stands for in the worktree dir.
func Resolutions(dir string) ([]Step, error) {
	out, err := exec.Command("git", "-C", dir, "grep", "-lz", "^<<<<<<< ").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("looking for conflicts: %w", err)
	}
	var steps []Step
	for _, path := range slices.Compact(strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")) {
		content, err := os.ReadFile(filepath.Join(dir, path))
		if err != nil {
			return nil, err
		}
		steps = append(steps, Step{Action: Write, Path: path, Text: keepBoth(string(content))})
	}
	return steps, nil
}

// keepBoth drops conflict markers, and the common ancestor that the diff3 style shows.
func keepBoth(content string) string {
	var kept strings.Builder
	conflict, ancestor := false, false
	for line := range strings.Lines(content) {
		switch {
		case strings.HasPrefix(line, "<<<<<<< "):
			conflict = true
		case conflict && strings.HasPrefix(line, "|||||||"):
			ancestor = true
		case conflict && strings.TrimSpace(line) == "=======":
			ancestor = false
		case conflict && strings.HasPrefix(line, ">>>>>>> "):
			conflict = false
		case !ancestor:
			kept.WriteString(line)
		}
	}
	return kept.String()
}
