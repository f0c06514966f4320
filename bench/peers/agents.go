package main

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/bench/rig"
)

// A tenth of the shortest fixed delays in the source of other orchestrators, in milliseconds.
const (
	dispatchTarget = 30
	waiterTarget   = 10
)

// waiterStart is ample for `agent wait` to start and reach the server.
const waiterStart = 50 * time.Millisecond

func (s *session) beginWithAgents(count int) error {
	err := s.begin()
	for i := 0; err == nil && i < count; i++ {
		err = s.Do("agent", "start", fmt.Sprint("a", i))
	}
	return err
}

func idleAgents(sessions []*session) ([]row, error) {
	if err := sessions[0].beginWithAgents(*agents); err != nil {
		return nil, err
	}
	cpu, err := idleCPU(sessions, fmt.Sprintf("%d agents", *agents))
	return []row{cpu}, err
}

// dispatch gives the scripted agent turns that last until a line comes down a pipe.
func dispatch(sessions []*session) ([]row, error) {
	s := sessions[0]
	release, err := s.fifo()
	if err = errors.Join(err, s.beginWithAgents(1)); err != nil {
		return nil, err
	}
	confirmed, woken := readings{}, readings{}
	err = inTurn(sessions, *calls, func(s *session) error {
		start := time.Now()
		if err := s.Do("agent", "prompt", "a0", "[[sh read line <"+release.Name()+"]]"); err != nil {
			return err
		}
		confirmed.add(s, rig.Millis(time.Since(start)))

		var waiter errgroup.Group
		var returned time.Time
		waiter.Go(func() error {
			defer func() { returned = time.Now() }()
			return s.Do("agent", "wait", "a0")
		})
		time.Sleep(waiterStart)
		start = time.Now()
		_, err := release.WriteString("\n")
		if err = errors.Join(err, waiter.Wait()); err != nil {
			return err
		}
		if returned.Before(start) {
			return errors.New("the wait ended before the turn did")
		}
		woken.add(s, rig.Millis(returned.Sub(start)))
		return nil
	})
	return []row{median("Confirmed dispatch, ms", confirmed, of(dispatchTarget)), median("State change to waiter, ms", woken, of(waiterTarget))}, err
}
