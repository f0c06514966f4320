// Package store keeps runs, evidence, events and the server's own state in
// SQLite. The server is its only writer. A write survives the death of the
// process once it returns.
package store

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/url"

	_ "modernc.org/sqlite" // the driver

	"muster/fault"
)

// Unreadable means that the database is damaged, or from a newer muster.
const Unreadable fault.Code = "store_unreadable"

// migrations[i] takes the schema from version i to i+1. Only ever append.
var migrations = []string{`
	CREATE TABLE runs (
		number  INTEGER PRIMARY KEY AUTOINCREMENT,
		task    TEXT NOT NULL,
		body    TEXT NOT NULL
	);
	CREATE INDEX runs_by_task ON runs (task);
	CREATE TABLE evidence (
		number INTEGER PRIMARY KEY,
		task   TEXT NOT NULL,
		body   TEXT NOT NULL
	);
	CREATE INDEX evidence_by_task ON evidence (task);
	CREATE TABLE events (
		id      INTEGER PRIMARY KEY AUTOINCREMENT,
		at      INTEGER NOT NULL,
		type    TEXT NOT NULL,
		task    TEXT NOT NULL,
		run     TEXT NOT NULL,
		role    TEXT NOT NULL,
		message TEXT NOT NULL
	);
	CREATE INDEX events_by_task ON events (task);
	CREATE TABLE documents (
		kind TEXT NOT NULL,
		key  TEXT NOT NULL,
		body TEXT NOT NULL,
		PRIMARY KEY (kind, key)
	) WITHOUT ROWID;
`}

// Store is an open database. It is safe for concurrent use.
type Store struct {
	db *sql.DB
}

// Open opens the database, creating or migrating it.
func Open(path string) (*Store, error) {
	source := url.URL{Scheme: "file", Path: path, RawQuery: "_txlock=immediate" +
		"&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)"}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &Store{db}
	if err := s.migrate(); err != nil {
		db.Close()
		return nil, fault.New(Unreadable, "cannot open %s: %w", path, err).
			WithHint("check the disk and muster's version; moving the file away loses only history, as tasks and results are in git")
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) migrate() error {
	return s.transact(func(tx *sql.Tx) error {
		var version int
		if err := tx.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
			return err
		}
		if version > len(migrations) {
			return fmt.Errorf("a newer muster wrote it (version %d; this one reads up to %d)", version, len(migrations))
		}
		for ; version < len(migrations); version++ {
			if _, err := tx.Exec(fmt.Sprintf("%s; PRAGMA user_version = %d", migrations[version], version+1)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) transact(work func(*sql.Tx) error) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

// bodies runs a query whose one column is JSON.
func bodies[T any](s *Store, query string, args ...any) ([]T, error) {
	rows, err := s.db.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	values := []T{}
	for rows.Next() {
		var body sql.RawBytes
		var value T
		if err := rows.Scan(&body); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(body, &value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}
