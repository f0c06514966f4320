package store

import (
	"database/sql"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// lastRunFile holds the newest run's number. It is outside the database, so that
// one that was moved away, or put back from a backup, can be told.
func (s *Store) lastRunFile() string { return filepath.Join(filepath.Dir(s.path), "last-run") }

func (s *Store) noteLastRun(number int) error {
	return os.WriteFile(s.lastRunFile(), []byte(strconv.Itoa(number)+"\n"), 0o600)
}

// lastRuns returns the newest run's number as the database and the file have it.
func (s *Store) lastRuns() (stored, noted int, _ error) {
	text, _ := os.ReadFile(s.lastRunFile()) // one that is missing or cut short counts as 0
	noted, _ = strconv.Atoi(strings.TrimSpace(string(text)))
	err := s.db.QueryRow("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'runs'").Scan(&stored)
	return stored, noted, err
}

// KnowsEveryRun reports whether the database has certainly seen the project's newest run.
// If it has not, call [Store.SkipRuns] before adding one.
func (s *Store) KnowsEveryRun() (bool, error) {
	stored, noted, err := s.lastRuns()
	return stored > 0 && stored == noted, err
}

// SkipRuns numbers new runs after those with the given ids, and after any that an
// earlier database in the same place had.
func (s *Store) SkipRuns(ids []string) error {
	stored, last, err := s.lastRuns()
	for _, id := range ids {
		last = max(last, runNumber(id))
	}
	if err != nil || last <= stored {
		return err
	}
	return s.transact(func(tx *sql.Tx) error {
		_, err := tx.Exec("DELETE FROM sqlite_sequence WHERE name = 'runs'; INSERT INTO sqlite_sequence VALUES ('runs', ?)", last)
		return err
	})
}

// TasksWithRuns returns the id of every task that has had a run.
func (s *Store) TasksWithRuns() ([]string, error) {
	return collect(s.db, func(rows *sql.Rows, id *string) error { return rows.Scan(id) }, "SELECT DISTINCT task FROM runs")
}
