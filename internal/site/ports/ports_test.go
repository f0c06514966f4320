package ports

import (
	"fmt"
	"net"
	"testing"
)

func TestPickAvoidsWhatIsTakenOrInUse(t *testing.T) {
	first, found := Pick("key", nil)
	if !found || In(append([]string{"A=b"}, first.Vars()...)) != first {
		t.Fatalf("got %v, %v", first, found)
	}
	if next, _ := Pick("key", []Range{first}); next == first {
		t.Error("a range was given twice")
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", first+size-1))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if next, _ := Pick("key", nil); next == first {
		t.Error("a range with a listener was given")
	}
}
