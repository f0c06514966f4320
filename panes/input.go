package panes

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"muster/fault"
)

const (
	// MaxTypeAhead is how many bytes Type lets wait for a program that is not reading.
	MaxTypeAhead = 32 << 20
	// maxReplies bounds the answers queued for a program that asks and never reads.
	maxReplies = 256 << 10
)

// Send writes data after all earlier input, with nothing in the middle of it, and
// returns once the pty has taken it. If ctx ends first, the rest is never written,
// and the error says how much was.
func (p *Pane) Send(ctx context.Context, data []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &write{data: data, result: make(chan error, 1)}
	p.input.count(1)
	if err := p.input.push(w, MaxTypeAhead); err != nil {
		return err
	}
	select {
	case err := <-w.result:
		return err
	case <-ctx.Done():
	}
	if !p.input.withdraw(w) {
		return <-w.result
	}
	return fault.New(fault.From(ctx.Err()).Code, "pane %s took only %d of %d bytes: %w", p.ID(), len(data)-len(w.data), len(data), ctx.Err()).
		WithHint("its program is not reading input; see `muster pane read %s`", p.ID())
}

// Type writes a person's input at once, or queues it in order if the pty is full.
// It never blocks, and does not keep data. It fails, with none of data written,
// only when the process has exited or MaxTypeAhead bytes are already waiting.
func (p *Pane) Type(data []byte) error { return p.input.push(&write{data: data}, MaxTypeAhead) }

// write is a piece of input that goes to the pty unbroken.
type write struct {
	data   []byte     // what is left of it
	result chan error // nil if nobody waits
}

// input is a pane's queue of writes. It has a goroutine only while the pty is full.
type input struct {
	pane   string
	master syscall.RawConn

	mu       sync.Mutex
	queue    []*write
	waiting  int // bytes in queue
	draining bool
	err      error          // once set, nothing more is taken
	sends    *atomic.Uint64 // Tally.Sends
}

// count adds to the count of sends, and returns it.
func (in *input) count(n uint64) uint64 {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.sends.Add(n)
}

// release closes the input, and lets go of the journal's memory.
func (in *input) release() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.fail()
	last := in.sends.Load()
	in.sends = new(atomic.Uint64)
	in.sends.Store(last)
}

func (in *input) push(w *write, limit int) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.err != nil {
		return in.err
	}
	if in.waiting >= limit {
		return fault.New(InputFull, "pane %s has %d bytes of input that its program has not read", in.pane, in.waiting).
			WithHint("wait for it, or close the pane").Temporary()
	}
	in.queue = append(in.queue, w)
	in.waiting += len(w.data)
	if err := in.master.Control(in.flush); err != nil {
		in.fail()
	}
	if len(in.queue) == 0 {
		return in.err
	}
	if w.result == nil {
		w.data = slices.Clone(w.data)
	}
	if !in.draining {
		in.draining = true
		go in.drain()
	}
	return nil
}

// flush writes as much as the pty takes without blocking.
func (in *input) flush(fd uintptr) {
	for len(in.queue) > 0 {
		w := in.queue[0]
		for len(w.data) > 0 {
			n, err := syscall.Write(int(fd), w.data)
			switch {
			case err == nil:
				w.data, in.waiting = w.data[n:], in.waiting-n
			case errors.Is(err, syscall.EAGAIN):
				return
			case !errors.Is(err, syscall.EINTR):
				in.fail()
				return
			}
		}
		in.queue[0], in.queue = nil, in.queue[1:]
		if w.result != nil {
			in.sends.Add(1)
		}
		w.finish(nil)
	}
}

func (in *input) drain() {
	// It fails only once the master is closed, and close has then emptied the queue.
	_ = in.master.Write(func(fd uintptr) bool {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.flush(fd)
		in.draining = len(in.queue) > 0
		return !in.draining
	})
}

// withdraw reports false if w had already finished.
func (in *input) withdraw(w *write) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	i := slices.Index(in.queue, w)
	if i >= 0 {
		in.queue = slices.Delete(in.queue, i, i+1)
		in.waiting -= len(w.data)
	}
	return i >= 0
}

func (in *input) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.fail()
}

func (in *input) fail() {
	in.err = exitedError(in.pane)
	for _, w := range in.queue {
		w.finish(in.err)
	}
	in.queue, in.waiting = nil, 0
}

func (w *write) finish(err error) {
	if w.result != nil {
		w.result <- err
	}
}

func exitedError(pane string) error {
	return fault.New(Exited, "the process in pane %s has exited", pane).
		WithHint("see its last output with `muster pane read %s`", pane)
}
