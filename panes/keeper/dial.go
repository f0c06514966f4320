package keeper

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"muster/fault"
	"muster/panes/internal/proc"
)

// Config says where a keeper is and how to start one.
type Config struct {
	Dir    string   // private to this user; only one process at a time may Dial it
	Keeper []string // the command that calls Serve
	Server Command  // what the keeper starts if this process dies
	Log    *os.File // for the output of both; may be nil

	// Exited is told of each pane process that ends. It must not call the client.
	Exited func(id string, pid int, exit Exit)
}

// Holdings are what a keeper had when the client connected.
type Holdings struct {
	Panes     []*Pane // oldest first
	Values    map[Slot][]byte
	KeepAlive bool
	Crashes   Crashes
}

// Dial connects to the keeper, and starts one if none is running.
func Dial(config Config) (client *Client, held Holdings, err error) {
	proc.Detach()
	// A keeper that had nothing to keep may be exiting just as we connect.
	for range 3 {
		if client, held, err = dial(config); !errors.Is(err, ErrLost) {
			break
		}
	}
	if _, known := errors.AsType[*fault.Error](err); err != nil && !known {
		err = fault.New(Unavailable, "cannot reach the keeper in %s: %w", config.Dir, err).
			WithHint("see the server's log, or run `muster doctor`")
	}
	return client, held, err
}

// Running reports whether a keeper is in dir. Call it only while no server is.
func Running(dir string) bool {
	conn, err := net.Dial("unix", filepath.Join(dir, socketName))
	return err == nil && conn.Close() == nil
}

func dial(config Config) (*Client, Holdings, error) {
	if err := privateDir(config.Dir); err != nil {
		return nil, Holdings{}, err
	}
	address := &net.UnixAddr{Name: filepath.Join(config.Dir, socketName), Net: "unix"}
	conn, err := net.DialUnix("unix", nil, address)
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) {
		conn, err = spawn(config, address)
	}
	if err != nil {
		return nil, Holdings{}, err
	}
	c := &Client{wire: wire{conn: conn}, lost: make(chan struct{}), waiting: map[uint64]chan message{}}
	held, err := c.hello(config.Server)
	if err != nil {
		for _, pane := range held.Panes {
			pane.Release()
		}
		_ = conn.Close()
		return nil, Holdings{}, err
	}
	go c.listen(config.Exited)
	return c, held, nil
}

func spawn(config Config, address *net.UnixAddr) (*net.UnixConn, error) {
	listener, err := listen(address.Name)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	file, err := listener.File()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	cmd := exec.Command(config.Keeper[0], config.Keeper[1:]...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", proc.Detached(os.Environ()), []*os.File{file}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if config.Log != nil {
		cmd.Stdout, cmd.Stderr = config.Log, config.Log
	}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, os.Remove(address.Name))
	}
	go func() { _ = cmd.Wait() }() // its death shows as a lost connection
	return net.DialUnix("unix", nil, address)
}
