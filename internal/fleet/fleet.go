// Package fleet is the unattended fleet: a loop that gives each role its ticks. Package
// schedule decides what starts; this one surveys the board for it, starts each tick as an
// ordinary run through package work, and takes in how they end.
//
// The state is stored before anything is started, and outcomes are read from the
// board, so after a crash the next server only has to look again.
package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/environ"
	"muster/internal/fleet/schedule"
	"muster/internal/store"
	"muster/internal/store/record"
	"muster/internal/work"
)

// burst lets a run of changes, such as an editor's save, be one look.
const burst = 50 * time.Millisecond

const (
	documentKind = "crew" // as it is in users' databases
	stateKey     = "state"
	viewKey      = "view"
)

// Fleet is one repository's unattended fleet. It is safe for concurrent use.
type Fleet struct {
	engine  *work.Engine
	stop    context.CancelFunc
	running sync.WaitGroup
	busy    atomic.Bool
	files   *watcher

	mu    sync.Mutex
	state schedule.State
	// env is that of whoever started the fleet.
	env    environ.Env
	policy policy
	view   api.Fleet
	// stored and shown are the state and the view as last written.
	stored, shown []byte
	reclaimed     time.Time
	// pressed is set while too little of the disk is free.
	pressed bool
	closed  bool
	warned  map[string]bool
}

// Open takes the fleet up where the last server left it.
func Open(ctx context.Context, f *work.Engine) (*Fleet, error) {
	state, err := store.DocumentsOf[schedule.State](f.Store, documentKind).Get(stateKey)
	if err != nil {
		return nil, err
	}
	if state.Version > schedule.Version {
		return nil, fault.New(api.Incompatible, "the fleet's state has version %d, and this muster reads %d", state.Version, schedule.Version).WithHint("upgrade muster")
	}
	state.Version = schedule.Version
	c := &Fleet{engine: f, state: state, env: marked(f.Envs.Unattended()), files: newWatcher()}
	c.busy.Store(c.active())
	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	c.running.Go(func() { c.loop(ctx) })
	return c, nil
}

// Close ends the loop, and leaves the fleet as it is stored for the next server. With
// off, as when a person stops the server, the next one does not start spending unasked.
func (f *Fleet) Close(off bool) {
	f.stop()
	f.running.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	if off && f.active() {
		f.state.Drain(time.Now(), "the server was stopped")
		f.halt(context.Background(), "")
		f.look(context.Background())
	}
	f.closed = true
	f.files.close()
}

// Busy reports whether the fleet needs its server.
func (f *Fleet) Busy() bool { return f.busy.Load() }

func (f *Fleet) active() bool { return f.state.Spell.On || len(f.state.Running("")) > 0 }

func (f *Fleet) loop(ctx context.Context) {
	for ctx.Err() == nil {
		changed := f.engine.Changes.Next()
		var alarm <-chan time.Time
		f.mu.Lock()
		if f.active() {
			if next := f.look(ctx); !next.IsZero() {
				// Timers stand still while the machine sleeps, and the schedule goes by the wall clock.
				alarm = time.After(min(time.Until(next), 5*time.Minute))
			}
		}
		f.mu.Unlock()
		select {
		case <-changed:
		case <-alarm:
		case <-f.files.changed:
		case <-ctx.Done():
		}
		select {
		case <-time.After(burst):
		case <-ctx.Done():
		}
	}
}

// look takes in what has happened, starts what should start, and returns when to look again.
func (f *Fleet) look(ctx context.Context) time.Time {
	if f.closed {
		return time.Time{}
	}
	// With no monotonic reading, a time compares the same before and after it is stored.
	now := time.Now().Round(0)
	if f.files.stale.Swap(false) {
		f.reload(ctx)
	}
	f.state.Advance(now)
	if left, bounded := f.budgetLeft(); bounded && left <= 0 {
		f.state.Drain(now, "its budget was spent")
	}
	s := f.survey()
	if f.takeOutcomes(s, now) {
		s = f.survey()
	}
	world, recheck := f.world(ctx, s, now)
	decision := schedule.Decide(&f.state, f.policy.Rules, world, now)
	for _, tick := range decision.Start {
		if err := f.begin(ctx, tick, f.caller(), f.state.Spell.Options, now); err != nil {
			recheck = now.Add(time.Second) // to rest by the ladder, which the decision did not know of
		}
	}
	ended := f.drained(ctx, now)
	if ended || len(decision.Start) > 0 {
		s = f.survey()
	}
	f.publish(s, world, decision, now)
	if ended {
		f.announce()
	}
	if decision.Next.IsZero() || !recheck.IsZero() && recheck.Before(decision.Next) {
		return recheck
	}
	return decision.Next
}

// steer makes a person's change, stores it, and acts on it before it returns.
func (f *Fleet) steer(ctx context.Context, caller api.Caller, change func(now time.Time) error) (api.Fleet, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	ctx = context.WithoutCancel(ctx)
	if !f.active() {
		f.env = marked(caller.Env)
	}
	f.reload(ctx)
	now := time.Now().Round(0)
	f.state.Advance(now)
	if err := change(now); err != nil {
		return api.Fleet{}, err
	}
	if err := f.save(); err != nil {
		return api.Fleet{}, err
	}
	f.look(ctx)
	return f.view, nil
}

func (f *Fleet) caller() api.Caller { return api.Caller{Dir: f.engine.Repo.Root, Env: f.env} }

// save stores the state, and has the loop look at it.
func (f *Fleet) save() error {
	f.busy.Store(f.active())
	return f.write(stateKey, &f.stored, f.state)
}

func (f *Fleet) write(key string, last *[]byte, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil || bytes.Equal(encoded, *last) {
		return err
	}
	if err := store.DocumentsOf[json.RawMessage](f.engine.Store, documentKind).Put(key, encoded); err != nil {
		return err
	}
	*last = encoded
	f.engine.Changes.Fire()
	return nil
}

// drained ends a spell once nothing that it started is moving, or the time for that is up.
func (f *Fleet) drained(ctx context.Context, now time.Time) bool {
	spell := &f.state.Spell
	if f.state.Mode() != api.FleetDraining {
		return false
	}
	for _, id := range f.state.Running("") {
		if f.engine.Monitor.Moving(id) && now.Before(spell.Draining.Add(time.Duration(f.policy.Drain))) {
			return false
		}
	}
	f.halt(ctx, "")
	spell.On, spell.Ended, spell.Spent, f.state.Pause = false, now, f.spent(), nil
	return true
}

// halt stops the agents of a role's ticks, or of all. Each can be resumed in its conversation.
func (f *Fleet) halt(ctx context.Context, role string) {
	if _, err := f.engine.Stop(ctx, f.caller(), api.TaskIDs{Tasks: f.state.Running(role)}); err != nil {
		slog.Error("cannot stop the fleet's runs", "error", err)
	}
	f.takeOutcomes(f.survey(), time.Now().Round(0))
}

func (f *Fleet) tell(kind record.EventType, role, format string, args ...any) {
	f.engine.Trail.Tell(record.Event{Type: kind, Role: role}, format, args...)
}
