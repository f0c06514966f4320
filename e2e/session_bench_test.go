package e2e

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
)

// benchTerminal is a bare pty, so that no emulator's time is counted.
type benchTerminal struct {
	tb    testing.TB
	pty   *os.File
	chunk []byte
	close func()
}

func openBenchTerminal(tb testing.TB, s *sandbox.Sandbox, program string, args ...string) *benchTerminal {
	tb.Helper()
	cmd := s.Cmd(program, args...)
	cmd.SysProcAttr, cmd.Env = nil, append(cmd.Env, "COLORTERM=truecolor")
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 200, Rows: 50})
	if err != nil {
		tb.Fatal(err)
	}
	stuck := time.AfterFunc(5*testkit.Patience, func() { _ = cmd.Process.Kill() })
	return &benchTerminal{tb, master, make([]byte, 64<<10), func() {
		stuck.Stop()
		_ = cmd.Process.Signal(syscall.SIGTERM)
		master.Close()
		_ = cmd.Wait()
	}}
}

// exchange sends input, and returns how long the terminal took to be sent some text.
func (t *benchTerminal) exchange(input, text string) time.Duration {
	began := time.Now()
	_, err := t.pty.WriteString(input)
	for kept := 0; err == nil; {
		var n int
		if n, err = t.pty.Read(t.chunk[kept:]); bytes.Contains(t.chunk[:kept+n], []byte(text)) {
			return time.Since(began)
		}
		kept = copy(t.chunk, t.chunk[max(kept+n-len(text), 0):kept+n])
	}
	t.tb.Fatalf("waiting for %q: %v", text, err)
	return 0
}

// eachMultiplexer runs a benchmark in muster and in tmux, at a shell.
func eachMultiplexer(b *testing.B, bench func(b *testing.B, s *sandbox.Sandbox, t *benchTerminal)) {
	for _, program := range []string{"muster", "tmux"} {
		b.Run(program, func(b *testing.B) {
			s := sessionBox(b)
			var args []string
			if program == "tmux" {
				if err := s.Link("tmux", testkit.RequireProgram(b, "tmux")); err != nil {
					b.Fatal(err)
				}
				args = []string{"-u", "-S", s.Root + "/tmux", "-f", os.DevNull}
				defer s.Exec("tmux", append(args, "kill-server")...)
			}
			t := openBenchTerminal(b, s, program, args...)
			defer t.close()
			t.exchange("", map[string]string{"muster": "keys", "tmux": "[0]"}[program])
			t.exchange("echo $((6*7))up\r", "42up")
			bench(b, s, t)
		})
	}
}

func reportLatencies(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(times[len(times)/2])/1e6, "p50-ms")
	b.ReportMetric(float64(times[len(times)*99/100])/1e6, "p99-ms")
}

func BenchmarkSessionEcho(b *testing.B) {
	for _, floods := range []int{0, 8} {
		b.Run(fmt.Sprint("floods=", floods), func(b *testing.B) {
			eachMultiplexer(b, func(b *testing.B, _ *sandbox.Sandbox, t *benchTerminal) {
				for i := range floods {
					t.exchange("yes flooding the pane with a line of ordinary length\r", "flooding")
					t.exchange("\x02c", "")
					t.exchange(fmt.Sprintf("echo $((%d))th\r", i), fmt.Sprint(i, "th"))
				}
				// Each key comes back at the start of the row, and differs from the last.
				t.exchange(`stty raw -echo; echo $((6*7))go; exec cat`+"\r", "42go")
				var times []time.Duration
				for i := 0; b.Loop(); i++ {
					key := string(rune('α' + i%20))
					times = append(times, t.exchange("\r"+key, key))
					time.Sleep(3 * time.Millisecond) // as between keys, every process is asleep again
				}
				reportLatencies(b, times)
			})
		})
	}
}

func BenchmarkSessionDrain(b *testing.B) {
	eachMultiplexer(b, func(b *testing.B, s *sandbox.Sandbox, t *benchTerminal) {
		line := strings.Repeat("the quick brown fox ", 5)[:99] + "\n"
		s.Write("flood", strings.Repeat(line, 500_000))
		b.SetBytes(50_000_000)
		for i := 0; b.Loop(); i++ {
			t.exchange(fmt.Sprintf("cat flood; echo $((%d))drained\r", i), fmt.Sprint(i, "drained"))
		}
	})
}

func BenchmarkSessionFirstFrame(b *testing.B) {
	s := sessionBox(b)
	s.JSON("workspace", "create", "--", "sh", "-c", "echo the first frame; exec cat").OK()
	var times []time.Duration
	for b.Loop() {
		began := time.Now()
		t := openBenchTerminal(b, s, "muster")
		t.exchange("", "the first frame")
		times = append(times, time.Since(began))
		t.close()
	}
	reportLatencies(b, times)
}
