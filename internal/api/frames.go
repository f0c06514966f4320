package api

import (
	"encoding/binary"
	"encoding/json"
	"io"

	uv "github.com/charmbracelet/ultraviolet"

	"muster/fault"
	"muster/panes/keys"
	"muster/panes/screen"
)

// FrameKind says what a frame holds.
type FrameKind byte

// What every keystroke causes is binary; the rest is JSON.
const (
	// From the client.
	KeyFrame     FrameKind = 'k'
	PasteFrame   FrameKind = 'p' // the text itself
	MouseFrame   FrameKind = 'm' // keys.Mouse, counted from the top left of the area for panes
	CommandFrame FrameKind = 'c'
	AckFrame     FrameKind = 'a' // how many more bytes of bodies the client has dealt with

	// From the server.
	PaintFrame    FrameKind = 'P'
	SceneFrame    FrameKind = 'S'
	OverviewFrame FrameKind = 'O'
	SignalFrame   FrameKind = '!'
)

const (
	// MaxFrame is the size limit of a frame's body.
	MaxFrame = 64 << 20
	// Window is how far a server runs ahead of a client's acks. Past it the server
	// paints nothing, so a slow client skips to the present and never reads a backlog.
	Window = 64 << 10
)

// Frame is one message of an attachment: a kind, a uvarint length and a body.
type Frame struct {
	Kind FrameKind
	Body []byte
}

// Append appends the frame as it is sent.
func (f Frame) Append(dst []byte) []byte {
	return append(binary.AppendUvarint(append(dst, byte(f.Kind)), uint64(len(f.Body))), f.Body...)
}

// ReadFrame reads the next frame.
func (s *Stream) ReadFrame() (Frame, error) {
	kind, err := s.ReadByte()
	if err != nil {
		return Frame{}, err
	}
	size, err := binary.ReadUvarint(s)
	if err != nil {
		return Frame{}, err
	}
	if size > MaxFrame {
		return Frame{}, fault.New(fault.TooLarge, "a frame of %d bytes is over the limit of %d MiB", size, MaxFrame>>20)
	}
	frame := Frame{FrameKind(kind), make([]byte, size)}
	_, err = io.ReadFull(s, frame.Body)
	return frame, err
}

// JSONFrame makes a frame of one of the kinds that hold JSON.
func JSONFrame[T keys.Mouse | Command | int | Scene | Overview | Signal](kind FrameKind, value T) Frame {
	body, _ := json.Marshal(value) // none of these types can fail
	return Frame{kind, body}
}

// EncodeKey makes a KeyFrame.
func EncodeKey(key keys.Key) Frame {
	body := appendInts(nil, int(key.Code), int(key.ShiftedCode), int(key.BaseCode), int(key.Mod))
	return Frame{KeyFrame, append(body, key.Text...)}
}

// DecodeKey reads a KeyFrame's body.
func DecodeKey(body []byte) (keys.Key, error) {
	r := fields{rest: body}
	key := keys.Key{Code: rune(r.int()), ShiftedCode: rune(r.int()), BaseCode: rune(r.int()), Mod: uv.KeyMod(r.int())}
	key.Text = string(r.rest)
	return key, r.err
}

// Paint is the rows that changed, and where the cursor now is in the area for panes.
type Paint struct {
	Cursor screen.Cursor
	// Motion is set while the focused program wants every move of the mouse.
	Motion bool
	Rows   []Row
}

// Row is one line of a pane, as text, SGR and OSC 8 alone. Pane is an index into Scene.Panes.
type Row struct {
	Pane, Y int
	Text    string
}

// Frame encodes the paint.
func (p Paint) Frame() Frame {
	bit := func(set bool) int {
		if set {
			return 1
		}
		return 0
	}
	body := appendInts(nil, p.Cursor.X, p.Cursor.Y, int(p.Cursor.Shape), bit(p.Cursor.Visible), bit(p.Motion))
	for _, row := range p.Rows {
		body = append(appendInts(body, row.Pane, row.Y, len(row.Text)), row.Text...)
	}
	return Frame{PaintFrame, body}
}

// DecodePaint reads a PaintFrame's body.
func DecodePaint(body []byte) (p Paint, _ error) {
	r := fields{rest: body}
	p.Cursor = screen.Cursor{X: r.int(), Y: r.int(), Shape: screen.CursorShape(r.int()), Visible: r.int() == 1}
	p.Motion = r.int() == 1
	for len(r.rest) > 0 {
		p.Rows = append(p.Rows, Row{Pane: r.int(), Y: r.int(), Text: r.text()})
	}
	return p, r.err
}

func appendInts(dst []byte, values ...int) []byte {
	for _, value := range values {
		dst = binary.AppendUvarint(dst, uint64(uint32(value)))
	}
	return dst
}

// fields reads a binary body. After an error, everything reads as zero.
type fields struct {
	rest []byte
	err  error
}

func (f *fields) int() int {
	value, n := binary.Uvarint(f.rest)
	if n <= 0 {
		f.rest, f.err = nil, io.ErrUnexpectedEOF
		return 0
	}
	f.rest = f.rest[n:]
	return int(uint32(value))
}

func (f *fields) text() (text string) {
	size := f.int()
	if size > len(f.rest) {
		f.rest, f.err = nil, io.ErrUnexpectedEOF
		return ""
	}
	text, f.rest = string(f.rest[:size]), f.rest[size:]
	return text
}
