package store

import (
	"database/sql"
	"encoding/json"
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

// Delete removes the value under key, if there is one.
func (d Documents[T]) Delete(key string) error {
	_, err := d.store.db.Exec("DELETE FROM documents WHERE kind = ? AND key = ?", d.kind, key)
	return err
}
