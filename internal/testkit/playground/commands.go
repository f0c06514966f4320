package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"

	"muster/internal/testkit/sandbox"
)

// commands runs the user's shell commands, and keeps each one's output until it has been shown.
type commands struct {
	world   *sandbox.World
	ctx     context.Context // its end kills them
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	unshown []*command
	ended   chan struct{} // closed when the next one ends
}

type command struct {
	line   string
	done   chan struct{}
	report string // its output and status, once done is closed
}

func newCommands(ctx context.Context, world *sandbox.World) *commands {
	ctx, cancel := context.WithCancel(ctx)
	return &commands{world: world, ctx: ctx, cancel: cancel, ended: make(chan struct{})}
}

func (cs *commands) close() {
	cs.cancel()
	cs.running.Wait()
}

func (cs *commands) start(line string) (*command, error) {
	// A pipe would stay open for as long as anything that the command left running.
	output, err := os.CreateTemp(cs.world.Root, "output")
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd := cs.world.Command(cs.world.Repo, "sh", "-c", line)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = output, output, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c := &command{line: line, done: make(chan struct{})}
	cs.running.Go(func() {
		spare := context.AfterFunc(cs.ctx, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
		_ = cmd.Wait() // the status is in the report
		spare()
		printed, _ := os.ReadFile(output.Name()) // only the command itself could have removed it
		cs.mu.Lock()
		defer cs.mu.Unlock()
		c.report = fmt.Sprintf("%s── %s\n", printed, cmd.ProcessState)
		cs.unshown = append(cs.unshown, c)
		close(c.done)
		close(cs.ended)
		cs.ended = make(chan struct{})
	})
	return c, nil
}

// run returns a command's report. One that outlasts ctx goes on as if it had been started.
func (cs *commands) run(ctx context.Context, line string) (string, error) {
	c, err := cs.start(line)
	if err != nil {
		return "", err
	}
	select {
	case <-c.done:
	case <-ctx.Done():
		return "══ it is still running; `next` shows its end\n", nil
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.unshown = slices.DeleteFunc(cs.unshown, func(other *command) bool { return other == c })
	return c.report, nil
}

// news returns the reports that have not been shown, and a channel that is closed when there is another.
func (cs *commands) news() (reports string, more <-chan struct{}) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.unshown {
		reports += fmt.Sprintf("══ ended: %.100s\n%s", c.line, c.report)
	}
	cs.unshown = nil
	return reports, cs.ended
}
