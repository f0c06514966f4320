package server

import (
	"errors"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"muster/panes/peer"
)

// acceptPause is the wait after a failed accept, as when file descriptors have run out.
const acceptPause = 100 * time.Millisecond

// door is the socket, which lets in only this user. One goroutine opens and closes it.
type door struct {
	path string
	// admit takes a connection over, and does not block.
	admit func(net.Conn)

	listener  *net.UnixListener
	accepting sync.WaitGroup
}

// open listens, in place of any earlier listener.
func (d *door) open() error {
	// The project's lock proves that any socket here is ours or a dead server's.
	if err := os.RemoveAll(d.path); err != nil {
		return err
	}
	d.close()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: d.path, Net: "unix"})
	if err != nil {
		return err
	}
	d.listener = listener
	d.accepting.Go(d.accept)
	return os.Chmod(d.path, 0o600)
}

func (d *door) close() {
	if d.listener != nil {
		_ = d.listener.Close()
		d.accepting.Wait()
	}
}

func (d *door) accept() {
	for {
		conn, err := d.listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			slog.Error("cannot accept a client", "error", err)
			time.Sleep(acceptPause)
			continue
		}
		if _, err := peer.Check(conn); err != nil {
			slog.Warn("refused a client", "error", err)
			conn.Close()
			continue
		}
		d.admit(conn)
	}
}
