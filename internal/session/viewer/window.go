package viewer

import (
	"sync/atomic"
	"time"

	"muster/internal/api"
	"muster/panes"
	"muster/panes/layout"
	"muster/panes/screen"
)

const (
	// syncBound is how long a program may keep a half-drawn frame from view.
	syncBound = 150 * time.Millisecond
	// clipboardGrace is how soon after a person's input a program may set their clipboard.
	clipboardGrace = 3 * time.Second
)

// window is one pane on a client's screen. If the terminal is larger, it shows the part around the cursor.
type window struct {
	id      string
	rect    layout.Rect
	term    *panes.Pane // may be nil
	close   func()
	dirty   atomic.Bool
	focused atomic.Bool

	origin    screen.Position // the terminal's cell at the top left
	screen    *screen.Screen  // what version counts in
	version   uint64
	rows      []string // as sent; nil before the first frame
	scratch   []byte
	heldSince time.Time
}

func (v *Viewer) openWindow(placed api.PlacedPane, term *panes.Pane) *window {
	w := &window{id: placed.ID, rect: placed.Rect, term: term, close: func() {}}
	if term != nil {
		w.close = term.Observe(func(_ *screen.Screen, events []screen.Event) { v.observe(w, events) })
	}
	return w
}

// observe runs under the pane's lock, so it must not take the viewer's.
func (v *Viewer) observe(w *window, events []screen.Event) {
	w.dirty.Store(true)
	for _, event := range events {
		switch event.Kind {
		case screen.EventBell:
			v.signal(api.Signal{Bell: true})
		case screen.EventTitle:
			v.restage()
		case screen.EventClipboard:
			if w.focused.Load() && time.Since(time.Unix(0, v.typedAt.Load())) < clipboardGrace {
				v.signal(api.Signal{Clipboard: event.Text})
			}
		}
	}
	if w.focused.Load() {
		v.pacer.output()
	} else {
		v.pacer.soon()
	}
}

// holdsBack reports whether the program is in the middle of a frame that is still worth waiting for.
func (w *window) holdsBack(s *screen.Screen) bool {
	switch {
	case !s.Modes().Synchronized || w.rows == nil:
		w.heldSince = time.Time{}
		return false
	case w.heldSince.IsZero():
		w.heldSince = time.Now()
	}
	return time.Since(w.heldSince) < syncBound
}

// draw emits the rows that changed, and returns the cursor's place in the client's area.
func (w *window) draw(s *screen.Screen, emit func(y int, text string)) screen.Cursor {
	cursor := s.Cursor()
	if origin := w.around(s, cursor); origin != w.origin || s != w.screen {
		w.origin, w.screen, w.version = origin, s, 0
	}
	cols, _ := s.Size()
	w.update(emit, func(y int) ([]byte, bool) {
		if y += w.origin.Y; s.RowVersion(y) <= w.version && w.version > 0 {
			return nil, false
		}
		if cols <= w.rect.Width {
			return s.AppendRow(w.scratch[:0], y), true
		}
		return s.AppendCells(w.scratch[:0], s.Row(y)[w.origin.X:][:w.rect.Width]), true
	})
	w.version = s.Version()
	return w.place(cursor, w.origin)
}

// around picks the part of the terminal to show: the top left, unless that hides the cursor or the text below it.
func (w *window) around(s *screen.Screen, cursor screen.Cursor) (origin screen.Position) {
	cols, rows := s.Size()
	if cols > w.rect.Width && cursor.Visible {
		origin.X = max(0, cursor.X+1-w.rect.Width)
	}
	if rows > w.rect.Height {
		last := rows - 1
		for last > cursor.Y && s.RowText(last) == "" {
			last--
		}
		if origin.Y = max(0, last+1-w.rect.Height); cursor.Visible {
			origin.Y = min(origin.Y, cursor.Y)
		}
	}
	return origin
}

func (w *window) place(cursor screen.Cursor, origin screen.Position) screen.Cursor {
	cursor.X, cursor.Y = cursor.X-origin.X+w.rect.X, cursor.Y-origin.Y+w.rect.Y
	if !w.rect.Contains(cursor.X, cursor.Y) {
		return screen.Cursor{}
	}
	return cursor
}

func (w *window) blank(emit func(y int, text string)) {
	w.update(emit, func(int) ([]byte, bool) { return nil, true })
}

// update emits each row that differs from what the client has. row may say that it cannot have changed.
func (w *window) update(emit func(y int, text string), row func(y int) (text []byte, changed bool)) {
	first := w.rows == nil
	if first {
		w.rows = make([]string, w.rect.Height)
	}
	for y := range w.rows {
		text, changed := row(y)
		if changed && (first || string(text) != w.rows[y]) {
			w.rows[y], w.scratch = string(text), text
			emit(y, w.rows[y])
		}
	}
}
