// Package crew is the unattended fleet: a loop that gives each role its ticks. Package
// rota decides what starts; this one surveys the board for it, starts each tick as an
// ordinary run through package fleet, and takes in how they end.
//
// The state is stored before anything is started, and outcomes are read from the
// board, so after a crash the next server only has to look again.
package crew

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
	"muster/internal/crew/rota"
	"muster/internal/environ"
	"muster/internal/fleet"
	"muster/internal/record"
	"muster/internal/store"
)

// burst lets a run of changes, such as an editor's save, be one look.
const burst = 50 * time.Millisecond

const (
	documentKind = "crew"
	stateKey     = "state"
	viewKey      = "view"
)

// Crew is one repository's unattended fleet. It is safe for concurrent use.
type Crew struct {
	fleet   *fleet.Fleet
	stop    context.CancelFunc
	running sync.WaitGroup
	busy    atomic.Bool
	files   *watcher

	mu    sync.Mutex
	state rota.State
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
func Open(ctx context.Context, f *fleet.Fleet) (*Crew, error) {
	state, err := store.DocumentsOf[rota.State](f.Store, documentKind).Get(stateKey)
	if err != nil {
		return nil, err
	}
	if state.Version > rota.Version {
		return nil, fault.New(api.Incompatible, "the fleet's state has version %d, and this muster reads %d", state.Version, rota.Version).WithHint("upgrade muster")
	}
	state.Version = rota.Version
	c := &Crew{fleet: f, state: state, env: marked(f.Envs.Unattended()), files: newWatcher()}
	c.busy.Store(c.active())
	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	c.running.Go(func() { c.loop(ctx) })
	return c, nil
}

// Close ends the loop, and leaves the fleet as it is stored for the next server. With
// off, as when a person stops the server, the next one does not start spending unasked.
func (c *Crew) Close(off bool) {
	c.stop()
	c.running.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	if off && c.active() {
		c.state.Drain(time.Now(), "the server was stopped")
		c.halt(context.Background(), "")
		c.look(context.Background())
	}
	c.closed = true
	c.files.close()
}

// Busy reports whether the fleet needs its server.
func (c *Crew) Busy() bool { return c.busy.Load() }

func (c *Crew) active() bool { return c.state.Spell.On || len(c.state.Running("")) > 0 }

func (c *Crew) loop(ctx context.Context) {
	for ctx.Err() == nil {
		changed := c.fleet.Changes.Next()
		var alarm <-chan time.Time
		c.mu.Lock()
		if c.active() {
			if next := c.look(ctx); !next.IsZero() {
				// Timers stand still while the machine sleeps, and the rota goes by the wall clock.
				alarm = time.After(min(time.Until(next), 5*time.Minute))
			}
		}
		c.mu.Unlock()
		select {
		case <-changed:
		case <-alarm:
		case <-c.files.changed:
		case <-ctx.Done():
		}
		select {
		case <-time.After(burst):
		case <-ctx.Done():
		}
	}
}

// look takes in what has happened, starts what should start, and returns when to look again.
func (c *Crew) look(ctx context.Context) time.Time {
	if c.closed {
		return time.Time{}
	}
	// With no monotonic reading, a time compares the same before and after it is stored.
	now := time.Now().Round(0)
	if c.files.stale.Swap(false) {
		c.reload(ctx)
	}
	c.state.Advance(now)
	if left, bounded := c.budgetLeft(); bounded && left <= 0 {
		c.state.Drain(now, "its budget was spent")
	}
	s := c.survey()
	if c.takeOutcomes(s, now) {
		s = c.survey()
	}
	world, recheck := c.world(ctx, s, now)
	decision := rota.Decide(&c.state, c.policy.Rules, world, now)
	for _, tick := range decision.Start {
		if err := c.begin(ctx, tick, c.caller(), c.state.Spell.Options, now); err != nil {
			recheck = now.Add(time.Second) // to rest by the ladder, which the decision did not know of
		}
	}
	ended := c.drained(ctx, now)
	if ended || len(decision.Start) > 0 {
		s = c.survey()
	}
	c.publish(s, world, decision, now)
	if ended {
		c.announce()
	}
	if decision.Next.IsZero() || !recheck.IsZero() && recheck.Before(decision.Next) {
		return recheck
	}
	return decision.Next
}

// steer makes a person's change, stores it, and acts on it before it returns.
func (c *Crew) steer(ctx context.Context, caller api.Caller, change func(now time.Time) error) (api.Fleet, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx = context.WithoutCancel(ctx)
	if !c.active() {
		c.env = marked(caller.Env)
	}
	c.reload(ctx)
	now := time.Now().Round(0)
	c.state.Advance(now)
	if err := change(now); err != nil {
		return api.Fleet{}, err
	}
	if err := c.save(); err != nil {
		return api.Fleet{}, err
	}
	c.look(ctx)
	return c.view, nil
}

func (c *Crew) caller() api.Caller { return api.Caller{Dir: c.fleet.Repo.Root, Env: c.env} }

// save stores the state, and has the loop look at it.
func (c *Crew) save() error {
	c.busy.Store(c.active())
	return c.write(stateKey, &c.stored, c.state)
}

func (c *Crew) write(key string, last *[]byte, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil || bytes.Equal(encoded, *last) {
		return err
	}
	if err := store.DocumentsOf[json.RawMessage](c.fleet.Store, documentKind).Put(key, encoded); err != nil {
		return err
	}
	*last = encoded
	c.fleet.Changes.Fire()
	return nil
}

// drained ends a spell once nothing that it started is moving, or the time for that is up.
func (c *Crew) drained(ctx context.Context, now time.Time) bool {
	spell := &c.state.Spell
	if c.state.Mode() != api.FleetDraining {
		return false
	}
	for _, id := range c.state.Running("") {
		if c.fleet.Monitor.Moving(id) && now.Before(spell.Draining.Add(time.Duration(c.policy.Drain))) {
			return false
		}
	}
	c.halt(ctx, "")
	spell.On, spell.Ended, spell.Spent, c.state.Pause = false, now, c.spent(), nil
	return true
}

// halt stops the agents of a role's ticks, or of all. Each can be resumed in its conversation.
func (c *Crew) halt(ctx context.Context, role string) {
	if _, err := c.fleet.Stop(ctx, c.caller(), api.TaskIDs{Tasks: c.state.Running(role)}); err != nil {
		slog.Error("cannot stop the fleet's runs", "error", err)
	}
	c.takeOutcomes(c.survey(), time.Now().Round(0))
}

func (c *Crew) tell(kind record.EventType, role, format string, args ...any) {
	c.fleet.Trail.Tell(record.Event{Type: kind, Role: role}, format, args...)
}
