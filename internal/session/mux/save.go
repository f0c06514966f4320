package mux

import (
	"encoding/json"
	"log/slog"
	"sync"

	"muster/internal/store"
)

// saver stores revisions of the tree, and never an older over a newer.
type saver struct {
	trees store.Documents[json.RawMessage]

	mu     sync.Mutex
	newest uint64
}

// save only logs a failure, as the panes work on without it.
func (s *saver) save(revision uint64, tree json.RawMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if revision < s.newest {
		return
	}
	s.newest = revision
	if err := s.trees.Put("", tree); err != nil {
		slog.Error("cannot store the layout", "error", err)
	}
}

// change runs work with the lock. If work calls changed, the tree is stored before
// change returns, but after the lock is released: a slow disk must not hold up keys and paints.
func (m *Mux) change(work func() error) (err error) {
	var revision uint64
	var tree json.RawMessage
	func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		before := m.revision
		if err = work(); m.revision != before {
			revision = m.revision
			tree, _ = json.Marshal(m.tree) // plain data always encodes
		}
	}()
	if tree != nil {
		m.config.Changes.Fire()
		m.saver.save(revision, tree)
	}
	return err
}

func (m *Mux) changed() { m.revision++ }
