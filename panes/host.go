// Package panes runs programs on ptys, each with an emulated screen, in a way
// that survives the death or upgrade of the process that uses it.
//
// A Host starts panes through a keeper process (see package keeper), and adopts
// those that an earlier Host left there. Everything is safe for concurrent use.
// An idle pane holds one parked goroutine, and no timer or read buffer.
package panes

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"sync"

	"muster/fault"
	"muster/panes/keeper"
)

// Codes of this package's errors.
const (
	ProgramNotFound   fault.Code = "program_not_found"
	DirectoryNotFound fault.Code = "directory_not_found"
	Exited            fault.Code = "pane_exited"
	InputFull         fault.Code = "pane_input_full"
	Busy              fault.Code = "agent_pane_busy"
)

// HostConfig says where the keeper lives and how each process is started.
type HostConfig struct {
	Dir    string   // made with mode 0700; the caller ensures that only one Host uses it
	Keeper []string // the command that calls keeper.Serve
	Server []string // the command that replaces this process, with its environment and directory
	Log    *os.File // for the keeper's and later servers' output, and this package's; may be nil
}

// Host is a server's set of panes.
type Host struct {
	link    *link
	log     *log.Logger
	adopted []*Pane
	crashes keeper.Crashes

	mu    sync.Mutex
	panes []*Pane
}

// Connect reaches the keeper in config.Dir, or starts one, and adopts its panes.
// From then on, a keeper that dies is replaced at once.
func Connect(config HostConfig) (*Host, error) {
	server, err := serverCommand(config.Server)
	if err != nil {
		return nil, err
	}
	if len(config.Keeper) == 0 {
		return nil, errors.New("no command for the keeper")
	}
	h := &Host{log: newLog(config.Log)}
	var held keeper.Holdings
	h.link, held, err = dialLink(keeper.Config{Dir: config.Dir, Keeper: config.Keeper, Server: server, Log: config.Log}, h.log)
	if err != nil {
		return nil, err
	}
	h.crashes = held.Crashes
	for _, record := range held.Panes {
		p, err := h.adopt(record)
		if err != nil {
			return nil, err
		}
		h.adopted = append(h.adopted, p)
	}
	return h, nil
}

func newLog(file *os.File) *log.Logger {
	if file == nil {
		file = os.Stderr
	}
	return log.New(file, "", log.LstdFlags)
}

func serverCommand(argv []string) (keeper.Command, error) {
	if len(argv) == 0 {
		return keeper.Command{}, errors.New("no command for the server")
	}
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return keeper.Command{}, fault.New(ProgramNotFound, "cannot start a server: %w", err).
			WithHint("give the path of a muster binary")
	}
	dir, _ := os.Getwd() // the keeper has a default
	return keeper.Command{Path: path, Argv: argv, Env: os.Environ(), Dir: dir}, nil
}

// Adopted returns the panes that outlived the previous server, oldest first. It
// includes those whose process exited in between. Meta is empty on one whose
// server died between Start and SetMeta.
func (h *Host) Adopted() []*Pane { return slices.Clone(h.adopted) }

// Crashes tells how many servers died in quick succession just before this one.
func (h *Host) Crashes() keeper.Crashes { return h.crashes }

// KeeperPID is the current keeper's process id.
func (h *Host) KeeperPID() int { return h.link.client.Load().PID() }

// SetState stores a value that the next server finds in State.
func (h *Host) SetState(state []byte) error { return h.link.store(keeper.Slot{}, slices.Clone(state)) }

// State returns the last value given to SetState, by this server or an earlier one.
func (h *Host) State() []byte { return slices.Clone(h.link.value(keeper.Slot{})) }

// KeepAlive says whether the keeper replaces this server, should it die, even
// when there are no panes.
func (h *Host) KeepAlive(on bool) error { return h.link.setKeepAlive(on) }

// Start runs a program in a new pane. An id is free again once its pane is closed.
func (h *Host) Start(spec Spec) (*Pane, error) {
	command, err := spec.command()
	if err != nil {
		return nil, err
	}
	size := spec.size()
	record, err := h.link.start(spec.ID, command, size)
	if err != nil {
		return nil, err
	}
	p, err := h.newPane(record, size, spec.Scrollback)
	if err != nil {
		defer record.Release()
		return nil, errors.Join(err, h.link.close(record))
	}
	p.loadSnapshot()
	p.fold(false)
	p.begin()
	return p, nil
}

func (h *Host) open() []*Pane {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.panes)
}

func (h *Host) forget(p *Pane) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.panes = slices.DeleteFunc(h.panes, func(other *Pane) bool { return other == p })
}

// Handover leaves every pane, scrollback included, to a server that the keeper
// starts from the given command as soon as this process exits. If that one dies
// before it connects, the keeper goes back to HostConfig.Server. After success
// the Host and its panes are spent, though no Done channel closes; after an error
// they work as before.
func (h *Host) Handover(server []string) error {
	successor, err := serverCommand(server)
	if err != nil {
		return err
	}
	panes := h.open()
	for _, p := range panes {
		p.stopReading()
		p.saveAll()
	}
	if err := h.link.end(func(c *keeper.Client) error { return c.Handover(successor) }); err != nil {
		for _, p := range panes {
			p.startReading()
		}
		return fmt.Errorf("hand the panes over: %w", err)
	}
	for _, p := range panes {
		p.release()
	}
	return nil
}

// Shutdown ends every pane's process tree and the keeper, and returns when they
// are gone. It leaves HostConfig.Dir with no file of its own in it.
func (h *Host) Shutdown() error {
	if err := h.link.end((*keeper.Client).Shutdown); err != nil {
		return fmt.Errorf("stop the keeper: %w", err)
	}
	for _, p := range h.open() {
		p.finish()
	}
	return nil
}
