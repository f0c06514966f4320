package viewer

import (
	"bytes"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"muster/panes/keys"
	"muster/panes/layout"
	"muster/panes/screen"
)

const (
	wheelRows   = 3
	doubleClick = 400 * time.Millisecond
)

// drag is what the left button last went down on.
type drag struct {
	border    string // as layout.Border.After
	selecting bool
	x, y      int
	at        time.Time
}

func (v *Viewer) mouse(m keys.Mouse) error {
	if m.Action == keys.Press {
		v.drag.border, v.drag.selecting = "", false
		if !v.aim(m) {
			return nil
		}
	}
	if border := v.drag.border; border != "" {
		if m.Action == keys.Release {
			v.drag.border = ""
			return nil
		}
		defer v.refresh()
		return v.hub.Mux.Arrange(v.spot.Pane, func(t *layout.Tree) bool { return t.Drag(v.area, border, m.X, m.Y) })
	}
	w := v.focusedWindow()
	if w == nil || w.term == nil {
		return nil
	}
	m.X, m.Y = m.X-w.rect.X, m.Y-w.rect.Y
	if report := v.forProgram(m, w); len(report) > 0 {
		return v.write(report)
	}
	switch m.Button {
	case uv.MouseWheelUp:
		v.scroll(-wheelRows)
	case uv.MouseWheelDown:
		v.scroll(wheelRows)
	case uv.MouseLeft:
		v.selectWith(m)
	}
	return nil
}

// aim focuses the pane under a press, and reports false if it is on none.
func (v *Viewer) aim(m keys.Mouse) bool {
	v.lead()
	for _, border := range v.sight.Borders {
		if border.Contains(m.X, m.Y) && m.Button == uv.MouseLeft && !v.watching {
			v.drag.border = border.After
		}
	}
	for _, w := range v.windows {
		if w.rect.Contains(m.X, m.Y) {
			if w.id != v.spot.Pane {
				v.goTo(w.id)
			}
			return true
		}
	}
	return false
}

// forProgram encodes an event, if the pane's program is the one to get it.
func (v *Viewer) forProgram(m keys.Mouse, w *window) []byte {
	if v.watching || v.copy != nil || v.drag.selecting || m.Mod.Contains(uv.ModShift) {
		return nil
	}
	m.X, m.Y = min(max(m.X, 0), w.rect.Width-1)+w.origin.X, min(max(m.Y, 0), w.rect.Height-1)+w.origin.Y
	modes := modesOf(w.term)
	if report := keys.EncodeMouse(m, modes); len(report) > 0 || !modes.AltScreen || v.hub.Roster.InPane(w.id) != nil {
		return report
	}
	// A pager has no history of ours to scroll.
	switch m.Button {
	case uv.MouseWheelUp:
		return bytes.Repeat(keys.Encode(keys.Key{Code: uv.KeyUp}, modes), wheelRows)
	case uv.MouseWheelDown:
		return bytes.Repeat(keys.Encode(keys.Key{Code: uv.KeyDown}, modes), wheelRows)
	}
	return nil
}

func (v *Viewer) scroll(rows int) {
	if v.copy == nil && rows > 0 {
		return
	}
	back := 0
	v.inCopy(func(s *screen.Screen, w *window) {
		v.copy.scroll(rows)
		back = v.copy.state(s, w).Back
	})
	if v.copy.casual && back == 0 && v.copy.anchor == nil {
		v.endCopy()
	}
}

// selectWith selects by dragging, or a word by a double click, and copies on release.
func (v *Viewer) selectWith(m keys.Mouse) {
	d := &v.drag
	switch {
	case m.Action == keys.Press:
		again := time.Since(d.at) < doubleClick && d.x == m.X && d.y == m.Y
		*d = drag{selecting: true, x: m.X, y: m.Y, at: time.Now()}
		if again || v.copy != nil {
			v.inCopy(func(s *screen.Screen, _ *window) {
				if v.copy.cursor, v.copy.anchor = v.copy.at(m.X, m.Y), nil; again {
					v.copy.selectWord(s)
				}
			})
		}
	case !d.selecting:
	case m.Action == keys.Motion:
		v.inCopy(func(*screen.Screen, *window) {
			if v.copy.anchor == nil {
				v.copy.anchor, v.copy.lines = new(v.copy.at(d.x, d.y)), false
			}
			v.copy.cursor = v.copy.at(m.X, m.Y)
		})
	default:
		if d.selecting = false; v.copy != nil && v.copy.anchor != nil {
			v.yank()
			v.scroll(0)
		}
	}
}
