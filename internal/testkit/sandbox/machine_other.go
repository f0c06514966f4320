//go:build !linux

package sandbox

import (
	"os/exec"
	"testing"
)

// WithoutLandlock skips the test: only Linux has a Landlock to take away.
func WithoutLandlock(t *testing.T, _ func(*testing.T)) { t.Skip("this is not Linux") }

func runReaching(cmd *exec.Cmd, _ ...string) error { return cmd.Run() }
