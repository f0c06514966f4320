package dispatch

import (
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

// FuzzText takes its text as a transcript, a prompt, a stored ledger and an argument of a CLI.
func FuzzText(f *testing.F) {
	const id = "tabcdefg"
	for _, text := range []string{
		`{"role":"user","content":"[[muster tabcdefg] hello "}`, strings.Repeat("x", 4090) + tag(id), "[muster tabcdef", "/quit \\", "\ufeff\x1b[201~\r\n", "a\x7f\u2028<b>",
		`{"version":1,"session_id":"s","last":"tabcdefg","turns":[{"id":"tabcdefg","key":"k","phase":"running"},{"id":"t2","phase":"queued"}]}`,
		`{"version":1,"turns":[null]}`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if found, _ := holds(strings.NewReader(text), tag(id)); found != strings.Contains(text, tag(id)) {
			t.Errorf("the tag is found in %q: %v", text, found)
		}
		if clean, err := cleanText(text); err == nil {
			if shaped := shape(clean, id); taggedTurn(shaped) != id || isCommand(shaped) || strings.ContainsAny(shaped, "\x1b\r") {
				t.Errorf("%q is sent as %q", text, shaped)
			}
		}
		l := Recall([]byte(text)).ledger
		l.abandon(errClosed())
		if back := Recall(l.unsavedBlob()).ledger; l.first(running) != nil || l.queueLength() > 0 || back.snapshot() != l.snapshot() {
			t.Errorf("%q is abandoned as %+v", text, l)
		}
		var got struct{ Value string }
		value := strings.ToValidUTF8(text, "")
		if err := toml.Unmarshal([]byte("value = "+encode(value)), &got); err != nil || got.Value != value {
			t.Errorf("%q is quoted as %s, which reads as %q, %v", value, encode(value), got.Value, err)
		}
	})
}
