package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing skips the test for want of something, or fails it if the named
// environment variable is set, which promises that the thing is there.
func Missing(tb testing.TB, strictVariable, reason string) {
	tb.Helper()
	if os.Getenv(strictVariable) != "" {
		tb.Fatalf("%s (%s is set, so the test may not skip)", reason, strictVariable)
	}
	tb.Skip(reason)
}

// RequireProgram returns the path of a system program, such as tmux. Without
// it the test is skipped, or fails if CI is set.
func RequireProgram(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, "CI", name+" is not installed")
	}
	return path
}

// WriteFile writes a file, and the directories above it.
func WriteFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o666)
}
