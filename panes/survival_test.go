package panes

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/panes/internal/proc"
	"muster/panes/keeper"
)

// deployment is a real server and keeper, seen from outside.
type deployment struct {
	*testing.T
	dir  string
	last report
}

// agent sets its modes once, and repaints when the width changes.
const agent = `printf '\033[?2004h\033[>1u\033]0;titled\007'; seq -f 'line %g.' 200
trap 'echo "size $(stty size)"' WINCH
echo ready
while [ ! -e quit ]; do sleep 0.02; done; echo last words; exit 7`

func deploy(t *testing.T, script string, orders ...string) *deployment {
	t.Parallel()
	d := &deployment{T: t, dir: scratch(t)}
	d.order("script", script)
	for _, name := range orders {
		d.order(name, "")
	}
	t.Cleanup(func() {
		info, err := proc.Stat(d.last.KeeperPID)
		_ = os.Remove(d.path("script"))
		if err == nil {
			info.Wait(time.Now().Add(patience))
		}
	})
	d.startServer()
	d.await("the first server", func(r report) bool { return script == "" || strings.Contains(r.Text, "ready") })
	return d
}

func (d *deployment) path(name string) string { return filepath.Join(d.dir, name) }

func (d *deployment) order(name, text string) { check(d, writeWhole(d.path(name), []byte(text))) }

