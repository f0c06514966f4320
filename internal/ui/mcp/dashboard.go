package mcp

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"muster/fault"
)

// Codes of the dashboard's errors.
const (
	DashboardFailed fault.Code = "dashboard_failed"
	NotOurDashboard fault.Code = "dashboard_not_ours"
)

// stopGrace is how long a dashboard has to leave before it is killed.
const stopGrace = 3 * time.Second

// Program is a command to run.
type Program struct {
	Argv []string
	Env  []string
}

// dashboard is the one child process that this server may have started.
type dashboard struct {
	program Program

	mu     sync.Mutex
	url    string
	end    context.CancelFunc
	exited chan struct{}
}

func (d *dashboard) running() bool {
	select {
	case <-d.exited:
		return false
	default:
		return d.exited != nil
	}
}

func (d *dashboard) start(ctx context.Context) (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.running() {
		return d.url, nil
	}
	life, end := context.WithCancel(context.Background())
	var said bytes.Buffer
	printed, out := io.Pipe()
	cmd := exec.CommandContext(life, d.program.Argv[0], d.program.Argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = d.program.Env, out, &said, stopGrace
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	exited := make(chan struct{})
	var failure error
	go func() {
		failure = cmd.Run()
		end()
		close(exited)
		out.Close()
	}()
	d.end, d.exited = end, exited

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(ctx, end)()
	line, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		return "", fault.New(DashboardFailed, "the dashboard did not start (%v): %s", failure, strings.TrimSpace(said.String())).
			WithHint("ask the user to run `muster web`, unless one is running already")
	}
	go func() { _, _ = io.Copy(io.Discard, printed) }()
	d.url = strings.TrimSpace(line)
	return d.url, nil
}

// stop reports whether there was one to stop.
func (d *dashboard) stop() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.running() {
		return false
	}
	d.end()
	<-d.exited
	return true
}
