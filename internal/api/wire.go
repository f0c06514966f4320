// Package api is the one typed interface to the server. Each operation is
// declared once, as an Op, and every front end calls it.
//
// A call is one connection over any byte stream, carrying lines of JSON: the
// client's request, the server's greeting, then its response (see bulky).
// Hanging up cancels the call. A connection that ends before the greeting was
// never served, so trying again is safe, unless it was the link that failed: see ErrLinkLost.
package api

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"

	"muster/fault"
	"muster/internal/base/environ"
)

// Version changes whenever an older client or server would misread a newer one.
const Version = 1

// MaxRequest is the size limit of one request.
const MaxRequest = 16 << 20

// Codes of the transport.
const (
	Incompatible fault.Code = "server_incompatible"
	Disconnected fault.Code = "server_disconnected"
)

// Caller is the process behind a request.
type Caller struct {
	Dir string      `json:"dir"`
	Env environ.Env `json:"env"`
	// Pane is set when the caller runs in one of this server's panes.
	Pane string `json:"pane,omitempty"`
	// PID tells a command typed at that pane's prompt from one that a script ran.
	PID int `json:"pid,omitempty"`
	// Agent is set by a front end that only agents use, wherever it runs.
	Agent bool `json:"agent,omitempty"`
	// Call is the same in each attempt at one call, so that a repeat can find what the first made.
	Call string `json:"call,omitempty"`
}

// Abs resolves a path as the caller means it.
func (c Caller) Abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.Dir, path)
}

// None is the request or result of an operation that has none.
type None struct{}

type request struct {
	Version int             `json:"version"`
	Op      string          `json:"op"`
	Caller  Caller          `json:"caller"`
	Body    json.RawMessage `json:"body"`
}

type greeting struct {
	Version int `json:"version"`
}

type response[Res any] struct {
	Result Res          `json:"result"`
	Error  *fault.Error `json:"error,omitempty"`
	// Bulk is the size of a bulky result's text, which follows the response's line.
	Bulk int64 `json:"bulk,omitempty"`
}

// bulky is a result with a text that can run to megabytes. That travels as it
// is, since quoting it for JSON and back would take most of the call's time.
type bulky interface{ bulk() *string }

func (t *Text) bulk() *string { return &t.Text }

// Stream is a connection that an operation keeps after its response.
type Stream struct {
	*bufio.Reader
	io.WriteCloser
}

func newStream(conn io.ReadWriteCloser) *Stream {
	return &Stream{Reader: bufio.NewReader(conn), WriteCloser: conn}
}

func (s *Stream) readLine(limit int) ([]byte, error) {
	var line []byte
	for {
		part, err := s.ReadSlice('\n')
		if line = append(line, part...); len(line) > limit {
			return nil, requestTooLarge()
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func requestTooLarge() error {
	return fault.New(fault.TooLarge, "the request is over the limit of %d MiB", MaxRequest>>20).
		WithHint("put long text in a file in the repository, and name the file")
}
