// Package pulse tells any number of waiters that something changed, so that
// nothing in the server polls. Bursts collapse: a waiter looks at the state
// again, and never at a queue of changes.
package pulse

import (
	"context"
	"sync"
)

// Pulse is ready to use as its zero value.
type Pulse struct {
	mu    sync.Mutex
	count uint64
	next  chan struct{}
}

// Fire wakes every waiter. It never blocks.
func (p *Pulse) Fire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.count++
	if p.next != nil {
		close(p.next)
		p.next = nil
	}
}

// Next returns a channel that the next Fire closes. Take it before reading
// the state, or a change in between is missed.
func (p *Pulse) Next() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next == nil {
		p.next = make(chan struct{})
	}
	return p.next
}

// Count is the number of changes so far.
func (p *Pulse) Count() uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.count
}

// Until asks done now and after each change, until it says yes or ctx ends.
func (p *Pulse) Until(ctx context.Context, done func() bool) error {
	for {
		next := p.Next()
		if done() {
			return nil
		}
		select {
		case <-next:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
