package keeper

import (
	"log"
	"os"
	"syscall"
	"time"

	"muster/panes/internal/proc"
)

const (
	// MaxCrashes is how many servers in a row may die young before the keeper
	// stops starting them. It keeps the panes, for a server started some other way.
	MaxCrashes = 10

	// upgradeCrashes is how many young deaths send the keeper back to the program that was upgraded from.
	upgradeCrashes = 2

	stableAfter  = 10 * time.Second
	crashBackoff = 40 * time.Millisecond // times the crashes so far
	// exitBound limits the wait for a departing server to let go of its locks.
	exitBound = 10 * time.Second
)

// supervisor decides when to start a server, and which.
type supervisor struct {
	dir       string   // the keeper's
	command   Command  // of the last server that connected
	successor *Command // tried once, so that a bad upgrade falls back to command
	previous  *Command // the program that handed over to another, until that has proved itself
	keepAlive bool
	crashes   Crashes
	since     time.Time // when the last server connected
	child     int       // a server that we started, until any connects
	due       <-chan struct{}
}

func (s *supervisor) connected(command Command) Crashes {
	report := s.crashes
	if report.GaveUp {
		noteCrashes(s.dir, Crashes{Count: report.Count})
		s.crashes = Crashes{}
	}
	s.command, s.successor, s.since, s.child, s.due = command, nil, time.Now(), 0, nil
	return report
}

// departed plans the next server, to start once the last one's process has gone.
func (s *supervisor) departed(server proc.ID) {
	if s.successor != nil || time.Since(s.since) > stableAfter {
		s.crashes, s.previous = Crashes{}, nil
	}
	if s.successor != nil {
		if s.successor.Path != s.command.Path {
			s.previous = new(s.command)
		}
		s.schedule(server, 0)
		return
	}
	s.crashed(server)
}

func (s *supervisor) crashed(server proc.ID) {
	s.child = 0
	s.crashes.Count++
	s.crashes.GaveUp = s.crashes.Count >= MaxCrashes
	noteCrashes(s.dir, s.crashes)
	if s.crashes.GaveUp {
		log.Printf("keeper: the server died %d times in a row; panes are kept until one is started by hand", s.crashes.Count)
		return
	}
	log.Printf("keeper: the server died (%d in a row); starting another", s.crashes.Count)
	s.schedule(server, time.Duration(s.crashes.Count-1)*crashBackoff)
}

func (s *supervisor) schedule(after proc.ID, pause time.Duration) {
	due := make(chan struct{})
	s.due = due
	go func() {
		after.Wait(time.Now().Add(exitBound))
		time.Sleep(pause)
		close(due)
	}()
}

// pending reports whether a server is on its way.
func (s *supervisor) pending() bool { return s.due != nil || s.child != 0 }

// takeNext returns the server to start. The program that was upgraded from gets one
// try, as it may have been deleted, or be too old for the store by now.
func (s *supervisor) takeNext() (command Command) {
	switch {
	case s.successor != nil:
		command, s.successor = *s.successor, nil
	case s.previous != nil && s.crashes.Count >= upgradeCrashes:
		command, s.previous = *s.previous, nil
	default:
		command = s.command
	}
	return command
}

func (s *supervisor) launch() {
	command := s.takeNext()
	s.due = nil
	if _, err := os.Stat(command.Dir); err != nil {
		command.Dir = "/"
	}
	pid, err := syscall.ForkExec(command.Path, command.Argv, &syscall.ProcAttr{
		Dir:   command.Dir,
		Env:   proc.Detached(command.Env),
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		log.Printf("keeper: start %s: %v", command.Path, err)
		s.crashed(proc.ID{})
		return
	}
	s.child = pid
}
