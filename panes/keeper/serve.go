package keeper

import (
	"errors"
	"io"
	"log"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"muster/fault"
	"muster/panes/internal/proc"
	"muster/panes/peer"
)

// helloBound limits either side's wait for the other's greeting.
const helloBound = 20 * time.Second

// keeper is owned by the goroutine that runs Serve.
type keeper struct {
	socket     *socket
	table      table
	supervisor supervisor
	server     *session // nil while none is connected
	stopped    bool
	lastCall   <-chan time.Time // set by SIGTERM, after which no server is started
}

// session is one server's connection.
type session struct {
	wire
	process  proc.ID
	requests chan message // closed when the connection ends
}

// Serve runs the keeper until it has nothing left to keep. It must be all that
// its process does, and that process must have been started by Dial.
func Serve() error {
	socket, err := inheritSocket()
	if err != nil {
		return err
	}
	defer socket.remove()
	hideInheritedFiles()
	proc.Detach()
	// Caught, not ignored: pane processes would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGPIPE, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
	children, shutdown := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)
	signal.Notify(shutdown, syscall.SIGTERM)

	k := &keeper{socket: socket, table: table{values: map[Slot][]byte{}, orphans: make(chan *Pane), closing: map[*Pane]bool{}}}
	k.supervisor.dir = filepath.Dir(socket.path)
	forgetCrashes(k.supervisor.dir) // a killed keeper leaves its note
	defer forgetCrashes(k.supervisor.dir)
	select {
	case conn := <-socket.arrivals:
		k.greet(conn)
	case <-time.After(helloBound):
	}
	for !k.stopped && (k.server != nil || len(k.table.panes) > 0 || k.supervisor.pending()) {
		k.step(children, shutdown)
	}
	socket.remove()
	k.table.ending.Wait()
	reap(k.reaped)
	return nil
}

// hideInheritedFiles keeps from panes whatever the first client's parent left open.
func hideInheritedFiles() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}

func (k *keeper) step(children, shutdown <-chan os.Signal) {
	// A second server waits its turn: the first may be dead without our knowing yet.
	arrivals, requests := k.socket.arrivals, (chan message)(nil)
	if k.server != nil {
		arrivals, requests = nil, k.server.requests
	}
	select {
	case conn := <-arrivals:
		k.greet(conn)
	case request, ok := <-requests:
		if ok {
			k.handle(request)
		} else {
			k.departed()
		}
	case <-shutdown:
		// The server is probably leaving too. If we went first, it would start a keeper that had missed the signal.
		k.lastCall, k.stopped = time.After(exitBound), k.server == nil
	case <-k.lastCall:
		k.stopped = true
	case <-children:
		reap(k.reaped)
	case pane := <-k.table.orphans:
		k.exited(pane, Exit{Code: -1})
	case <-k.supervisor.due:
		k.mendSocket()
		k.supervisor.launch()
	}
}

func (k *keeper) mendSocket() {
	if err := k.socket.mend(); err != nil {
		log.Printf("keeper: %v", err)
	}
}

func (k *keeper) greet(conn *net.UnixConn) {
	s := &session{wire: wire{conn: conn}, requests: make(chan message)}
	hello, err := s.hello()
	if err != nil {
		if !errors.Is(err, io.EOF) { // which is only Running
			log.Printf("keeper: refused a connection: %v", err)
		}
		s.answer(hello, message{}, err)
		_ = conn.Close()
		return
	}
	k.server = s
	go func() {
		defer close(s.requests)
		for {
			request, err := s.receive()
			if err != nil {
				return
			}
			s.requests <- request
		}
	}()
	for _, pane := range k.table.panes {
		s.tell(message{Op: opPane, Pane: pane})
	}
	for slot, value := range k.table.values {
		s.tell(message{Op: opStore, Slot: slot, value: value})
	}
	crashes := k.supervisor.connected(*hello.Command)
	s.answer(hello, message{PID: os.Getpid(), On: k.supervisor.keepAlive, Crashes: crashes}, nil)
}

func (s *session) hello() (message, error) {
	pid, err := peer.Check(s.conn)
	if err != nil {
		return message{}, err
	}
	info, _ := proc.Stat(pid) // a server already gone needs no waiting for
	s.process = info.ID
	_ = s.conn.SetReadDeadline(time.Now().Add(helloBound))
	hello, err := s.receive()
	_ = s.conn.SetReadDeadline(time.Time{})
	if err == nil && (hello.Op != opHello || hello.Version != version || hello.Command == nil) {
		err = fault.New(Incompatible, "the running keeper speaks protocol %d, and this muster %d", version, hello.Version).
			WithHint("run `muster server stop` with the muster that started it")
	}
	return hello, err
}

// tell drops errors: a lost server shows as the end of its requests.
func (s *session) tell(m message) { _ = s.send(m) }

func (s *session) answer(request, reply message, err error) {
	reply.Op, reply.Seq = opDone, request.Seq
	if err != nil {
		reply.Error = fault.From(err)
	}
	s.tell(reply)
}

func (k *keeper) departed() {
	_ = k.server.conn.Close()
	if k.lastCall != nil {
		k.stopped = true
	} else if len(k.table.panes) > 0 || k.supervisor.keepAlive || k.supervisor.successor != nil {
		k.mendSocket()
		k.supervisor.departed(k.server.process)
	}
	k.server = nil
}

func (k *keeper) handle(request message) {
	server := k.server
	var reply message
	var err error
	switch {
	case request.Error != nil:
		err = request.Error
	case request.Op == opStart && request.Command != nil:
		reply.Pane, err = k.table.start(request.ID, *request.Command, request.Size)
	case request.Op == opPane && request.Pane != nil:
		k.table.adopt(request.Pane)
	case request.Op == opStore:
		k.table.store(request.Slot, request.value)
	case request.Op == opKeepAlive:
		k.supervisor.keepAlive = request.On
	case request.Op == opHandover:
		k.supervisor.successor = request.Command
	case request.Op == opClose:
		if pane := k.table.find(request.ID); pane != nil {
			k.table.close(func() { server.answer(request, message{}, nil) }, pane)
			return
		}
	case request.Op == opShutdown:
		k.shutdown()
	default:
		err = fault.New(Incompatible, "the running keeper does not know the request %q", request.Op).
			WithHint("run `muster server stop`, then start it again")
	}
	server.answer(request, reply, err)
}

func (k *keeper) shutdown() {
	k.table.close(func() {}, k.table.panes...)
	k.table.ending.Wait()
	reap(k.reaped)
	k.socket.remove()
	k.stopped = true
}

func (k *keeper) reaped(pid int, exit Exit) {
	if pid == k.supervisor.child {
		k.supervisor.crashed(proc.ID{})
		return
	}
	if pane := k.table.running(pid); pane != nil {
		k.exited(pane, exit)
	}
}

func (k *keeper) exited(pane *Pane, exit Exit) {
	pane.Exit = &exit
	delete(k.table.closing, pane)
	if k.server != nil {
		k.server.tell(message{Op: opExited, ID: pane.ID, PID: pane.Tree.Root.PID, Exit: exit})
	}
}
