package remote

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"sync/atomic"
	"time"

	"muster/fault"
	"muster/internal/api"
)

const (
	// loginBound leaves a person time to type a password.
	loginBound = 2 * time.Minute
	// outageBound is how long one call waits for a dropped link to come back.
	outageBound = 10 * time.Minute
	// attemptBound covers one new connection, or the start of a server over one.
	attemptBound = 45 * time.Second
	firstPause   = 100 * time.Millisecond
	longestPause = 5 * time.Second
)

// Link is a way to one machine. It is safe for concurrent use.
type Link struct {
	// Dropped, if set before the first call, is told once of each outage.
	Dropped func()

	host  string
	place answer
	// mending is held, by one call at a time, while the connection is replaced.
	mending chan struct{}
	down    bool // guarded by mending
	current atomic.Pointer[connection]
}

// Open connects, and finds the target's folder. It starts no server, and does not try twice.
func Open(ctx context.Context, target Target) (*Link, error) {
	ctx, cancel := context.WithTimeout(ctx, loginBound)
	defer cancel()
	first, err := connect(ctx, target.Host, true)
	if err != nil {
		return nil, err
	}
	l := &Link{host: target.Host, mending: make(chan struct{}, 1)}
	l.current.Store(&first)
	conn, place, err := l.open(ctx, opening{locate, target.Dir})
	if err != nil {
		l.Close()
		return nil, err
	}
	l.place = place
	_ = conn.Close() // it has served its purpose
	return l, nil
}

// Close ends ssh. The far server and its agents carry on.
func (l *Link) Close() { _ = l.current.Load().Close() }

// Dir is the target's folder, as an absolute path there.
func (l *Link) Dir() string { return l.place.Dir }

// Repository returns an error unless Dir is in one.
func (l *Link) Repository() error {
	if l.place.NoRepository == nil {
		return nil
	}
	return fault.New(l.place.NoRepository.Code, "on %s, %s", l.host, l.place.NoRepository.Message).WithHint("name one, as in --host %s:DIR", l.host)
}

// Compatible returns an error unless the far muster speaks this one's API. Run works regardless.
func (l *Link) Compatible() error {
	if theirs := l.current.Load().apiVersion; theirs != api.Version {
		return mismatch(l.host, "API", theirs, api.Version)
	}
	return nil
}

// Client reaches the server of a folder there, and starts it if need be.
func (l *Link) Client(dir string) *api.Client { return l.client(opening{call, dir}) }

// RunningClient is Client, but starts nothing.
func (l *Link) RunningClient(dir string) *api.Client { return l.client(opening{callRunning, dir}) }

func (l *Link) client(o opening) *api.Client {
	return &api.Client{Caller: api.Caller{Dir: o.Dir}, Dial: func(ctx context.Context) (net.Conn, error) {
		conn, _, err := l.open(ctx, o)
		return conn, err
	}}
}

// Run runs a muster command in Dir, once, and returns its exit status.
func (l *Link) Run(ctx context.Context, command Command, stdout, stderr io.Writer) (int, error) {
	conn, _, err := l.open(ctx, opening{run, l.Dir()})
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	err = send(conn, command)
	for outputs := json.NewDecoder(conn); err == nil; {
		var next output
		if err = outputs.Decode(&next); next.Status != nil {
			return *next.Status, nil
		}
		_, _ = stdout.Write(next.Stdout) // a closed pipe has nobody to tell
		_, _ = stderr.Write(next.Stderr)
	}
	return 0, fault.New(api.Disconnected, "the link to %s dropped during the command, which may or may not have finished", l.host).
		WithHint("look at the state before you try again")
}

// open returns a stream that the relay has answered, which proves that the link
// was alive a moment ago. Nothing has been asked yet, so it can try again freely.
func (l *Link) open(ctx context.Context, o opening) (net.Conn, answer, error) {
	deadline := time.Now().Add(outageBound)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		conn, reply, err := l.attempt(ctx, o)
		switch {
		case ctx.Err() != nil && err != nil:
			return nil, reply, ctx.Err()
		case !fault.Is(err, Unreachable) || time.Now().After(deadline):
			return conn, reply, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func (l *Link) attempt(ctx context.Context, o opening) (_ net.Conn, reply answer, _ error) {
	ctx, cancel := context.WithTimeout(ctx, attemptBound)
	defer cancel()
	live, err := l.live(ctx)
	if err != nil {
		return nil, reply, err
	}
	raw, err := live.Open()
	if err != nil {
		return nil, reply, l.dropped()
	}
	conn := stream{raw, live.Session}
	keep := context.AfterFunc(ctx, func() { conn.Close() })
	if err = send(conn, o); err == nil {
		reply, err = receive[answer](conn)
	}
	switch {
	case !keep() || err != nil:
		err = l.dropped()
	case reply.Error != nil:
		err = reply.Error
	default:
		return conn, reply, nil
	}
	conn.Close()
	return nil, reply, err
}

func (l *Link) dropped() error {
	return fault.New(Unreachable, "the link to %s dropped", l.host).WithHint("see that `ssh %s` works", l.host).Temporary()
}

// live replaces a connection that has ended. It never prompts, as a session may have the screen.
func (l *Link) live(ctx context.Context) (*connection, error) {
	select {
	case l.mending <- struct{}{}:
		defer func() { <-l.mending }()
	case <-ctx.Done():
		return nil, l.dropped()
	}
	if now := l.current.Load(); !now.IsClosed() {
		return now, nil
	}
	if !l.down && l.Dropped != nil {
		l.Dropped()
	}
	next, err := connect(ctx, l.host, false)
	if l.down = err != nil; l.down {
		return nil, err
	}
	l.current.Store(&next)
	return &next, nil
}
