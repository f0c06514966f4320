package keeper

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"syscall"

	"muster/fault"
)

// MaxValue is the most that one slot holds, in bytes.
const MaxValue = 256 << 20

// A frame is two lengths, a JSON message and an opaque value. A message that
// holds a pane has the pane's master and journal attached to its first byte.
const prefixSize = 8

type wire struct {
	conn    *net.UnixConn
	writing sync.Mutex
}

func (w *wire) send(m message) error {
	header, err := json.Marshal(m)
	if err != nil {
		return err
	}
	if size := max(len(header), len(m.value)); size > MaxValue {
		return fault.New(fault.TooLarge, "the keeper holds values of up to %d bytes, not %d", MaxValue, size)
	}
	prefix := binary.BigEndian.AppendUint32(nil, uint32(len(header)))
	prefix = binary.BigEndian.AppendUint32(prefix, uint32(len(m.value)))
	parts := net.Buffers{prefix, header, m.value}

	w.writing.Lock()
	defer w.writing.Unlock()
	if m.Pane != nil {
		raw, err := m.Pane.Master.SyscallConn()
		if err != nil {
			return err
		}
		var sent int
		closed := raw.Control(func(fd uintptr) {
			sent, _, err = w.conn.WriteMsgUnix(prefix, syscall.UnixRights(int(fd), int(m.Pane.Journal.Fd())), nil)
		})
		if closed != nil {
			return closed
		}
		if err != nil {
			return w.broken(err)
		}
		parts[0] = prefix[sent:]
	}
	if _, err := parts.WriteTo(w.conn); err != nil {
		return w.broken(err)
	}
	return nil
}

// broken stops further sends, since a frame may be half written. What the other
// side sent before it went can still be received.
func (w *wire) broken(cause error) error {
	_ = w.conn.CloseWrite()
	return fmt.Errorf("%w: %w", ErrLost, cause)
}

func (w *wire) receive() (m message, err error) {
	var prefix [prefixSize]byte
	control := make([]byte, syscall.CmsgSpace(2*4))
	n, controlSize, _, _, err := w.conn.ReadMsgUnix(prefix[:], control)
	if err != nil {
		return m, err
	}
	files := attachedFiles(control[:controlSize])
	if _, err = io.ReadFull(w.conn, prefix[n:]); err == nil {
		err = w.receiveBody(&m, binary.BigEndian.Uint32(prefix[:]), binary.BigEndian.Uint32(prefix[4:]))
	}
	switch {
	case err != nil || m.Pane == nil:
		files.Release()
	case files.Journal == nil: // the kernel drops a descriptor that it has no room for
		files.Release()
		m.Pane = nil
		m.Error = fault.New(StartFailed, "no file descriptor is free for another pane").
			WithHint("close some panes, or raise `ulimit -n`")
	default:
		m.Pane.Master, m.Pane.Journal = files.Master, files.Journal
	}
	return m, err
}

func (w *wire) receiveBody(m *message, headerSize, valueSize uint32) error {
	if max(headerSize, valueSize) > MaxValue {
		return errors.New("oversized keeper frame")
	}
	header := make([]byte, headerSize)
	if _, err := io.ReadFull(w.conn, header); err != nil {
		return err
	}
	if valueSize > 0 {
		m.value = make([]byte, valueSize)
		if _, err := io.ReadFull(w.conn, m.value); err != nil {
			return err
		}
	}
	return json.Unmarshal(header, m)
}

func attachedFiles(control []byte) (files Pane) {
	messages, err := syscall.ParseSocketControlMessage(control)
	if err != nil || len(messages) == 0 {
		return files
	}
	fds, _ := syscall.ParseUnixRights(&messages[0]) // none, for another kind of message
	if len(fds) > 0 {
		files.Master = os.NewFile(uintptr(fds[0]), "pty")
	}
	if len(fds) > 1 {
		files.Journal = os.NewFile(uintptr(fds[1]), "journal")
	}
	return files
}
