// Package store keeps runs, evidence, events and the server's own state in
// SQLite. The server is its only writer. A write survives the death of the
// process once it returns, and a power cut once Sync has.
package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"muster/fault"
)

// Unreadable means that the database is damaged, or from a newer muster.
const Unreadable fault.Code = "store_unreadable"

// Store is an open database. It is safe for concurrent use.
type Store struct {
	db *sql.DB
	// scans serves queries that may read much, so that they keep no write waiting.
	scans *sql.DB
	path  string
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
	s, err := OpenToRead(path)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s.db = db
	if err := s.migrate(); err != nil {
		s.Close()
		if refusal, ok := errors.AsType[*sqlite.Error](err); ok && refusal.Code() == sqlite3.SQLITE_IOERR_SHMSIZE {
			err = syscall.ENOSPC // the log's index could not grow
		}
		if fault.Is(err, fault.DiskFull) {
			return nil, fmt.Errorf("cannot open %s: %w", path, err)
		}
		return nil, fault.New(Unreadable, "cannot open %s: %w", path, err).
			WithHint("check the disk and muster's version; moving the file away loses only history, as tasks and results are in git")
	}
	return s, nil
}

// OpenToRead opens a database that another server may be writing.
func OpenToRead(path string) (*Store, error) {
	source := url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&_pragma=busy_timeout(10000)"}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxIdleConns(maxSearchers)
	return &Store{db: db, scans: db, path: path}, nil
}

// Sync returns once every write so far is on the disk. It syncs the log, which is all that
// synchronous=FULL would add, but keeps no other write waiting. SQLite holds no lock on that file.
func (s *Store) Sync() error {
	log, err := os.OpenFile(s.path+"-wal", os.O_WRONLY, 0)
	if errors.Is(err, os.ErrNotExist) {
		return nil // it was folded into the database, or deleted with the repository
	}
	if err != nil {
		return err
	}
	return errors.Join(log.Sync(), log.Close())
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.scans.Close(), s.db.Close()) }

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

// collect runs a query, and reads each row with scan.
func collect[T any](db *sql.DB, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := db.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	values := []T{}
	for rows.Next() {
		var value T
		if err := scan(rows, &value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

// bodies runs a query whose one column is JSON.
func bodies[T any](s *Store, query string, args ...any) ([]T, error) {
	return collect(s.db, scanBody[T], query, args...)
}

func scanBody[T any](rows *sql.Rows, value *T) error {
	var body sql.RawBytes
	if err := rows.Scan(&body); err != nil {
		return err
	}
	return json.Unmarshal(body, value)
}
