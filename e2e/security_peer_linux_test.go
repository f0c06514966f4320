package e2e

import (
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"muster/internal/testkit/sandbox"
)

// asNobody calls do on a thread that has another user's id, yet still passes file modes.
func asNobody(t *testing.T, do func()) {
	t.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// Unlike the library's call, this changes only one thread.
	become := func(uid uintptr) unix.Errno {
		_, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, ^uintptr(0), uid, ^uintptr(0))
		return errno
	}
	if os.Getuid() != 0 || become(65534) != 0 {
		t.Skip("only root can play another user")
	}
	defer func() { _ = become(0) }() // the real id may always be taken again
	if err := unix.Setfsuid(0); err != nil {
		t.Fatal(err)
	}
	do()
}

func TestAnotherUserIsRefusedAtEitherEnd(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.JSON("server", "start").OK()
	var conn net.Conn
	var err error
	socket := serverOf(s).Socket
	if asNobody(t, func() { conn, err = net.Dial("unix", socket) }); err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, `{"version":1,"op":"server.status","body":{}}`+"\n") // it may be closed already
	if answer, _ := io.ReadAll(conn); len(answer) > 0 || !strings.Contains(s.Read(".git/muster/server.log"), "runs as user 65534") {
		t.Errorf("another user was answered %q", answer)
	}

	var impostor net.Listener
	if asNobody(t, func() { impostor, err = net.Listen("unix", s.Root+"/impostor") }); err != nil {
		t.Fatal(err)
	}
	defer impostor.Close()
	s.Exec("env", "MUSTER_SOCKET="+s.Root+"/impostor", "muster", "--json", "pane", "list").Fails("peer_refused")
	if conn, err = impostor.Accept(); err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if heard, _ := io.ReadAll(conn); len(heard) > 0 {
		t.Errorf("another user's socket was sent %q", heard)
	}
}
