package recording

import "testing"

func TestEveryRecordingLoads(t *testing.T) {
	if len(Names()) == 0 {
		t.Fatal("no recordings")
	}
	for _, name := range Names() {
		r, err := Load(name)
		if err != nil {
			t.Fatal(err)
		}
		if r.Width == 0 || r.Height == 0 || len(r.Output()) == 0 {
			t.Errorf("%s: %dx%d with %d bytes of output", name, r.Width, r.Height, len(r.Output()))
		}
	}
}
