package viewer

import (
	"math"
	"unicode/utf8"

	"muster/internal/api"
	"muster/panes/keys"
	"muster/panes/screen"
)

// inCopy works on the focused pane in copy mode, which it begins if need be.
func (v *Viewer) inCopy(work func(*screen.Screen, *window)) {
	w := v.focusedWindow()
	if w == nil || w.term == nil {
		return
	}
	w.term.View(func(s *screen.Screen) {
		if v.copy == nil {
			v.copy = newCopyMode(s, w)
		}
		work(s, w)
		v.copy.settle(s, w)
	})
	v.stale.Store(true)
	v.pacer.now()
}

func (v *Viewer) beginCopy(c api.Command) {
	v.inCopy(func(_ *screen.Screen, w *window) {
		v.copy.casual = false
		v.copy.scroll(-c.N * w.rect.Height)
		if c.Verb == api.SearchBack {
			v.copy.typing, v.copy.backward, v.copy.draft = true, true, ""
		}
	})
}

func (v *Viewer) endCopy() {
	if v.copy != nil {
		v.copy = nil
		v.refresh()
	}
}

// yank copies the selection, for the person's clipboard and for pasting here.
func (v *Viewer) yank() {
	var text string
	v.inCopy(func(s *screen.Screen, _ *window) { text, v.copy.anchor = v.copy.text(s), nil })
	if text != "" {
		v.hub.setCopied(text)
		v.signal(api.Signal{Clipboard: text})
	}
}

// copyKey handles a key in copy mode. It reports false if the key ends that and is for the program.
func (v *Viewer) copyKey(key keys.Key) bool {
	c, name := v.copy, key.String()
	switch {
	case c.typing:
		v.inCopy(func(s *screen.Screen, _ *window) { v.editQuery(s, key) })
	case name == "esc" && c.anchor != nil:
		v.inCopy(func(*screen.Screen, *window) { c.anchor = nil })
	case name == "esc", name == "ctrl+c", name == "q" && !c.casual:
		v.endCopy()
	case c.casual && name != "pgup" && name != "pgdown":
		v.endCopy()
		return false
	case name == "enter", name == "y", name == "alt+w":
		v.yank()
		v.endCopy()
	case name == "n", name == "N":
		v.inCopy(func(s *screen.Screen, _ *window) { v.find(s, c.backward == (name == "n")) })
	default:
		v.inCopy(func(s *screen.Screen, w *window) { c.press(s, name, w.rect.Height) })
	}
	return true
}

func (v *Viewer) editQuery(s *screen.Screen, key keys.Key) {
	c := v.copy
	switch key.String() {
	case "esc", "ctrl+c":
		c.typing = false
	case "enter":
		if c.typing = false; c.draft != "" {
			c.query = c.draft
		}
		v.find(s, c.backward)
	case "backspace":
		_, size := utf8.DecodeLastRuneInString(c.draft)
		c.draft = c.draft[:len(c.draft)-size]
	case "ctrl+u":
		c.draft = ""
	default:
		c.draft += key.Text
	}
}

// find goes to the next match, starting again from the far end if need be.
func (v *Viewer) find(s *screen.Screen, backward bool) {
	c := v.copy
	if c.query == "" {
		return
	}
	match, found := s.Search(c.query, c.cursor.on(s), backward)
	if !found {
		cols, rows := s.Size()
		farEnd := screen.Position{X: -1, Y: -s.HistoryLen()}
		if backward {
			farEnd = screen.Position{X: cols, Y: rows - 1}
		}
		match, found = s.Search(c.query, farEnd, backward)
	}
	if c.match = nil; !found {
		v.notice("No match for %q.", c.query)
		return
	}
	match.End.X--
	c.cursor = pointAt(s, match.Start)
	c.match = &[2]point{c.cursor, pointAt(s, match.End)}
}

// press takes the keys of tmux's copy modes, both vi's and emacs's.
func (c *copyMode) press(s *screen.Screen, name string, page int) {
	switch name {
	case "h", "left":
		c.cursor.x--
	case "l", "right":
		c.cursor.x++
	case "k", "up", "ctrl+p":
		c.cursor.line--
	case "j", "down", "ctrl+n":
		c.cursor.line++
	case "ctrl+y":
		c.scroll(-1)
	case "ctrl+u":
		c.scroll(-page / 2)
	case "ctrl+d":
		c.scroll(page / 2)
	case "pgup", "ctrl+b", "alt+v":
		c.scroll(-page)
	case "pgdown", "ctrl+f", "ctrl+v":
		c.scroll(page)
	case "g", "alt+<":
		c.cursor = point{line: math.MinInt32}
	case "G", "alt+>":
		c.cursor = point{line: s.Scrolled() + screen.MaxRows}
	case "H":
		c.cursor.line = c.corner.line
	case "M":
		c.cursor.line = c.corner.line + page/2
	case "L":
		c.cursor.line = c.corner.line + page - 1
	case "0", "home", "ctrl+a":
		c.cursor.x = 0
	case "^":
		if c.cursor.x = 0; blankAt(s, c.cursor) {
			c.run(s, 1, true)
			c.cursor.x++
		}
	case "$", "end", "ctrl+e":
		cols, _ := s.Size()
		for c.cursor.x = cols - 1; c.cursor.x > 0 && blankAt(s, c.cursor); {
			c.cursor.x--
		}
	case "w", "W":
		if !blankAt(s, c.cursor) {
			c.run(s, 1, false)
		}
		c.nextWord(s, 1)
	case "e", "E", "alt+f":
		c.nextWord(s, 1)
		c.run(s, 1, false)
	case "b", "B", "alt+b":
		c.nextWord(s, -1)
		c.run(s, -1, false)
	case "v", "space", "ctrl+space", "V":
		c.anchor, c.lines = new(c.cursor), name == "V"
	case "o":
		if c.anchor != nil {
			*c.anchor, c.cursor = c.cursor, *c.anchor
		}
	case "/", "ctrl+s", "?", "ctrl+r":
		c.typing, c.draft, c.backward = true, "", name == "?" || name == "ctrl+r"
	}
}

func blankAt(s *screen.Screen, p point) bool {
	return s.CellText(s.Row(p.on(s).Y)[p.x]) == " "
}

// run moves along the row for as long as the next cell is blank, or is not.
func (c *copyMode) run(s *screen.Screen, by int, blank bool) {
	cols, _ := s.Size()
	for next := c.cursor.x + by; next >= 0 && next < cols && blankAt(s, point{next, c.cursor.line}) == blank; next += by {
		c.cursor.x = next
	}
}

// nextWord moves to the nearest cell with text, on this row or the one beside it.
func (c *copyMode) nextWord(s *screen.Screen, by int) {
	cols, _ := s.Size()
	c.run(s, by, true)
	if c.cursor.x += by; c.cursor.x >= 0 && c.cursor.x < cols {
		return
	}
	if c.cursor = (point{(c.cursor.x + cols) % cols, c.cursor.line + by}); blankAt(s, c.cursor) {
		c.run(s, by, true)
		c.cursor.x = min(max(c.cursor.x+by, 0), cols-1)
	}
}

func (c *copyMode) selectWord(s *screen.Screen) {
	if cols, _ := s.Size(); c.cursor.x < 0 || c.cursor.x >= cols || blankAt(s, c.cursor) {
		return
	}
	c.run(s, -1, false)
	c.anchor, c.lines = new(c.cursor), false
	c.run(s, 1, false)
}
