// Package peer tells who is at the other end of a unix socket, as the kernel
// recorded it when the connection was made.
package peer

import (
	"errors"
	"fmt"
	"net"
	"os"

	"muster/fault"
)

// Refused is the code for a peer that belongs to another user.
const Refused fault.Code = "peer_refused"

// Check returns the peer's process id, or an error unless it runs as this user.
// To a dialler, the peer is the process that first listened on the socket.
func Check(conn *net.UnixConn) (pid int, err error) {
	return check(conn, os.Geteuid())
}

func check(conn *net.UnixConn, want int) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var uid int
	closed := raw.Control(func(fd uintptr) { uid, pid, err = credentials(int(fd)) })
	if err := errors.Join(closed, err); err != nil {
		return 0, fmt.Errorf("identify the socket's peer: %w", err)
	}
	if uid != want {
		return 0, fault.New(Refused, "the socket's peer runs as user %d, not %d", uid, want).
			WithHint("run muster as the user who started its server")
	}
	return pid, nil
}
