package register

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/pretty"
)

// Settings that are not refused gain the server once, by one insertion, and mean what they did.
func FuzzAdd(f *testing.F) {
	for _, seed := range []string{
		"", "{}", `{"mcpServers": {"other": {"command": "x"}}}`, "// mine\r\n{\"mcp\": { /* none */ }, \"theme\": \"dark\",}\r\n",
		`{"mcp": {}, "mcp": {"a": 1}}`, "model = \"o3\" # mine\n[mcp_servers.other]\ncommand = 'x'", "mcp_servers = {}\n",
		"[MCP_SERVERS.muster]\n", "[[mcp_servers]]\n", `{"mcp": "{\"muster\": 1}"}`,
	} {
		f.Add([]byte(seed))
	}
	jsonc := func(text []byte, into any) error { return json.Unmarshal(pretty.Spec(text), into) }
	formats := []struct {
		agent, key string
		decode     func([]byte, any) error
	}{{"claude", "mcpServers", jsonc}, {"opencode", "mcp", jsonc}, {"codex", "mcp_servers", toml.Unmarshal}}
	f.Fuzz(func(t *testing.T, before []byte) {
		for _, format := range formats {
			add := agents()[format.agent].add
			after, err := add(before)
			if err != nil {
				continue
			}
			read := func(text []byte) (rest string, registered bool) {
				var settings map[string]any
				_ = format.decode(text, &settings) // what does not parse has no server
				servers, _ := settings[format.key].(map[string]any)
				_, registered = servers["muster"]
				delete(servers, "muster")
				delete(settings, format.key)
				return fmt.Sprint(settings, servers), registered
			}
			was, _ := read(before)
			if now, registered := read(after); !registered || now != was {
				t.Fatalf("%s: %q became %q", format.agent, before, after)
			}
			same := 0
			for same < len(before) && same < len(after) && before[same] == after[same] {
				same++
			}
			if len(bytes.TrimSpace(before)) > 0 && !bytes.HasSuffix(after[same:], before[same:]) {
				t.Fatalf("%s: %q lost text as %q", format.agent, before, after)
			}
			if again, err := add(after); err != nil || !bytes.Equal(again, after) {
				t.Fatalf("%s: a second time, %q became %q (%v)", format.agent, after, again, err)
			}
		}
	})
}