func (d *deployment) startServer() {
	log, err := os.OpenFile(d.path("log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	check(d, err)
	defer log.Close()
	argv := self("server", d.dir, "old")
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr = log
	check(d, cmd.Start())
	go func() { _ = cmd.Wait() }()
}

func (d *deployment) await(what string, holds func(report) bool) report {
	d.Helper()
	eventually(d, what, func() bool {
		var r report
		data, _ := os.ReadFile(d.path("report"))
		if json.Unmarshal(data, &r) != nil {
			return false
		}
		d.last = r
		return holds(r)
	})
	return d.last
}

func (d *deployment) killServer() report {
	d.Helper()
	old := d.last.PID
	kill(d, old)
	return d.await("another server", func(r report) bool { return r.PID != old })
}

func (d *deployment) killKeeper() {
	d.Helper()
	old := d.last.KeeperPID
	kill(d, old)
	d.await("another keeper", func(r report) bool { return r.KeeperPID != old })
}

func (d *deployment) wantSamePane(before report) {
	d.Helper()
	r := d.last
	if r.PanePID != before.PanePID || r.Exit != nil || !r.Modes.BracketedPaste || r.Modes.KittyFlags != 1 || r.Title != "titled" ||
		r.Meta != "meta" || r.State != "state" || !slices.Contains(r.Env, "SECRET=kept") || !strings.Contains(r.Text, "line 200.\nready") {
		d.Errorf("the pane did not come through whole: %+v", r)
	}
}

func TestPaneSurvivesAKilledServer(t *testing.T) {
	d := deploy(t, agent)
	before := d.last
	if after := d.killServer(); after.KeeperPID != before.KeeperPID || after.Crashes.Count != 1 {
		t.Errorf("keeper %d reported %+v", after.KeeperPID, after.Crashes)
	}
	d.wantSamePane(before)
	d.order("quit", "")
	if r := d.await("the exit", func(r report) bool { return r.Exit != nil }); strings.Contains(r.Text, "size") {
		t.Errorf("the program was made to repaint: %q", r.Text)
	}
}

func TestOutputReadJustBeforeAKillIsKeptAndAnsweredOnce(t *testing.T) {
	d := deploy(t, `stty -echo -icanon; echo ready; while [ ! -e go ]; do sleep 0.02; done
		printf '\033]7501;state=working\033\\\033[?2004h\033[5nfatal\n'
		while [ ! -e quit ]; do sleep 0.02; done; stty min 0 time 2; echo "answers=$(tr -cd n);"`)
	d.order("die-on", "fatal")
	armed := d.killServer().PID
	d.order("go", "")
	r := d.await("another server", func(r report) bool { return r.PID != armed })
	if !strings.Contains(r.Text, "ready\nfatal") || !r.Modes.BracketedPaste || r.Tally.Turns != 1 {
		t.Errorf("after the kill: %+v", r)
	}
	d.order("quit", "")
	if r := d.await("the exit", func(r report) bool { return r.Exit != nil }); !strings.Contains(r.Text, "answers=n;") {
		t.Errorf("the query was not answered once: %q", r.Text)
	}
}

func TestKillsDuringAFloodLoseAndRepeatNothing(t *testing.T) {
	d := deploy(t, `echo ready; awk 'BEGIN { pad = sprintf("%0900d", 0)
		while ((getline line < "quit") < 0) { close("quit"); for (i = 0; i < 100; i++) printf "\033]7501;state=working\033\\%s\n", pad; n += 100 }
		print "sent=" n ";" }'`)
	for range keeper.MaxCrashes - 2 {
		from := d.last.Tally.Turns
		d.await("more output than a journal holds", func(r report) bool { return r.Tally.Turns > from+1500 })
		d.killServer()
	}
	d.order("quit", "x")
	r := d.await("the exit", func(r report) bool { return r.Exit != nil })
	if want := fmt.Sprintf("sent=%d;", r.Tally.Turns); !strings.Contains(r.Text, want) {
		t.Errorf("want %s in %q", want, r.Text[max(0, len(r.Text)-50):])
	}
}

func TestPaneSurvivesKeeperAndServerKilledInTurn(t *testing.T) {
	d := deploy(t, agent)
	before := d.last
	for range 3 {
		d.killKeeper()
		d.killServer()
		d.wantSamePane(before)
	}
	d.order("quit", "")
	if r := d.await("the exit", func(r report) bool { return r.Exit != nil }); r.Exit.Code != -1 || !strings.Contains(r.Text, "last words") {
		t.Errorf("exit %+v after %q", r.Exit, r.Text)
	}
}

func TestRestartKeepsScrollbackAndForcesNoRepaint(t *testing.T) {
	d := deploy(t, agent)
	before := d.last
	d.order("restart", strings.Join(self("server", d.dir, "new"), "\n"))
	d.await("the new binary", func(r report) bool { return r.Binary == "new" })
	d.wantSamePane(before)
	d.order("quit", "")
	r := d.await("the exit", func(r report) bool { return r.Exit != nil })
	if !strings.HasPrefix(r.Text, "line 1.\n") || strings.Contains(r.Text, "size") || r.Crashes.Count != 0 || r.Exit.Code != 7 {
		t.Errorf("after a restart: %+v", r)
	}
}

func TestRestartLosesNoOutput(t *testing.T) {
	const lines = 9000
	d := deploy(t, `echo ready; i=0; while [ $i -lt 9000 ]; do
		[ $((i % 3000)) = 0 ] && while [ ! -e go$i ]; do sleep 0.01; done
		i=$((i+1)); printf '\033[1mn\033[0m\n'; done`)
	for _, step := range []string{"go0", "go3000", "go6000"} {
		d.order("restart", strings.Join(self("server", d.dir, step), "\n"))
		d.order(step, "")
		d.await("the new binary", func(r report) bool { return r.Binary == step })
	}
	r := d.await("the exit", func(r report) bool { return r.Exit != nil })
	if strings.TrimSpace(r.Text) != "ready"+strings.Repeat("\nn", lines) {
		t.Errorf("got %d lines in %d bytes", strings.Count(r.Text, "\n"), len(r.Text))
	}
}

func TestRestartOntoABrokenBinaryFallsBack(t *testing.T) {
	d := deploy(t, agent)
	before := d.last
	d.order("restart", "false")
	r := d.await("the old binary again", func(r report) bool { return r.PID != before.PID })
	d.wantSamePane(before)
	if !strings.HasPrefix(r.Text, "line 1.\n") || r.Crashes.Count != 1 {
		t.Errorf("after the fallback: %+v", r)
	}
}

func TestCrashLoopStopsAndAnExitMeanwhileIsKept(t *testing.T) {
	d := deploy(t, agent)
	before := d.last
	d.order("crash", "")
	kill(t, before.PID)
	eventually(t, "the keeper give up", func() bool {
		log, _ := os.ReadFile(d.path("log"))
		return strings.Contains(string(log), "died 10 times in a row")
	})
	pane := processID(t, before.PanePID)
	d.order("quit", "")
	pane.Wait(time.Now().Add(patience))
	check(t, os.Remove(d.path("crash")))
	d.startServer()
	r := d.await("the exit", func(r report) bool { return r.Exit != nil })
	if r.Crashes != (keeper.Crashes{Count: keeper.MaxCrashes, GaveUp: true}) || r.Exit.Code != 7 || !strings.Contains(r.Text, "last words") {
		t.Errorf("after the loop: %+v, exit %+v", r, r.Exit)
	}
}

func TestServerReturnsAfterATempCleanerRemovesTheSocket(t *testing.T) {
	d := deploy(t, agent)
	before := d.last
	check(t, os.RemoveAll(d.path("run")))
	d.killServer()
	d.wantSamePane(before)
}

func TestKeepAliveReplacesAServerWithNoPanes(t *testing.T) {
	d := deploy(t, "", "keep-alive")
	d.killKeeper()
	if keeperPID := d.last.KeeperPID; d.killServer().KeeperPID != keeperPID {
		t.Error("the keeper changed too")
	}
}

func TestKeeperWithNothingToKeepLeaves(t *testing.T) {
	d := deploy(t, "")
	process := processID(t, d.last.KeeperPID)
	kill(t, d.last.PID)
	eventually(t, "the keeper exit", func() bool { return !process.Alive() })
	if left, _ := os.ReadDir(d.path("run")); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestRequestsOutliveTheKeeperThatTheyWereSentTo(t *testing.T) {
	t.Parallel()
	host := newHost(t)
	first := script(t, host, `trap '' HUP; echo "pid=$$;"; exec cat`)
	process := seeProcess(t, first, "pid")
	check(t, syscall.Kill(host.KeeperPID(), syscall.SIGKILL))
	second := script(t, host, "exit 3")
	if exit := waitExit(t, second); exit.Code != 3 {
		t.Errorf("exit = %+v", exit)
	}
	check(t, first.Type([]byte("still here\r")))
	see(t, first, "still here\nstill here")
	check(t, first.Close())
	if process.Alive() {
		t.Error("a pane that the new keeper took over was not ended")
	}
}
