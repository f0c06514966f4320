package panes

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/fault"
)

func TestWaitShellFollowsTheForegroundJob(t *testing.T) {
	for _, argv := range [][]string{{"bash", "--norc"}, {"dash"}, {"zsh", "-f"}} {
		t.Run(argv[0], func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(argv[0]); err != nil {
				t.Skip("not installed")
			}
			p := start(t, newHost(t), argv...)
			check(t, p.WaitShell(bounded(t)))
			dir, _ := filepath.EvalSymlinks(scratch(t))
			check(t, p.Send(bounded(t), []byte("cd "+dir+"; sleep 600 | cat\r")))
			eventually(t, "the pipeline", func() bool {
				job, _ := p.Foreground()
				return len(job) == 2 && slices.Equal(job[0].Argv, []string{"sleep", "600"}) && job[1].Name == "cat" && job[0].PID == p.ForegroundGroup()
			})
			if p.Cwd() != dir {
				t.Errorf("Cwd = %q, want %q", p.Cwd(), dir)
			}
			wantBusy(t, p, "cat")
			check(t, p.Type([]byte{3}))
			check(t, p.WaitShell(bounded(t)))
			check(t, p.Close())
			if err := p.WaitShell(bounded(t)); !fault.Is(err, Exited) {
				t.Errorf("WaitShell after the exit = %v", err)
			}
		})
	}
}

func wantBusy(t *testing.T, p *Pane, program string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*promptQuiet)
	defer cancel()
	if err := p.WaitShell(ctx); !fault.Is(err, Busy) || !strings.Contains(err.Error(), program) {
		t.Errorf("WaitShell = %v, want it busy with %s", err, program)
	}
}

func TestWaitShellOutlastsASlowStartupFile(t *testing.T) {
	t.Parallel()
	rc := filepath.Join(scratch(t), "rc")
	check(t, os.WriteFile(rc, []byte("printf loading; head -n 1\n"), 0o600))
	p := start(t, newHost(t), "bash", "--rcfile", rc)
	eventually(t, "the slow command", func() bool {
		job, _ := p.Foreground()
		return len(job) > 0 && job[len(job)-1].Name == "head"
	})
	wantBusy(t, p, "head")
	check(t, p.Type([]byte("\r")))
	check(t, p.WaitShell(bounded(t)))
}

func TestCleanEnvDropsMarksAndKeepsSettings(t *testing.T) {
	kept := []string{"CLAUDE_CONFIG_DIR=/c", "CLAUDE_CODE_USE_BEDROCK=1", "ANTHROPIC_API_KEY=k", "CODEX_HOME=/x", "GIT_AUTHOR_NAME=a=b", "TMUX_TMPDIR=/t"}
	dropped := []string{
		"TERM=screen", "TMUX=1", "TERM_PROGRAM=x", "KITTY_WINDOW_ID=1", "CLAUDECODE=1", "CLAUDE_CODE_CHILD_SESSION=1",
		"GIT_DIR=.git", "MUSTER_PANE_ID=w1:p1", "MUSTER_RUN=r", "CODEX_HOME=/earlier", "junk",
	}
	got := CleanEnv(slices.Concat(dropped, kept))
	if !slices.Equal(got, append(kept, "TERM=xterm-256color", "COLORTERM=truecolor")) {
		t.Errorf("got %q", got)
	}
}

// BenchmarkEcho times a key's way to the screen, alone and beside eight floods.
func BenchmarkEcho(b *testing.B) {
	for name, floods := range map[string]int{"quiet": 0, "flooded": 8} {
		b.Run(name, func(b *testing.B) {
			host := newHost(b)
			for range floods {
				start(b, host, "yes", strings.Repeat("flood ", 15))
			}
			p := script(b, host, "stty raw -echo; echo ready; cat")
			p.SetFocused(true)
			see(b, p, "ready")
			changed, _ := p.Changed()
			var times []time.Duration
			for b.Loop() {
				time.Sleep(time.Millisecond) // as between a person's keys, the reader parks
				begin := time.Now()
				check(b, p.Type([]byte("x")))
				<-changed
				times = append(times, time.Since(begin))
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(times[len(times)/2].Microseconds()), "p50-µs")
			b.ReportMetric(float64(times[len(times)*99/100].Microseconds()), "p99-µs")
		})
	}
}

func BenchmarkStartAndClose(b *testing.B) {
	host := newHost(b)
	for b.Loop() {
		check(b, start(b, host, "cat").Close())
	}
}
