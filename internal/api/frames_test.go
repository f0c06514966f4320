package api

import (
	"reflect"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"

	"muster/panes/keys"
	"muster/panes/screen"
)

func TestBinaryFramesReadBackAndRefuseATruncation(t *testing.T) {
	key := keys.Key{Code: uv.KeyF5, ShiftedCode: 'É', BaseCode: 'e', Mod: uv.ModCtrl | uv.ModShift, Text: "É"}
	if got, err := DecodeKey(EncodeKey(key).Body); got != key || err != nil {
		t.Errorf("the key came back as %#v, %v", got, err)
	}
	paint := Paint{Cursor: screen.Cursor{X: 300, Y: 2, Visible: true, Shape: screen.CursorBar}, Motion: true, Rows: []Row{{1, 200, ""}, {0, 3, "한\x1b[m"}}}
	body := paint.Frame().Body
	if got, err := DecodePaint(body); !reflect.DeepEqual(got, paint) || err != nil {
		t.Errorf("the paint came back as %+v, %v", got, err)
	}
	if _, err := DecodePaint(body[:len(body)-1]); err == nil {
		t.Error("a short frame was read")
	}
}
