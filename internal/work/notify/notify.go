// Package notify runs the user's command when a person is needed. Commands run
// one at a time, in order and within a bound, and keep no work waiting.
package notify

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"muster/fault"
	"muster/internal/base/environ"
	"muster/internal/site/shell"
	"muster/internal/store/record"
	"muster/printable"
)

const (
	bound = 30 * time.Second
	// closeBound is how long a server that is leaving waits for what is queued.
	closeBound = 5 * time.Second
	maxQueued  = 100
	// maxMessage keeps well under the system's limit for one variable.
	maxMessage = 8 << 10
)

// Notifier is safe for concurrent use.
type Notifier struct {
	queue chan shell.Command
	stop  context.CancelFunc
	done  chan struct{}

	mu     sync.Mutex
	closed bool
}

// Start returns a notifier. failed is told of a command that did not succeed.
func Start(failed func(shell.Result)) *Notifier {
	ctx, stop := context.WithCancel(context.Background())
	n := &Notifier{queue: make(chan shell.Command, maxQueued), stop: stop, done: make(chan struct{})}
	go func() {
		defer close(n.done)
		for command := range n.queue {
			if result, err := command.Run(ctx); err == nil && result.Exit != 0 {
				_ = fault.Contain("reporting a notification", func() { failed(result) })
			}
		}
	}()
	return n
}

// Send queues a command line. The event goes in its environment, so that no agent's text is read by the shell.
func (n *Notifier) Send(line, dir string, env environ.Env, e record.Event) {
	// The command may well print it on a terminal.
	message := printable.Strip(strings.ToValidUTF8(e.Message[:min(len(e.Message), maxMessage)], ""), "\n")
	command := shell.Command{Line: line, Dir: dir, Bound: bound, KeepDaemons: true, Env: env.With(
		"MUSTER_EVENT="+string(e.Type), "MUSTER_ROLE="+e.Role, "MUSTER_MESSAGE="+message, "MUSTER_TASK="+e.Task, "MUSTER_EVENT_RUN="+e.Run)}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed || len(n.queue) == maxQueued {
		slog.Warn("a notification is dropped", "message", message)
		return
	}
	n.queue <- command
}

// Close gives what is queued a moment to finish.
func (n *Notifier) Close() {
	n.mu.Lock()
	n.closed = true
	close(n.queue)
	n.mu.Unlock()
	defer time.AfterFunc(closeBound, n.stop).Stop()
	<-n.done
	n.stop()
}
