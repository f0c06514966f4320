package panes

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/panes/internal/proc"
	"muster/panes/keeper"
	"muster/panes/screen"
)

const patience = 30 * time.Second

// The test binary doubles as the keeper and as a server.
func TestMain(m *testing.M) {
	var err error
	switch {
	case len(os.Args) > 1 && os.Args[1] == "keeper":
		err = keeper.Serve()
	case len(os.Args) > 3 && os.Args[1] == "server":
		err = serveForTest(os.Args[2], os.Args[3])
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func self(args ...string) []string {
	path, _ := os.Executable()
	return append([]string{path}, args...)
}

// scratch returns a directory short enough to hold a socket.
func scratch(t testing.TB) string {
	dir, err := os.MkdirTemp("/tmp", "panes")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func newHost(t testing.TB) *Host {
	dir := scratch(t)
	host, err := Connect(HostConfig{Dir: dir, Keeper: self("keeper"), Server: []string{"false"}})
	check(t, err)
	t.Cleanup(func() { _ = host.Shutdown() })
	return host
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bounded(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func shellSpec(id string, argv ...string) Spec {
	return Spec{ID: id, Argv: argv, Dir: "/", Env: CleanEnv([]string{"PATH=" + os.Getenv("PATH"), "PS1=$ ", "HISTFILE=/dev/null"})}
}

func start(t testing.TB, host *Host, argv ...string) *Pane {
	t.Helper()
	p, err := host.Start(shellSpec(fmt.Sprint("p", len(host.open())), argv...))
	check(t, err)
	return p
}

func script(t testing.TB, host *Host, text string) *Pane {
	t.Helper()
	return start(t, host, "sh", "-c", text)
}

func text(p *Pane) (all string) {
	p.View(func(s *screen.Screen) { all = s.Recent(0, true) })
	return all
}

// see waits for a pattern on the screen, and returns its last group.
func see(t testing.TB, p *Pane, pattern string) string {
	t.Helper()
	changed, cancel := p.Changed()
	defer cancel()
	for ctx := bounded(t); ; {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(text(p)); match != nil {
			return match[len(match)-1]
		}
		select {
		case <-changed:
		case <-ctx.Done():
			t.Fatalf("never saw %q on:\n%s", pattern, text(p))
		}
	}
}

func waitExit(t testing.TB, p *Pane) Exit {
	t.Helper()
	select {
	case <-p.Done():
	case <-time.After(patience):
		t.Fatalf("pane %s never ended", p.ID())
	}
	exit, _ := p.Exit()
	return exit
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw %s", what)
		}
	}
}

func processID(t testing.TB, pid int) proc.ID {
	t.Helper()
	info, err := proc.Stat(pid)
	check(t, err)
	return info.ID
}

func seeProcess(t testing.TB, p *Pane, label string) proc.ID {
	t.Helper()
	pid, _ := strconv.Atoi(see(t, p, label+`=(\d+);`))
	return processID(t, pid)
}

func kill(t testing.TB, pid int) {
	t.Helper()
	check(t, syscall.Kill(pid, syscall.SIGKILL))
}

// report is what a test server says about itself and its one pane.
type report struct {
	PID, KeeperPID, PanePID int
	Binary                  string
	Text, Title             string
	Meta, State             string
	Env                     []string
	Modes                   screen.Modes
	Exit                    *Exit
	Tally                   Tally
	Crashes                 keeper.Crashes
}

// serveForTest runs dir/script in a pane unless it adopts one, writes reports, and
// obeys the files that the test leaves in dir.
func serveForTest(dir, binary string) error {
	order := func(name string) ([]byte, bool) {
		data, err := os.ReadFile(filepath.Join(dir, name))
		return data, err == nil
	}
	if _, ok := order("crash"); ok {
		os.Exit(1)
	}
	host, err := Connect(HostConfig{Dir: filepath.Join(dir, "run"), Keeper: self("keeper"), Server: self("server", dir, binary), Log: os.Stderr})
	if err != nil {
		return err
	}
	var p *Pane
	if adopted := host.Adopted(); len(adopted) > 0 {
		p = adopted[0]
	} else if body, _ := order("script"); len(body) > 0 {
		spec := shellSpec("p", "sh", "-c", string(body))
		spec.Dir, spec.Env = dir, append(spec.Env, "SECRET=kept")
		if p, err = host.Start(spec); err != nil {
			return err
		}
		_, _ = p.SetMeta([]byte("meta")), host.SetState([]byte("state"))
	} else if _, ok := order("keep-alive"); ok {
		_ = host.KeepAlive(true)
	}
	if fatal, ok := order("die-on"); ok && p != nil {
		p.Observe(func(s *screen.Screen, _ []screen.Event) {
			if strings.Contains(s.Visible(), string(fatal)) && os.Remove(filepath.Join(dir, "die-on")) == nil {
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
				select {}
			}
		})
	}
	for ; ; time.Sleep(5 * time.Millisecond) {
		if _, running := order("script"); !running {
			return host.Shutdown()
		}
		if argv, ok := order("restart"); ok {
			_ = os.Remove(filepath.Join(dir, "restart"))
			return host.Handover(strings.Split(string(argv), "\n"))
		}
		data, _ := json.Marshal(describe(host, p, binary))
		_ = writeWhole(filepath.Join(dir, "report"), data)
	}
}

func describe(host *Host, p *Pane, binary string) report {
	r := report{PID: os.Getpid(), KeeperPID: host.KeeperPID(), Binary: binary, State: string(host.State()), Crashes: host.Crashes()}
	if p == nil {
		return r
	}
	if exit, done := p.Exit(); done {
		r.Exit = &exit
	}
	r.PanePID, r.Text, r.Meta, r.Env = p.PID(), text(p), string(p.Meta()), p.Env()
	p.View(func(s *screen.Screen) { r.Modes, r.Title = s.Modes(), s.Title() })
	r.Tally = p.Tally()
	return r
}

func writeWhole(path string, data []byte) error {
	if err := os.WriteFile(path+".new", bytes.TrimSpace(data), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
