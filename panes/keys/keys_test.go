package keys

import (
	"flag"
	"strings"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
	"pgregory.net/rapid"

	"muster/fault"
	"muster/panes/screen"
)

// visible writes ESC as E, which keeps the tables narrow.
func visible(data []byte) string { return strings.ReplaceAll(string(data), "\x1b", "E") }

func TestKeysInEveryMode(t *testing.T) {
	modes := [...]screen.Modes{{}, {AppCursor: true}, {ModifyOtherKeys: 1}, {ModifyOtherKeys: 2}, {KittyFlags: 1}, {KittyFlags: 31}}
	for names, want := range map[string][len(modes)]string{
		"y":              {"y", "y", "y", "y", "y", "E[121;;121u"},
		"Y shift+y":      {"Y", "Y", "Y", "Y", "Y", "E[121:89;2;89u"},
		"é":              {"é", "é", "é", "é", "é", "E[233;;233u"},
		"+ plus":         {"+", "+", "+", "+", "+", "E[43;;43u"},
		"Space":          {" ", " ", " ", " ", " ", "E[32;;32u"},
		"Enter return":   {"\r", "\r", "\r", "\r", "\r", "E[13u"},
		"S-Enter":        {"\r", "\r", "E[27;2;13~", "E[27;2;13~", "E[13;2u", "E[13;2u"},
		"alt+enter":      {"E\r", "E\r", "E\r", "E[27;3;13~", "E[13;3u", "E[13;3u"},
		"LF":             {"\n", "\n", "\n", "\n", "\n", "\n"},
		"C-j":            {"\n", "\n", "\n", "E[27;5;106~", "E[106;5u", "E[106;5u"},
		"Tab":            {"\t", "\t", "\t", "\t", "\t", "E[9u"},
		"BTab shift+tab": {"E[Z", "E[Z", "E[Z", "E[Z", "E[9;2u", "E[9;2u"},
		"esc Escape":     {"E", "E", "E", "E", "E[27u", "E[27u"},
		"BSpace":         {"\x7f", "\x7f", "\x7f", "\x7f", "\x7f", "E[127u"},
		"ctrl+backspace": {"\b", "\b", "\b", "E[27;5;127~", "E[127;5u", "E[127;5u"},
		"C-c Ctrl+C ^C":  {"\x03", "\x03", "\x03", "E[27;5;99~", "E[99;5u", "E[99;5u"},
		"ctrl+shift+c":   {"\x03", "\x03", "\x03", "E[27;6;67~", "E[99;6u", "E[99:67;6u"},
		"C-Space":        {"\x00", "\x00", "\x00", "E[27;5;32~", "E[32;5u", "E[32;5u"},
		"C-- ctrl+minus": {"\x1f", "\x1f", "\x1f", "E[27;5;45~", "E[45;5u", "E[45;5u"},
		"C-1":            {"1", "1", "E[27;5;49~", "E[27;5;49~", "E[49;5u", "E[49;5u"},
		"M-b alt+b":      {"Eb", "Eb", "Eb", "E[27;3;98~", "E[98;3u", "E[98;3u"},
		"C-M-a":          {"E\x01", "E\x01", "E\x01", "E[27;7;97~", "E[97;7u", "E[97;7u"},
		"super+c":        {"", "", "", "", "E[99;9u", "E[99;9u"},
		"Up":             {"E[A", "EOA", "E[A", "E[A", "E[A", "E[A"},
		"Home":           {"E[H", "EOH", "E[H", "E[H", "E[H", "E[H"},
		"C-Left":         {"E[1;5D", "E[1;5D", "E[1;5D", "E[1;5D", "E[1;5D", "E[1;5D"},
		"PageDown NPage": {"E[6~", "E[6~", "E[6~", "E[6~", "E[6~", "E[6~"},
		"F1":             {"EOP", "EOP", "EOP", "EOP", "E[P", "E[P"},
		"F3":             {"EOR", "EOR", "EOR", "EOR", "E[13~", "E[13~"},
		"S-F5":           {"E[15;2~", "E[15;2~", "E[15;2~", "E[15;2~", "E[15;2~", "E[15;2~"},
		"f13":            {"E[1;2P", "E[1;2P", "E[1;2P", "E[1;2P", "E[57376u", "E[57376u"},
		"KPEnter":        {"\r", "\r", "\r", "\r", "E[57414u", "E[57414u"},
	} {
		for name := range strings.FieldsSeq(names) {
			key, err := Parse(name)
			if err != nil {
				t.Fatal(err)
			}
			for i, mode := range modes {
				if got := visible(Encode(key, mode)); got != want[i] {
					t.Errorf("%s in mode %d = %q, want %q", name, i, got, want[i])
				}
			}
		}
	}
}

func TestRepeatsAndModifierKeysReachOnlyProgramsThatAsk(t *testing.T) {
	events := screen.Modes{KittyFlags: 3}
	for i, c := range []struct {
		got  []byte
		want string
	}{
		{Encode(Key{Code: uv.KeyUp, IsRepeat: true}, events), "E[1;1:2A"},
		{Encode(Key{Code: uv.KeyUp, IsRepeat: true}, screen.Modes{KittyFlags: 1}), "E[A"},
		{Encode(Key{Code: uv.KeyLeftShift, Mod: uv.ModShift}, events), ""},
		{Encode(Key{Code: uv.KeyLeftShift, Mod: uv.ModShift}, screen.Modes{KittyFlags: 8}), "E[57441;2u"},
	} {
		if visible(c.got) != c.want {
			t.Errorf("case %d = %q, want %q", i, visible(c.got), c.want)
		}
	}
}

