package panes

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"muster/panes/keeper"
	"muster/panes/screen"
)

// What the keeper holds for each pane.
const (
	metaSlot   = "meta"
	screenSlot = "screen"
	exactSlot  = "exact" // set while no output has been read since the screen was saved
)

const (
	// screenSaveDelay is how stale the saved text may be. A repaint brings text back.
	screenSaveDelay = 250 * time.Millisecond
	// checkpointSpacing is the least time between saves. Modes and statuses are saved
	// as soon as it allows, since no program sends them twice.
	checkpointSpacing = 20 * time.Millisecond
	// repaintHold is how long a wrong size is held. Agents ignore a resize that has
	// been undone by the time they look.
	repaintHold = 150 * time.Millisecond
)

func (p *Pane) slot(name string) keeper.Slot { return keeper.Slot{Pane: p.ID(), Name: name} }

func (h *Host) adopt(record *keeper.Pane) *Pane {
	p := h.newPane(record, keeper.Size{}, 0)
	p.size.Cols, p.size.Rows = p.screen.Size()
	if h.link.value(p.slot(exactSlot)) == nil {
		p.forceRepaint()
	} else if err := h.link.store(p.slot(exactSlot), nil); err != nil {
		h.log.Printf("pane %s: %v", p.ID(), err)
	}
	p.begin()
	p.saver.within(screenSaveDelay) // frees the keeper's copy of the scrollback
	return p
}

// restoreScreen takes the screen that the keeper holds, or else a blank one.
func (p *Pane) restoreScreen() {
	p.screen = nil
	if saved := p.host.link.value(p.slot(screenSlot)); saved != nil {
		p.survive(func() {
			var err error
			if p.screen, err = screen.Restore(saved); err != nil {
				p.host.log.Printf("pane %s: its screen is lost: %v", p.ID(), err)
			}
		})
	}
	if p.screen == nil {
		size := p.ptySize()
		p.screen = screen.New(screen.Options{Cols: size.Cols, Rows: size.Rows, Scrollback: p.scrollback})
	}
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
	p.repainting = true
	time.AfterFunc(repaintHold, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.resizePty(p.size)
		p.repainting = false
	})
}

// saver copies a pane's screen to the keeper. Its timer runs only while the
// keeper's copy is stale.
type saver struct {
	pane   *Pane
	saving sync.Mutex // held for the whole of a save; taken before the pane's lock

	mu      sync.Mutex
	timer   *time.Timer
	due     time.Time // zero if no save is planned
	last    time.Time
	version uint64
	stopped bool
}

// checkpoint plans an early save if the screen's checkpoint has a new version.
func (s *saver) checkpoint(version uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if version != s.version {
		s.version = version
		s.plan(checkpointSpacing - time.Since(s.last))
	}
}

func (s *saver) within(delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.plan(delay)
}

func (s *saver) plan(delay time.Duration) {
	due := time.Now().Add(delay)
	if s.stopped || !s.due.IsZero() && s.due.Before(due) {
		return
	}
	s.due = due
	if s.timer != nil {
		s.timer.Stop()
	}
	s.timer = time.AfterFunc(delay, s.fire)
}

func (s *saver) fire() {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.mu.Lock()
	wanted := !s.stopped && !s.due.IsZero()
	s.due, s.last = time.Time{}, time.Now()
	s.mu.Unlock()
	if !wanted {
		return
	}
	if err := s.save(false); err != nil && !s.pane.host.link.ended.Load() {
		s.pane.host.log.Printf("pane %s: save its screen: %v", s.pane.ID(), err)
	}
}

func (s *saver) save(withHistory bool) error {
	p := s.pane
	var snapshot []byte
	p.mu.Lock()
	ok := p.survive(func() { snapshot = p.screen.Snapshot(withHistory) })
	p.mu.Unlock()
	if !ok {
		return nil // logged, and the last good copy stays
	}
	return p.host.link.store(p.slot(screenSlot), snapshot)
}

// stop returns once no save is under way or to come.
func (s *saver) stop() {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped, s.due = true, time.Time{}
	if s.timer != nil {
		s.timer.Stop()
	}
}

// final saves everything, for a pane that is no longer being read.
func (s *saver) final() error {
	s.stop()
	if err := s.save(true); err != nil {
		return err
	}
	s.pane.mu.Lock()
	repainting := s.pane.repainting
	s.pane.mu.Unlock()
	if repainting {
		return nil // the pty has the wrong size, which the next server's repaint mends
	}
	return s.pane.host.link.store(s.pane.slot(exactSlot), []byte{1})
}

// resume undoes final.
func (s *saver) resume() {
	_ = s.pane.host.link.store(s.pane.slot(exactSlot), nil) // the caller reports the keeper's failure
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = false
}
