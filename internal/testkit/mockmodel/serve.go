package mockmodel

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"muster/internal/setup/demo/scripted/script"
)

const wordGap = 100 * time.Millisecond

// wire writes one response in one API's format.
type wire interface {
	text(delta string)
	end(c *call)
}

func (s *Server) handler(open func(events) wire) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var req request
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		c := req.conversation()
		reply := s.reply(r.Context(), req, c)

		out := open(events{w: w, id: rand.Text(), model: req.Model, stream: req.Stream})
		if !speak(r.Context(), out, reply) {
			return
		}
		if reply.failure != nil {
			fail(w, out, *reply.failure)
			return
		}
		s.mu.Lock()
		if c.side {
			s.model.record.SideResponses++
		} else {
			s.model.record.Responses++
		}
		s.mu.Unlock()
		out.end(reply.call)
	}
}

func (s *Server) reply(ctx context.Context, req request, c conversation) reply {
	if relay := s.relay.Load(); relay != nil && !c.side {
		return relay.ask(ctx, req, c)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.model.reply(c)
}

// speak reports whether the CLI is still listening.
func speak(ctx context.Context, out wire, r reply) bool {
	for _, step := range r.speech {
		switch {
		case step.Action == script.Sleep || step.Action == script.Background:
			pause(ctx, step.Duration)
		case r.failure != nil: // an HTTP status cannot follow text
		case step.Action == script.Stream:
			for i := 0; i < int(step.Duration/wordGap) && ctx.Err() == nil; i++ {
				out.text(fmt.Sprintf("word%d\n\n", i))
				pause(ctx, wordGap)
			}
		default:
			out.text(step.Text + "\n")
		}
	}
	return ctx.Err() == nil
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func fail(w http.ResponseWriter, out wire, f script.Failure) {
	if f.Status == 0 {
		out.text("This is cut ")
		panic(http.ErrAbortHandler)
	}
	writeJSON(w, f.Status, object{"type": "error", "error": object{"type": f.Type, "message": f.Message}})
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(body))
}

func encode(o object) string {
	data, err := json.Marshal(o)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// events is a response of server-sent events. Nothing is sent before the first.
type events struct {
	w         http.ResponseWriter
	id, model string
	stream    bool
}

func (e events) send(name string, event object) {
	if !e.stream {
		return
	}
	event["type"] = name
	e.w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(e.w, "event: %s\ndata: %s\n\n", name, encode(event))
	_ = http.NewResponseController(e.w).Flush() // the request's context tells of a CLI that has gone
}
