package mcp

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A line either is one that the SDK can read, or gets one line of JSON that refuses it.
func FuzzLine(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read","arguments":{}}}`,
		`{"jsonrpc":"2.0","id":"a","method":`, `[{"jsonrpc":"2.0","id":1,"method":"ping"}]`, `{"id":1e,"method":"ping"}`, " \r",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		line, _, _ := bytes.Cut(input, []byte("\n"))
		code, why := inspect(line)
		if code == 0 {
			if _, err := jsonrpc.DecodeMessage(bytes.TrimSpace(line)); err != nil && len(bytes.TrimSpace(line)) > 0 {
				t.Fatalf("%q was let through: %v", line, err)
			}
			return
		}
		var out bytes.Buffer
		var refusal struct{ Error struct{ Code int } }
		refuse(&out, line, code, why)
		if err := json.Unmarshal(out.Bytes(), &refusal); err != nil || refusal.Error.Code != code || bytes.Count(out.Bytes(), []byte("\n")) != 1 {
			t.Fatalf("%q was refused with %q (%v)", line, &out, err)
		}
	})
}
