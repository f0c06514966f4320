package screen

import (
	"strings"
	"testing"

	"muster/internal/testkit/workload"
)

func TestAFloodIsLeftLooseUntilItIsCompacted(t *testing.T) {
	output := workload.ASCII.Bytes(2 * burstBytes)
	s := New(Options{Cols: workload.Cols, Rows: workload.Rows, Scrollback: 100_000})
	readsBack := func(when string) {
		if got := s.Recent(0, true) + "\n"; got != strings.ReplaceAll(string(output), "\r", "") {
			t.Errorf("%s, history does not read back as it was written", when)
		}
	}
	if _, _ = s.Write(output[:burstBytes/2]); s.Loose() {
		t.Error("a burst was left loose")
	}
	if _, _ = s.Write(output[burstBytes/2:]); !s.Loose() {
		t.Fatal("a flood was compressed")
	}
	readsBack("loose")
	for s.Loose() {
		s.Compact()
	}
	readsBack("compacted")
	if s.history.stored > len(output)/2 {
		t.Errorf("%d bytes of text take %d", len(output), s.history.stored)
	}
	if _, _ = s.Write(output[:burstBytes/2]); s.Loose() {
		t.Error("the next burst was left loose")
	}
}
