package store

import (
	"time"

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
	return s.events("WHERE id > ? AND task IN (SELECT value FROM json_each(?)) ORDER BY id", after, list(tasks))
}

func (s *Store) events(clauses string, args ...any) ([]record.Event, error) {
	rows, err := s.db.Query("SELECT id, at, type, task, run, role, message FROM events "+clauses, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	events := []record.Event{}
	for rows.Next() {
		var e record.Event
		var at int64
		if err := rows.Scan(&e.ID, &at, &e.Type, &e.Task, &e.Run, &e.Role, &e.Message); err != nil {
			return nil, err
		}
		e.At = time.UnixMilli(at)
		events = append(events, e)
	}
	return events, rows.Err()
}
