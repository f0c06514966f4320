package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"muster/bench/rig"
	"muster/internal/testkit"
	"muster/internal/testkit/workload"
)

// session is one subject, with a client attached once it has begun.
type session struct {
	*rig.Stage
	driver
	name string

	terminal *rig.Terminal
	glance   rig.Glance
	listener *net.UnixListener
	// puppets are in the order of opening, so the last has the focus.
	puppets []puppet
	presses int
}

func newSession(measure string, subject subject) (*session, error) {
	stage, err := rig.NewStage(measure)
	if err != nil {
		return nil, err
	}
	stage.Program = subject.program
	s := &session{Stage: stage, name: subject.name}
	if subject.driver != nil {
		s.driver = subject.driver(stage)
	}
	if s.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: stage.Root + "/puppets"}); err != nil {
		return nil, errors.Join(err, stage.Close())
	}
	stage.OnClose(s.listener.Close)
	return s, nil
}

// begin attaches to one pane of the workloads' size, which runs a puppet.
func (s *session) begin() error {
	err := s.addPuppet(func(argv []string) (err error) {
		client := s.Command(s.Repo, argv[0], argv[1:]...)
		if s.driver != nil {
			if client, err = s.client(argv); err != nil {
				return err
			}
		}
		s.terminal, err = s.Attach(client, workload.Cols, workload.Rows, &s.glance)
		return err
	})
	if err != nil {
		return err
	}
	if _, err := s.timeOrder(order{}); err != nil {
		return err
	}
	return s.fit()
}

// fit makes the terminal larger by whatever the client draws around the pane.
func (s *session) fit() error {
	want := answer{workload.Cols, workload.Rows}
	outer, inner := want, answer{}
	for range 10 {
		// A multiplexer may put off a resize for a while.
		time.Sleep(300 * time.Millisecond)
		last := inner
		var err error
		if inner, err = s.focused().ask(order{}); err != nil || inner == want {
			return err
		}
		if inner == last {
			continue
		}
		outer = answer{outer.Cols + want.Cols - inner.Cols, outer.Rows + want.Rows - inner.Rows}
		if err := s.terminal.Resize(outer.Cols, outer.Rows); err != nil {
			return err
		}
	}
	return fmt.Errorf("the pane stays at %v, not %v", inner, want)
}

func (s *session) focused() puppet { return s.puppets[len(s.puppets)-1] }

// addPuppet has open run one more, and waits for it.
func (s *session) addPuppet(open func(argv []string) error) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := errors.Join(open([]string{self, puppetVerb, s.listener.Addr().String()}), s.listener.SetDeadline(time.Now().Add(*rig.Patience))); err != nil {
		return err
	}
	conn, err := s.listener.Accept()
	if err == nil {
		s.puppets = append(s.puppets, puppet{conn, json.NewDecoder(conn)})
	}
	return err
}

// nextKey differs from the last few, so that a repaint of an old mark is not taken for the new one.
func (s *session) nextKey() byte {
	s.presses++
	return 'a' + byte(s.presses%26)
}

// timeOrder times an order to the focused pane, until the client shows what the pane printed next.
func (s *session) timeOrder(o order) (time.Duration, error) {
	o.Mark = markOf(s.nextKey())
	return s.terminal.Time(func() error { return tell(o, s.focused()) }, func() bool { return s.glance.Saw(o.Mark) })
}

// timeKey times a key until the client shows the focused pane's answer.
func (s *session) timeKey() (time.Duration, error) {
	key := s.nextKey()
	return s.terminal.Time(func() error { return s.terminal.Type(string(key)) }, func() bool { return s.glance.Saw(markOf(key)) })
}

// store writes a workload where any session's puppets can read it.
func (s *session) store(load workload.Workload, size int) (path string, _ error) {
	path = s.Root + "/workload"
	return path, testkit.WriteFile(path, string(load.Bytes(size)))
}
