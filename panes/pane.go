package panes

import (
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"muster/panes/internal/journal"
	"muster/panes/keeper"
	"muster/panes/screen"
)

// Exit is how a pane's process ended.
type Exit = keeper.Exit

// exitReportBound is how long a closed pane waits to learn its exit status.
const exitReportBound = time.Second

// Pane is one program on a pty, and its screen.
type Pane struct {
	host   *Host
	record *keeper.Pane
	master syscall.RawConn
	input  input

	focused atomic.Bool
	turns   atomic.Uint64
	reading sync.WaitGroup
	exit    atomic.Pointer[Exit]
	done    chan struct{}
	closing sync.Mutex
	closed  bool

	mu         sync.Mutex
	screen     *screen.Screen
	size       keeper.Size
	scrollback int
	prompt     bool             // the last OSC 133 mark was a prompt's
	journal    *journal.Journal // nil once released
	trim       *time.Timer      // nil unless the journal is due a trim
	compacting bool             // compactSoon has a timer or a loop running
	panics     int
	observers  []*observer
	watchers   []chan struct{}
}

type observer struct {
	call func(*screen.Screen, []screen.Event)
}

func (h *Host) newPane(record *keeper.Pane, size keeper.Size, scrollback int) (*Pane, error) {
	kept, err := journal.Open(record.Journal)
	if err != nil {
		return nil, err
	}
	master, _ := record.Master.SyscallConn() // fails only for a nil file
	return &Pane{
		host: h, record: record, master: master, size: size, scrollback: scrollback, journal: kept,
		input: input{pane: record.ID, master: master, sends: kept.Sends()},
		done:  make(chan struct{}),
	}, nil
}

func (p *Pane) begin() {
	p.host.link.watch(p.record, p.exited)
	p.startReading()
	p.mu.Lock()
	p.trimSoon() // which frees the scrollback of a handover
	p.compactSoon()
	p.mu.Unlock()
	p.host.mu.Lock()
	defer p.host.mu.Unlock()
	p.host.panes = append(p.host.panes, p)
}

// ID is the id that the pane was started with.
func (p *Pane) ID() string { return p.record.ID }

// PID is the process id of the pane's program, which leads its session.
func (p *Pane) PID() int { return p.record.Tree.Root.PID }

// Env is the environment that the pane was started with.
func (p *Pane) Env() []string { return slices.Clone(p.record.Env) }

// View calls look with the screen, under the pane's lock. Of the pane's methods,
// look may call only ID, PID, Env, Meta, Tally, Type, Done, Exit and SetFocused.
func (p *Pane) View(look func(*screen.Screen)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.screen.StatusChanges()
	look(p.screen)
	p.answer() // look may have set the palette
	if p.screen.StatusChanges() != before {
		p.fold(false) // or cleared statuses, which no replay of output would do
	}
}

// Observe calls see after each chunk of output from now on, as View would, with
// that chunk's events. It must be quick. For what came before, call View after
// Observe. Once cancel returns, see is not running and is not called again; see
// must not itself call cancel.
func (p *Pane) Observe(see func(*screen.Screen, []screen.Event)) (cancel func()) {
	return subscribe(p, &p.observers, &observer{see})
}

// Changed returns a channel that is signalled after output, a resize or the
// process's exit. Signals that are not taken merge into one.
func (p *Pane) Changed() (changed <-chan struct{}, cancel func()) {
	signal := make(chan struct{}, 1)
	return signal, subscribe(p, &p.watchers, signal)
}

func subscribe[T comparable](p *Pane, list *[]T, member T) (cancel func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*list = append(*list, member)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		*list = slices.DeleteFunc(*list, func(other T) bool { return other == member })
	}
}

// changed is called with mu held.
func (p *Pane) changed() {
	for _, signal := range p.watchers {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
	p.trimSoon()
	p.compactSoon()
}

// answer passes on what the screen has for the program. It is called with mu held.
func (p *Pane) answer() {
	if replies := p.screen.TakeReplies(); len(replies) > 0 {
		_ = p.input.push(&write{data: replies}, maxReplies) // a program that reads none needs none
	}
}

// Resize sets the size of the screen and the pty, held between MinCols by MinRows
// and MaxCols by MaxRows.
func (p *Pane) Resize(cols, rows int) {
	size := clampSize(cols, rows)
	p.mu.Lock()
	defer p.mu.Unlock()
	if size == p.size {
		return
	}
	p.size = size
	p.emulate(func() { p.screen.Resize(size.Cols, size.Rows) })
	p.answer()
	p.fold(false) // later output is for this size
	p.resizePty(size)
	p.changed()
}

func (p *Pane) resizePty(size keeper.Size) {
	// Either fails only when no program is left to tell.
	_ = p.master.Control(func(fd uintptr) { _ = size.Apply(int(fd)) })
}

func (p *Pane) metaSlot() keeper.Slot { return keeper.Slot{Pane: p.ID(), Name: "meta"} }

// SetMeta stores a value in the keeper, for the next server to find in Meta.
func (p *Pane) SetMeta(meta []byte) error {
	return p.host.link.store(p.metaSlot(), slices.Clone(meta))
}

// Meta returns the last value given to SetMeta, by this server or an earlier one.
func (p *Pane) Meta() []byte { return slices.Clone(p.host.link.value(p.metaSlot())) }

// Done is closed once the process has exited and its output is on the screen.
// The screen stays readable, and the pane stays with the keeper until Close.
func (p *Pane) Done() <-chan struct{} { return p.done }

// Exit tells how the process ended, if Done is closed.
func (p *Pane) Exit() (exit Exit, done bool) {
	select {
	case <-p.done:
		return *p.exit.Load(), true
	default:
		return Exit{}, false
	}
}

func (p *Pane) exited(exit Exit) {
	p.exit.CompareAndSwap(nil, &exit)
	p.interruptReader()
}

// Close ends the pane's whole process tree, by SIGHUP and after keeper.Grace by
// SIGKILL, and returns when it is gone and Done is closed. It may be repeated.
func (p *Pane) Close() error {
	p.closing.Lock()
	defer p.closing.Unlock()
	if p.closed || p.host.link.ended.Load() {
		return nil
	}
	if err := p.host.link.close(p.record); err != nil {
		return err
	}
	p.closed = true
	p.finish()
	return nil
}

// finish frees a pane whose processes have been ended.
func (p *Pane) finish() {
	select {
	case <-p.done:
	case <-time.After(exitReportBound):
		p.exited(Exit{Code: -1})
		<-p.done
	}
	p.release()
}

func (p *Pane) release() {
	p.input.release()
	p.mu.Lock()
	if p.journal != nil {
		p.journal.Close()
		p.journal = nil
	}
	p.mu.Unlock()
	p.record.Release()
	p.host.forget(p)
}
