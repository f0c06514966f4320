package panes

import (
	"errors"
	"log"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"muster/fault"
	"muster/panes/keeper"
)

// keeperAttempts is how many keepers may die under one request.
const keeperAttempts = 3

// link is the connection to the keeper, with a copy of all that the keeper holds
// so that a dead one can be replaced.
type link struct {
	config keeper.Config
	log    *log.Logger

	// calls is read-locked by each request and its update of the copy, and locked
	// while the keeper is replaced.
	calls   sync.RWMutex
	client  atomic.Pointer[keeper.Client]
	ended   atomic.Bool
	storing sync.Mutex // keeps the keeper's values and ours in the same order

	mu        sync.Mutex
	panes     []*keeper.Pane
	values    map[keeper.Slot][]byte
	keepAlive bool
	onExit    map[launch]func(Exit)
	unclaimed map[launch]Exit // exits that came before anyone watched for them
}

// launch tells apart the processes of panes that had the same id in turn.
type launch struct {
	id  string
	pid int
}

func launchOf(record *keeper.Pane) launch { return launch{record.ID, record.Tree.Root.PID} }

func dialLink(config keeper.Config, log *log.Logger) (*link, keeper.Holdings, error) {
	l := &link{config: config, log: log, onExit: map[launch]func(Exit){}, unclaimed: map[launch]Exit{}}
	l.config.Exited = l.exited
	client, held, err := keeper.Dial(l.config)
	if err != nil {
		return nil, held, err
	}
	l.mu.Lock()
	l.panes, l.values, l.keepAlive = slices.Clone(held.Panes), held.Values, held.KeepAlive
	l.mu.Unlock()
	l.use(client)
	return l, held, nil
}

func (l *link) use(client *keeper.Client) {
	l.client.Store(client)
	go func() {
		<-client.Lost()
		if err := l.replace(client); err != nil {
			l.log.Printf("replace the keeper: %v", err) // the next request tries again
		}
	}()
}

func (l *link) replace(dead *keeper.Client) error {
	l.calls.Lock()
	defer l.calls.Unlock()
	if l.ended.Load() || l.client.Load() != dead {
		return nil
	}
	client, held, err := keeper.Dial(l.config)
	if err != nil {
		return err
	}
	for _, record := range held.Panes { // only the connection had died
		record.Release()
	}
	l.log.Printf("keeper %d is gone; keeper %d takes over", dead.PID(), client.PID())
	defer l.use(client)

	l.mu.Lock()
	var records []keeper.Pane
	for _, record := range l.panes {
		records = append(records, *record)
	}
	values, keepAlive := maps.Clone(l.values), l.keepAlive
	l.mu.Unlock()
	err = client.KeepAlive(keepAlive)
	for _, record := range records {
		err = errors.Join(err, client.Adopt(record))
	}
	for slot, value := range values {
		err = errors.Join(err, client.Store(slot, value))
	}
	if errors.Is(err, keeper.ErrLost) {
		return nil // it is replaced in its turn
	}
	return err
}

// do makes a request, on a new keeper if the old one dies first. If it succeeds,
// update is called with mu held.
func (l *link) do(request func(*keeper.Client) error, update func()) error {
	for range keeperAttempts {
		client, err := l.try(request, update)
		if !errors.Is(err, keeper.ErrLost) {
			return err
		}
		<-client.Lost()
		if err := l.replace(client); err != nil {
			return err
		}
	}
	return fault.New(keeper.Unavailable, "the keeper died %d times in a row", keeperAttempts).
		WithHint("see the server's log").Temporary()
}

func (l *link) try(request func(*keeper.Client) error, update func()) (*keeper.Client, error) {
	l.calls.RLock()
	defer l.calls.RUnlock()
	if l.ended.Load() {
		return nil, fault.New(keeper.Unavailable, "the server is stopping").WithHint("try again").Temporary()
	}
	client := l.client.Load()
	if err := request(client); err != nil {
		return client, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	update()
	return client, nil
}

// end makes the last request.
func (l *link) end(request func(*keeper.Client) error) error {
	return l.do(request, func() { l.ended.Store(true) })
}

func (l *link) start(id string, command keeper.Command, size keeper.Size) (record *keeper.Pane, err error) {
	err = l.do(func(c *keeper.Client) (err error) {
		record, err = c.Start(id, command, size)
		return err
	}, func() { l.panes = append(l.panes, record) })
	return record, err
}

func (l *link) close(record *keeper.Pane) error {
	return l.do(func(c *keeper.Client) error { return c.ClosePane(record.ID) }, func() {
		l.panes = slices.DeleteFunc(l.panes, func(other *keeper.Pane) bool { return other == record })
		maps.DeleteFunc(l.values, func(slot keeper.Slot, _ []byte) bool { return slot.Pane == record.ID })
	})
}

func (l *link) store(slot keeper.Slot, value []byte) error {
	l.storing.Lock()
	defer l.storing.Unlock()
	return l.do(func(c *keeper.Client) error { return c.Store(slot, value) }, func() {
		if slot.Pane == "" || slices.ContainsFunc(l.panes, func(p *keeper.Pane) bool { return p.ID == slot.Pane }) {
			l.values[slot] = value
		}
	})
}

func (l *link) value(slot keeper.Slot) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.values[slot]
}

func (l *link) setKeepAlive(on bool) error {
	l.storing.Lock()
	defer l.storing.Unlock()
	return l.do(func(c *keeper.Client) error { return c.KeepAlive(on) }, func() { l.keepAlive = on })
}

// watch calls exited, which must not block, when the pane's process has ended.
func (l *link) watch(record *keeper.Pane, exited func(Exit)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := launchOf(record)
	if exit, ok := l.unclaimed[key]; ok {
		delete(l.unclaimed, key)
		record.Exit = &exit
	}
	if record.Exit != nil {
		exited(*record.Exit)
		return
	}
	l.onExit[key] = func(exit Exit) {
		record.Exit = &exit
		exited(exit)
	}
}

func (l *link) exited(id string, pid int, exit Exit) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := launch{id, pid}
	if tell, ok := l.onExit[key]; ok {
		delete(l.onExit, key)
		tell(exit)
		return
	}
	l.unclaimed[key] = exit
}
