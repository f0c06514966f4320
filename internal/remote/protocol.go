// Package remote reaches another machine's muster through the user's own ssh.
//
// ssh runs one fixed command there, `muster relay`, and everything else travels
// as data on streams within that one connection. The relay speaks for the
// client with its own environment, so none of the client's leaves its machine.
// A link that drops is made again by the next call that needs it.
package remote

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"time"

	"github.com/hashicorp/yamux"

	"muster/fault"
	"muster/internal/api"
)

// Codes of this package's errors.
const (
	Unreachable  fault.Code = "host_unreachable"
	Refused      fault.Code = "host_refused"
	NoMuster     fault.Code = "host_lacks_muster"
	Mismatch     fault.Code = "host_incompatible"
	NoSuchFolder fault.Code = "host_folder_not_found"
)

const (
	// version changes with what is in this file.
	version = 1
	// hello is the relay's first line, with version and api.Version. A login
	// script may print others before it. Its form never changes.
	hello = "muster-relay %d %d\n"
)

// purpose is what a stream is for.
type purpose string

const (
	locate      purpose = "locate"       // only the answer
	call        purpose = "call"         // one API call, to a server that is started if need be
	callRunning purpose = "call-running" // likewise, starting nothing
	run         purpose = "run"          // a Command, answered by a series of outputs
)

// opening begins a stream, and an answer follows. Neither does anything that cannot be done twice.
type opening struct {
	Purpose purpose `json:"purpose"`
	Dir     string  `json:"dir"`
}

type answer struct {
	Error *fault.Error `json:"error,omitempty"`
	// Dir is absolute.
	Dir          string       `json:"dir"`
	NoRepository *fault.Error `json:"no_repository,omitempty"`
}

// Command is a muster command line, less the program's name, and its standard input.
type Command struct {
	Args  []string `json:"args"`
	Input string   `json:"input"`
}

// output is some of what a Command printed or, last, its exit status.
type output struct {
	Stdout []byte `json:"stdout,omitempty"`
	Stderr []byte `json:"stderr,omitempty"`
	Status *int   `json:"status,omitempty"`
}

// send writes a value with no newline after it, so that receive leaves nothing
// of it behind. The two ends take turns, so receive cannot read ahead either.
func send[T any](w io.Writer, value T) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

func receive[T any](r io.Reader) (value T, _ error) {
	err := json.NewDecoder(io.LimitReader(r, api.MaxRequest)).Decode(&value)
	return value, err
}

// multiplexing has both ends notice a silent link within half a minute.
func multiplexing() *yamux.Config {
	config := yamux.DefaultConfig()
	config.KeepAliveInterval, config.ConnectionWriteTimeout = 10*time.Second, 20*time.Second
	config.LogOutput = io.Discard
	return config
}

// duplex joins two pipes.
type duplex struct {
	io.Reader
	io.Writer
	close func() error
}

func (d duplex) Close() error { return d.close() }

// stream is a connection within a link. It tells the link's failure from the far server's hanging up.
type stream struct {
	net.Conn
	session *yamux.Session
}

func (s stream) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	return n, s.blame(err)
}

func (s stream) Write(p []byte) (int, error) {
	n, err := s.Conn.Write(p)
	return n, s.blame(err)
}

func (s stream) blame(err error) error {
	if err == nil || errors.Is(err, io.EOF) && !s.session.IsClosed() {
		return err
	}
	return api.ErrLinkLost
}

// Close also ends the reads and writes in progress, which yamux leaves to the peer.
func (s stream) Close() error { return errors.Join(s.SetDeadline(time.Now()), s.Conn.Close()) }
