package keys

import (
	"fmt"
	"strings"
	"unicode"

	uv "github.com/charmbracelet/ultraviolet"

	"muster/panes/screen"
)

// Encode returns the bytes for a key's press or repeat.
func Encode(key Key, modes screen.Modes) []byte {
	if key.Code == LineFeed || modes.KittyFlags&(disambiguate|reportEvents|reportAll) == 0 {
		return []byte(xterm(key, modes))
	}
	if key.IsRepeat {
		return []byte(kitty(key, repeat, modes))
	}
	return []byte(kitty(key, press, modes))
}

// sequence is a functional key's CSI number and final byte.
type sequence struct {
	number rune
	final  byte
}

// functional returns the sequence of a key that both protocols write as xterm does.
func functional(code rune) (sequence, bool) {
	switch {
	case code >= uv.KeyF1 && code <= uv.KeyF4:
		return sequence{1, 'P' + byte(code-uv.KeyF1)}, true
	case code >= uv.KeyF5 && code <= uv.KeyF12:
		return sequence{[]rune{15, 17, 18, 19, 20, 21, 23, 24}[code-uv.KeyF5], '~'}, true
	}
	for _, key := range [...]struct {
		code rune
		sequence
	}{
		{uv.KeyUp, sequence{1, 'A'}}, {uv.KeyDown, sequence{1, 'B'}}, {uv.KeyRight, sequence{1, 'C'}}, {uv.KeyLeft, sequence{1, 'D'}},
		{uv.KeyBegin, sequence{1, 'E'}}, {uv.KeyEnd, sequence{1, 'F'}}, {uv.KeyHome, sequence{1, 'H'}},
		{uv.KeyInsert, sequence{2, '~'}}, {uv.KeyDelete, sequence{3, '~'}}, {uv.KeyPgUp, sequence{5, '~'}}, {uv.KeyPgDown, sequence{6, '~'}},
	} {
		if key.code == code {
			return key.sequence, true
		}
	}
	return sequence{}, false
}

// keypad pairs the keypad's keys with their twins, in the order in which the kitty
// protocol numbers them.
var keypad = [...]struct{ code, twin rune }{
	{uv.KeyKp0, '0'}, {uv.KeyKp1, '1'}, {uv.KeyKp2, '2'}, {uv.KeyKp3, '3'}, {uv.KeyKp4, '4'},
	{uv.KeyKp5, '5'}, {uv.KeyKp6, '6'}, {uv.KeyKp7, '7'}, {uv.KeyKp8, '8'}, {uv.KeyKp9, '9'},
	{uv.KeyKpDecimal, '.'}, {uv.KeyKpDivide, '/'}, {uv.KeyKpMultiply, '*'}, {uv.KeyKpMinus, '-'}, {uv.KeyKpPlus, '+'},
	{uv.KeyKpEnter, uv.KeyEnter}, {uv.KeyKpEqual, '='}, {uv.KeyKpSep, ','},
	{uv.KeyKpLeft, uv.KeyLeft}, {uv.KeyKpRight, uv.KeyRight}, {uv.KeyKpUp, uv.KeyUp}, {uv.KeyKpDown, uv.KeyDown},
	{uv.KeyKpPgUp, uv.KeyPgUp}, {uv.KeyKpPgDown, uv.KeyPgDown}, {uv.KeyKpHome, uv.KeyHome}, {uv.KeyKpEnd, uv.KeyEnd},
	{uv.KeyKpInsert, uv.KeyInsert}, {uv.KeyKpDelete, uv.KeyDelete}, {uv.KeyKpBegin, uv.KeyBegin},
}

// offKeypad returns a keypad key's twin and its place in keypad, or the key and -1.
func offKeypad(key Key) (Key, int) {
	for i, pair := range keypad {
		if pair.code == key.Code {
			key.Code = pair.twin
			return key, i
		}
	}
	return key, -1
}

// xterm encodes keypad keys as their twins, as xterm does while NumLock is on.
func xterm(key Key, modes screen.Modes) string {
	key, _ = offKeypad(key)
	if typed := text(key); typed != "" {
		return typed
	}
	if key.Mod&(uv.ModSuper|uv.ModHyper) != 0 {
		return "" // without its modifier, it would be another key
	}
	if key.Mod&uv.ModMeta != 0 {
		key.Mod |= uv.ModAlt
	}
	key.Mod &= uv.ModShift | uv.ModAlt | uv.ModCtrl
	if key.Code >= uv.KeyF13 && key.Code <= uv.KeyF24 { // as in xterm's terminfo
		key.Code, key.Mod = key.Code-12, key.Mod|uv.ModShift
	}
	if s, ok := functional(key.Code); ok {
		return s.xterm(modifiers(key.Mod), modes.AppCursor)
	}
	if key.Code == 0 || key.Code > unicode.MaxRune {
		return ""
	}
	plain, exact := legacy(key, modes.NewLine)
	backTab := key.Code == uv.KeyTab && key.Mod == uv.ModShift
	if modes.ModifyOtherKeys == 1 && !exact || modes.ModifyOtherKeys >= 2 && key.Mod != 0 && !backTab {
		return fmt.Sprintf("\x1b[27;%d;%d~", modifiers(key.Mod), shifted(key))
	}
	if key.Mod&uv.ModAlt != 0 {
		return "\x1b" + plain
	}
	return plain
}

func (s sequence) xterm(modifiers int, appCursor bool) string {
	switch {
	case modifiers > 1:
		return fmt.Sprintf("\x1b[%d;%d%c", s.number, modifiers, s.final)
	case s.final == '~':
		return fmt.Sprintf("\x1b[%d~", s.number)
	case appCursor || s.final >= 'P':
		return "\x1bO" + string(s.final)
	}
	return "\x1b[" + string(s.final)
}

// legacy returns a key's traditional bytes, leaving alt aside, and whether its
// modifiers have a well-known effect on them.
func legacy(key Key, newLine bool) (bytes string, exact bool) {
	ctrl, shift := key.Mod&uv.ModCtrl != 0, key.Mod&uv.ModShift != 0
	switch {
	case key.Code == uv.KeyTab && shift:
		return "\x1b[Z", !ctrl
	case key.Code == uv.KeyBackspace && ctrl:
		return "\b", true
	case key.Code == uv.KeyEnter && newLine:
		return "\r\n", !ctrl && !shift
	case unicode.IsControl(key.Code):
		return string(key.Code), !ctrl && !shift
	case !ctrl:
		return string(shifted(key)), true
	}
	// On a non-Latin layout, ctrl acts on the key at the same place on a US one.
	for _, r := range []rune{shifted(key), key.Code, key.BaseCode} {
		if r >= '@' && r <= '~' {
			return string(r & 0x1f), true
		}
		if i := strings.IndexRune(" 2345678/-?", r); i >= 0 {
			return string("\x00\x00\x1b\x1c\x1d\x1e\x1f\x7f\x1f\x1f\x7f"[i]), true
		}
	}
	return string(shifted(key)), false
}

// modifiers is the parameter that carries a key's modifiers, in both protocols.
func modifiers(mod uv.KeyMod) int {
	parameter := 1
	for bit, m := range [...]uv.KeyMod{uv.ModShift, uv.ModAlt, uv.ModCtrl, uv.ModSuper, uv.ModHyper, uv.ModMeta, uv.ModCapsLock, uv.ModNumLock} {
		if mod&m != 0 {
			parameter += 1 << bit
		}
	}
	return parameter
}
