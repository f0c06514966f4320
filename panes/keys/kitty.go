package keys

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	uv "github.com/charmbracelet/ultraviolet"

	"muster/panes/screen"
)

// The kitty keyboard protocol's flags.
const (
	disambiguate = 1 << iota
	reportEvents
	reportAlternates
	reportAll
	reportText
)

// Its event types.
const (
	press = 1 + iota
	repeat
)

// Its numbers for the first key of each run.
const (
	kittyCapsLock  = 57358
	kittyF13       = 57376
	kittyKeypad    = 57399
	kittyLeftShift = 57441
)

func kitty(key Key, event int, modes screen.Modes) string {
	flags := modes.KittyFlags
	twin, _ := offKeypad(key)
	typed := text(twin)
	if flags&reportAll == 0 {
		key.Mod &= chord | uv.ModShift
		// These three stay as they were, so that one can type `reset` after a crash.
		bare := key.Mod == 0 && (key.Code == uv.KeyEnter || key.Code == uv.KeyTab || key.Code == uv.KeyBackspace)
		ambiguous := flags&disambiguate == 0 && event == press && key.Code <= unicode.MaxRune
		if bare || ambiguous || typed != "" {
			return xterm(key, screen.Modes{NewLine: modes.NewLine})
		}
	}
	s, ok := kittySequence(key.Code, flags)
	if !ok {
		return typed // composed text has no key
	}
	fields := []string{strconv.Itoa(int(s.number)), "", ""}
	if flags&reportAlternates != 0 && s.number == key.Code {
		fields[0] += alternates(key)
	}
	if flags&reportEvents != 0 && event != press {
		fields[1] = fmt.Sprintf("%d:%d", modifiers(key.Mod), event)
	} else if modifiers(key.Mod) > 1 {
		fields[1] = strconv.Itoa(modifiers(key.Mod))
	}
	if flags&reportText != 0 {
		for _, r := range typed {
			fields[2] += fmt.Sprintf(":%d", r)
		}
		fields[2] = strings.TrimPrefix(fields[2], ":")
	}
	parameters := strings.TrimRight(strings.Join(fields, ";"), ";")
	if parameters == "1" {
		parameters = ""
	}
	return "\x1b[" + parameters + string(s.final)
}

func kittySequence(code rune, flags int) (sequence, bool) {
	if code == uv.KeyF3 { // CSI R is a cursor report
		return sequence{13, '~'}, true
	}
	if s, ok := functional(code); ok {
		return s, true
	}
	if code == uv.KeyKpBegin {
		return functional(uv.KeyBegin)
	}
	if _, i := offKeypad(Key{Code: code}); i >= 0 {
		return sequence{kittyKeypad + rune(i), 'u'}, true
	}
	if code >= uv.KeyF13 && code <= uv.KeyF35 {
		return sequence{kittyF13 + code - uv.KeyF13, 'u'}, true
	}
	const locks = 3 // which count as modifier keys
	if i := slices.Index([]rune{uv.KeyCapsLock, uv.KeyScrollLock, uv.KeyNumLock, uv.KeyPrintScreen, uv.KeyPause, uv.KeyMenu}, code); i >= 0 {
		return sequence{kittyCapsLock + rune(i), 'u'}, i >= locks || flags&reportAll != 0
	}
	if i := slices.Index([]rune{
		uv.KeyLeftShift, uv.KeyLeftCtrl, uv.KeyLeftAlt, uv.KeyLeftSuper, uv.KeyLeftHyper, uv.KeyLeftMeta,
		uv.KeyRightShift, uv.KeyRightCtrl, uv.KeyRightAlt, uv.KeyRightSuper, uv.KeyRightHyper, uv.KeyRightMeta,
	}, code); i >= 0 {
		return sequence{kittyLeftShift + rune(i), 'u'}, flags&reportAll != 0
	}
	return sequence{code, 'u'}, code > 0 && code <= unicode.MaxRune
}

// alternates is the shifted key and the key on a US layout, where they differ.
func alternates(key Key) string {
	var upper, base string
	if r := shifted(key); r != key.Code {
		upper = strconv.Itoa(int(r))
	}
	if key.BaseCode != 0 && key.BaseCode != key.Code {
		base = strconv.Itoa(int(key.BaseCode))
	}
	return strings.TrimRight(":"+upper+":"+base, ":")
}
