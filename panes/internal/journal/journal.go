// Package journal keeps a pane's screen in memory that outlives the server: a
// snapshot, and the tail of output that has been read since.
//
// The kernel copies output from the pty straight into the tail, and every other
// change takes effect with one aligned store, so a journal is whole at whatever
// instruction its process is killed. The keeper holds the file and never looks
// inside. Only one process may use a journal at a time, and apart from Sends, only
// one goroutine.
package journal

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The file is a header and the tail, which are mapped, and then snapshots.
const (
	version    = 1
	headerSize = int(unsafe.Sizeof(header{}))
	// mappedSize makes the snapshots of a flooding pane a small part of its cost.
	// Pages take memory only from their first use until the next Trim.
	mappedSize = 1 << 20

	// MaxRead is the size of Room.
	MaxRead = 32 << 10
)

type header struct {
	version  atomic.Uint64
	snapshot atomic.Uint64 // a place
	handled  atomic.Uint64 // how much of the tail has been acted on
	sends    atomic.Uint64
}

// place is a snapshot's offset in its upper half, and its size in the lower.
type place uint64

// stale marks a snapshot that already holds what is in the tail.
const stale place = 1 << 63

func (p place) offset() int64 { return int64(p &^ stale >> 32) }
func (p place) size() int64   { return int64(uint32(p)) }

// Journal is an open journal.
type Journal struct {
	file   *os.File
	mapped []byte
	header *header
	tail   []byte // zero past what was read, since a kill may come before the count is stored
}

// Create returns the file of an empty journal. It has no name, and no other
// program inherits it.
func Create() (*os.File, error) {
	file, err := anonymousFile()
	if err != nil {
		return nil, err
	}
	if err := file.Truncate(mappedSize); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// Open maps a file from Create, which stays the caller's. A journal of another
// version opens empty.
func Open(file *os.File) (*Journal, error) {
	mapped, err := unix.Mmap(int(file.Fd()), 0, mappedSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("map a pane's journal: %w", err)
	}
	j := &Journal{file: file, mapped: mapped, header: (*header)(unsafe.Pointer(&mapped[0])), tail: mapped[headerSize:]}
	if found := j.header.version.Load(); found != 0 && found != version {
		clear(mapped)
	}
	j.header.version.Store(version)
	if at := j.place(); at&stale != 0 {
		j.restart(at)
	}
	return j, nil
}

// Close unmaps the journal, and leaves its content for the next Open.
func (j *Journal) Close() { _ = unix.Munmap(j.mapped) } // fails only for memory that is not mapped

func (j *Journal) place() place { return place(j.header.snapshot.Load()) }

// Room returns where to read the next output to, or nil if it is time for a Fold.
func (j *Journal) Room() []byte {
	if free := j.tail[j.header.handled.Load():]; len(free) >= MaxRead {
		return free[:MaxRead]
	}
	return nil
}

// Advance says that the first n bytes of Room have been acted on.
func (j *Journal) Advance(n int) { j.header.handled.Add(uint64(n)) }

// Snapshot returns the value of the last Fold. It is empty if there was none.
func (j *Journal) Snapshot() ([]byte, error) {
	at := j.place()
	snapshot := make([]byte, at.size())
	_, err := j.file.ReadAt(snapshot, at.offset())
	return snapshot, err
}

// Handled returns the output since the snapshot that has been acted on.
func (j *Journal) Handled() []byte { return j.tail[:j.header.handled.Load()] }

// Unhandled returns what was read into Room with no Advance. It lacks any final
// NULs, which a terminal ignores.
func (j *Journal) Unhandled() []byte { return bytes.TrimRight(j.Room(), "\x00") }

// Fold replaces the snapshot with one that includes the tail, and empties the tail.
// If the snapshot is empty or cannot be written, the journal is left with none.
func (j *Journal) Fold(snapshot []byte) error {
	old, offset, size := j.place(), int64(mappedSize), int64(len(snapshot))
	if offset+size > old.offset() { // the old one must stand until the new one is whole
		offset = max(offset, old.offset()+old.size())
	}
	var err error
	if offset+size > math.MaxInt32 {
		err = fmt.Errorf("a snapshot of %d bytes is too large", size)
	} else {
		_, err = j.file.WriteAt(snapshot, offset)
	}
	at := place(offset<<32 | size)
	if err != nil {
		at = 0
	}
	j.header.snapshot.Store(uint64(at | stale))
	j.restart(at)
	return err
}

func (j *Journal) restart(at place) {
	clear(j.Handled())
	j.header.handled.Store(0)
	j.header.snapshot.Store(uint64(at &^ stale))
}

// Trim gives back the memory of all but the snapshot. Call it just after Fold.
func (j *Journal) Trim() {
	at, page := j.place(), int64(os.Getpagesize())
	offset := max(at.offset(), mappedSize)
	// Neither can lose anything by failing.
	_ = release(j.file, page, offset/page*page-page)
	_ = j.file.Truncate(offset + at.size())
}

// Sends is a counter for the journal's owner that survives with it, until Close.
func (j *Journal) Sends() *atomic.Uint64 { return &j.header.sends }
