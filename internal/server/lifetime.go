package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"muster/fault"
	"muster/worktree"
)

const (
	// linger keeps an idle server for the next command of a script or a person.
	linger = 30 * time.Second
	// farewell is how long the last answers have to reach their callers.
	farewell = time.Second
)

// departure is a decision to go.
type departure struct {
	// successor is the binary that takes over the panes; with none, they end.
	successor string
	// idle leaves the places of sleeping agents for a later server.
	idle bool
	// abrupt leaves the panes with the keeper, and the runs as they stand.
	abrupt bool
	// done gets the outcome, and answered is closed once the caller has that.
	done     chan<- error
	answered <-chan struct{}
}

func (s *server) serve(ctx context.Context, ready func()) error {
	present, left := context.WithCancel(context.WithoutCancel(ctx))
	defer left()
	router := s.routes()
	if _, err := router.Audit(); err != nil {
		return err
	}
	// A call for a project that has moved waits here, so that its caller finds the way clear.
	router.Admit = func() bool { return s.tenancy.InPlace() || s.inspect(present) }
	door := &door{path: s.socket(), admit: func(conn net.Conn) {
		s.calls.Add(1)
		go func() {
			router.Serve(context.WithoutCancel(ctx), conn)
			s.calls.Add(-1)
			s.called.Fire()
		}()
	}}
	if err := s.project.Register(s.socket()); err != nil {
		slog.Warn("`muster ls` will not list this server", "error", err)
	}
	if err := door.open(); err != nil {
		return err
	}
	ready()
	slog.Info("serving", "pid", os.Getpid(), "socket", s.socket())
	fault.Go("watching the socket and the repository", func() { s.keepVigil(present) })
	going := s.awaitDeparture(ctx, door)
	door.close()
	if going.idle {
		s.awaitCalls(ctx)
		if !s.idle() {
			going = departure{successor: s.binary} // a call slipped in, and left something to serve
		}
	}
	if going.successor != "" || going.abrupt {
		router.Hush()
	}
	err := s.depart(going)
	if going.done != nil {
		going.done <- err
		<-going.answered
		if going.successor == "" {
			s.awaitCalls(ctx)
		}
	}
	return err
}

// awaitCalls gives the calls in progress a moment to end.
func (s *server) awaitCalls(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	_ = s.called.Until(ctx, func() bool { return s.calls.Load() == 0 })
}

func (s *server) awaitDeparture(ctx context.Context, door *door) departure {
	timer := time.NewTimer(linger)
	busy := false
	for {
		changed, called := s.changes.Next(), s.called.Next()
		if timer.Stop(); s.idle() && s.calls.Load() == 0 {
			timer.Reset(linger)
		}
		if now := s.busy(); now != busy {
			busy = now
			if err := s.host.KeepAlive(busy); err != nil {
				slog.Warn("cannot reach the keeper", "error", err)
			}
		}
		select {
		case going := <-s.leave:
			return going
		case staying := <-s.inspections:
			if !s.tenancy.InPlace() {
				return s.displacement()
			}
			s.mend(door)
			close(staying)
		case <-ctx.Done():
			// A signal, as at a shutdown: leave everything stored as it is, so that the next server resumes it.
			return departure{abrupt: true}
		case <-timer.C:
			if s.calls.Load() == 0 {
				return departure{idle: true}
			}
		case <-changed:
		case <-called:
		}
	}
}

func (s *server) busy() bool {
	return s.engine != nil && s.engine.Busy() || s.fleet != nil && s.fleet.Busy()
}

func (s *server) idle() bool { return !s.pinned.Load() && s.mux.Occupied() == 0 && !s.busy() }

func (s *server) depart(going departure) error {
	var errs []error
	ending := going.successor == "" && !going.abrupt
	s.viewers.Close(going.successor == "")
	if s.fleet != nil {
		s.fleet.Close(ending && !going.idle)
	}
	if s.engine != nil {
		if ending && !going.idle {
			s.engine.StopAll()
		}
		errs = append(errs, s.engine.Close())
	}
	if ending && !going.idle {
		_, err := s.mux.CloseAll()
		errs = append(errs, err)
	}
	s.roster.Close()
	switch {
	case going.successor != "":
		now, _ := s.tenancy.Whereabouts() // the successor reports one that is gone
		errs = append(errs, s.host.Handover(now.ServerCommand(going.successor)))
	case ending:
		errs = append(errs, s.host.Shutdown(), os.RemoveAll(s.runtime), worktree.Purge(s.project.FormerTemp()))
		s.project.Unregister()
		// These succeed only if nothing else is in them.
		_, _ = os.Remove(filepath.Dir(s.runtime)), os.Remove(s.project.Temp())
	}
	return errors.Join(errs...)
}
