package viewer

import (
	"context"
	"sync/atomic"
	"time"

	"muster/internal/api"
)

const (
	frameInterval = 16 * time.Millisecond
	// echoFrames is how many frames after a key skip the interval. An echo can come in pieces.
	echoFrames = 3
)

// pacer decides when to paint. Only wait and spend belong to one goroutine.
type pacer struct {
	lazy, urgent chan struct{}
	echoes       atomic.Int32
	unacked      atomic.Int64

	timer *time.Timer
	armed bool
	owed  bool // a whole frame is wanted
	last  time.Time
}

func newPacer() pacer {
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	return pacer{lazy: make(chan struct{}, 1), urgent: make(chan struct{}, 1), timer: timer}
}

func poke(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// soon asks for a frame within the interval.
func (p *pacer) soon() { poke(p.lazy) }

// now asks for the focused pane to be painted at once.
func (p *pacer) now() { poke(p.urgent) }

func (p *pacer) expectEcho() { p.echoes.Store(echoFrames) }

// output notes that the focused pane has printed something.
func (p *pacer) output() {
	if p.echoes.Load() > 0 {
		p.echoes.Add(-1)
		p.now()
	} else {
		p.soon()
	}
}

func (p *pacer) spend(n int) { p.unacked.Add(int64(n)) }

func (p *pacer) acknowledge(n int) {
	if p.unacked.Add(-int64(n))+int64(n) >= api.Window {
		p.now()
	}
}

// wait returns when there is something to paint and the client has room for
// it. Unless whole is set, only the focused pane is due.
func (p *pacer) wait(ctx context.Context) (whole bool, _ error) {
	for {
		lazy, urgent := p.lazy, false
		if p.owed {
			lazy = nil // a flood must not wake us for what is already planned
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-lazy:
			p.owed = true
		case <-p.urgent:
			urgent = true
		case <-p.timer.C:
			p.armed = false
		}
		if p.unacked.Load() >= api.Window {
			p.owed = true
			continue
		}
		if p.owed {
			left := frameInterval - time.Since(p.last)
			if left <= 0 {
				p.owed, p.last = false, time.Now()
				select {
				case <-p.lazy: // this frame covers it
				default:
				}
				return true, nil
			}
			if !p.armed {
				p.armed = true
				p.timer.Reset(left)
			}
		}
		if urgent {
			return false, nil
		}
	}
}
