// Package testkit holds what tests in any package need: a bounded wait on a
// condition, programs built from this module, and the fake agent.
package testkit

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"
)

// Patience bounds every wait. It is generous because only a failing test spends it.
const Patience = 60 * time.Second

// Poll reports whether the condition came true within the limit.
func Poll(limit time.Duration, condition func() bool) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; !condition(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// Eventually waits for the condition, and ends the test if it never comes true.
func Eventually(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	if !Poll(Patience, condition) {
		tb.Fatalf("gave up after %v waiting for %s", Patience, what)
	}
}

// Root returns the directory that holds the module's go.mod.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}

// Build compiles a package, such as ./cmd/muster, to the file out. It has the
// race detector if the calling program does.
func Build(pkg, out string) error {
	cmd := exec.Command("go", "build", "-buildvcs=false", fmt.Sprint("-race=", raceEnabled()), "-o", out, pkg)
	cmd.Dir = Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", pkg, err, output)
	}
	return nil
}

func raceEnabled() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
