package keys

import (
	"fmt"

	uv "github.com/charmbracelet/ultraviolet"

	"muster/panes/screen"
)

// Focus returns the bytes that tell a program that its pane gained or lost focus.
func Focus(focused bool, modes screen.Modes) []byte {
	switch {
	case !modes.Focus:
		return nil
	case focused:
		return []byte("\x1b[I")
	}
	return []byte("\x1b[O")
}

// Action is what a mouse did.
type Action uint8

// The actions. A turn of the wheel is a Press.
const (
	Press Action = iota
	Release
	Motion
)

// Mouse is a mouse event, at a cell counted from 0 at the pane's top left.
type Mouse struct {
	Action Action
	X, Y   int
	Button uv.MouseButton
	Mod    uv.KeyMod
}

// MouseFrom converts an ultraviolet event, for a pane whose top left is at x, y.
func MouseFrom(event uv.MouseEvent, x, y int) Mouse {
	at := event.Mouse()
	mouse := Mouse{X: at.X - x, Y: at.Y - y, Button: at.Button, Mod: at.Mod}
	switch event.(type) {
	case uv.MouseReleaseEvent:
		mouse.Action = Release
	case uv.MouseMotionEvent:
		mouse.Action = Motion
	}
	return mouse
}

// The parts of xterm's button code.
const (
	noButton     = 3
	motionBit    = 32
	wheelButtons = 64
	extraButtons = 128
	modifierUnit = 4 // times the bits for shift, alt and ctrl
	byteOffset   = 32
)

// EncodeMouse returns the bytes for a mouse event, or nil if the program does not
// want it, so that the caller may scroll or select instead.
func EncodeMouse(mouse Mouse, modes screen.Modes) []byte {
	if modes.Mouse == screen.MouseOff {
		return alternateScroll(mouse, modes)
	}
	if !mouse.wanted(modes.Mouse) {
		return nil
	}
	code := mouse.buttonCode()
	if mouse.Action == Release && modes.MouseEncoding != screen.MouseSGR {
		code = noButton
	}
	if mouse.Action == Motion {
		code += motionBit
	}
	if modes.Mouse != screen.MousePress {
		code += modifierUnit * (modifiers(mouse.Mod&(uv.ModShift|uv.ModAlt|uv.ModCtrl)) - 1)
	}
	x, y := max(mouse.X, 0)+1, max(mouse.Y, 0)+1 // a drag may leave the pane
	switch {
	case modes.MouseEncoding == screen.MouseSGR && mouse.Action == Release:
		return fmt.Appendf(nil, "\x1b[<%d;%d;%dm", code, x, y)
	case modes.MouseEncoding == screen.MouseSGR:
		return fmt.Appendf(nil, "\x1b[<%d;%d;%dM", code, x, y)
	case modes.MouseEncoding == screen.MouseURXVT:
		return fmt.Appendf(nil, "\x1b[%d;%d;%dM", code+byteOffset, x, y)
	case modes.MouseEncoding == screen.MouseUTF8:
		return fmt.Appendf(nil, "\x1b[M%c%c%c", code+byteOffset, x+byteOffset, y+byteOffset)
	case max(x, y)+byteOffset > 0xff:
		return nil
	}
	return append([]byte("\x1b[M"), byte(code+byteOffset), byte(x+byteOffset), byte(y+byteOffset))
}

func (m Mouse) wheel() bool { return m.Button >= uv.MouseWheelUp && m.Button <= uv.MouseWheelRight }

func (m Mouse) wanted(tracking screen.MouseTracking) bool {
	switch m.Action {
	case Release:
		return tracking != screen.MousePress && !m.wheel()
	case Motion:
		return tracking == screen.MouseMotion || tracking == screen.MouseDrag && m.Button != uv.MouseNone
	}
	return tracking != screen.MousePress || m.Button <= uv.MouseRight
}

func (m Mouse) buttonCode() int {
	switch {
	case m.Button == uv.MouseNone:
		return noButton
	case m.wheel():
		return wheelButtons + int(m.Button-uv.MouseWheelUp)
	case m.Button >= uv.MouseBackward:
		return extraButtons + int(m.Button-uv.MouseBackward)
	}
	return int(m.Button - uv.MouseLeft)
}

// alternateScroll turns the wheel into arrow keys, for pagers and the like.
func alternateScroll(mouse Mouse, modes screen.Modes) []byte {
	switch {
	case !modes.AltScreen || !modes.AlternateScroll || mouse.Action != Press:
	case mouse.Button == uv.MouseWheelUp:
		return Encode(Key{Code: uv.KeyUp}, modes)
	case mouse.Button == uv.MouseWheelDown:
		return Encode(Key{Code: uv.KeyDown}, modes)
	}
	return nil
}
