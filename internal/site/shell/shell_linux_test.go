package shell

import (
	"os"
	"strconv"
	"testing"
	"time"

	"muster/internal/base/environ"
	"muster/panes/process"
)

func TestDaemonEndsWithTheCommandUnlessKept(t *testing.T) {
	for _, keep := range []bool{false, true} {
		result, err := Command{
			Line: `(setsid env -i /bin/sh -c 'echo $$ >pid; exec /bin/sleep 60' >/dev/null 2>&1 &); until test -s pid; do sleep 0.01; done; cat pid`,
			Dir:  t.TempDir(), Env: environ.Env{"PATH=/usr/bin:/bin"}, Bound: time.Minute, KeepDaemons: keep,
		}.Run(t.Context())
		pid, _ := strconv.Atoi(result.Output)
		if err != nil || pid == 0 {
			t.Fatalf("got %+v, %v", result, err)
		}
		daemon, _ := os.FindProcess(pid)
		if process.Alive(pid) != keep {
			t.Errorf("with KeepDaemons %v, the daemon is alive: %v", keep, !keep)
		}
		_ = daemon.Kill()
	}
}

func TestCommandHasNoInput(t *testing.T) {
	result, err := Command{Line: `readlink /proc/$$/fd/0`, Env: environ.Env{"PATH=/usr/bin:/bin"}, Bound: time.Minute}.Run(t.Context())
	if err != nil || result.Output != os.DevNull {
		t.Errorf("got %+v, %v", result, err)
	}
}
