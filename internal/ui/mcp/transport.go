package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"muster/internal/base/changes"
)

// MaxMessage is the size limit of one message from the client.
const MaxMessage = 4 << 20

// lastAnswers is how long calls may still take once the input has ended.
const lastAnswers = 5 * time.Second

// tolerant is the stdio transport, except that a bad line is refused. The SDK would end the session.
func tolerant(in io.Reader, out io.Writer) sdk.Transport {
	replies := &replyWriter{to: out, owed: map[string]bool{}}
	good, feed := io.Pipe()
	go func() {
		defer feed.Close()
		for lines := bufio.NewReader(in); ; {
			line, ended := readLine(lines)
			replies.expect(line)
			if code, why := inspect(line); code != 0 {
				refuse(replies, line, code, why)
			} else if _, err := feed.Write(append(bytes.TrimSpace(line), '\n')); err != nil {
				return
			}
			if ended != nil {
				replies.settle()
				return
			}
		}
	}()
	return &sdk.IOTransport{Reader: good, Writer: replies}
}

// readLine reads a whole line, but keeps little more than MaxMessage of it.
func readLine(lines *bufio.Reader) (line []byte, _ error) {
	for {
		part, err := lines.ReadSlice('\n')
		if len(line) <= MaxMessage {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// inspect returns a JSON-RPC error, or the code 0.
func inspect(line []byte) (code int, why string) {
	switch {
	case len(line) > MaxMessage:
		return jsonrpc.CodeInvalidRequest, fmt.Sprintf("the message is over the limit of %d MiB", MaxMessage>>20)
	case len(bytes.TrimSpace(line)) == 0:
		return 0, ""
	case !json.Valid(line):
		return jsonrpc.CodeParseError, "the line is not JSON"
	}
	if _, err := jsonrpc.DecodeMessage(line); err != nil {
		return jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message"
	}
	return 0, ""
}

// refuse answers under the line's id if one can be made out, so that its sender does not wait.
func refuse(out io.Writer, line []byte, code int, why string) {
	id := "null"
	if found := gjson.GetBytes(line, "id"); (found.Type == gjson.Number || found.Type == gjson.String) && json.Valid([]byte(found.Raw)) {
		id = found.Raw
	}
	fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`+"\n", id, code, why)
}

// replyWriter writes whole messages, and knows which requests have yet to be answered.
type replyWriter struct {
	mu       sync.Mutex
	to       io.Writer
	owed     map[string]bool // by id
	answered changes.Signal
}

func (w *replyWriter) expect(message []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if id := gjson.GetBytes(message, "id"); id.Type != gjson.Null && gjson.GetBytes(message, "method").Exists() {
		w.owed[id.String()] = true
	}
}

func (w *replyWriter) Write(message []byte) (int, error) {
	defer w.answered.Fire()
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.owed, gjson.GetBytes(message, "id").String())
	return w.to.Write(message)
}

// settle waits for the answers that are owed, which the SDK drops once its input has ended.
func (w *replyWriter) settle() {
	ctx, cancel := context.WithTimeout(context.Background(), lastAnswers)
	defer cancel()
	_ = w.answered.Until(ctx, func() bool { // a longer call has nobody left to wait for it
		w.mu.Lock()
		defer w.mu.Unlock()
		return len(w.owed) == 0
	})
}

func (*replyWriter) Close() error { return nil }
