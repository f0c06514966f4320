package tui

import (
	"context"
	"time"

	"muster/fault"
	"muster/internal/api"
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

// adopt makes a stream the session's. Like connect, it is called within a step.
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
				l.connect(l.session.Client, l.session.resumption())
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

// connect drops the link, and makes another in the background.
func (l *loop) connect(client *api.Client, request api.AttachRequest) {
	if l.link != nil {
		l.link.close()
	}
	l.link = nil
	l.session.connecting(client)
	l.spawn(func() {
		for began := time.Now(); l.ctx.Err() == nil; time.Sleep(reconnectPause) {
			project, stream, err := api.Attach.Open(l.ctx, client, request)
			if err == nil {
				l.step(func() {
					if l.session.Client != client || l.link != nil {
						stream.Close() // the person has moved on
						return
					}
					l.adopt(project, stream)
				})
				return
			}
			if fault.Is(err, api.Incompatible) || time.Since(began) > reconnectBound {
				l.end(err)
			}
		}
	})
}
