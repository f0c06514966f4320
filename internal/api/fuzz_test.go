package api

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/internal/base/environ"
	"muster/panes/keys"
)

// script is a connection whose peer has sent everything, and reads everything.
type script struct {
	net.Conn
	sent     io.Reader
	answered bytes.Buffer
}

func (s *script) Read(p []byte) (int, error)    { return s.sent.Read(p) }
func (s *script) Write(p []byte) (int, error)   { return s.answered.Write(p) }
func (*script) Close() error                    { return nil }
func (*script) SetReadDeadline(time.Time) error { return nil }

// FuzzWire takes its bytes as a call, as an attachment's frames, and as an environment.
func FuzzWire(f *testing.F) {
	prompt, _ := AgentPrompt.encode(Caller{Dir: "/repo", Env: environ.Env{"A=\xff"}}, PromptRequest{Name: "a", Text: "Hello\n", Timeout: 1e9})
	start, _ := WorkStart.encode(Caller{Pane: "w1:p1"}, WorkRequest{Text: "Fix it", Options: Options{Permissions: "work", Budget: 1.5}})
	paint := Paint{Motion: true, Rows: []Row{{0, 200, "\x1b[1m한"}, {1, 0, ""}}}.Frame()
	for _, seed := range [][]byte{prompt, start, []byte(`{"version":2,"op":"x"}` + "\n"), paint.Append(EncodeKey(keys.Key{Code: 'é', Text: "é"}).Append(nil))} {
		f.Add(seed)
	}
	router := new(Router)
	Handle(router, AgentPrompt, func(context.Context, Caller, PromptRequest) (AgentResult, error) { return AgentResult{}, nil })
	Handle(router, WorkStart, func(context.Context, Caller, WorkRequest) (Cursor, error) { return Cursor{}, nil })
	f.Fuzz(func(t *testing.T, data []byte) {
		checkCall(t, router, data)
		checkFrames(t, data)
		env := environ.Env(slices.DeleteFunc(strings.Split("A="+string(data), "\x00"), func(entry string) bool { return entry == "" }))
		var got environ.Env
		if sent, _ := json.Marshal(env); json.Unmarshal(sent, &got) != nil || !slices.Equal(got, env) {
			t.Errorf("the environment %q came back as %q", env, got)
		}
	})
}

// checkCall wants a greeting and one answer, whatever was asked.
func checkCall(t *testing.T, router *Router, call []byte) {
	conn := &script{sent: bytes.NewReader(call)}
	router.Serve(t.Context(), conn)
	lines := slices.Collect(bytes.Lines(conn.answered.Bytes()))
	var answer response[json.RawMessage]
	if len(lines) != 2 || json.Unmarshal(lines[1], &answer) != nil || answer.Error != nil && strings.HasPrefix(answer.Error.Message, "a bug") {
		t.Errorf("%q was answered with %q", call, lines)
	}
}

func checkFrames(t *testing.T, data []byte) {
	for stream := newStream(&script{sent: bytes.NewReader(data)}); ; {
		frame, err := stream.ReadFrame()
		if err != nil {
			return
		}
		if again, err := newStream(&script{sent: bytes.NewReader(frame.Append(nil))}).ReadFrame(); err != nil || !reflect.DeepEqual(again, frame) {
			t.Errorf("the frame %q came back as %q, %v", frame, again, err)
		}
		if key, err := DecodeKey(frame.Body); err == nil {
			if again, err := DecodeKey(EncodeKey(key).Body); err != nil || again != key {
				t.Errorf("the key %#v came back as %#v, %v", key, again, err)
			}
		}
		if paint, err := DecodePaint(frame.Body); err == nil {
			if again, err := DecodePaint(paint.Frame().Body); err != nil || !reflect.DeepEqual(again, paint) {
				t.Errorf("the paint %+v came back as %+v, %v", paint, again, err)
			}
		}
	}
}
