package shell

import (
	"strconv"
	"testing"
	"time"

	"muster/internal/base/environ"
	"muster/panes/process"
)

func TestJobInAGroupOfItsOwnEndsWithTheCommand(t *testing.T) {
	result, err := Command{Line: `bash -c 'set -m; sleep 60 >/dev/null 2>&1 & echo $!'`, Env: environ.Env{"PATH=/usr/bin:/bin"}, Bound: time.Minute}.Run(t.Context())
	if job, _ := strconv.Atoi(result.Output); err != nil || job == 0 || process.Alive(job) {
		t.Errorf("the job is left: %+v, %v", result, err)
	}
}

func TestLauncherComesBeforeTheShell(t *testing.T) {
	result, err := Command{Line: "echo $A; exit 3", Launcher: []string{"/usr/bin/env", "A=launched"}, Bound: time.Minute}.Run(t.Context())
	if err != nil || result != (Result{Exit: 3, Output: "launched"}) {
		t.Errorf("got %+v, %v", result, err)
	}
}
