package store

import (
	"database/sql"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"muster/internal/store/record"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func openAt(tb testing.TB, path string) *Store {
	s, err := Open(path)
	must(tb, err)
	tb.Cleanup(func() { s.Close() })
	return s
}

func TestAChargeCountsOnceOnItsOwnDay(t *testing.T) {
	s, midnight := openAt(t, filepath.Join(t.TempDir(), "db")), time.Unix(86400, 0)
	charge := func(to record.Account, id string, at time.Time, output int64) {
		must(t, s.AddCharges(to, []record.Charge{{ID: id, At: at, Usage: record.Usage{Output: output}}}))
	}
	review := record.Account{Run: "r1", Role: "reviewer", Owner: "qa"}
	charge(review, "yesterday", midnight.Add(-time.Millisecond), 1)
	for _, output := range []int64{2, 10, 2, 10} {
		charge(review, "read four times", midnight, output)
	}
	charge(record.Account{Run: "r2", Role: "coder", Attended: true}, "watched", midnight, 100)
	charge(record.Account{Run: "r3", Role: "coder"}, "other", midnight, 1000)
	for role, want := range map[string]int64{"": 1010, "reviewer": 10, "qa": 10, "coder": 1000, "plan": 0} {
		got, err := s.Unattended(midnight, role)
		if must(t, err); got.Output != want {
			t.Errorf("%q has used %d, not %d", role, got.Output, want)
		}
	}
}

func TestFailuresRankByTimeLost(t *testing.T) {
	s := openAt(t, filepath.Join(t.TempDir(), "db"))
	for i, a := range []record.Attempt{
		{Outcome: record.Errored, Worked: time.Minute}, {Outcome: record.Errored, Worked: time.Minute, Detail: "the latest"},
		{Outcome: record.TimedOut, Worked: time.Hour}, {Outcome: record.Done, Worked: 2 * time.Hour},
	} {
		a.At = time.Unix(int64(i), 0)
		must(t, s.AddAttempt(a))
	}
	got, err := s.Failures(time.Time{})
	if must(t, err); len(got) != 2 || got[0].Hours != 1 || got[1].Count != 2 || got[1].Detail != "the latest" {
		t.Errorf("the failures are %+v", got)
	}
}

func TestRunsFromTheFirstSchemaCanBeSearched(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	db, err := sql.Open("sqlite", path)
	must(t, err)
	_, err = db.Exec(migrations[0] + `; PRAGMA user_version = 1;
		INSERT INTO runs VALUES (1, 't1', '{"id":"r1","role":"coder","started":"2026-05-01T10:00:00.123456789+02:00","ended":"2026-05-01T11:00:00Z"}')`)
	must(t, err)
	must(t, db.Close())
	runs, err := openAt(t, path).Runs(Filter{Role: "coder", Since: time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC), Limit: 1})
	if must(t, err); len(runs) != 1 {
		t.Errorf("the runs are %+v", runs)
	}
}

func BenchmarkAMillionEvents(b *testing.B) {
	s := openAt(b, filepath.Join(b.TempDir(), "db"))
	// One a second, with a charge for every fifth.
	_, err := s.db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
		INSERT INTO events SELECT i, i * 1000, iif(i % 20, 'progress', 'landed'), 't' || (i / 20), '', 'role' || (i % 15), 'landed or did something else, number ' || i FROM n;
		INSERT INTO charges SELECT id, at, task, role, role, task, 0, 'm', 1, 1, 1, 1, 0.1, 0, 0 FROM events WHERE id % 5 = 0`)
	must(b, err)
	lastDay := time.Unix(1e6-86400, 0)
	events := func(f Filter) func() error {
		f.Limit = 50
		return func() error { _, err := s.Events(f); return err }
	}
	for name, query := range map[string]func() error{
		"logs": events(Filter{}), "role": events(Filter{Role: "role3", Since: lastDay}), "task": events(Filter{Task: "t7"}), "grep with no match": events(Filter{Grep: "absent"}),
		"cap":           func() error { _, err := s.Unattended(lastDay, ""); return err },
		"day's report":  func() error { _, err := s.Slices(lastDay); return err },
		"entire report": func() error { _, err := s.Slices(time.Time{}); return err },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(b, query())
			}
		})
	}
}

func TestASearchFindsTheNewestAcrossStretches(t *testing.T) {
	s := openAt(t, filepath.Join(t.TempDir(), "db"))
	found := func(f Filter) (ids []int64) {
		f.Grep = "100%"
		events, err := s.Events(f)
		must(t, err)
		for _, e := range events {
			ids = append(ids, e.ID)
		}
		return ids
	}
	if got := found(Filter{Limit: 9}); got != nil {
		t.Errorf("an empty trail has %v", got)
	}
	const last = 9 * stretch
	all := []int64{7, 4 * stretch, 4*stretch + 1, last - stretch, last - stretch + 1, last}
	for i, id := range all {
		_, err := s.db.Exec(`INSERT INTO events VALUES (?1, ?1, '', '', '', ?2, 'at 100% now'), (?1 - 2, ?1 - 2, '', '', '', ?2, 'at 1000')`, id, []string{"a", "b"}[i%2])
		must(t, err)
	}
	for name, c := range map[string]struct {
		Filter
		want []int64
	}{
		"all":        {Filter{Limit: 9}, all},
		"the newest": {Filter{Limit: 4}, all[2:]},
		"since":      {Filter{Limit: 9, Since: time.UnixMilli(all[2])}, all[2:]},
		"too late":   {Filter{Limit: 9, Since: time.UnixMilli(last + 1)}, nil},
		"of a role":  {Filter{Limit: 9, Role: "a"}, []int64{all[0], all[2], all[4]}},
	} {
		if got := found(c.Filter); !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, not %v", name, got, c.want)
		}
	}
}
