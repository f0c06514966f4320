// Package proc reads the kernel's process table and ends process trees. It
// treats a zombie as gone.
package proc

import (
	"strings"
	"time"
)

// ID names one process for good: a pid alone may be reused.
type ID struct {
	PID   int    `json:"pid"`
	Start uint64 `json:"start"` // in the kernel's own unit
}

// Info is one row of the process table.
type Info struct {
	ID
	Parent, Group, Session int
	Name                   string
	Zombie                 bool
}

// Alive reports whether the process is still running.
func (id ID) Alive() bool {
	info, err := Stat(id.PID)
	return err == nil && info.ID == id && !info.Zombie
}

// Wait blocks until the process, which need not be a child, has exited or the
// deadline has passed. A zero deadline never passes.
func (id ID) Wait(deadline time.Time) {
	if id.notified(deadline) {
		return
	}
	// Some sandboxes refuse exit notifications.
	for pause := time.Millisecond; id.Alive() && (deadline.IsZero() || time.Now().Before(deadline)); pause = min(2*pause, time.Second) {
		time.Sleep(pause)
	}
}

func splitNUL(block []byte) []string {
	if len(block) == 0 {
		return nil
	}
	return strings.Split(strings.TrimRight(string(block), "\x00"), "\x00")
}
