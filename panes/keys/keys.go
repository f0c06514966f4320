// Package keys turns keys, pastes, mouse and focus events into the bytes that a
// program expects, given the modes that it has set. It is pure.
//
// Keys follow xterm, or the kitty keyboard protocol once a program asks for it.
// An event that the program has no way to receive encodes to nothing.
package keys

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	uv "github.com/charmbracelet/ultraviolet"

	"muster/fault"
)

// Unknown is the code for a name that is not a key's.
const Unknown fault.Code = "unknown_key"

// Key is a key and its modifiers. An ultraviolet key event's Key method gives one.
type Key = uv.Key

// LineFeed is the Code of a bare LF, which is sent as it is in every mode. Terminals
// are often set to send one for shift+enter. ultraviolet decodes it as ctrl+j, which
// not every agent takes for a new line once the kitty protocol tells them apart.
const LineFeed = '\n'

var named = sync.OnceValue(func() map[string]Key {
	names := map[string]Key{
		"btab":    {Code: uv.KeyTab, Mod: uv.ModShift},
		"backtab": {Code: uv.KeyTab, Mod: uv.ModShift},
		"lf":      {Code: LineFeed},
	}
	for code, aliases := range map[rune]string{
		uv.KeyEnter: "enter return cr", uv.KeyTab: "tab", uv.KeyEscape: "esc escape", uv.KeySpace: "space",
		uv.KeyBackspace: "backspace bspace bs", uv.KeyInsert: "insert ins ic", uv.KeyDelete: "delete del dc",
		uv.KeyUp: "up", uv.KeyDown: "down", uv.KeyLeft: "left", uv.KeyRight: "right",
		uv.KeyHome: "home", uv.KeyEnd: "end", uv.KeyKpEnter: "kpenter",
		uv.KeyPgUp: "pageup pgup ppage", uv.KeyPgDown: "pagedown pgdown pgdn npage",
		'+': "plus", '-': "minus",
	} {
		for name := range strings.FieldsSeq(aliases) {
			names[name] = Key{Code: code}
		}
	}
	for n := range rune(24) {
		names[fmt.Sprintf("f%d", n+1)] = Key{Code: uv.KeyF1 + n}
	}
	return names
})

func modifierNamed(name string) uv.KeyMod {
	switch strings.ToLower(name) {
	case "c", "ctrl", "control":
		return uv.ModCtrl
	case "m", "a", "alt", "meta", "opt", "option":
		return uv.ModAlt
	case "s", "shift":
		return uv.ModShift
	case "super", "cmd":
		return uv.ModSuper
	}
	return 0
}

// Parse reads a key as tmux names it (Enter, C-c, M-Left, BTab, ^C) or as people
// do (ctrl+c, shift+tab, esc, F5), or a single character. Case matters only for
// a letter without ctrl.
func Parse(name string) (Key, error) {
	rest, mod := name, uv.KeyMod(0)
	if len(rest) == 2 && rest[0] == '^' {
		rest, mod = rest[1:], uv.ModCtrl
	}
	for {
		i := strings.IndexAny(rest, "+-")
		if i < 0 || modifierNamed(rest[:i]) == 0 {
			break
		}
		rest, mod = rest[i+1:], mod|modifierNamed(rest[:i])
	}
	key, ok := named()[strings.ToLower(rest)]
	if r, _ := utf8.DecodeRuneInString(rest); string(r) == rest && unicode.IsPrint(r) {
		key, ok = Key{Code: unicode.ToLower(r)}, true
		if key.Code != r && mod&uv.ModCtrl == 0 {
			key.Mod, key.ShiftedCode = uv.ModShift, r
		}
	}
	if !ok {
		return Key{}, fault.New(Unknown, "%q is not a key; the nearest is %q", name, name[:len(name)-len(rest)]+nearest(rest)).
			WithHint("name keys like Enter, ctrl+c, shift+tab, F5 or y; to type text, use send-text")
	}
	key.Mod |= mod
	key.Text = text(key)
	return key, nil
}

func nearest(name string) string {
	const longest = 32 // of use in a comparison
	name = strings.ToLower(name[:min(len(name), longest)])
	return slices.MinFunc(slices.Sorted(maps.Keys(named())), func(a, b string) int {
		return levenshtein.ComputeDistance(name, a) - levenshtein.ComputeDistance(name, b)
	})
}

// chord is the modifiers that make a key a command instead of text.
const chord = uv.ModCtrl | uv.ModAlt | uv.ModMeta | uv.ModSuper | uv.ModHyper

// text is what the key types, if anything.
func text(key Key) string {
	switch {
	case key.Mod&chord != 0:
		return ""
	case key.Text != "":
		return key.Text
	case unicode.IsPrint(key.Code):
		return string(shifted(key))
	}
	return ""
}

// shifted is the key's character, with shift applied if it is held.
func shifted(key Key) rune {
	switch {
	case key.Mod&uv.ModShift == 0:
		return key.Code
	case key.ShiftedCode != 0:
		return key.ShiftedCode
	}
	return unicode.ToUpper(key.Code)
}
