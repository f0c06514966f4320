package store

import (
	"path/filepath"
	"testing"

	"muster/internal/store/record"
)

func TestOnlyTheNewestEventsAreKept(t *testing.T) {
	s := openAt(t, filepath.Join(t.TempDir(), "db"))
	must(t, s.AddEvent(record.Event{Task: "t1", Message: "first"}))
	must(t, s.AddEvent(record.Event{Task: "t1", Message: "second"}))
	_, err := s.db.Exec("UPDATE sqlite_sequence SET seq = ? WHERE name = 'events'", MaxEvents)
	must(t, err)
	must(t, s.AddEvent(record.Event{Task: "t1", Message: "one too many"}))
	if kept, err := s.EventsOf(0, "t1"); err != nil || len(kept) != 2 || kept[0].Message != "second" {
		t.Errorf("kept %v, %v", kept, err)
	}
}
