package keeper

import (
	"bytes"
	"encoding/json"
	"log"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"muster/fault"
	"muster/panes/internal/proc"
)

// The keeper's life among real servers is tested in package panes.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "keeper" {
		os.Exit(m.Run())
	}
	if err := Serve(); err != nil {
		log.Fatal(err)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// abandoned returns a keeper that holds one pane and one value, and has no server.
func abandoned(t *testing.T, value []byte) (config Config, pid int) {
	dir, err := os.MkdirTemp("/tmp", "keeper")
	check(t, err)
	self, _ := os.Executable()
	config = Config{Dir: dir, Keeper: []string{self, "keeper"}, Server: Command{Path: "/no/such/server"}, Exited: func(string, int, Exit) {}}
	client, _, err := Dial(config)
	check(t, err)
	t.Cleanup(func() {
		if last, _, err := Dial(config); err == nil {
			check(t, last.Shutdown())
		}
		check(t, os.Remove(dir))
	})
	_, err = client.Start("p", Command{Path: "/bin/cat", Argv: Words{"cat"}, Env: Words{"A=\xff"}}, Size{80, 24})
	check(t, err)
	check(t, client.Store(Slot{Pane: "p", Name: "n"}, value))
	check(t, client.Store(Slot{Pane: "no such pane"}, value))
	check(t, client.conn.Close())
	return config, client.PID()
}

func TestHoldingsComeBackByteForByte(t *testing.T) {
	value := bytes.Repeat([]byte("\x00\xff\n"), 3<<20)
	config, pid := abandoned(t, value)
	client, held, err := Dial(config)
	check(t, err)
	defer client.conn.Close()
	if client.PID() != pid || len(held.Panes) != 1 || held.Panes[0].Env[0] != "A=\xff" {
		t.Fatalf("keeper %d holds %+v", client.PID(), held.Panes)
	}
	if len(held.Values) != 1 || !bytes.Equal(held.Values[Slot{Pane: "p", Name: "n"}], value) {
		t.Errorf("got %d values, or a changed one", len(held.Values))
	}
	if err := client.do(message{Op: "from the future"}); !fault.Is(err, Incompatible) {
		t.Errorf("an unknown request gave %v", err)
	}
	if info, err := os.Stat(filepath.Join(config.Dir, socketName)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("socket: %v, %v", info, err)
	}
}

func TestBadGreetingsAreRefusedAndCostNoPane(t *testing.T) {
	config, pid := abandoned(t, nil)
	for want, greet := range map[fault.Code]func(*wire) error{
		Incompatible: func(w *wire) error {
			return w.send(message{Op: opHello, Version: version + 1, Command: &Command{}})
		},
		fault.Internal: func(w *wire) error {
			_, err := w.conn.Write([]byte("nonsense"))
			return err
		},
	} {
		conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: filepath.Join(config.Dir, socketName)})
		check(t, err)
		check(t, conn.SetDeadline(time.Now().Add(helloBound)))
		w := &wire{conn: conn}
		check(t, greet(w))
		if reply, err := w.receive(); err != nil || reply.Error == nil || reply.Error.Code != want {
			t.Errorf("got %+v, %v; want %s", reply, err, want)
		}
		check(t, conn.Close())
	}
	client, held, err := Dial(config)
	check(t, err)
	defer client.conn.Close()
	if client.PID() != pid || len(held.Panes) != 1 {
		t.Errorf("keeper %d holds %d panes", client.PID(), len(held.Panes))
	}
}

func TestKeeperThatCannotStartIsAClearError(t *testing.T) {
	for _, command := range []string{"false", "/no/such/keeper"} {
		dir, err := os.MkdirTemp("/tmp", "keeper")
		check(t, err)
		if _, _, err := Dial(Config{Dir: dir, Keeper: []string{command}}); !fault.Is(err, Unavailable) {
			t.Errorf("%s gave %v", command, err)
		}
		check(t, os.RemoveAll(dir))
	}
}

func TestUpgradeThatConnectsAndThenDiesIsUndone(t *testing.T) {
	old, upgraded := Command{Path: "/old"}, Command{Path: "/new"}
	s := supervisor{dir: t.TempDir()}
	s.connected(old)
	s.successor = &upgraded
	for _, want := range []Command{upgraded, upgraded, old} {
		s.departed(proc.ID{})
		if got := s.takeNext(); got.Path != want.Path {
			t.Fatalf("after %d crashes it starts %s, want %s", s.crashes.Count, got.Path, want.Path)
		}
		if want.Path != old.Path {
			s.connected(want)
		}
	}
	if s.crashed(proc.ID{}); s.takeNext().Path != upgraded.Path {
		t.Error("the old program cannot start either, and the new one is not tried again")
	}
}

// A keeper outlives upgrades, so within a version fields may only be added.
func TestFirstFormOfACommandIsStillSpoken(t *testing.T) {
	const first = `{"path":"/bin/sh","argv":["c2g="],"env":["QT1i"],"dir":"/"`
	var command Command
	check(t, json.Unmarshal([]byte(first+"}"), &command))
	if sent, _ := json.Marshal(command); command.Path != "/bin/sh" || !bytes.HasPrefix(sent, []byte(first)) {
		t.Errorf("it is read as %+v, and sent as %s", command, sent)
	}
}
