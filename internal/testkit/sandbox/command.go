package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/internal/testkit"
)

// commandLimit bounds one command, which may be a whole run with a real CLI.
const commandLimit = 3 * testkit.Patience

// Muster runs muster to its end.
func (s *Sandbox) Muster(args ...string) Output {
	s.tb.Helper()
	return s.Exec("muster", args...)
}

// JSON runs muster --json to its end.
func (s *Sandbox) JSON(args ...string) Output {
	s.tb.Helper()
	return s.Muster(append([]string{"--json"}, args...)...)
}

// Exec runs a program on the sandbox's PATH to its end.
func (s *Sandbox) Exec(name string, args ...string) Output {
	s.tb.Helper()
	return s.StartCmd(s.Cmd(name, args...)).Wait()
}

// Cmd prepares a program, for a test that gives it standard input or a pty.
func (s *Sandbox) Cmd(name string, args ...string) *exec.Cmd {
	return s.Command(s.cwd, name, args...)
}

// Start starts muster in the background.
func (s *Sandbox) Start(args ...string) *Process {
	s.tb.Helper()
	return s.StartCmd(s.Cmd("muster", args...))
}

// StartCmd starts a command from Cmd in the background. It is killed if it outlasts the test.
func (s *Sandbox) StartCmd(cmd *exec.Cmd) *Process {
	s.tb.Helper()
	p := &Process{tb: s.tb, cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.stdout, &p.stderr, lingering
	s.must(cmd.Start())
	go func() {
		p.err = cmd.Wait()
		close(p.done)
	}()
	s.tb.Cleanup(func() {
		_ = cmd.Process.Kill() // it has most likely ended
		<-p.done
	})
	return p
}

// Process is a command in the background.
type Process struct {
	tb             testing.TB
	cmd            *exec.Cmd
	stdout, stderr buffer
	done           chan struct{}
	err            error
}

// Output returns what the command has printed so far. Status is -1 while it runs, or if a signal ended it.
func (p *Process) Output() Output {
	status := -1
	if p.Exited() {
		status = p.cmd.ProcessState.ExitCode()
	}
	return Output{Stdout: p.stdout.String(), Stderr: p.stderr.String(), Status: status, tb: p.tb, args: p.cmd.Args}
}

// Exited reports whether the command has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Signal sends the command a signal.
func (p *Process) Signal(signal os.Signal) {
	p.tb.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.tb.Fatalf("%v\n%s", err, p.Output())
	}
}

// Wait waits for the command to end.
func (p *Process) Wait() Output {
	p.tb.Helper()
	select {
	case <-p.done:
	case <-time.After(commandLimit):
		p.tb.Fatalf("still running after %v: %s", commandLimit, p.Output())
	}
	if errors.Is(p.err, exec.ErrWaitDelay) {
		p.tb.Fatalf("a child kept the command's output open: %s", p.Output())
	}
	return p.Output()
}

// buffer may be read while it is written.
type buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
