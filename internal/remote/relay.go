package remote

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hashicorp/yamux"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/environ"
	"muster/internal/project"
	"muster/worktree"
)

// Serve is the far end of a link, until that ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, env environ.Env) error {
	if _, err := fmt.Fprintf(out, "\n"+hello, version, api.Version); err != nil {
		return err
	}
	session, err := yamux.Server(duplex{in, out, func() error { return nil }}, multiplexing())
	if err != nil {
		return err
	}
	for !session.IsClosed() {
		if raw, err := session.Accept(); err == nil {
			go serveStream(ctx, stream{raw, session}, env)
		}
	}
	return nil
}

// serveStream drops errors from the stream itself, as they leave nobody to tell.
func serveStream(ctx context.Context, client net.Conn, env environ.Env) {
	defer client.Close()
	o, err := receive[opening](client)
	if err != nil {
		return
	}
	var reply answer
	var server net.Conn
	if reply.Dir, err = folder(o.Dir, env.Get("HOME")); err == nil {
		switch o.Purpose {
		case locate:
			if _, err := worktree.Locate(reply.Dir); err != nil {
				reply.NoRepository = fault.From(err)
			}
		case call:
			server, err = project.Find(reply.Dir, env).Connect(ctx)
		case callRunning:
			server, err = project.Dial(ctx, project.Find(reply.Dir, env).Socket())
		}
	}
	if server != nil {
		defer server.Close()
	}
	if err != nil {
		reply.Error = fault.From(err)
	}
	switch env = env.With("PWD=" + reply.Dir); {
	case send(client, reply) != nil || err != nil:
	case server != nil:
		_ = api.Relay(client, server, api.Caller{Dir: reply.Dir, Env: env})
	case o.Purpose == run:
		runCommand(client, reply.Dir, env)
	}
}

// folder resolves a target's folder as scp would.
func folder(dir, home string) (string, error) {
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		dir = "." + dir[1:]
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(home, dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fault.New(NoSuchFolder, "the host has no folder %q", dir).WithHint("after HOST: give a path that is absolute, or relative to the home folder there")
	}
	return filepath.Clean(dir), nil
}

func runCommand(client net.Conn, dir string, env environ.Env) {
	command, err := receive[Command](client)
	if err != nil {
		return
	}
	var sending sync.Mutex
	emit := func(o output) error {
		sending.Lock()
		defer sending.Unlock()
		return send(client, o)
	}
	self, _ := os.Executable() // without it Run fails, and says so
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, client) // until the caller leaves
		cancel()
	}()
	cmd := exec.CommandContext(ctx, self, command.Args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Dir, cmd.Env, cmd.Stdin = dir, env, strings.NewReader(command.Input)
	cmd.Stdout = writer(func(p []byte) error { return emit(output{Stdout: p}) })
	cmd.Stderr = writer(func(p []byte) error { return emit(output{Stderr: p}) })
	err = cmd.Run()
	status := cmd.ProcessState.ExitCode()
	if status < 0 {
		status = 1
		fmt.Fprintln(cmd.Stderr, "muster:", err)
	}
	_ = emit(output{Status: &status})
}

type writer func([]byte) error

func (w writer) Write(p []byte) (int, error) { return len(p), w(p) }
