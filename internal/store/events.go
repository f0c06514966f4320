package store

import (
	"database/sql"
	"slices"

	"muster/internal/record"
)

// MaxEvents is how many events are kept; older ones are dropped.
const MaxEvents = 1_000_000

// AddEvent appends to the trail.
func (s *Store) AddEvent(e record.Event) error {
	var id int64
	err := s.db.QueryRow("INSERT INTO events (at, type, task, run, role, message) VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
		e.At.UnixMilli(), e.Type, e.Task, e.Run, e.Role, e.Message).Scan(&id)
	if err == nil && id > MaxEvents {
		_, err = s.db.Exec("DELETE FROM events WHERE id <= ?", id-MaxEvents)
	}
	return err
}

// LastEvent is the id of the newest event, or 0.
func (s *Store) LastEvent() (id int64, err error) {
	err = s.db.QueryRow("SELECT coalesce(max(id), 0) FROM events").Scan(&id)
	return id, err
}

// EventsOf returns some tasks' events after an id, oldest first.
func (s *Store) EventsOf(after int64, tasks ...string) ([]record.Event, error) {
	return collect(s.db, scanEvent, selectEvents+"WHERE id > ? AND task IN (SELECT value FROM json_each(?)) ORDER BY id", after, list(tasks))
}

// Events returns the newest events that match, oldest first.
func (s *Store) Events(f Filter) ([]record.Event, error) {
	where := f.ofEvents()
	events, err := collect(s.scans, scanEvent, selectEvents+where.String()+" ORDER BY id DESC LIMIT ?", append(where.args, f.Limit)...)
	slices.Reverse(events)
	return events, err
}

// EventsBetween returns the events that match with an id above after and at most last, oldest first.
func (s *Store) EventsBetween(after, last int64, f Filter) ([]record.Event, error) {
	where := f.ofEvents()
	where.add(true, "id > ? AND id <= ?", after, last)
	return collect(s.scans, scanEvent, selectEvents+where.String()+" ORDER BY id LIMIT ?", append(where.args, f.Limit)...)
}

const selectEvents = "SELECT id, at, type, task, run, role, message FROM events "

func scanEvent(rows *sql.Rows, e *record.Event) error {
	return rows.Scan(&e.ID, instant{&e.At}, &e.Type, &e.Task, &e.Run, &e.Role, &e.Message)
}

func (f Filter) ofEvents() (where clauses) {
	if !f.Since.IsZero() {
		// As a bound on the id, it lets the scan run backwards in order and stop early.
		where.add(true, "id >= (SELECT id FROM events WHERE at >= ? ORDER BY at LIMIT 1)", f.Since.UnixMilli())
	}
	where.add(f.Task != "", "task = ?", f.Task)
	where.add(f.Role != "", "role = ?", f.Role)
	where.add(f.Grep != "", `message LIKE ? ESCAPE '\'`, holding(f.Grep))
	return where
}
