package keeper

import (
	"bytes"
	"cmp"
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

// encode returns a message's frame: its prefix, header and value.
func encode(m message) (net.Buffers, error) {
	header, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	if size := max(len(header), len(m.value)); size > MaxValue {
		return nil, fault.New(fault.TooLarge, "the keeper holds values of up to %d bytes, not %d", MaxValue, size)
	}
	prefix := binary.BigEndian.AppendUint32(nil, uint32(len(header)))
	prefix = binary.BigEndian.AppendUint32(prefix, uint32(len(m.value)))
	return net.Buffers{prefix, header, m.value}, nil
}

// decode reads one frame, and no byte beyond it.
func decode(r io.Reader) (m message, _ error) {
	var prefix [prefixSize]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return m, err
	}
	headerSize, valueSize := binary.BigEndian.Uint32(prefix[:]), binary.BigEndian.Uint32(prefix[4:])
	if max(headerSize, valueSize) > MaxValue {
		return m, errors.New("oversized keeper frame")
	}
	size := int64(headerSize) + int64(valueSize)
	body, err := io.ReadAll(io.LimitReader(r, size))
	if int64(len(body)) < size {
		return m, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	if valueSize > 0 {
		m.value = body[headerSize:]
	}
	err = json.Unmarshal(body[:headerSize], &m)
	return m, err
}

func (w *wire) send(m message) error {
	parts, err := encode(m)
	if err != nil {
		return err
	}
	w.writing.Lock()
	defer w.writing.Unlock()
	if m.Pane != nil {
		raw, err := m.Pane.Master.SyscallConn()
		if err != nil {
			return err
		}
		var sent int
		closed := raw.Control(func(fd uintptr) {
			sent, _, err = w.conn.WriteMsgUnix(parts[0], syscall.UnixRights(int(fd), int(m.Pane.Journal.Fd())), nil)
		})
		if closed != nil {
			return closed
		}
		if err != nil {
			return w.broken(err)
		}
		parts[0] = parts[0][sent:]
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
	m, err = decode(io.MultiReader(bytes.NewReader(prefix[:n]), w.conn))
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
