package panes

import (
	"errors"
	"iter"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"muster/panes/screen"
)

const (
	// A read this large suggests that more is waiting: a pty gives 1 to 4 KiB at a time.
	fullRead = 1 << 10
	// drainLimit exceeds what a pty buffers, so it cuts short only a surviving child's flood.
	drainLimit = 1 << 20
	// maxRepaints bounds the repaints after panics, which the repaint itself may cause.
	maxRepaints = 3
)

// backgroundSlots keeps unfocused panes off half of the processors, so that their
// floods leave room for the pane that a person is typing in.
var backgroundSlots = sync.OnceValue(func() chan struct{} {
	return make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))
})

// SetFocused lets a pane's output be parsed without waiting its turn among the others.
func (p *Pane) SetFocused(focused bool) { p.focused.Store(focused) }

func (p *Pane) startReading() {
	if _, done := p.Exit(); done {
		return
	}
	_ = p.record.Master.SetReadDeadline(time.Time{})
	if p.exit.Load() != nil {
		p.interruptReader()
	}
	p.reading.Go(p.read)
}

func (p *Pane) interruptReader() { _ = p.record.Master.SetReadDeadline(time.Unix(1, 0)) }

// stopReading leaves further output in the pty.
func (p *Pane) stopReading() {
	p.interruptReader()
	p.reading.Wait()
}

// read runs until it is interrupted. The end of the pty's output does not end it:
// a program may close its terminal and open it again, or leave a child holding it.
func (p *Pane) read() {
	pump := func(fd uintptr) bool { return p.pump(fd) > 0 }
	for err := error(nil); err == nil; {
		err = p.master.Read(pump)
	}
	if p.exit.Load() == nil {
		return
	}
	_ = p.master.Control(func(fd uintptr) {
		for total, n := 0, 1; n > 0 && total < drainLimit; total += n {
			n = p.pump(fd)
		}
	})
	p.input.close()
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.done)
	p.changed()
}

// pump moves one chunk from the pty to the screen, and returns its size.
func (p *Pane) pump(fd uintptr) (size int) {
	var slots chan struct{}
	if !p.focused.Load() {
		slots = backgroundSlots()
		slots <- struct{}{}
	}
	leave := func() {
		if slots != nil {
			<-slots
			slots = nil
		}
	}
	defer leave()
	if !p.mu.TryLock() {
		leave() // a slow viewer of this pane must not hold up the others
		p.mu.Lock()
	}
	defer p.mu.Unlock()
	if p.journal.Room() == nil {
		p.fold(false)
	}
	p.survive(func() { size = p.parse(waiting(int(fd), p.journal.Room())) })
	return size
}

// waiting reads what the pty has into room. It yields each read before making
// the next, so that the kernel refills its few KiB while they are parsed.
// Gathering them first would leave the program blocked for the whole of the parse.
func waiting(fd int, room []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for free := room; len(free) > 0; {
			n, err := syscall.Read(fd, free)
			if errors.Is(err, syscall.EINTR) {
				continue
			}
			if n <= 0 || !yield(free[:n]) || n < fullRead {
				return
			}
			free = free[n:]
		}
	}
}

// parse acts on pieces of output that lie end to end in the journal's room, and returns their size.
func (p *Pane) parse(output iter.Seq[[]byte]) (size int) {
	var events []screen.Event
	ok := p.emulate(func() {
		for piece := range output {
			size += len(piece)
			_, _ = p.screen.Write(piece)
		}
		events = p.screen.TakeEvents()
	})
	if size == 0 {
		return 0
	}
	p.journal.Advance(size) // before its queries are answered, so that none is answered twice
	if !ok {
		p.fold(false) // a replay would only panic again
	}
	p.answer()
	p.note(events)
	for _, o := range p.observers {
		p.survive(func() { o.call(p.screen, events) })
	}
	p.changed()
	return size
}

func (p *Pane) note(events []screen.Event) {
	for _, event := range events {
		switch {
		case event.Kind == screen.EventPrompt:
			p.prompt = event.Mark == 'A' || event.Mark == 'B'
		case event.Kind == screen.EventStatus && event.Status.ID == "" && event.Status.State == screen.StateWorking:
			p.turns.Add(1)
		}
	}
}

// emulate changes the screen, with mu held. Should the emulator panic, the screen
// is rebuilt from the journal without that change.
func (p *Pane) emulate(change func()) (ok bool) {
	if p.survive(change) {
		return true
	}
	if p.journal != nil {
		p.restoreScreen()
	}
	p.survive(func() { p.screen.Resize(p.size.Cols, p.size.Rows) })
	if p.panics++; p.panics <= maxRepaints {
		p.forceRepaint()
	}
	return false
}

// survive reports false if work panicked.
func (p *Pane) survive(work func()) (ok bool) {
	defer func() {
		if !ok {
			p.host.log.Printf("pane %s: panic: %v\n%s", p.ID(), recover(), debug.Stack())
		}
	}()
	work()
	return true
}
