// Package keeper is the process that outlives the server, and the server's
// client for it.
//
// The keeper starts pane processes, holds their pty masters, reaps them, and
// starts another server when one dies. It never reads a pty. It remembers, in
// memory only, what the server asks it to. The server holds a copy of all of
// it, so either process can be replaced by way of the other.
//
// A keeper serves one server at a time, and exits when it has no server, no
// panes and no order to keep a server alive.
package keeper

import (
	"encoding/json"
	"os"
	"syscall"

	"muster/fault"
	"muster/panes/internal/proc"
)

// version changes only when a keeper and a server can no longer understand each
// other. Added fields do not change it: an upgraded server meets the old keeper.
const version = 1

// Codes of this package's errors.
const (
	Unavailable  fault.Code = "keeper_unavailable"
	Incompatible fault.Code = "keeper_incompatible"
	StartFailed  fault.Code = "pane_start_failed"
)

// Words are arguments or environment entries. They travel as bytes, since they
// need not be UTF-8.
type Words []string

// MarshalJSON implements json.Marshaler.
func (w Words) MarshalJSON() ([]byte, error) {
	raw := make([][]byte, len(w))
	for i, word := range w {
		raw[i] = []byte(word)
	}
	return json.Marshal(raw)
}

// UnmarshalJSON implements json.Unmarshaler.
func (w *Words) UnmarshalJSON(data []byte) error {
	var raw [][]byte
	err := json.Unmarshal(data, &raw)
	*w = make(Words, len(raw))
	for i, word := range raw {
		(*w)[i] = string(word)
	}
	return err
}

// Command is a process to start.
type Command struct {
	Path string `json:"path"`
	Argv Words  `json:"argv"`
	Env  Words  `json:"env"`
	Dir  string `json:"dir"`
}

// sentCommand adds Path and Dir as Words, since they need not be UTF-8 either.
type sentCommand struct {
	plainCommand
	Paths Words `json:"paths"`
}

type plainCommand Command

// MarshalJSON implements json.Marshaler.
func (c Command) MarshalJSON() ([]byte, error) {
	return json.Marshal(sentCommand{plainCommand(c), Words{c.Path, c.Dir}})
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Command) UnmarshalJSON(data []byte) error {
	var sent sentCommand
	err := json.Unmarshal(data, &sent)
	if *c = Command(sent.plainCommand); len(sent.Paths) == 2 {
		c.Path, c.Dir = sent.Paths[0], sent.Paths[1]
	}
	return err
}

// Size is a terminal's size in cells.
type Size struct {
	Cols int `json:"cols"`
	Rows int `json:"rows"`
}

// Exit is how a pane's process ended.
type Exit struct {
	// Code is the exit status: 128 plus the signal if one ended it, and -1 if the
	// process outlived the keeper that started it, as only a parent is told.
	Code   int            `json:"code"`
	Signal syscall.Signal `json:"signal,omitempty"`
}

// Pane is what a keeper holds for one pane.
type Pane struct {
	ID   string    `json:"id"`
	Tree proc.Tree `json:"tree"`
	Env  Words     `json:"env"`
	Exit *Exit     `json:"exit,omitempty"`

	// Master is non-blocking, for every copy. Calling its Fd method would undo that.
	Master *os.File `json:"-"`
	// Journal is memory for the server's use, which lasts as long as the pane.
	Journal *os.File `json:"-"`
}

// Release closes this process's copies of the pane's files.
func (p *Pane) Release() { _, _ = p.Master.Close(), p.Journal.Close() }

// Slot names an opaque value that a keeper holds: for a pane, or with an empty
// Pane for the server as a whole.
type Slot struct {
	Pane string `json:"pane,omitempty"`
	Name string `json:"name,omitempty"`
}

type verb string

const (
	// From the server. Each is answered by opDone with the same Seq.
	opHello     verb = "hello" // answered after an opPane or opStore for all that is held
	opStart     verb = "start"
	opClose     verb = "close"
	opKeepAlive verb = "keep_alive"
	opHandover  verb = "handover"
	opShutdown  verb = "shutdown"

	// In both directions.
	opPane  verb = "pane"
	opStore verb = "store"

	// From the keeper.
	opDone   verb = "done"
	opExited verb = "exited"
)

type message struct {
	Op      verb         `json:"op"`
	Seq     uint64       `json:"seq,omitempty"`
	Version int          `json:"version,omitempty"`
	PID     int          `json:"pid,omitempty"`
	ID      string       `json:"id,omitempty"`
	Command *Command     `json:"command,omitempty"`
	Size    Size         `json:"size,omitzero"`
	Pane    *Pane        `json:"pane,omitempty"` // its files travel beside the message
	Slot    Slot         `json:"slot,omitzero"`
	Exit    Exit         `json:"exit,omitzero"`
	On      bool         `json:"on,omitempty"`
	Crashes Crashes      `json:"crashes,omitzero"`
	Error   *fault.Error `json:"error,omitempty"`

	value []byte
}
