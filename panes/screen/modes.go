package screen

// MouseTracking says which mouse events the program wants.
type MouseTracking int

// The kinds of tracking, numbered as their private modes.
const (
	MouseOff    MouseTracking = 0
	MousePress  MouseTracking = 9    // presses only
	MouseClick  MouseTracking = 1000 // presses, releases and the wheel
	MouseDrag   MouseTracking = 1002 // also motion with a button held
	MouseMotion MouseTracking = 1003 // also motion with none
)

// MouseEncoding says how the program wants mouse events written.
type MouseEncoding int

// The encodings, numbered as their private modes.
const (
	MouseLegacy MouseEncoding = 0
	MouseUTF8   MouseEncoding = 1005
	MouseSGR    MouseEncoding = 1006
	MouseURXVT  MouseEncoding = 1015
)

// Modes are the switches that a program has set.
type Modes struct {
	AltScreen       bool
	AlternateScroll bool // on the alternate screen, the wheel sends arrow keys
	AppCursor       bool
	AppKeypad       bool
	AutoWrap        bool
	BracketedPaste  bool
	ColorScheme     bool // the program is told of palette changes
	Focus           bool
	Insert          bool
	NewLine         bool // a line feed also returns the carriage
	Synchronized    bool // a frame is half drawn; viewers hold back, for a bounded time
	Mouse           MouseTracking
	MouseEncoding   MouseEncoding
	KittyFlags      int
	ModifyOtherKeys int
}

// Modes returns the modes in force.
func (s *Screen) Modes() Modes {
	modes := s.modes
	modes.KittyFlags = s.keyboard().flags()
	return modes
}

// modeState is an answer to DECRQM.
type modeState int

const (
	modeUnknown modeState = iota
	modeSet
	modeReset
	modeAlwaysSet
)

func stateOf(on bool) modeState {
	if on {
		return modeSet
	}
	return modeReset
}

func flagState(flag *bool) modeState {
	if flag == nil {
		return modeUnknown
	}
	return stateOf(*flag)
}

func (s *Screen) ansiFlag(mode int) *bool {
	switch mode {
	case 4:
		return &s.modes.Insert
	case 20:
		return &s.modes.NewLine
	}
	return nil
}

// privateFlag returns the switch behind a private mode that is no more than one.
func (s *Screen) privateFlag(mode int) *bool {
	switch mode {
	case 1:
		return &s.modes.AppCursor
	case 7:
		return &s.modes.AutoWrap
	case 66:
		return &s.modes.AppKeypad
	case 1004:
		return &s.modes.Focus
	case 1007:
		return &s.modes.AlternateScroll
	case 2004:
		return &s.modes.BracketedPaste
	case 2026:
		return &s.modes.Synchronized
	case 2031:
		return &s.modes.ColorScheme
	}
	return nil
}

func (s *Screen) privateModeState(mode int) modeState {
	switch mode {
	case 6:
		return stateOf(s.origin)
	case 25:
		return stateOf(!s.look.Hidden)
	case 47, 1047, 1049:
		return stateOf(s.modes.AltScreen)
	case 9, 1000, 1002, 1003:
		return stateOf(s.modes.Mouse == MouseTracking(mode))
	case 1005, 1006, 1015:
		return stateOf(s.modes.MouseEncoding == MouseEncoding(mode))
	case 2027: // grapheme clustering
		return modeAlwaysSet
	}
	return flagState(s.privateFlag(mode))
}

func (s *Screen) setPrivateMode(mode int, on bool) {
	switch mode {
	case 6:
		s.origin = on
		s.moveTo(0, 0)
	case 25:
		s.look.Hidden = !on
	case 47, 1047:
		s.useAltScreen(on)
	case 1048, 1049:
		if on {
			s.saveCursor()
		}
		if mode == 1049 {
			s.useAltScreen(on)
		}
		if !on {
			s.restoreCursor()
		}
	case 9, 1000, 1002, 1003:
		s.modes.Mouse = MouseOff
		if on {
			s.modes.Mouse = MouseTracking(mode)
		}
	case 1005, 1006, 1015:
		if on {
			s.modes.MouseEncoding = MouseEncoding(mode)
		} else if s.modes.MouseEncoding == MouseEncoding(mode) {
			s.modes.MouseEncoding = MouseLegacy
		}
	default:
		if flag := s.privateFlag(mode); flag != nil {
			*flag = on
		}
	}
}

// useAltScreen switches grids. The alternate one starts blank every time.
func (s *Screen) useAltScreen(on bool) {
	if on == s.modes.AltScreen {
		return
	}
	s.modes.AltScreen = on
	s.grid, s.alt = s.main, nil
	if on {
		s.alt = newGrid(s.rows)
		s.grid = s.alt
	}
	s.damage.touchAll()
}

// softReset is DECSTR.
func (s *Screen) softReset() {
	s.cursor = cursor{x: s.x, y: s.y}
	s.grid.saved = cursor{}
	s.top, s.bottom = 0, s.rows-1
	s.look.Hidden = false
	s.modes.AutoWrap = true
	s.modes.Insert, s.modes.AppCursor, s.modes.AppKeypad = false, false, false
}

// keyboardStack holds kitty keyboard flags, the current ones first. A push onto
// a full stack drops the oldest.
type keyboardStack [8]uint8

const keyboardFlagMask = 0x1f

func (s *Screen) keyboard() *keyboardStack {
	if s.modes.AltScreen {
		return &s.keyboards[1]
	}
	return &s.keyboards[0]
}

func (k *keyboardStack) flags() int { return int(k[0]) }

func (k *keyboardStack) push(flags int) {
	copy(k[1:], k[:])
	k.set(flags, 1)
}

func (k *keyboardStack) pop(n int) {
	kept := copy(k[:], k[min(n, len(k)):])
	clear(k[kept:])
}

func (k *keyboardStack) set(flags, how int) {
	bits := uint8(flags & keyboardFlagMask)
	switch how {
	case 1:
		k[0] = bits
	case 2:
		k[0] |= bits
	case 3:
		k[0] &^= bits
	}
}
