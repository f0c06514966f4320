package scripted

import (
	"bytes"
	"io"
	"strings"
	"time"
)

// Key is a kind of input.
type Key int

// The input that the agent acts on. It ignores the rest.
const (
	Typed Key = iota
	Paste
	Enter
	Escape
	Backspace
	Clear // Ctrl-C or Ctrl-U
	Quit  // Ctrl-D
	ignored
)

// Input is one key, or a run of typed or pasted text.
type Input struct {
	Key  Key
	Text string
}

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"

	// escapeWait tells the Escape key from the start of a sequence.
	escapeWait = 50 * time.Millisecond
)

// readInput decodes r until it ends.
func readInput(r io.Reader) <-chan Input {
	chunks, inputs := make(chan []byte), make(chan Input, 64)
	go func() {
		defer close(chunks)
		buf := make([]byte, 32<<10)
		for {
			n, err := r.Read(buf)
			if err != nil {
				return
			}
			chunks <- bytes.Clone(buf[:n])
		}
	}()
	go func() {
		defer close(inputs)
		var pending []byte
		for {
			var alone <-chan time.Time
			if string(pending) == "\x1b" {
				alone = time.After(escapeWait)
			}
			select {
			case <-alone:
				pending = nil
				inputs <- Input{Key: Escape}
			case chunk, ok := <-chunks:
				if !ok {
					return
				}
				pending = append(pending, chunk...)
				for in, n := decode(pending); n > 0; in, n = decode(pending) {
					pending = pending[n:]
					inputs <- in
				}
			}
		}
	}()
	return inputs
}

// decode returns the first input in b and its length, which is 0 until it is complete.
func decode(b []byte) (Input, int) {
	if len(b) == 0 {
		return Input{}, 0
	}
	switch b[0] {
	case '\x1b':
		return decodeSequence(b)
	case '\r':
		return Input{Key: Enter}, 1
	case '\n', '\t':
		return Input{Typed, string(b[:1])}, 1
	case '\x7f', '\b':
		return Input{Key: Backspace}, 1
	case '\x03', '\x15':
		return Input{Key: Clear}, 1
	case '\x04':
		return Input{Key: Quit}, 1
	}
	switch n := bytes.IndexFunc(b, func(r rune) bool { return r < ' ' || r == '\x7f' }); n {
	case 0:
		return Input{Key: ignored}, 1
	case -1:
		return Input{Typed, string(b)}, len(b)
	default:
		return Input{Typed, string(b[:n])}, n
	}
}

func decodeSequence(b []byte) (Input, int) {
	if len(b) == 1 {
		return Input{}, 0
	}
	if rest, ok := bytes.CutPrefix(b, []byte(pasteStart)); ok {
		text, _, ok := bytes.Cut(rest, []byte(pasteEnd))
		if !ok {
			return Input{}, 0
		}
		lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
		return Input{Paste, lines}, len(pasteStart) + len(text) + len(pasteEnd)
	}
	if b[1] != '[' && b[1] != 'O' {
		return Input{Key: Escape}, 1
	}
	final := bytes.IndexFunc(b[2:], func(r rune) bool { return r >= '@' })
	if final < 0 {
		return Input{}, 0
	}
	return Input{Key: ignored}, final + 3
}
