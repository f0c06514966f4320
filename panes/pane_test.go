package panes

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"muster/fault"
	"muster/panes/internal/journal"
	"muster/panes/keeper"
	"muster/panes/screen"
)

func TestOutputIsWholeByTheTimeOfDone(t *testing.T) {
	t.Parallel()
	host := newHost(t)
	for range 20 {
		p := script(t, host, "seq 5000; exit 5")
		if exit := waitExit(t, p); exit.Code != 5 || len(strings.Fields(text(p))) != 5000 {
			t.Fatalf("exit %+v with %d lines", exit, len(strings.Fields(text(p))))
		}
		if err := p.Type([]byte("x")); !fault.Is(err, Exited) {
			t.Fatalf("typing after the exit gave %v", err)
		}
		check(t, errors.Join(p.Close(), p.Close()))
		see(t, p, "5000")
	}
}

func TestDoneDoesNotWaitForAChildThatHoldsTheTerminal(t *testing.T) {
	t.Parallel()
	p := script(t, newHost(t), `trap '' HUP; yes & kill -TERM $$`)
	if exit := waitExit(t, p); exit != (Exit{Code: 143, Signal: syscall.SIGTERM}) {
		t.Errorf("exit = %+v", exit)
	}
}

func TestProgramMayCloseAndReopenItsTerminal(t *testing.T) {
	t.Parallel()
	p := script(t, newHost(t), `exec <&- >&- 2>&-; sleep 0.1; echo back >/dev/tty; sleep 600`)
	see(t, p, "back")
}

