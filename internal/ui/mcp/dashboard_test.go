package mcp

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"muster/fault"
)

func dashboardOf(script string) *dashboard {
	return &dashboard{program: Program{Argv: []string{"sh", "-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")}}}
}

func TestDashboardStartsOnceAndStops(t *testing.T) {
	d := dashboardOf("echo $$; echo more; exec sleep 600")
	if d.stop() {
		t.Error("stopped one that was never started")
	}
	first, err := d.start(t.Context())
	again, _ := d.start(t.Context())
	pid, _ := strconv.Atoi(first)
	if err != nil || again != first || pid == 0 || syscall.Kill(pid, 0) != nil {
		t.Fatalf("started %q, then %q: %v", first, again, err)
	}
	if !d.stop() || syscall.Kill(pid, 0) == nil || d.stop() {
		t.Error("it was not stopped exactly once")
	}
}

func TestDashboardThatFailsSaysWhy(t *testing.T) {
	d := dashboardOf("echo the port is taken >&2; exit 1")
	if _, err := d.start(t.Context()); !fault.Is(err, DashboardFailed) || !strings.Contains(err.Error(), "port is taken") || d.stop() {
		t.Errorf("the error is %v", err)
	}
}
