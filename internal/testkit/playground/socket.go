package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
	"github.com/kballard/go-shellquote"

	"muster/internal/testkit/sandbox"
)

// asClient is the first argument with which the relay's program calls this one. The socket follows.
const asClient = "-client"

// order is one use of the relay's program, and answer is what it prints.
type (
	order struct {
		Words []string
		Wait  time.Duration
	}
	answer struct {
		Text, Error string
	}
)

// serveRelay writes the relay's program, and obeys it until it says stop.
// They talk over a Unix socket, as that reaches into the network namespace.
func serveRelay(world *sandbox.World, program string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if _, err := os.Lstat(program); err == nil {
		return fmt.Errorf("-relay %s: the file exists; stop its playground, or remove it", program)
	}
	socket := filepath.Join(world.Root, "relay.sock")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, func() { listener.Close() })
	d := newDesk(ctx, world)
	defer d.close()

	text := "#!/bin/sh\nexec " + shellquote.Join(self, asClient, socket) + ` "$@"` + "\n"
	if err := renameio.WriteFile(program, []byte(text), 0o700); err != nil {
		return err
	}
	defer os.Remove(program)
	fmt.Fprintf(os.Stderr, "The playground is in %s. Run %s to see what it can do.\n", world.Repo, program)
	for {
		conn, err := listener.Accept()
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		go func() {
			defer conn.Close()
			attend(ctx, conn, d, stop)
		}()
	}
}

func attend(ctx context.Context, conn net.Conn, d *desk, stop func()) {
	var o order
	if json.NewDecoder(conn).Decode(&o) != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, o.Wait)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, conn) // returns when the client has gone, and could no longer print any news
		cancel()
	}()
	var a answer
	if len(o.Words) == 1 && o.Words[0] == "stop" {
		defer stop()
	} else if text, err := d.obey(ctx, o.Words); err != nil {
		a.Error = err.Error()
	} else {
		a.Text = text
	}
	_ = json.NewEncoder(conn).Encode(a) // nobody is left to tell
}

// client is the relay's program. It returns the exit status.
func client(socket string, args []string) int {
	flags := flag.NewFlagSet("relay", flag.ExitOnError)
	wait := flags.Duration("wait", time.Minute, "")
	flags.Usage = func() { fmt.Fprintln(os.Stderr, usage) }
	_ = flags.Parse(args) // it exits on an error
	text, err := send(socket, order{flags.Args(), *wait})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	fmt.Print(text)
	return 0
}

func send(socket string, o order) (string, error) {
	if last := len(o.Words) - 1; last > 0 && o.Words[last] == "-" {
		text, err := io.ReadAll(os.Stdin)
		if err != nil {
			return "", err
		}
		o.Words[last] = string(text)
	}
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return "", fmt.Errorf("the playground is not running: %w", err)
	}
	defer conn.Close()
	var a answer
	if err := errors.Join(json.NewEncoder(conn).Encode(o), json.NewDecoder(conn).Decode(&a)); err != nil {
		return "", fmt.Errorf("the playground has stopped: %w", err)
	}
	if a.Error != "" {
		return "", errors.New(a.Error)
	}
	return a.Text, nil
}
