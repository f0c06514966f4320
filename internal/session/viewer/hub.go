// Package viewer is the server's side of an attached client. A Viewer has its
// own focus, turns its person's keys and mouse into input for panes, and sends
// back the rows that changed.
//
// Nothing waits for a client. A pane only marks itself dirty; the viewer reads
// its screen when the client has room, so a slow one skips frames. An echo is
// sent at once, and other output at most once in frameInterval.
package viewer

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/session/agents"
	"muster/internal/session/mux"
	"muster/internal/store"
	"muster/panes"
)

// Nested means that a client runs in a pane of the server that it would show.
const Nested fault.Code = "already_inside"

const (
	maxHistory = 50
	// maxRemembered keeps a pasted log out of every later attach.
	maxRemembered = 16 << 10
	farewell      = 500 * time.Millisecond
)

// Config is what a Hub needs from its server.
type Config struct {
	Mux     *mux.Mux
	Roster  *agents.Roster
	Prompts store.Documents[[]string]
	// Watch returns the overview once it has another revision.
	Watch     func(ctx context.Context, revision string) (api.Overview, error)
	OpenShell func(caller api.Caller, place mux.Place, dir string) (api.Created, error)
	// Typed hears of each pane that a person types into.
	Typed func(pane string)
}

// Hub is all of a server's viewers. It is safe for concurrent use.
type Hub struct {
	Config
	// latest is the viewer whose person acted last. Panes have its size.
	latest atomic.Pointer[Viewer]

	mu      sync.Mutex
	viewers []*Viewer
	focused map[*panes.Pane]int
	copied  string
}

// NewHub returns a hub with no viewers.
func NewHub(config Config) *Hub { return &Hub{Config: config, focused: map[*panes.Pane]int{}} }

// Attach checks a request, and returns the viewer to Serve.
func (h *Hub) Attach(caller api.Caller, req api.AttachRequest) (*Viewer, error) {
	if caller.Pane != "" {
		return nil, fault.New(Nested, "this is pane %s of the session already", caller.Pane).
			WithHint("go to an agent with `muster pane focus NAME`, or attach from another terminal")
	}
	v := newViewer(h, caller, req)
	if m, err := h.Roster.Find(req.Target); err == nil {
		v.spot.Pane = m.Profile().Pane
	} else if _, noPane := h.Mux.Pane(req.Target); noPane != nil && req.Target != "" && !req.Again {
		return nil, err
	}
	if h.Mux.Focused() == "" && !req.Again && !req.Watch {
		if _, err := h.OpenShell(caller, mux.Place{Area: v.area}, ""); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// Close lets every client go. With forGood they are told not to come back,
// which would start another server.
func (h *Hub) Close(forGood bool) {
	h.mu.Lock()
	viewers := slices.Clone(h.viewers)
	h.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	for _, v := range viewers {
		if forGood {
			v.signal(api.Signal{End: "The server has stopped."})
		}
	}
	for _, v := range viewers {
		if forGood {
			select {
			case <-v.ctx.Done():
			case <-ctx.Done():
			}
		}
		v.stop()
	}
}

func (h *Hub) join(v *Viewer) (leave func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.viewers = append(h.viewers, v)
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.viewers = slices.DeleteFunc(h.viewers, func(other *Viewer) bool { return other == v })
		if h.latest.CompareAndSwap(v, nil) {
			for _, other := range h.viewers {
				other.restage()
			}
		}
	}
}

// moveFocus keeps a pane's output first in line while any client has it focused. Either may be nil.
func (h *Hub) moveFocus(from, to *panes.Pane) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if to != nil {
		h.focused[to]++
		to.SetFocused(true)
	}
	if from != nil {
		if h.focused[from]--; h.focused[from] == 0 {
			delete(h.focused, from)
			from.SetFocused(false)
		}
	}
}

func (h *Hub) setCopied(text string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.copied = text
}

func (h *Hub) lastCopied() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.copied
}

// History returns the prompts that clients asked to be remembered, oldest first.
func (h *Hub) History() []string {
	history, err := h.Prompts.Get("")
	if err != nil {
		slog.Warn("cannot read the history of prompts", "error", err)
	}
	return history
}

func (h *Hub) remember(prompt string) error {
	if len(prompt) > maxRemembered {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	history := append(slices.DeleteFunc(h.History(), func(old string) bool { return old == prompt }), prompt)
	return h.Prompts.Put("", history[max(0, len(history)-maxHistory):])
}