func TestProgramGetsItsEnvironmentDirectoryAndNoOtherFiles(t *testing.T) {
	// Not parallel: another test's fork could hold the script open for writing.
	inherited, err := unix.FcntlInt(uintptr(syscall.Stderr), unix.F_DUPFD, 9)
	check(t, err)
	host, dir := newHost(t), scratch(t)
	check(t, syscall.Close(inherited))
	script(t, host, "cat")
	body := "#!/bin/bash\necho \"$A $PWD $(printf %s \"$1\" | od -An -tx1 | tr -d ' ') $(stty size)\"\n" +
		"for fd in {3..40}; do [ -e /dev/fd/$fd ] && echo leaked $fd; done"
	check(t, os.WriteFile(filepath.Join(dir, "tool"), []byte(body), 0o700))
	p, err := host.Start(Spec{ID: "tool", Argv: []string{"tool", "\xff"}, Dir: dir, Env: []string{"A=1", "PATH=" + dir + ":/bin:/usr/bin", "A=2"}})
	check(t, err)
	waitExit(t, p)
	if got, want := strings.TrimSpace(text(p)), "2 "+dir+" ff 40 120"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadSpecsAreRefused(t *testing.T) {
	t.Parallel()
	host, dir := newHost(t), scratch(t)
	check(t, os.WriteFile(filepath.Join(dir, "planted"), []byte("#!/no/such/shell\n"), 0o700))
	taken := script(t, host, "cat").ID()
	for _, c := range []struct {
		spec Spec
		want fault.Code
	}{
		{Spec{ID: "a", Dir: dir}, fault.Usage},
		{Spec{ID: "a", Argv: []string{"sh"}, Dir: dir + "/gone"}, DirectoryNotFound},
		{Spec{ID: "a", Argv: []string{"sh"}, Dir: dir, Env: []string{"PATH=" + dir}}, ProgramNotFound},
		{Spec{ID: "a", Argv: []string{"planted"}, Dir: dir, Env: []string{"PATH=.:"}}, ProgramNotFound},
		{Spec{ID: "a", Argv: []string{"./planted"}, Dir: dir}, keeper.StartFailed},
		{Spec{ID: "a", Argv: []string{"sh", "a\x00b"}, Dir: dir}, keeper.StartFailed},
		{Spec{ID: taken, Argv: []string{"sh"}, Dir: dir}, keeper.StartFailed},
	} {
		if _, err := host.Start(c.spec); !fault.Is(err, c.want) {
			t.Errorf("%+v gave %v, want %s", c.spec, err, c.want)
		}
	}
}

func TestSharedDirectoryIsRefused(t *testing.T) {
	dir := scratch(t)
	check(t, os.Chmod(dir, 0o755))
	if _, err := Connect(HostConfig{Dir: dir, Keeper: self("keeper"), Server: []string{"false"}}); !fault.Is(err, keeper.Unavailable) {
		t.Errorf("got %v", err)
	}
}

func TestPtyNeverGoesBelowTheFloor(t *testing.T) {
	t.Parallel()
	p := script(t, newHost(t), "while read -r _; do stty size; done")
	for _, c := range []struct {
		cols, rows int
		want       string
	}{{1, 1, "10 40"}, {90, 30, "30 90"}, {1 << 20, 1 << 20, "500 1000"}} {
		p.Resize(c.cols, c.rows)
		check(t, p.Type([]byte("\r")))
		see(t, p, c.want)
	}
}

func TestQueriesAreAnsweredWithNoClient(t *testing.T) {
	t.Parallel()
	see(t, script(t, newHost(t), `stty raw -echo; printf 'ab\033[6n'; head -c 6 | tr '\033' E`), `E\[1;3R`)
}

func TestUnreadAnswersDoNotStopOutput(t *testing.T) {
	t.Parallel()
	see(t, script(t, newHost(t), `stty raw -echo; yes "$(printf '\033[6n')" | head -n 200000; echo finished; sleep 600`), "finished")
}

func TestLargeWritesStayWholeAndOrderedWhileOutputFlows(t *testing.T) {
	t.Parallel()
	file := filepath.Join(scratch(t), "got")
	p := script(t, newHost(t), `stty raw -echo; echo ready; head -c 900001 | tee `+file)
	see(t, p, "ready")
	first := bytes.Repeat([]byte("a"), 300000)
	check(t, p.Type(first))
	clear(first)
	check(t, p.Type([]byte("-")))
	var senders sync.WaitGroup
	for _, letter := range []string{"b", "c"} {
		senders.Go(func() {
			if err := p.Send(bounded(t), bytes.Repeat([]byte(letter), 300000)); err != nil {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	waitExit(t, p)
	got, _ := os.ReadFile(file)
	size := len(got)
	if runs := string(slices.Compact(got)); size != 900001 || runs != "a-bc" && runs != "a-cb" {
		t.Errorf("%d bytes arrived as %.40q", size, runs)
	}
}

func TestInputToAProgramThatNeverReadsIsBounded(t *testing.T) {
	t.Parallel()
	p := script(t, newHost(t), `stty raw -echo; echo ready; sleep 600`)
	see(t, p, "ready")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := p.Send(ctx, make([]byte, 1<<20)); !errors.Is(err, context.DeadlineExceeded) || !fault.Is(err, fault.Timeout) {
		t.Errorf("Send = %v", err)
	}
	check(t, p.Type(make([]byte, MaxTypeAhead+1<<20)))
	if err := p.Type([]byte("x")); !fault.Is(err, InputFull) {
		t.Errorf("Type = %v", err)
	}
}

func TestExitEndsABlockedSend(t *testing.T) {
	t.Parallel()
	p := script(t, newHost(t), `stty raw -echo; echo ready; head -c 1`)
	see(t, p, "ready")
	if err := p.Send(bounded(t), make([]byte, 8<<20)); !fault.Is(err, Exited) {
		t.Errorf("Send = %v", err)
	}
}

func TestObserversSeeEventsAndOutliveEachOthersPanics(t *testing.T) {
	t.Parallel()
	host := newHost(t)
	host.log.SetOutput(io.Discard)
	p := script(t, host, `read -r _; printf '\033]0;one\007shown'; read -r _; printf '\033]0;two\007'`)
	p.Observe(func(*screen.Screen, []screen.Event) { panic("observer") })
	var titles []string
	cancel := p.Observe(func(_ *screen.Screen, events []screen.Event) {
		for _, event := range events {
			titles = append(titles, event.Title)
		}
	})
	check(t, p.Type([]byte("\r")))
	see(t, p, "shown")
	cancel()
	check(t, p.Type([]byte("\r")))
	waitExit(t, p)
	if !slices.Equal(titles, []string{"one"}) {
		t.Errorf("titles = %q", titles)
	}
}

func TestEmulatorPanicCostsOnlyItsOwnOutput(t *testing.T) {
	t.Parallel()
	host := newHost(t)
	host.log.SetOutput(io.Discard)
	p := script(t, host, `printf '\033[?2004hsaved\n'; cat`)
	see(t, p, "saved")
	p.mu.Lock()
	p.screen = nil
	p.parse(slices.Chunk(append(p.journal.Room()[:0], "fatal"...), journal.MaxRead))
	p.mu.Unlock()
	check(t, p.Type([]byte("after\r")))
	see(t, p, "saved\nafter")
}

func TestSlowViewerHoldsUpNoOtherPane(t *testing.T) {
	t.Parallel()
	host := newHost(t)
	var floods []*Pane
	for range cap(backgroundSlots()) {
		floods = append(floods, start(t, host, "yes"))
		see(t, floods[len(floods)-1], "y")
	}
	for _, flood := range floods {
		flood.mu.Lock()
		defer flood.mu.Unlock()
	}
	see(t, start(t, host, "seq", "50000"), "50000")
}

func TestCloseEndsTheWholeTreeAndNothingElse(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("perl"); err != nil {
		t.Skip("needs perl for setsid")
	}
	host := newHost(t)
	const daemon = `perl -MPOSIX -e '$|=1; setsid; $SIG{HUP}="IGNORE"; print "$ARGV[0]=$$;\n"; exec "sleep", 600'`
	p := script(t, host, `
		sh -c 'trap "" HUP; echo "deaf=$$;"; exec sleep 600' &
		(env -i /bin/sh -c 'trap "" HUP; echo "scrubbed=$$;"; exec sleep 600' &)
		sh -c 'echo "stopped=$$;"; kill -STOP $$' &
		env -i `+daemon+` child &
		(`+daemon+` orphan &)
		`+DaemonEnv(nil)[0]+` `+daemon+` server &
		wait`)
	neighbour := processID(t, start(t, host, "sleep", "600").PID())
	stranger := exec.Command("sleep", "600")
	check(t, stranger.Start())
	defer func() { _, _ = stranger.Process.Kill(), stranger.Wait() }()
	server := seeProcess(t, p, "server")
	defer kill(t, server.PID)
	labels := []string{"deaf", "scrubbed", "stopped", "child", "orphan"}
	alive := map[string]func() bool{}
	for _, label := range labels {
		alive[label] = seeProcess(t, p, label).Alive
	}

	check(t, p.Close())
	for _, label := range labels {
		if alive[label]() {
			t.Errorf("the %s process survived", label)
		}
	}
	if !neighbour.Alive() || !processID(t, stranger.Process.Pid).Alive() || !server.Alive() {
		t.Error("a process that was not the pane's was ended")
	}
	if exit, _ := p.Exit(); exit.Signal != syscall.SIGHUP {
		t.Errorf("exit = %+v", exit)
	}
}

func TestShutdownLeavesNoProcessOrFile(t *testing.T) {
	t.Parallel()
	host := newHost(t)
	exited := script(t, host, `trap '' HUP; sleep 600 & echo "left=$!;"`)
	left := seeProcess(t, exited, "left")
	waitExit(t, exited)
	running := start(t, host, "cat")
	program, keeperProcess := processID(t, running.PID()), processID(t, host.KeeperPID())

	check(t, host.Shutdown())
	files, _ := os.ReadDir(host.link.config.Dir)
	if _, done := running.Exit(); !done || left.Alive() || program.Alive() || keeperProcess.Alive() || len(files) > 0 {
		t.Errorf("done %v, alive %v %v %v, files %v", done, left.Alive(), program.Alive(), keeperProcess.Alive(), files)
	}
	if _, err := host.Start(shellSpec("late", "cat")); !fault.Is(err, keeper.Unavailable) {
		t.Errorf("Start after Shutdown = %v", err)
	}
}
