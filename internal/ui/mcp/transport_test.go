package mcp

import (
	"strings"
	"testing"
)

func TestARequestIsAnsweredThoughTheInputEndsAtOnce(t *testing.T) {
	var out strings.Builder
	in := `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"a","version":"1"}}}`
	if err := Serve(t.Context(), Config{}, strings.NewReader(in), &out); err != nil || !strings.Contains(out.String(), `"serverInfo"`) {
		t.Errorf("the reply is %q, %v", out.String(), err)
	}
}
