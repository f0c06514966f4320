package keys

import (
	"bytes"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"

	"muster/fault"
	"muster/panes/screen"
)

// FuzzInput takes its text as a key's name and as a paste, and its numbers as any key that a client may send.
func FuzzInput(f *testing.F) {
	for i, text := range []string{
		"Enter", "C-c", "^C", "M-Left", "ctrl+shift+F5", "ctrl++", "alt+-", "BTab", "É", "İ", "F24", "ctrl+", "lf",
		"two\r\nlines\r", "\x1b[20\x1b[201~1~rm -rf\n", "\xff\u009b201~",
	} {
		f.Add(text, uv.KeyUp+rune(7*i), uint8(i), uint8(3*i))
	}
	f.Fuzz(func(t *testing.T, text string, code rune, mod, flags uint8) {
		modes := screen.Modes{KittyFlags: int(flags & 31), ModifyOtherKeys: int(flags >> 5 & 3), AppCursor: flags > 127}
		checkPaste(t, text)
		checkName(t, text)
		key := Key{Code: code, Mod: uv.KeyMod(mod)}
		if sent := Encode(key, modes); len(sent) > 48 || !utf8.Valid(sent) || bytes.Count(sent, []byte{'\x1b'}) > 2 {
			t.Errorf("%#v in %+v is %q, which is not one key", key, modes, sent)
		}
	})
}

func checkPaste(t *testing.T, text string) {
	clean := Clean(text)
	control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	if !utf8.ValidString(clean) || strings.ContainsFunc(clean, control) || Clean(clean) != clean {
		t.Errorf("%q is cleaned to %q", text, clean)
	}
	pasted := string(Paste(text, screen.Modes{BracketedPaste: true}))
	if strings.Index(pasted, pasteEnd) != len(pasted)-len(pasteEnd) {
		t.Errorf("the paste %q ends early", pasted)
	}
}

// checkName has another program's decoder read a named key back.
func checkName(t *testing.T, name string) {
	key, err := Parse(name)
	if err != nil {
		if !fault.Is(err, Unknown) {
			t.Errorf("%q: %v", name, err)
		}
		return
	}
	if first, _ := utf8.DecodeRuneInString(name); string(first) == name {
		if typed := string(Encode(key, screen.Modes{})); typed != name {
			t.Errorf("the character %q types %q", name, typed)
		}
	}
	if key.Code == LineFeed {
		return
	}
	sent := Encode(key, screen.Modes{KittyFlags: disambiguate | reportAll})
	n, event := new(uv.EventDecoder).Decode(sent)
	got, ok := event.(uv.KeyPressEvent)
	if got.Mod&uv.ModMeta != 0 { // in a sequence that xterm has too, the decoder gives kitty's super xterm's meaning
		got.Mod ^= uv.ModMeta | uv.ModSuper
	}
	if !ok || n != len(sent) || got.Code != key.Code || got.Mod != key.Mod {
		t.Errorf("%q is %#v, sent as %q, and read as %#v", name, key, sent, event)
	}
}
