package tui

import (
	"context"
	"time"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/ui/tui/ui"
)

const (
	reconnectBound = time.Minute
	// writeBound keeps a server that has stopped reading from freezing the keys, detach among them.
	writeBound     = 10 * time.Second
	reconnectPause = 100 * time.Millisecond
)

// link is one attachment. A nil link is none, and drops what it is sent.
type link struct {
	stream *api.Stream
	close  context.CancelFunc
	out    []byte
}

// send ignores a failed write: the reader finds the connection broken too.
func (k *link) send(frames []api.Frame) {
	if k == nil || len(frames) == 0 {
		return
	}
	k.out = k.out[:0]
	for _, frame := range frames {
		k.out = frame.Append(k.out)
	}
	stalled := time.AfterFunc(writeBound, k.close)
	defer stalled.Stop()
	_, _ = k.stream.Write(k.out)
}

func isTyping(frame api.Frame) bool {
	return frame.Kind == api.KeyFrame || frame.Kind == api.PasteFrame
}

// adopt makes a stream the session's. Like drop, reconnect and switchTo, it is called within a step.
func (l *loop) adopt(project api.Attached, stream *api.Stream) {
	ctx, cancel := context.WithCancel(l.ctx)
	context.AfterFunc(ctx, func() { stream.Close() })
	k := &link{stream: stream, close: cancel}
	l.link = k
	l.session.attached(project)
	l.spawn(func() {
		l.follow(k)
		l.step(func() {
			if l.link == k {
				l.reconnect(l.session.Client, l.session.resumption())
			}
		})
	})
}

// follow reads frames until the connection ends. Those that came together are painted together.
func (l *loop) follow(k *link) {
	var frames []api.Frame
	for unacked := 0; ; {
		frame, err := k.stream.ReadFrame()
		if err != nil {
			return
		}
		if frames, unacked = append(frames, frame), unacked+len(frame.Body); k.stream.Buffered() > 0 {
			continue
		}
		l.step(func() {
			if l.link != k {
				return
			}
			for _, frame := range frames {
				if err := l.session.receive(frame); err != nil {
					l.end(fault.New(api.Incompatible, "the server's frame cannot be read: %w", err).WithHint("run `muster server restart`"))
				}
			}
			if unacked >= api.Window/4 {
				l.session.Frames, unacked = append(l.session.Frames, api.JSONFrame(api.AckFrame, unacked)), 0
			}
		})
		frames = frames[:0]
	}
}

func (l *loop) drop(next *api.Client) {
	if l.link != nil {
		l.link.close()
	}
	l.link = nil
	l.session.connecting(next)
}

// attach makes one try at a link, in the background. It calls arrived within the step that adopts it.
func (l *loop) attach(client *api.Client, request api.AttachRequest, arrived func()) error {
	project, stream, err := api.Attach.Open(l.ctx, client, request)
	if err != nil {
		return err
	}
	l.step(func() {
		if l.session.Client != client || l.link != nil {
			stream.Close() // the person has moved on
			return
		}
		l.adopt(project, stream)
		arrived()
	})
	return nil
}

// reconnect drops the link, and keeps trying for another.
func (l *loop) reconnect(client *api.Client, request api.AttachRequest) {
	l.drop(client)
	l.spawn(func() {
		for began := time.Now(); l.ctx.Err() == nil; time.Sleep(reconnectPause) {
			err := l.attach(client, request, func() {})
			if err == nil {
				return
			}
			if fault.Is(err, api.Incompatible) || time.Since(began) > reconnectBound {
				l.step(func() {
					if l.session.Client == client {
						l.end(err)
					}
				})
				return
			}
		}
	})
}

// switchTo drops the link first, so that no key meant for the next project reaches this one.
func (l *loop) switchTo(to ui.Switch) {
	home, back, request := l.session.Client, l.session.resumption(), l.session.request()
	request.Target = to.Pane
	l.drop(to.Client)
	l.spawn(func() {
		if err := l.attach(to.Client, request, to.Arrived); err != nil {
			l.step(func() {
				if l.session.Client == to.Client {
					l.session.Fail(err)
					l.reconnect(home, back)
				}
			})
		}
	})
}
