package store

import (
	"database/sql"
	"encoding/json"
	"slices"
)

// Documents is a set of values of one type, by key. It holds state that is
// only ever read whole, such as the layout.
type Documents[T any] struct {
	store *Store
	kind  string
}

// DocumentsOf returns the documents of a kind.
func DocumentsOf[T any](s *Store, kind string) Documents[T] { return Documents[T]{s, kind} }

// Put stores one value.
func (d Documents[T]) Put(key string, value T) error { return d.PutAll(map[string]T{key: value}) }

// PutAll stores all the values or none.
func (d Documents[T]) PutAll(values map[string]T) error {
	return d.store.transact(func(tx *sql.Tx) error {
		for key, value := range values {
			body, err := json.Marshal(value)
			if err != nil {
				return err
			}
			if _, err := tx.Exec("INSERT OR REPLACE INTO documents VALUES (?, ?, ?)", d.kind, key, string(body)); err != nil {
				return err
			}
		}
		return nil
	})
}

// Get returns the value under key, or the zero value.
func (d Documents[T]) Get(key string) (value T, _ error) {
	found, err := bodies[T](d.store, "SELECT body FROM documents WHERE kind = ? AND key = ?", d.kind, key)
	if len(found) > 0 {
		value = found[0]
	}
	return value, err
}

// All returns every value, in the order of the keys.
func (d Documents[T]) All() ([]T, error) {
	return bodies[T](d.store, "SELECT body FROM documents WHERE kind = ? ORDER BY key", d.kind)
}

// Delete removes the values under the keys, if there are any.
func (d Documents[T]) Delete(keys ...string) error {
	_, err := d.store.db.Exec("DELETE FROM documents WHERE kind = ? AND key IN (SELECT value FROM json_each(?))", d.kind, list(keys))
	return err
}

// DeleteFunc removes the values that are unwanted. It writes nothing if none is.
func (d Documents[T]) DeleteFunc(unwanted func(key string, value T) bool) error {
	type document struct {
		key   string
		value T
	}
	all, err := collect(d.store.db, func(rows *sql.Rows, into *document) error {
		var body sql.RawBytes
		if err := rows.Scan(&into.key, &body); err != nil {
			return err
		}
		return json.Unmarshal(body, &into.value)
	}, "SELECT key, body FROM documents WHERE kind = ?", d.kind)
	if all = slices.DeleteFunc(all, func(found document) bool { return !unwanted(found.key, found.value) }); err != nil || len(all) == 0 {
		return err
	}
	return d.store.transact(func(tx *sql.Tx) error {
		for _, found := range all {
			if _, err := tx.Exec("DELETE FROM documents WHERE kind = ? AND key = ?", d.kind, found.key); err != nil {
				return err
			}
		}
		return nil
	})
}
