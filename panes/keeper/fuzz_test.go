package keeper

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"muster/fault"
)

// FuzzWire reads any bytes as a frame, and sends any bytes as a command and a value.
func FuzzWire(f *testing.F) {
	for _, m := range []message{
		{Op: opHello, Version: version, Command: &Command{Path: "/bin/muster", Argv: Words{"muster", "\xff"}, Env: Words{"A=b"}, Dir: "/"}},
		{Op: opDone, Seq: 2, Pane: &Pane{ID: "w1:p1", Exit: &Exit{Code: 137, Signal: 9}}},
		{Op: opDone, Seq: 3, Error: fault.New(StartFailed, "no"), Crashes: Crashes{Count: 2}},
		{Op: opStore, Slot: Slot{"w1:p1", "screen"}, value: []byte("\x00\n")},
	} {
		f.Add(encoded(f, m))
	}
	f.Add([]byte("\x0f\xff\xff\xff\x0f\xff\xff\xff{}"))
	f.Add([]byte("/home/ren\xe9"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := decode(bytes.NewReader(data)); err == nil {
			frame := encoded(t, m)
			if again, err := decode(bytes.NewReader(frame)); err != nil || !bytes.Equal(encoded(t, again), frame) {
				t.Errorf("%q came back as %+v, %v", frame, again, err)
			}
		}

		text := string(data)
		sent := message{Op: opStart, Command: &Command{Path: text, Argv: Words{text, ""}, Env: Words{text}, Dir: text}, value: []byte(text + "\x00")}
		frame := encoded(t, sent)
		two := bytes.NewReader(slices.Concat(frame, frame[:len(frame)-1]))
		if got, err := decode(two); err != nil || !reflect.DeepEqual(got, sent) {
			shown, _ := json.Marshal(got)
			t.Errorf("%q came back as %s, %v", text, shown, err)
		}
		if _, err := decode(two); err == nil {
			t.Error("a frame that was cut short was read")
		}
	})
}

func encoded(tb testing.TB, m message) []byte {
	parts, err := encode(m)
	if err != nil {
		tb.Fatal(err)
	}
	return slices.Concat(parts...)
}
