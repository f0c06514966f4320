package store

import (
	"os"
	"path/filepath"
	"testing"

	"muster/internal/store/record"
)

func TestRunNumbersOutliveTheDatabase(t *testing.T) {
	dir := t.TempDir()
	s := openAt(t, filepath.Join(dir, "first"))
	next := func(known bool, elsewhere []string, want string) {
		t.Helper()
		knows, err := s.KnowsEveryRun()
		must(t, err)
		must(t, s.SkipRuns(elsewhere))
		var run record.Run
		must(t, s.AddRun(&run))
		if knows != known || run.ID != want {
			t.Fatalf("got %s, knowing every run: %v; want %s, %v", run.ID, knows, want, known)
		}
	}
	next(false, nil, "r1")
	next(true, nil, "r2")

	first := s
	s = openAt(t, filepath.Join(dir, "second"))
	next(false, []string{"r1"}, "r3")
	s = first // as from a backup
	next(false, nil, "r4")

	must(t, os.Remove(s.lastRunFile()))
	next(false, []string{"r9", "r10", "notes", "r-1", "r9223372036854775807"}, "r11")
}
