package journal

import (
	"bytes"
	"runtime"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create(t *testing.T) *Journal {
	file, err := Create()
	must(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return reopen(t, &Journal{file: file})
}

// reopen is the next server's view of a journal.
func reopen(t *testing.T, old *Journal) *Journal {
	j, err := Open(old.file)
	must(t, err)
	t.Cleanup(j.Close)
	return j
}

func want(t *testing.T, j *Journal, snapshot, handled, unhandled string) {
	t.Helper()
	j = reopen(t, j)
	got, err := j.Snapshot()
	must(t, err)
	if string(got) != snapshot || string(j.Handled()) != handled || string(j.Unhandled()) != unhandled {
		t.Fatalf("got %.40q, %.40q, %.40q; want %.40q, %q, %q", got, j.Handled(), j.Unhandled(), snapshot, handled, unhandled)
	}
}

func TestEveryStepLeavesAWholeJournal(t *testing.T) {
	j := create(t)
	want(t, j, "", "", "")
	must(t, j.Fold([]byte("first")))
	n := copy(j.Room(), "a\x00b")
	want(t, j, "first", "", "a\x00b")
	j.Advance(n)
	want(t, j, "first", "a\x00b", "")
	j.header.snapshot.Or(uint64(stale)) // killed within a fold
	want(t, j, "first", "", "")
	for _, size := range []int{9000, 10, 20, 20000, 5} {
		snapshot := bytes.Repeat([]byte{byte(size)}, size)
		j.Advance(copy(j.Room(), "output"))
		must(t, j.Fold(snapshot))
		j.Trim()
		want(t, j, string(snapshot), "", "")
	}
}

func TestIdleJournalHoldsLittleMemory(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere the journal is a file, whose pages the system reclaims")
	}
	j := create(t)
	must(t, j.Fold(make([]byte, 4<<20)))
	for j.Room() != nil {
		j.Advance(copy(j.Room(), bytes.Repeat([]byte("x"), MaxRead)))
	}
	must(t, j.Fold([]byte("small")))
	j.Trim()
	var stat syscall.Stat_t
	must(t, syscall.Fstat(int(j.file.Fd()), &stat))
	if held := int(stat.Blocks) * 512; held > 3*syscall.Getpagesize() {
		t.Errorf("it holds %d bytes", held)
	}
}
