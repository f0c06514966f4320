package panes

import (
	"encoding/binary"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"muster/panes/internal/journal"
	"muster/panes/keeper"
	"muster/panes/screen"
)

const (
	// trimDelay is how long output may take up memory in the journal.
	trimDelay = time.Second
	// repaintHold is how long a wrong size is held. Agents ignore a resize that has
	// been undone by the time they look.
	repaintHold = 150 * time.Millisecond
	// A snapshot in the journal is Tally.Turns, then the screen's own.
	turnsSize = 8
)

// Tally counts what has passed through a pane, under every server that it has had.
// A server compares it with an earlier one to learn how far a dead one got.
type Tally struct {
	// Sends grows by one just before Send writes, and by one more once it has written everything.
	Sends uint64 `json:"sends,omitempty"`
	// Turns is how often the program has reported, by OSC 7501, that it is working.
	Turns uint64 `json:"turns,omitempty"`
}

// Tally returns the counts so far. Within View, Turns is in step with the screen.
func (p *Pane) Tally() Tally { return Tally{Sends: p.input.count(0), Turns: p.turns.Load()} }

func (h *Host) adopt(record *keeper.Pane) (*Pane, error) {
	p, err := h.newPane(record, keeper.Size{}, 0)
	if err != nil {
		return nil, err
	}
	whole := p.restoreScreen()
	p.size.Cols, p.size.Rows = p.screen.Size()
	p.resizePty(p.size) // the last server may have died within a resize
	p.survive(func() { p.parse(slices.Chunk(p.journal.Unhandled(), journal.MaxRead)) })
	if !whole {
		p.forceRepaint()
	}
	p.begin()
	return p, nil
}

// restoreScreen rebuilds the screen as it was after the last output that was
// acted on, whose queries have had their answers. It reports false if some is lost.
func (p *Pane) restoreScreen() (whole bool) {
	whole = p.loadSnapshot()
	if p.survive(func() {
		// In pieces, since a screen holds only so many events.
		for piece := range slices.Chunk(p.journal.Handled(), journal.MaxRead) {
			_, _ = p.screen.Write(piece)
			p.note(p.screen.TakeEvents())
			p.screen.TakeReplies()
		}
	}) {
		return whole
	}
	p.loadSnapshot()
	return false
}

// loadSnapshot takes the journal's screen, or else a blank one.
func (p *Pane) loadSnapshot() (found bool) {
	p.survive(func() {
		saved, err := p.journal.Snapshot()
		if err == nil && len(saved) > turnsSize {
			p.turns.Store(binary.LittleEndian.Uint64(saved))
			p.screen, err = screen.Restore(saved[turnsSize:])
			found = err == nil
		}
		if err != nil {
			p.host.log.Printf("pane %s: its screen is lost: %v", p.ID(), err)
		}
	})
	if !found {
		size := p.ptySize()
		p.screen = screen.New(screen.Options{Cols: size.Cols, Rows: size.Rows, Scrollback: p.scrollback})
	}
	return found
}

// fold saves the screen in place of the output that made it. It is called with mu held.
func (p *Pane) fold(withHistory bool) {
	if p.journal == nil {
		return
	}
	var snapshot []byte
	p.survive(func() {
		snapshot = append(binary.LittleEndian.AppendUint64(nil, p.turns.Load()), p.screen.Snapshot(withHistory)...)
	})
	if err := p.journal.Fold(snapshot); err != nil {
		p.host.log.Printf("pane %s: save its screen: %v", p.ID(), err)
	}
}

// trimSoon is called with mu held. Its timer runs only after a change.
func (p *Pane) trimSoon() {
	if p.trim != nil || p.journal == nil {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(trimDelay, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.trim == timer && p.journal != nil {
			p.trim = nil
			p.fold(false)
			p.journal.Trim()
		}
	})
	p.trim = timer
}

// saveAll saves the scrollback too, for a pane that is no longer being read. It
// stands until the pane next changes.
func (p *Pane) saveAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fold(true)
	p.trim = nil
}

func (p *Pane) ptySize() keeper.Size {
	size := p.size
	if size == (keeper.Size{}) {
		_ = p.master.Control(func(fd uintptr) {
			if window, err := unix.IoctlGetWinsize(int(fd), unix.TIOCGWINSZ); err == nil {
				size = keeper.Size{Cols: int(window.Col), Rows: int(window.Row)}
			}
		})
	}
	return clampSize(size.Cols, size.Rows)
}

// forceRepaint makes the program draw its screen again, by changing the pty's
// width for a moment. SIGWINCH alone does not.
func (p *Pane) forceRepaint() {
	wrong := keeper.Size{Cols: p.size.Cols - 1, Rows: p.size.Rows}
	if wrong.Cols < MinCols {
		wrong.Cols += 2
	}
	p.resizePty(wrong)
	time.AfterFunc(repaintHold, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.resizePty(p.size)
	})
}
