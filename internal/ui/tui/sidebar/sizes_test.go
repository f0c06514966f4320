package sidebar

import (
	"context"
	"net"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"muster/detect"
	"muster/internal/api"
	"muster/internal/store/record"
	"muster/internal/ui/tui/listing"
	"muster/internal/ui/tui/ui"
)

func TestSizeIsReadWhileAnAgentPrintsAndNeverWhileItIsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads, prints, watchers atomic.Int32
		router, printed := new(api.Router), make(chan struct{}, 1)
		api.Handle(router, api.WorkDiff, func(context.Context, api.Caller, api.DiffRequest) (api.Diff, error) {
			reads.Add(1)
			return api.Diff{}, nil
		})
		api.Handle(router, api.PaneWatch, func(ctx context.Context, _ api.Caller, req api.PictureRequest) (api.Picture, error) {
			watchers.Add(1)
			defer watchers.Add(-1)
			for ctx.Err() == nil {
				if now := strconv.Itoa(int(prints.Load())); now != req.Revision {
					return api.Picture{Revision: now}, nil
				}
				select {
				case <-printed:
				case <-ctx.Done():
				}
			}
			return api.Picture{}, ctx.Err()
		})
		h := &ui.Host{Context: t.Context(), Client: &api.Client{Dial: func(context.Context) (net.Conn, error) {
			near, far := net.Pipe()
			go router.Serve(t.Context(), far)
			return near, nil
		}}}
		h.Entries = []listing.Entry{{Run: record.Run{ID: "r1"}, Work: api.Work{Task: "t1"}, Agent: api.Agent{PaneID: "w1:p1", Status: detect.Working}}}
		s, ended := newSizes(h), make(chan ui.Then, 8)

		// readsIn does the session's part for some seconds, and counts the readings.
		readsIn := func(seconds int, printing bool) int32 {
			before := reads.Load()
			for range seconds * 10 {
				for _, command := range h.Commands {
					go func() { ended <- command().(ui.Then) }()
				}
				if h.Commands = nil; printing {
					prints.Add(1)
					select {
					case printed <- struct{}{}:
					default:
					}
				}
				for time.Sleep(100 * time.Millisecond); len(ended) > 0; {
					(<-ended)()
				}
			}
			return reads.Load() - before
		}

		s.update()
		if n := readsIn(60, true); n < 12 || n > 16 {
			t.Errorf("a minute of printing gave %d readings", n)
		}
		readsIn(10, false)
		if n := readsIn(60, false); n != 0 {
			t.Errorf("a silent minute gave %d readings", n)
		}
		h.Entries[0].Agent.Status = detect.Idle
		s.update()
		if n := readsIn(60, true); n != 1 || watchers.Load() != 0 {
			t.Errorf("an idle agent gave %d readings, and has %d watchers", n, watchers.Load())
		}
	})
}
