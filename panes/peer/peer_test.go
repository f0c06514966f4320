package peer

import (
	"net"
	"os"
	"syscall"
	"testing"

	"muster/fault"
)

func TestOnlyTheSameUserPasses(t *testing.T) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(fds[1])
	file := os.NewFile(uintptr(fds[0]), "socket")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()

	if pid, err := Check(conn.(*net.UnixConn)); err != nil || pid != os.Getpid() {
		t.Errorf("Check = %d, %v; want this process", pid, err)
	}
	if _, err := check(conn.(*net.UnixConn), os.Geteuid()+1); !fault.Is(err, Refused) {
		t.Errorf("a peer of another user gave %v", err)
	}
}
