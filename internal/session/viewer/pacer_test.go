package viewer

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"muster/internal/api"
)

// paced runs a test against a painter that spends some bytes on each frame, on a fake clock.
func paced(t *testing.T, frameSize int, test func(p *pacer, frames func() int32)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		p := newPacer()
		var frames atomic.Int32
		go func() {
			for _, err := p.wait(ctx); err == nil; _, err = p.wait(ctx) {
				frames.Add(1)
				p.spend(frameSize)
			}
		}()
		test(&p, func() int32 {
			synctest.Wait()
			return frames.Swap(0)
		})
	})
}

func flood(p *pacer, length time.Duration) {
	for range length / time.Millisecond {
		p.output()
		time.Sleep(time.Millisecond)
	}
}

func TestFloodIsMergedAndAnEchoIsNot(t *testing.T) {
	paced(t, 1, func(p *pacer, frames func() int32) {
		flood(p, 10*frameInterval+frameInterval/2)
		if n := frames(); n != 11 {
			t.Errorf("ten intervals and a half gave %d frames", n)
		}
		p.expectEcho()
		p.output()
		if n := frames(); n != 1 {
			t.Errorf("an echo gave %d frames at once", n)
		}
		time.Sleep(time.Hour)
		if n := frames(); n != 1 {
			t.Errorf("the end of the flood gave %d frames", n)
		}
	})
}

func TestClientThatReadsNothingGetsNoBacklog(t *testing.T) {
	paced(t, api.Window/2, func(p *pacer, frames func() int32) {
		flood(p, time.Second)
		if n := frames(); n != 2 {
			t.Errorf("it was sent %d frames", n)
		}
		p.acknowledge(api.Window)
		time.Sleep(time.Second)
		if n := frames(); n != 1 {
			t.Errorf("it caught up in %d frames", n)
		}
	})
}
