package keeper

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"muster/panes/internal/proc"
	"muster/panes/peer"
)

// ErrLost means that the keeper died before it answered.
var ErrLost = errors.New("the keeper is gone")

// callBound is how long a keeper may take to answer before it is given up for hung.
const callBound = 30 * time.Second

// Client is a server's connection to its keeper. It is safe for concurrent use,
// and requests take effect in the order in which they are sent.
type Client struct {
	wire
	process proc.ID
	lost    chan struct{}

	mu      sync.Mutex
	seq     uint64
	waiting map[uint64]chan message
}

func (c *Client) hello(server Command) (held Holdings, err error) {
	_ = c.conn.SetDeadline(time.Now().Add(helloBound))
	if _, err := peer.Check(c.conn); err != nil {
		return held, err
	}
	if err := c.send(message{Op: opHello, Version: version, Command: &server}); err != nil {
		return held, err
	}
	held.Values = map[Slot][]byte{}
	for {
		m, err := c.receive()
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			return held, errors.New("it is serving another server, or is stopped")
		case err != nil:
			return held, fmt.Errorf("%w: %w", ErrLost, err)
		case m.Error != nil:
			return held, m.Error
		case m.Pane != nil:
			held.Panes = append(held.Panes, m.Pane)
		case m.Op == opStore:
			held.Values[m.Slot] = m.value
		case m.Op == opDone:
			info, _ := proc.Stat(m.PID)
			c.process = proc.ID{PID: m.PID, Start: info.Start}
			held.KeepAlive, held.Crashes = m.On, m.Crashes
			return held, c.conn.SetDeadline(time.Time{})
		}
	}
}

func (c *Client) listen(exited func(string, int, Exit)) {
	defer close(c.lost)
	defer c.conn.Close()
	for {
		m, err := c.receive()
		if err != nil {
			return
		}
		if m.Op == opExited {
			exited(m.ID, m.PID, m.Exit)
			continue
		}
		c.mu.Lock()
		if reply, ok := c.waiting[m.Seq]; ok {
			reply <- m
			delete(c.waiting, m.Seq)
		}
		c.mu.Unlock()
	}
}

func (c *Client) call(request message) (message, error) {
	replies := make(chan message, 1)
	c.mu.Lock()
	c.seq++
	request.Seq = c.seq
	c.waiting[request.Seq] = replies
	c.mu.Unlock()

	// A hung keeper holds nothing that we do not, so it is replaced like a dead one.
	defer time.AfterFunc(callBound, c.kill).Stop()
	if err := c.send(request); err != nil {
		c.mu.Lock()
		delete(c.waiting, request.Seq)
		c.mu.Unlock()
		return message{}, err
	}
	var reply message
	select {
	case reply = <-replies:
	case <-c.lost:
		if len(replies) == 0 {
			return reply, ErrLost
		}
		reply = <-replies
	}
	if reply.Error != nil {
		return reply, reply.Error
	}
	return reply, nil
}

func (c *Client) kill() {
	if c.process.Alive() {
		_ = syscall.Kill(c.process.PID, syscall.SIGKILL)
	}
}

func (c *Client) do(request message) error {
	_, err := c.call(request)
	return err
}

// PID is the keeper's process id.
func (c *Client) PID() int { return c.process.PID }

// Lost is closed when the connection has ended.
func (c *Client) Lost() <-chan struct{} { return c.lost }

// Start runs a command as the leader of a new session on a new pty. Its exit may
// be reported before Start returns.
func (c *Client) Start(id string, command Command, size Size) (*Pane, error) {
	reply, err := c.call(message{Op: opStart, ID: id, Command: &command, Size: size})
	return reply.Pane, err
}

// Adopt gives the keeper a pane that an earlier keeper started.
func (c *Client) Adopt(pane Pane) error { return c.do(message{Op: opPane, Pane: &pane}) }

// Store replaces a slot's value. An empty value clears it.
func (c *Client) Store(slot Slot, value []byte) error {
	return c.do(message{Op: opStore, Slot: slot, value: value})
}

// ClosePane returns once the pane's whole process tree has ended.
func (c *Client) ClosePane(id string) error { return c.do(message{Op: opClose, ID: id}) }

// KeepAlive says whether a dead server is replaced even when there are no panes.
func (c *Client) KeepAlive(on bool) error { return c.do(message{Op: opKeepAlive, On: on}) }

// Handover disconnects, and has the keeper start the successor once this process
// has exited. If the successor never connects, the keeper goes back to Config.Server.
func (c *Client) Handover(successor Command) error {
	if err := c.do(message{Op: opHandover, Command: &successor}); err != nil {
		return err
	}
	_ = c.conn.Close()
	return nil
}

// Shutdown returns once every pane's processes and the keeper have ended.
func (c *Client) Shutdown() error {
	if err := c.do(message{Op: opShutdown}); err != nil {
		return err
	}
	c.process.Wait(time.Now().Add(callBound))
	return nil
}
