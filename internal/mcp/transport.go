package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// MaxMessage is the size limit of one message from the client.
const MaxMessage = 4 << 20

// tolerant is the stdio transport, except that a bad line is refused. The SDK would end the session.
func tolerant(in io.Reader, out io.Writer) sdk.Transport {
	replies := &lockedWriter{to: out}
	good, feed := io.Pipe()
	go func() {
		defer feed.Close()
		for lines := bufio.NewReader(in); ; {
			line, ended := readLine(lines)
			if code, why := inspect(line); code != 0 {
				refuse(replies, line, code, why)
			} else if _, err := feed.Write(append(bytes.TrimSpace(line), '\n')); err != nil {
				return
			}
			if ended != nil {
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

type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}

func (*lockedWriter) Close() error { return nil }
