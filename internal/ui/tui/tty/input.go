package tty

import (
	"bytes"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"
	"golang.org/x/sys/unix"

	"muster/panes/keys"
)

const (
	// escapeWait tells the Esc key from the start of a sequence.
	escapeWait = 25 * time.Millisecond
	// sequenceWait is for the rest of what can hardly be anything but a sequence.
	sequenceWait = 500 * time.Millisecond
	// MaxPaste is the most that one paste delivers, in bytes.
	MaxPaste = 16 << 20

	pasteEnd = "\x1b[201~"
)

// PasteTooLarge is the event for a paste of over MaxPaste bytes, none of which is delivered.
type PasteTooLarge struct{}

// Read calls handle with the events of each read, on this goroutine, until the terminal is gone.
func (t *Terminal) Read(handle func([]uv.Event)) error {
	var decoder Decoder
	chunk, fd := make([]byte, 64<<10), int(t.in.Fd())
	for {
		if wait := decoder.Patience(); wait > 0 && !readable(fd, wait) {
			handle(decoder.Expire())
			continue
		}
		n, err := t.in.Read(chunk)
		if err != nil {
			return err
		}
		if events := decoder.Feed(chunk[:n]); len(events) > 0 {
			handle(events)
		}
	}
}

// readable uses select, as macOS cannot poll a terminal.
func readable(fd int, within time.Duration) bool {
	for {
		var set unix.FdSet
		set.Set(fd)
		n, err := unix.Select(fd+1, &set, nil, nil, new(unix.NsecToTimeval(int64(within))))
		if !errors.Is(err, unix.EINTR) {
			return n != 0
		}
	}
}

// Decoder turns input, cut anywhere, into events. A paste is one event, byte for byte.
type Decoder struct {
	decoder  uv.EventDecoder
	pending  []byte
	pasting  bool
	searched int // of a pending paste, for its end
	overflow bool
}

// Feed takes more input.
func (d *Decoder) Feed(input []byte) []uv.Event {
	d.pending = append(d.pending, input...)
	return d.decode(false)
}

// Patience is how long to wait for more input before calling Expire, or 0 for as long as it takes.
func (d *Decoder) Patience() time.Duration {
	switch {
	case d.pasting || len(d.pending) == 0:
		return 0
	case len(d.pending) > 2 || string(d.pending) == "\x1b[":
		return sequenceWait
	}
	return escapeWait
}

// Expire takes what is pending to be complete.
func (d *Decoder) Expire() []uv.Event { return d.decode(true) }

func (d *Decoder) decode(expired bool) (events []uv.Event) {
	for len(d.pending) > 0 {
		if d.pasting {
			paste, done := d.paste()
			if !done {
				break
			}
			events = append(events, paste)
			continue
		}
		if rest := bytes.TrimLeft(d.pending, "\x1b"); len(rest) > 0 && !utf8.RuneStart(rest[0]) {
			// The library takes these for 8-bit controls, which we never ask for, and panics on
			// some. It looks past escapes too, which become Alt. The byte goes, and they stay.
			rest[0] = '\x1b'
			d.pending = d.pending[1:]
			continue
		}
		n, event := d.decoder.Decode(d.pending)
		if !expired && unfinished(d.pending, n, event) {
			break
		}
		if d.pending[0] == '\n' {
			event = uv.KeyPressEvent{Code: keys.LineFeed}
		}
		d.pending = d.pending[max(n, 1):]
		switch event := event.(type) {
		case uv.PasteStartEvent:
			d.pasting, d.searched, d.overflow = true, 0, false
		case uv.MultiEvent:
			events = append(events, event...)
		default:
			events = append(events, event)
		}
	}
	return events
}

func unfinished(input []byte, n int, event uv.Event) bool {
	if input[0] != '\x1b' {
		return !utf8.FullRune(input)
	}
	_, unknown := event.(uv.UnknownEvent)
	return len(input) == 1 || len(input) == 2 && strings.IndexByte("[O]P_\x1b", input[1]) >= 0 ||
		n == len(input) && (unknown || input[n-1] == '\x1b')
}

func (d *Decoder) paste() (event uv.Event, done bool) {
	at := bytes.Index(d.pending[d.searched:], []byte(pasteEnd))
	if at < 0 {
		if d.searched = max(0, len(d.pending)-len(pasteEnd)); d.searched > MaxPaste {
			d.pending, d.searched, d.overflow = bytes.Clone(d.pending[d.searched:]), 0, true
		}
		return nil, false
	}
	text := d.pending[:d.searched+at]
	d.pending, d.pasting = bytes.Clone(d.pending[len(text)+len(pasteEnd):]), false
	if d.overflow || len(text) > MaxPaste {
		return PasteTooLarge{}, true
	}
	return uv.PasteEvent{Content: string(text)}, true
}
