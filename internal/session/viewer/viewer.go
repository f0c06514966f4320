package viewer

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/session/mux"
	"muster/panes"
	"muster/panes/layout"
)

// overviewInterval merges bursts of changes to agents and work.
const overviewInterval = 25 * time.Millisecond

// Viewer is one attached client.
type Viewer struct {
	hub    *Hub
	caller api.Caller
	ctx    context.Context
	stop   context.CancelFunc
	pacer  pacer
	outbox outbox
	// stale is set when the scene has to be built again.
	stale atomic.Bool
	// typedAt is when the person last sent the focused pane anything, in Unix nanoseconds.
	typedAt atomic.Int64

	mu       sync.Mutex
	area     layout.Rect
	spot     mux.Spot
	sight    mux.Sight
	summons  int
	lastPane string
	lastTab  string // a pane in it
	preset   int
	synced   int
	windows  []*window
	focus    *panes.Pane // nil if the pane has no terminal
	names    programNames
	watching bool
	absent   bool
	takeNow  bool
	hold     hold
	copy     *copyMode
	drag     drag
	sent     sent
}

func newViewer(h *Hub, caller api.Caller, req api.AttachRequest) *Viewer {
	v := &Viewer{hub: h, caller: caller, spot: mux.Spot{Pane: req.Target}, watching: req.Watch, takeNow: req.Take, pacer: newPacer()}
	v.area = areaOf(req.Width, req.Height)
	_, v.summons = h.Mux.Summons()
	v.ctx, v.stop = context.WithCancel(context.Background())
	return v
}

func areaOf(width, height int) layout.Rect {
	return layout.Rect{Width: min(max(width, 1), panes.MaxCols), Height: min(max(height, 1), panes.MaxRows)}
}

// Serve runs until the client leaves. Whatever it held is then handed back.
func (v *Viewer) Serve(stream *api.Stream) {
	defer v.hub.join(v)()
	context.AfterFunc(v.ctx, func() { stream.Close() })
	var running sync.WaitGroup
	defer v.leave()
	defer running.Wait()
	defer v.stop()

	v.locked(v.arrive)
	for _, work := range []func(){func() { v.paint(stream) }, v.followOverview} {
		running.Go(func() {
			defer v.stop()
			_ = fault.Contain("a viewer", work) // its client connects again
		})
	}
	for {
		frame, err := stream.ReadFrame()
		if err != nil {
			return
		}
		v.locked(func() { err = v.receive(frame) })
		if err != nil {
			v.signal(api.Signal{Error: fault.From(err)})
		}
	}
}

func (v *Viewer) locked(work func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	work()
}

func (v *Viewer) arrive() {
	v.lead()
	wanted := v.spot.Pane
	if v.goTo(wanted); v.takeNow && (wanted == "" || wanted == v.spot.Pane) {
		v.take()
	}
}

func (v *Viewer) leave() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.handBack()
	v.setFocus(nil)
	for _, w := range v.windows {
		w.close()
	}
}

func (v *Viewer) receive(frame api.Frame) error {
	switch frame.Kind {
	case api.KeyFrame:
		key, err := api.DecodeKey(frame.Body)
		if err != nil {
			return err
		}
		return v.key(key)
	case api.PasteFrame:
		return v.paste(string(frame.Body))
	case api.MouseFrame:
		return decoded(frame, v.mouse)
	case api.CommandFrame:
		return decoded(frame, v.command)
	case api.AckFrame:
		return decoded(frame, func(n int) error {
			v.pacer.acknowledge(n)
			return nil
		})
	}
	return fmt.Errorf("unknown frame %q", frame.Kind)
}

func decoded[T any](frame api.Frame, use func(T) error) error {
	var value T
	if err := json.Unmarshal(frame.Body, &value); err != nil {
		return err
	}
	return use(value)
}

func (v *Viewer) followOverview() {
	for revision := ""; ; time.Sleep(overviewInterval) {
		overview, err := v.hub.Watch(v.ctx, revision)
		if err != nil {
			return
		}
		revision = overview.Revision
		v.outbox.setOverview(overview)
		v.restage()
	}
}

// restage has the scene built and sent again. It takes no lock.
func (v *Viewer) restage() {
	v.stale.Store(true)
	v.pacer.soon()
}

// signal tells the client something. It takes no lock but the outbox's.
func (v *Viewer) signal(signal api.Signal) {
	v.outbox.add(signal)
	v.pacer.soon()
}

func (v *Viewer) notice(format string, args ...any) {
	v.signal(api.Signal{Notice: fmt.Sprintf(format, args...)})
}

// maxSignals bounds what waits for a client that is not reading.
const maxSignals = 16

// outbox holds what is to be sent besides rows. Only the latest of it is kept.
type outbox struct {
	mu       sync.Mutex
	overview *api.Overview
	signals  []api.Signal
}

func (o *outbox) setOverview(overview api.Overview) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.overview = &overview
}

func (o *outbox) add(signal api.Signal) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if n := len(o.signals); n == 0 || o.signals[n-1] != signal {
		o.signals = append(o.signals[max(0, n+1-maxSignals):], signal)
	}
}

func (o *outbox) take() (frames []api.Frame) {
	o.mu.Lock()
	overview, signals := o.overview, o.signals
	o.overview, o.signals = nil, nil
	o.mu.Unlock()
	if overview != nil {
		frames = append(frames, api.JSONFrame(api.OverviewFrame, *overview))
	}
	for _, signal := range signals {
		frames = append(frames, api.JSONFrame(api.SignalFrame, signal))
	}
	return frames
}
