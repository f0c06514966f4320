package mockmodel

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"muster/internal/setup/demo/scripted/script"
)

// Relay holds each request until someone gives its reply. It is safe for concurrent use.
type Relay struct {
	mu      sync.Mutex
	threads []*thread // a conversation's number is its place here, from 1
	changed chan struct{}
}

// thread is one conversation.
type thread struct {
	latest Request
	answer chan reply // nil unless latest awaits its reply
}

// Relay makes the server stop following scripts. It still answers a CLI's own requests, such as for a title.
func (s *Server) Relay() *Relay {
	s.relay.CompareAndSwap(nil, &Relay{changed: make(chan struct{})})
	return s.relay.Load()
}

// ask returns the reply to a request, or nothing once the CLI has stopped waiting.
func (r *Relay) ask(ctx context.Context, req request, c conversation) reply {
	answer := make(chan reply, 1)
	r.mu.Lock()
	// No API names a conversation, but each request repeats its opening.
	i := slices.IndexFunc(r.threads, func(t *thread) bool {
		return t.answer == nil && t.latest.meaning.opening == c.opening && t.latest.meaning.dir == c.dir
	})
	if i < 0 {
		i, r.threads = len(r.threads), append(r.threads, &thread{})
	}
	t := r.threads[i]
	t.latest, t.answer = Request{Conversation: i + 1, Number: t.latest.Number + 1, sent: req, meaning: c}, answer
	r.announce()
	r.mu.Unlock()

	select {
	case given := <-answer:
		return given
	case <-ctx.Done():
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if t.answer == answer {
		t.answer = nil
		r.announce()
	}
	return reply{}
}

func (r *Relay) announce() {
	close(r.changed)
	r.changed = make(chan struct{})
}

// Waiting returns the requests that await a reply, and a channel that is closed when that changes.
func (r *Relay) Waiting() ([]Request, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var waiting []Request
	for _, t := range r.threads {
		if t.answer != nil {
			waiting = append(waiting, t.latest)
		}
	}
	return waiting, r.changed
}

// Latest returns a conversation's last request, answered or not.
func (r *Relay) Latest(conversation int) (Request, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t, err := r.thread(conversation)
	if err != nil {
		return Request{}, err
	}
	return t.latest, nil
}

func (r *Relay) thread(conversation int) (*thread, error) {
	if conversation < 1 || conversation > len(r.threads) {
		return nil, fmt.Errorf("there is no conversation %d; %d have begun", conversation, len(r.threads))
	}
	return r.threads[conversation-1], nil
}

// Say replies with text, which ends the agent's turn.
func (r *Relay) Say(conversation int, text string) error {
	return r.give(conversation, func(toolset) reply { return reply{speech: []script.Step{say(text)}} })
}

// Shell replies with a call of the CLI's shell tool.
func (r *Relay) Shell(conversation int, command string) error {
	return r.give(conversation, func(tools toolset) reply { return calling(tools.shell(command)) })
}

// Call replies with a call of any tool. The input is a JSON object, or else
// the text for one of codex's free-form tools, such as apply_patch.
func (r *Relay) Call(conversation int, tool, input string) error {
	to, err := r.Latest(conversation)
	if err != nil {
		return err
	}
	c := call{tool: tool}
	if err := json.Unmarshal([]byte(input), &c.input); err != nil {
		if to.CLI() != "codex" || input == "" || strings.HasPrefix(strings.TrimSpace(input), "{") {
			return fmt.Errorf("the input is not a JSON object: %w", err)
		}
		c.patch = input
	}
	return r.give(conversation, func(toolset) reply { return calling(c) })
}

func calling(c call) reply {
	c.id = "toolu_" + rand.Text()
	return reply{call: &c}
}

func (r *Relay) give(conversation int, compose func(toolset) reply) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	t, err := r.thread(conversation)
	if err != nil {
		return err
	}
	if t.answer == nil {
		return fmt.Errorf("conversation %d is not waiting for a reply", conversation)
	}
	t.answer <- compose(t.latest.meaning.tools)
	t.answer = nil
	r.announce()
	return nil
}
