// Package terminal runs a program on a bare pty, with no muster in between, to
// test the stand-ins that muster's own tests rely on.
package terminal

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/hinshun/vt10x"

	"muster/internal/testkit"
)

// answers are the replies that make an agent report its status, in the order that it needs them.
var answers = [][2]string{{"\x1b]7501;?", "\x1b]7501;?\x1b\\"}, {"\x1b[c", "\x1b[?62c"}}

var statusReport = regexp.MustCompile("\x1b\\]7501;state=([a-z]+)([^\x1b\a]*)[\x1b\a]")

// Terminal is the far end of a program's pty.
type Terminal struct {
	tb     testing.TB
	pty    *os.File
	cmd    *exec.Cmd
	exited chan struct{}

	mu     sync.Mutex
	output strings.Builder
}

// Start runs cmd at 120x40 until the test ends. A failed test logs its screen.
func Start(tb testing.TB, cmd *exec.Cmd) *Terminal {
	tb.Helper()
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 40})
	if err != nil {
		tb.Fatal(err)
	}
	t := &Terminal{tb: tb, pty: master, cmd: cmd, exited: make(chan struct{})}
	go t.read()
	go func() {
		_ = cmd.Wait()
		close(t.exited)
	}()
	tb.Cleanup(func() {
		if tb.Failed() {
			tb.Logf("reports: %q\nscreen:\n%s", t.Reports(), t.Screen())
		}
		t.stop()
	})
	return t
}

func (t *Terminal) read() {
	buf, answered := make([]byte, 32<<10), make([]int, len(answers))
	for {
		n, err := t.pty.Read(buf)
		if err != nil {
			return
		}
		t.mu.Lock()
		t.output.Write(buf[:n])
		t.mu.Unlock()
		for i, answer := range answers {
			for asked := strings.Count(t.Output(), answer[0]); answered[i] < asked; answered[i]++ {
				_, _ = io.WriteString(t.pty, answer[1]) // fails only once the program is gone
			}
		}
	}
}

func (t *Terminal) stop() {
	defer t.pty.Close()
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGKILL} {
		if t.Exited() {
			return
		}
		_ = syscall.Kill(-t.cmd.Process.Pid, signal)
		testkit.Poll(5*time.Second, t.Exited)
	}
}

// Exited reports whether the program has ended.
func (t *Terminal) Exited() bool {
	select {
	case <-t.exited:
		return true
	default:
		return false
	}
}

// Send writes bytes as they are.
func (t *Terminal) Send(input string) {
	t.tb.Helper()
	if _, err := io.WriteString(t.pty, input); err != nil {
		t.tb.Fatal(err)
	}
}

// Submit pastes text and presses Enter.
func (t *Terminal) Submit(text string) {
	t.tb.Helper()
	t.Send("\x1b[200~" + text + "\x1b[201~\r")
}

// Resize changes the size that the program sees.
func (t *Terminal) Resize(cols, rows uint16) {
	t.tb.Helper()
	if err := pty.Setsize(t.pty, &pty.Winsize{Cols: cols, Rows: rows}); err != nil {
		t.tb.Fatal(err)
	}
}

// Output returns everything that the program has written.
func (t *Terminal) Output() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.output.String()
}

// Screen returns roughly what a person would see.
func (t *Terminal) Screen() string {
	screen := vt10x.New(vt10x.WithSize(120, 40))
	_, _ = io.WriteString(screen, t.Output()) // an emulator in memory cannot fail to take it
	return regexp.MustCompile(` +\n`).ReplaceAllString(screen.String(), "\n")
}

// Reports returns the OSC 7501 reports so far, as "idle", "blocked/question" or "working/ID".
func (t *Terminal) Reports() []string {
	var reports []string
	for _, match := range statusReport.FindAllStringSubmatch(t.Output(), -1) {
		report := []string{match[1]}
		for pair := range strings.SplitSeq(match[2], ":") {
			if key, value, _ := strings.Cut(pair, "="); key == "kind" || key == "id" {
				report = append(report, value)
			}
		}
		reports = append(reports, strings.Join(report, "/"))
	}
	return reports
}

// AwaitReport waits until the latest report is the one given.
func (t *Terminal) AwaitReport(report string) {
	t.tb.Helper()
	testkit.Eventually(t.tb, "the report "+report, func() bool {
		reports := t.Reports()
		return len(reports) > 0 && reports[len(reports)-1] == report
	})
}

// AwaitOutput waits until the program has written the text.
func (t *Terminal) AwaitOutput(text string) {
	t.tb.Helper()
	testkit.Eventually(t.tb, "the output "+text, func() bool { return strings.Contains(t.Output(), text) })
}
