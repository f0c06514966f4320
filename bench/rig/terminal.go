package rig

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/creack/pty"
)

// Terminal is the person's end of a pty.
type Terminal struct {
	pty *os.File
	// gone is closed once nothing more can be read.
	gone chan struct{}

	mu      sync.Mutex
	display Display
	awaited func() bool
	seen    chan time.Time
}

// Display takes a terminal's output, and returns what the terminal answers.
type Display interface {
	Show(output []byte) (reply []byte)
}

// Attach runs a command on a terminal until the stage is closed.
func (s *Stage) Attach(cmd *exec.Cmd, cols, rows int, display Display) (*Terminal, error) {
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)})
	if err != nil {
		return nil, err
	}
	t := &Terminal{pty: master, display: display, gone: make(chan struct{})}
	go t.read()
	s.OnClose(func() error {
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()
		return master.Close()
	})
	return t, nil
}

func (t *Terminal) read() {
	defer close(t.gone)
	for buf := make([]byte, 64<<10); ; {
		n, err := t.pty.Read(buf)
		if err != nil {
			return
		}
		t.mu.Lock()
		reply := t.display.Show(buf[:n])
		t.check()
		t.mu.Unlock()
		if len(reply) > 0 {
			_, _ = t.pty.Write(reply) // the next read fails too
		}
	}
}

func (t *Terminal) check() {
	if t.awaited != nil && t.awaited() {
		t.seen <- time.Now()
		t.awaited = nil
	}
}

// Type sends keys.
func (t *Terminal) Type(keys string) error {
	_, err := io.WriteString(t.pty, keys)
	return err
}

// Resize changes the size that the command sees.
func (t *Terminal) Resize(cols, rows int) error {
	return pty.Setsize(t.pty, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)})
}

// Inspect runs look while the display stands still.
func (t *Terminal) Inspect(look func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	look()
}

// Time does something, and returns how long it is until shown is true.
func (t *Terminal) Time(act func() error, shown func() bool) (time.Duration, error) {
	seen := make(chan time.Time, 1)
	start := time.Now()
	t.Inspect(func() {
		t.awaited, t.seen = shown, seen
		t.check()
	})
	if err := act(); err != nil {
		return 0, err
	}
	select {
	case at := <-seen:
		return at.Sub(start), nil
	case <-t.gone:
		return 0, errors.New("the client has exited")
	case <-time.After(*Patience):
		return 0, fmt.Errorf("the terminal did not show it within %v", *Patience)
	}
}

// Glance is a display that emulates nothing, so that it takes no time from
// what is measured. It answers only a request for the cursor's position.
type Glance struct{ recent []byte }

// carried is one less than the longest sequence that a Glance looks for.
const carried = 3

// Show keeps the output, after the end of the last.
func (g *Glance) Show(output []byte) []byte {
	g.recent = append(append(g.recent[:0], g.recent[max(0, len(g.recent)-carried):]...), output...)
	if bytes.Contains(g.recent, []byte("\x1b[6n")) {
		return []byte("\x1b[1;1R")
	}
	return nil
}

// Saw reports whether the latest output held a character.
func (g *Glance) Saw(mark rune) bool { return bytes.Contains(g.recent, []byte(string(mark))) }
