// Package tui is the full-screen session. It draws the chrome around the
// panes, whose rows come ready-made from the server, and knows that server
// only as an api.Client.
//
// Each event is handled on the goroutine that read it, under one lock, and
// painted at once: there is no queue and no ticker between a key and its echo.
// Handling changes only the model; the loop then does the I/O that it asked for.
package tui

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/environ"
	"muster/internal/config"
	"muster/internal/ui/tui/tty"
	"muster/internal/ui/tui/ui"
)

// catchUpBound keeps the keys working, detach among them, if the server hangs.
const catchUpBound = 2 * time.Second

// Options says how a session starts.
type Options struct {
	// In and Out are the terminal.
	In, Out  *os.File
	Env      environ.Env
	Settings config.Session
	Keys     map[string]config.KeyList
	// Target is the agent, run, task or pane to show; Take and Watch say how.
	Target      string
	Take, Watch bool
	// Greeting is shown until the first key.
	Greeting string
	// ClientAt reaches the server of another folder. Without it the session keeps to one project.
	ClientAt func(dir string) *api.Client
}

// loop owns the terminal and the connection.
type loop struct {
	terminal *tty.Terminal
	ctx      context.Context
	end      context.CancelCauseFunc
	editing  atomic.Bool

	mu      sync.Mutex
	session *session
	painter tty.Painter
	link    *link
	out     []byte
}

// farewell is the end of a session that went well.
type farewell string

func (f farewell) Error() string { return string(f) }

// Run shows the session until the person leaves,
// and returns a last line for them. However it ends, the terminal is restored.
func Run(ctx context.Context, client *api.Client, options Options) (string, error) {
	terminal, err := tty.Open(options.In, options.Out, options.Env, options.Settings.UsesMouse())
	if err != nil {
		return "", err
	}
	l := &loop{terminal: terminal}
	l.ctx, l.end = context.WithCancelCause(ctx)
	defer l.end(nil)
	if l.session, err = newSession(l.ctx, client, options, terminal.Profile); err != nil {
		return "", err
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGCONT, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	l.session.width, l.session.height = terminal.Size()
	request := l.session.request()
	request.Target, request.Take, request.Watch = options.Target, options.Take, options.Watch
	project, stream, err := api.Attach.Open(l.ctx, client, request)
	if err != nil {
		return "", err
	}
	defer l.leave()
	if err := terminal.Enter(); err != nil {
		stream.Close()
		return "", err
	}
	l.step(func() { l.adopt(project, stream) })
	l.spawn(l.readInput)
	l.followSignals(signals)
	if last, ok := context.Cause(l.ctx).(farewell); ok { //nolint:errorlint // it is never wrapped
		return string(last), nil
	}
	return "", context.Cause(l.ctx)
}

// leave waits for a step under way, so that nothing is painted on the restored screen.
func (l *loop) leave() {
	l.end(nil)
	if !l.editing.Load() {
		l.mu.Lock()
		defer l.mu.Unlock()
	}
	l.terminal.Leave()
}

func (l *loop) followSignals(signals <-chan os.Signal) {
	for {
		select {
		case <-l.ctx.Done():
			return
		case received := <-signals:
			switch {
			case received == syscall.SIGCONT:
				l.spawn(func() { l.step(l.resume) })
			case received == syscall.SIGWINCH:
				l.spawn(func() { l.step(l.resize) })
			case received == syscall.SIGTERM, received == syscall.SIGHUP, !l.editing.Load():
				l.end(farewell(detached))
			}
		}
	}
}

// resume takes the terminal again after a stop, in which a shell may have had it.
func (l *loop) resume() {
	l.terminal.Leave()
	if err := l.terminal.Enter(); err != nil {
		l.end(terminalGone(err))
	}
	l.resize()
}

func (l *loop) resize() {
	l.painter.Forget()
	l.session.resize(l.terminal.Size())
}

// spawn runs work in the background. A panic there ends the session as an error would.
func (l *loop) spawn(work func()) {
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				l.end(fault.New(fault.Internal, "a bug in muster: %v\n%s", cause, debug.Stack()).WithHint("report it; your panes and agents are still running"))
			}
		}()
		work()
	}()
}

func (l *loop) readInput() {
	err := l.terminal.Read(func(events []uv.Event) {
		for len(events) > 0 && l.ctx.Err() == nil {
			var waiting catchUp
			l.step(func() {
				for ; len(events) > 0 && waiting.action == nil; events, waiting = events[1:], l.session.catchUp {
					if l.session.input(events[0]); l.session.Edit != nil {
						l.edit()
					}
				}
			})
			if waiting.action == nil {
				continue
			}
			select {
			case <-waiting.done:
			case <-time.After(catchUpBound):
				l.step(func() { l.session.caughtUp(waiting.count) })
			}
		}
	})
	l.end(terminalGone(err))
}

// edit runs on the goroutine that reads keys, so the editor gets them all.
func (l *loop) edit() {
	edit := l.session.Edit
	l.session.Edit = nil
	l.editing.Store(true)
	text, err := l.terminal.Edit(edit.Text)
	l.editing.Store(false)
	if l.resize(); err != nil {
		l.session.Fail(err)
		return
	}
	edit.Done(text)
}

// step changes the model, carries out what it asked for, and paints.
func (l *loop) step(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return
	}
	change()
	frame := l.session.frame()
	effects := l.session.Effects
	l.session.Effects = ui.Effects{}
	if l.link.send(effects.Frames); l.link == nil && slices.ContainsFunc(effects.Frames, isTyping) {
		l.session.Fail(fault.New(api.Disconnected, "what you typed was not sent, as the server is away"))
	}
	for _, command := range effects.Commands {
		l.start(command)
	}
	if effects.Switch != nil {
		l.switchTo(*effects.Switch)
	}
	if effects.Quit != "" {
		l.end(farewell(effects.Quit))
		return
	}
	if l.session.repaint {
		l.session.repaint = false
		l.painter.Forget()
	}
	if l.out = append(l.painter.Append(l.out[:0], frame), effects.Raw...); len(l.out) > 0 {
		if _, err := l.terminal.Write(l.out); err != nil {
			l.end(terminalGone(err))
		}
	}
}

func (l *loop) start(command tea.Cmd) {
	l.spawn(func() {
		if msg := command(); msg != nil {
			l.step(func() { l.session.deliver(msg) })
		}
	})
}

func terminalGone(err error) error {
	return fault.New(tty.NoTerminal, "the terminal is gone: %w", err).WithHint("run `muster` to attach again")
}
