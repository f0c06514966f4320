// Package mockmodel is a model server on loopback for the real agent CLIs. It
// streams Anthropic's Messages API and OpenAI's Responses API.
//
// It plays an obedient model. Given a prompt that names a briefing, it reads
// the file with the CLI's own tool, and then performs the briefing's script
// (see [muster/internal/setup/demo/scripted/script]) through the CLI's tools, one
// call a step, so that the CLI's permission rules apply. The role is the one in
// the briefing's "Your role" heading. Given any other prompt, it performs the
// script in the prompt, or answers "ok". A new prompt replaces what is left of a script.
//
// Some steps depend on the CLI:
//
//	sleep       holds the response back, as a hung model would
//	ask         uses the question tool; pi has none, so the turn ends on the question
//	permission  runs a harmless command that no rule allows, escalated for codex
//	background  is a background shell for claude, and a sleep for the others
//	exit        only ends the turn
//
// With a [Relay], someone outside gives each reply instead.
package mockmodel

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"muster/internal/testkit"
)

// Every response reports this usage.
const (
	InputTokens  = 1000
	OutputTokens = 50
)

// Record is what the server has seen and served.
type Record struct {
	// Prompts are as the CLI sent them, once for each time that one was
	// submitted: a retried request adds none. Text that a CLI injects is left out.
	Prompts []string
	Results []Result
	// Heard is all that came with those results, what a CLI's hooks add included.
	Heard []string
	// Models has the model asked for with each of Prompts.
	Models []string
	// Offered has the names of the tools that came with the latest of them, and
	// the CLI's own remarks, in which claude names the tools that it loads on demand.
	Offered string
	// Responses counts those completed, Failures those failed on purpose, and
	// SideResponses those to a CLI's own requests, such as for a title.
	Responses, Failures, SideResponses int
}

// Result is a tool call, and what came of it.
type Result struct {
	Tool   string
	Input  string // the command, path or question
	Output string
	Failed bool
}

// Tokens returns the usage reported in all but side responses.
func (r Record) Tokens() (input, output int) {
	return r.Responses * InputTokens, r.Responses * OutputTokens
}

// Count returns how many prompts hold the text.
func (r Record) Count(text string) int {
	n := 0
	for _, prompt := range r.Prompts {
		if strings.Contains(prompt, text) {
			n++
		}
	}
	return n
}

// Server is the mock model. Any number of agents may use it at once.
type Server struct {
	URL string

	http  *httptest.Server
	relay atomic.Pointer[Relay]

	mu    sync.Mutex
	model model
}

// Start listens on a free loopback port.
func Start() *Server {
	s := &Server{model: newModel()}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", s.handler(func(e events) wire { return &messages{events: e} }))
	mux.HandleFunc("POST /v1/responses", s.handler(func(e events) wire { return &responses{events: e} }))
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL
	return s
}

// Close stops the server, and cuts the responses under way.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Record returns a copy of the record so far.
func (s *Server) Record() Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.model.record
	r.Prompts, r.Results, r.Models = slices.Clone(r.Prompts), slices.Clone(r.Results), slices.Clone(r.Models)
	r.Heard = slices.Clone(r.Heard)
	return r
}

// Await waits for the record to meet the condition, and returns it.
func (s *Server) Await(tb testing.TB, what string, condition func(Record) bool) Record {
	tb.Helper()
	var r Record
	testkit.Eventually(tb, what, func() bool {
		r = s.Record()
		return condition(r)
	})
	return r
}
