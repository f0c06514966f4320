// Package changes tells any number of waiters that something changed, so that
// nothing in the server polls. Bursts collapse: a waiter looks at the state
// again, and never at a queue of changes.
package changes

import (
	"context"
	"sync"
)

// Signal is ready to use as its zero value.
type Signal struct {
	mu    sync.Mutex
	count uint64
	next  chan struct{}
}

// Fire wakes every waiter. It never blocks.
func (p *Signal) Fire() {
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
func (p *Signal) Next() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next == nil {
		p.next = make(chan struct{})
	}
	return p.next
}

// Count is the number of changes so far.
func (p *Signal) Count() uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.count
}

// Until asks done now and after each change, until it says yes or ctx ends.
func (p *Signal) Until(ctx context.Context, done func() bool) error {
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
