package project

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"muster/fault"
	"muster/internal/api"
	"muster/panes"
	"muster/panes/peer"
	"muster/worktree"
)

// Codes for a server that cannot be reached.
const (
	NotRunning  fault.Code = "server_not_running"
	StartFailed fault.Code = "server_start_failed"
)

const (
	startBound    = 30 * time.Second
	startAttempts = 3
	// replaceBound covers a keeper's start of the next server.
	replaceBound = 3 * time.Second
	lockRetry    = 5 * time.Millisecond
	maxLog       = 8 << 20
)

// Dial connects to a socket, and starts nothing.
func Dial(ctx context.Context, socket string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, fault.New(NotRunning, "no muster server answers: %w", err).
			WithHint("start one with `muster server start`").Temporary()
	}
	// A request holds the caller's environment, and anyone can make a folder in /tmp.
	if _, err := peer.Check(conn.(*net.UnixConn)); err != nil {
		conn.Close()
		if fault.Is(err, peer.Refused) {
			return nil, fmt.Errorf("%s: %w", socket, err)
		}
		return nil, fault.New(NotRunning, "the muster server hung up: %w", err).WithHint("try again").Temporary()
	}
	return conn, nil
}

// Reach connects to the project's server, and starts nothing.
func (p Project) Reach(ctx context.Context) (net.Conn, error) {
	// A client can outlast the identity that it began with.
	return Dial(ctx, At(p.GitDir, p.env).Socket())
}

// Redial is Dial with a moment's patience, for a server that is being replaced.
func Redial(ctx context.Context, socket string) (net.Conn, error) {
	for deadline := time.Now().Add(replaceBound); ; time.Sleep(lockRetry) {
		conn, err := Dial(ctx, socket)
		if _, gone := os.Stat(filepath.Dir(socket)); err == nil || gone != nil || ctx.Err() != nil || time.Now().After(deadline) {
			return conn, err
		}
	}
}

// Connect connects to the project's server, starting it if need be.
func (p Project) Connect(ctx context.Context) (conn net.Conn, err error) {
	// A server may die between its start and our call.
	for range startAttempts {
		if conn, err = p.connect(ctx); !fault.Is(err, NotRunning) {
			break
		}
	}
	return conn, err
}

func (p Project) connect(ctx context.Context) (net.Conn, error) {
	if conn, err := p.Reach(ctx); !fault.Is(err, NotRunning) {
		return conn, err
	}
	if p.Confined() {
		if conn, err := Redial(ctx, p.Socket()); !fault.Is(err, NotRunning) {
			return conn, err
		}
		return nil, api.ErrConfined
	}
	ctx, cancel := context.WithTimeout(ctx, startBound)
	defer cancel()
	p, err := p.Settle()
	if err != nil {
		return nil, p.startFailed(err)
	}
	lock := flock.New(filepath.Join(p.State, "start.lock"))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, p.startFailed(err)
	}
	defer lock.Close()
	// Whoever held the lock before us has probably started it.
	if conn, err := Dial(ctx, p.Socket()); err == nil {
		return conn, nil
	}
	if err := p.start(ctx); err != nil {
		return nil, err
	}
	return Dial(ctx, p.Socket())
}

// ServerCommand is the argv that runs this project's server from a binary.
func (p Project) ServerCommand(binary string) []string {
	return []string{binary, "server", "run", "--git-dir=" + p.GitDir}
}

// OpenLog opens the server's log for appending, setting a full one aside.
func (p Project) OpenLog() (*os.File, error) {
	if info, err := os.Stat(p.Log()); err == nil && info.Size() > maxLog {
		if err := os.Rename(p.Log(), p.Log()+".old"); err != nil {
			return nil, err
		}
	}
	return os.OpenFile(p.Log(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
}

// start returns once the new server closes its standard output, which it does
// when it listens. Anything written there is the reason that it could not.
func (p Project) start(ctx context.Context) error {
	binary, err := os.Executable()
	if err != nil {
		return p.startFailed(err)
	}
	log, err := p.OpenLog()
	if err != nil {
		return p.startFailed(err)
	}
	defer log.Close()
	ready, child, err := os.Pipe()
	if err != nil {
		return p.startFailed(err)
	}
	defer ready.Close()

	argv := p.ServerCommand(binary)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = "/", panes.DaemonEnv(p.env), child, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	child.Close()
	if err != nil {
		return p.startFailed(err)
	}
	go func() { _ = cmd.Wait() }()

	defer context.AfterFunc(ctx, func() { ready.Close() })()
	said, err := io.ReadAll(ready)
	if err != nil {
		return p.startFailed(context.Cause(ctx))
	}
	if len(said) == 0 {
		return nil
	}
	refusal := new(fault.Error)
	if err := json.Unmarshal(said, refusal); err != nil {
		return p.startFailed(err)
	}
	return refusal
}

func (p Project) startFailed(cause error) error {
	if fault.Is(cause, fault.DiskFull) || fault.Is(cause, worktree.NotARepository) {
		return cause
	}
	return fault.New(StartFailed, "the server did not start: %w", cause).WithHint("read %s, or run `muster doctor`", p.Log())
}
