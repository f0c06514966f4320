package store

import (
	"database/sql"
	"fmt"
)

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
`, `
	ALTER TABLE runs ADD COLUMN role TEXT NOT NULL DEFAULT '';
	ALTER TABLE runs ADD COLUMN touched INTEGER NOT NULL DEFAULT 0;
	UPDATE runs SET role = body ->> 'role', touched = unixepoch(body ->> 'started') * 1000;
	CREATE INDEX runs_by_role ON runs (role);
	CREATE INDEX events_by_role ON events (role);
	CREATE INDEX events_by_time ON events (at);
	CREATE INDEX landings ON events (at) WHERE type = 'landed';
	CREATE TABLE charges (
		id          TEXT PRIMARY KEY,
		at          INTEGER NOT NULL,
		run         TEXT NOT NULL,
		role        TEXT NOT NULL,
		owner       TEXT NOT NULL,
		request     TEXT NOT NULL,
		attended    INTEGER NOT NULL,
		model       TEXT NOT NULL,
		input       INTEGER NOT NULL,
		output      INTEGER NOT NULL,
		cache_read  INTEGER NOT NULL,
		cache_write INTEGER NOT NULL,
		usd         REAL NOT NULL,
		unpriced    INTEGER NOT NULL,
		unmetered   INTEGER NOT NULL
	);
	CREATE INDEX charges_by_time ON charges (at);
	CREATE INDEX charges_by_run ON charges (run);
	CREATE INDEX charges_by_request ON charges (request);
	CREATE TABLE attempts (
		at      INTEGER NOT NULL,
		run     TEXT NOT NULL,
		role    TEXT NOT NULL,
		owner   TEXT NOT NULL,
		outcome TEXT NOT NULL,
		reason  TEXT NOT NULL,
		detail  TEXT NOT NULL,
		worked  INTEGER NOT NULL
	);
	CREATE INDEX attempts_by_time ON attempts (at);
	CREATE INDEX attempts_by_run ON attempts (run);
	CREATE TABLE downgrades (
		number INTEGER PRIMARY KEY AUTOINCREMENT,
		once   TEXT NOT NULL UNIQUE,
		body   TEXT NOT NULL
	);
`, `
	CREATE INDEX charges_by_slice ON charges (at / 900000, role, owner);
	DROP INDEX landings;
	CREATE INDEX landings ON events (at, role) WHERE type = 'landed' AND message LIKE 'landed%';
`}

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
