package screen

import (
	"strings"
	"testing"
	"time"

	"muster/internal/testkit/workload"
)

func TestAFloodSpendsTheAllowanceAndAPauseRenewsIt(t *testing.T) {
	var a allowance
	granted := func(now time.Time) (total int) {
		for a.take(blockBytes, now) {
			total += blockBytes
		}
		return total
	}
	start := time.Now()
	for _, c := range []struct {
		after time.Duration
		want  int
	}{{0, tightBurst}, {time.Second, tightRate}, {time.Hour, tightBurst}} {
		if got := granted(start.Add(c.after)); got < c.want-blockBytes || got > c.want+blockBytes {
			t.Errorf("after %v, %d bytes were granted, not about %d", c.after, got, c.want)
		}
	}
}

func TestBothKindsOfBlockReadBack(t *testing.T) {
	output := workload.ASCII.Bytes(10 * blockBytes)
	s := New(Options{Cols: workload.Cols, Rows: workload.Rows})
	_, _ = s.Write(output[:len(output)/2])
	s.history.allowance.paid = time.Now().Add(time.Hour)
	_, _ = s.Write(output[len(output)/2:])
	first, last := s.history.sealed[0], s.history.sealed[len(s.history.sealed)-1]
	if !first.tight || last.tight || len(first.data) >= len(last.data) {
		t.Errorf("the first block takes %d bytes (tight: %v), and the last %d (tight: %v)", len(first.data), first.tight, len(last.data), last.tight)
	}
	if got := s.Recent(0, true) + "\n"; got != strings.ReplaceAll(string(output), "\r", "") {
		t.Error("history does not read back as it was written")
	}
}
