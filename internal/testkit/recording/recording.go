// Package recording holds what the real agent CLIs wrote to a terminal, in each
// of their states, as asciicast v2 files.
//
// A name is "CLI-scenario". The CLIs are claude 2.1.358, codex 0.177.4, pi0 (pi
// 0.73.1) and pi1 (pi 1.11.0), each talking to a scripted mock model.
package recording

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"
)

//go:embed casts/*.cast
var casts embed.FS

// Kind says what an event holds.
type Kind string

// The kinds of event.
const (
	Output Kind = "o" // bytes that the CLI wrote
	Input  Kind = "i" // keys and query replies that it was sent
	Marker Kind = "m" // the name of its true state at that moment
)

// Event is one step of a recording.
type Event struct {
	At   time.Duration
	Kind Kind
	Data string
}

// Recording is one run of a CLI in a terminal of a fixed size.
type Recording struct {
	Width  int     `json:"width"`
	Height int     `json:"height"`
	Events []Event `json:"-"`
}

// Names lists the recordings in order.
func Names() []string {
	files, _ := fs.Glob(casts, "casts/*.cast") // only a bad pattern fails
	for i, file := range files {
		files[i] = strings.TrimSuffix(path.Base(file), ".cast")
	}
	return files
}

// Load reads the named recording.
func Load(name string) (Recording, error) {
	var r Recording
	data, err := casts.ReadFile("casts/" + name + ".cast")
	if err != nil {
		return r, err
	}
	lines := json.NewDecoder(bytes.NewReader(data))
	err = lines.Decode(&r)
	for err == nil && lines.More() {
		var e Event
		var seconds float64
		err = lines.Decode(&[]any{&seconds, &e.Kind, &e.Data})
		e.At = time.Duration(seconds * float64(time.Second))
		r.Events = append(r.Events, e)
	}
	if err != nil {
		return Recording{}, fmt.Errorf("recording %s: %w", name, err)
	}
	return r, nil
}

// Output returns everything that the CLI wrote.
func (r Recording) Output() []byte {
	var out []byte
	for _, e := range r.Events {
		if e.Kind == Output {
			out = append(out, e.Data...)
		}
	}
	return out
}
