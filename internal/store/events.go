package store

import (
	"database/sql"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"muster/internal/store/record"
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
func (s *Store) Events(f Filter) (events []record.Event, err error) {
	if f.Grep != "" && f.Task == "" {
		events, err = s.search(f)
	} else {
		events, err = s.newest(f.ofEvents(), f.Limit)
	}
	slices.Reverse(events)
	return events, err
}

func (s *Store) newest(where clauses, limit int) ([]record.Event, error) {
	return collect(s.scans, scanEvent, selectEvents+where.String()+" ORDER BY id DESC LIMIT ?", append(where.args, limit)...)
}

// No index helps to find text, so a search reads stretches of the trail, several at once.
const (
	maxSearchers = 4
	stretch      = 50_000 // events
)

// search returns the newest events that match, newest first.
func (s *Store) search(f Filter) ([]record.Event, error) {
	var first, last int64
	since := Filter{Since: f.Since}.ofEvents()
	err := s.scans.QueryRow("SELECT coalesce(min(id), ?), coalesce((SELECT max(id) FROM events), 0) FROM events "+since.String(),
		append([]any{int64(math.MaxInt64)}, since.args...)...).Scan(&first, &last)
	events := []record.Event{}
	for err == nil && last >= first && len(events) < f.Limit {
		found := make([][]record.Event, min(runtime.GOMAXPROCS(0), maxSearchers))
		var group errgroup.Group
		for i := 0; i < len(found) && last >= first; i, last = i+1, last-stretch {
			where := Filter{Role: f.Role, Grep: f.Grep}.ofEvents()
			where.add(true, "id BETWEEN ? AND ?", max(first, last-stretch+1), last)
			group.Go(func() (err error) {
				found[i], err = s.newest(where, f.Limit)
				return err
			})
		}
		err = group.Wait()
		events = append(events, slices.Concat(found...)...)
	}
	return events[:min(len(events), f.Limit)], err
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
