package register

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"muster/fault"
	"muster/internal/testkit"
)

func rootWith(t *testing.T, file, text string) (root, path string) {
	root = t.TempDir()
	path = filepath.Join(root, file)
	if err := testkit.WriteFile(path, text); err != nil {
		t.Fatal(err)
	}
	return root, path
}

func TestOnlyInserts(t *testing.T) {
	for _, c := range []struct{ agent, file, before, entry string }{
		{"claude", ".mcp.json", "", "mcpServers.muster.command"},
		{"claude", ".mcp.json", `{"mcpServers":{}}`, "mcpServers.muster.command"},
		{"claude", ".mcp.json", "\uFEFF {\r\n\t\"z\": 1.50,\r\n\t\"mcpServers\": {\"a\": {\"mcpServers\": 1}}\r\n}\r\n", "mcpServers.muster.command"},
		{"opencode", "opencode.json", `{"$schema": "x"}`, "mcp.muster.command"},
		{"opencode", "opencode.jsonc", "// {\n{ /* \"mcp\": { */\n  \"mcp\": { // none\n  },\n}", "mcp.muster.command"},
		{"codex", ".codex/config.toml", "# mine\nmodel = 'm'\n[mcp_servers.a]\ncommand = 'a'", ""},
		{"codex", ".codex/config.toml", "\uFEFFmodel = 'm'\r\n", ""},
	} {
		root, path := rootWith(t, c.file, c.before)
		for _, wantAdded := range []bool{true, false} {
			if changes, err := In(root, []string{c.agent}); err != nil || changes[0] != (Change{c.agent, path, wantAdded}) {
				t.Fatalf("%q: %+v, %v", c.before, changes, err)
			}
		}
		read, _ := os.ReadFile(path)
		after, same := string(read), 0
		for same < len(c.before) && c.before[same] == after[same] {
			same++
		}
		if !strings.HasSuffix(after, c.before[same:]) || strings.Contains(c.before, "\r") && strings.Count(after, "\r") != strings.Count(after, "\n") {
			t.Errorf("%q became %q", c.before, after)
		}
		if plain := pretty.Spec([]byte(strings.TrimPrefix(after, "\uFEFF"))); c.entry != "" && (!gjson.ValidBytes(plain) || !gjson.GetBytes(plain, c.entry).Exists()) {
			t.Errorf("no %s in %s", c.entry, after)
		}
	}
}

func TestABadFileChangesNothing(t *testing.T) {
	for _, c := range [][2]string{
		{"opencode.json", `{"mcp": `}, {"opencode.json", `{"mcp": []}`}, {"opencode.json", `null`},
		{".codex/config.toml", "model ="}, {".codex/config.toml", "mcp_servers = {a = {command = 'a'}}"},
	} {
		root, path := rootWith(t, c[0], c[1])
		_, err := In(root, nil)
		after, _ := os.ReadFile(path)
		if left, _ := os.ReadDir(root); !fault.Is(err, Unreadable) || string(after) != c[1] || len(left) != 1 {
			t.Errorf("%q: %v, leaving %q and %v", c[1], err, after, left)
		}
	}
}

func TestKeepsALinkAndItsMode(t *testing.T) {
	root, target := rootWith(t, "shared.json", "{}")
	if os.Chmod(target, 0o600) != nil || os.Symlink(target, root+"/.mcp.json") != nil {
		t.Fatal("cannot make the link")
	}
	if _, err := In(root, []string{"claude"}); err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Stat(target); info.Mode() != 0o600 || info.Size() == 2 {
		t.Errorf("the target has mode %v and %d bytes", info.Mode(), info.Size())
	}
}
