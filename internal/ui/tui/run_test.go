package tui

import (
	"bufio"
	"context"
	"net"
	"reflect"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"muster/internal/api"
	"muster/internal/base/environ"
	"muster/panes/screen"
)

func TestPanicRestoresTheTerminal(t *testing.T) {
	master, slave, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer master.Close()
	router := new(api.Router)
	api.HandleStream(router, api.Attach, func(context.Context, api.Caller, api.AttachRequest) (api.Attached, func(*api.Stream), error) {
		return api.Attached{}, func(*api.Stream) {}, nil // hanging up makes the session dial again
	})
	client := clientOf(router)
	dial, dialled := client.Dial, false
	client.Dial = func(ctx context.Context) (net.Conn, error) {
		if dialled {
			panic("the second dial")
		}
		dialled = true
		return dial(ctx)
	}
	defer slave.Close()
	terminal, output := screen.New(screen.Options{Cols: 80, Rows: 24}), make(chan []byte, 1)
	fresh := terminal.Modes()
	before, _ := term.GetState(int(slave.Fd()))
	go func() {
		written, _ := bufio.NewReader(master).ReadBytes(0)
		output <- written
	}()

	_, err = Run(t.Context(), client, Options{In: slave, Out: slave, Env: environ.Env{"TERM=xterm"}})
	after, _ := term.GetState(int(slave.Fd()))
	if _, err := slave.Write([]byte{0}); err != nil {
		t.Fatal(err)
	}
	written, _ := terminal.Write(<-output)
	if err == nil || !strings.Contains(err.Error(), "the second dial") {
		t.Errorf("it ended with %v", err)
	}
	if written <= 1 || terminal.Modes() != fresh || !terminal.Cursor().Visible || !reflect.DeepEqual(before, after) {
		t.Errorf("the terminal is left with %+v and %+v", terminal.Modes(), after)
	}
}