func decode(t *testing.T, input string) uv.Event {
	t.Helper()
	n, event := new(uv.EventDecoder).Decode([]byte(input))
	if n != len(input) {
		t.Fatalf("%q decoded to more than one event", input)
	}
	return event
}

func TestHostTerminalsKeysReachALegacyProgram(t *testing.T) {
	translated := map[string]string{
		"\x1b[13;2u": "\r", "\x1b[27u": "\x1b", "\x1b[9;2u": "\x1b[Z", "\x1b[13;129u": "\r", "\x1b[57400;129u": "1",
		"\x1b[1089::99;5u": "\x03", "\x1b[49:33;4u": "\x1b!", "\x1b[27;5;99~": "\x03", "\x1bOA": "\x1b[A",
	}
	for b := range byte(0x80) {
		translated[string(b)] = string(b)
	}
	for _, same := range []string{"É", "한", "👩‍💻", "\x1bB", "\x1b.", "\x1b\x7f", "\x1b\x01", "\x1b[Z", "\x1b[3;5~", "\x1b[24~"} {
		translated[same] = same
	}
	for input, want := range translated {
		if got := Encode(decode(t, input).(uv.KeyEvent).Key(), screen.Modes{}); string(got) != want {
			t.Errorf("%q became %q, want %q", input, got, want)
		}
	}
}

func TestUnknownKeysNameTheNearest(t *testing.T) {
	for name, want := range map[string]string{"Entr": `"enter"`, "ctrl+pagup": `"ctrl+pageup"`, "": "not a key", "C-": "not a key", "\xff": "not a key"} {
		if _, err := Parse(name); !fault.Is(err, Unknown) || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want a mention of %s", name, err, want)
		}
	}
}

func TestPaste(t *testing.T) {
	const text = "a\r\n\tb\x1b[201~\x03\u009b\rc"
	if got := visible(Paste(text, screen.Modes{BracketedPaste: true})); got != "E[200~a\n\tb\ncE[201~" {
		t.Errorf("bracketed = %q", got)
	}
	if got := visible(Paste(text, screen.Modes{})); got != "a\r\tb\rc" {
		t.Errorf("plain = %q", got)
	}
}

func TestNoTextEndsItsOwnPaste(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"\x1b", "[20", "1~", pasteEnd, "\xc2", "\x9b", "\x00", "x"}))
	rapid.Check(t, func(t *rapid.T) {
		pasted := string(Paste(strings.Join(pieces.Draw(t, "pieces"), ""), screen.Modes{BracketedPaste: true}))
		if strings.Count(pasted, "\x1b") != 2 || strings.Contains(pasted, "\x9b") || !strings.HasSuffix(pasted, pasteEnd) {
			t.Fatalf("pasted %q", pasted)
		}
	})
}

func TestMouse(t *testing.T) {
	const click, lift, drag, hover, wheel = "\x1b[<16;15;8M", "\x1b[<2;15;8m", "\x1b[<32;15;8M", "\x1b[<35;15;8M", "\x1b[<65;15;8M"
	sgr := func(tracking screen.MouseTracking) screen.Modes {
		return screen.Modes{Mouse: tracking, MouseEncoding: screen.MouseSGR}
	}
	for _, c := range []struct {
		input string
		modes screen.Modes
		want  string
	}{
		{click, screen.Modes{}, ""},
		{click, sgr(screen.MouseClick), "E[<16;5;3M"},
		{click, sgr(screen.MousePress), "E[<0;5;3M"},
		{lift, sgr(screen.MouseClick), "E[<2;5;3m"},
		{lift, sgr(screen.MousePress), ""},
		{lift, screen.Modes{Mouse: screen.MouseClick}, "E[M#%#"},
		{lift, screen.Modes{Mouse: screen.MouseClick, MouseEncoding: screen.MouseURXVT}, "E[35;5;3M"},
		{drag, sgr(screen.MouseClick), ""},
		{drag, sgr(screen.MouseDrag), "E[<32;5;3M"},
		{hover, sgr(screen.MouseDrag), ""},
		{hover, sgr(screen.MouseMotion), "E[<35;5;3M"},
		{wheel, sgr(screen.MouseClick), "E[<65;5;3M"},
		{wheel, screen.Modes{AltScreen: true, AlternateScroll: true, AppCursor: true}, "EOB"},
		{wheel, screen.Modes{AlternateScroll: true}, ""},
		{"\x1b[<0;310;8M", screen.Modes{Mouse: screen.MouseClick}, ""},
		{"\x1b[<0;310;8M", screen.Modes{Mouse: screen.MouseClick, MouseEncoding: screen.MouseUTF8}, "E[M \u014c#"},
	} {
		if got := visible(EncodeMouse(MouseFrom(decode(t, c.input).(uv.MouseEvent), 10, 5), c.modes)); got != c.want {
			t.Errorf("%q in %+v = %q, want %q", c.input, c.modes, got, c.want)
		}
	}
}

func TestFocus(t *testing.T) {
	on := screen.Modes{Focus: true}
	if got := visible(Focus(true, on)) + visible(Focus(false, on)) + visible(Focus(true, screen.Modes{})); got != "E[IE[O" {
		t.Errorf("got %q", got)
	}
}
