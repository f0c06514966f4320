package offline

import (
	"net"
	"os"
	"testing"
)

func TestMain(m *testing.M) { os.Exit(Run(m.Run)) }

func TestOnlyLoopbackIsUp(t *testing.T) {
	if !Inside() {
		t.Skip("this machine makes no network namespaces")
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces {
		if up, loopback := i.Flags&net.FlagUp != 0, i.Flags&net.FlagLoopback != 0; up != loopback {
			t.Errorf("%s is %v", i.Name, i.Flags)
		}
	}
}
