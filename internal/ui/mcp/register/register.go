// Package register adds muster's MCP server to agents' project settings. It only
// ever inserts text, so every byte that was there stays, comments included.
package register

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"muster/fault"
)

// Unreadable means that an agent's settings cannot be added to safely.
const Unreadable fault.Code = "agent_settings_invalid"

// Change is what was done for one agent.
type Change struct {
	Agent string `json:"agent"`
	Path  string `json:"path"`
	// Added is false if the file had a muster server already, which is left as it is.
	Added bool `json:"added"`
}

type agent struct {
	// files are where its settings may be; the first is made if none exists.
	files []string
	add   func(settings []byte) ([]byte, error)
}

// codexEntry lists variables because codex gives a server almost none. Agents that muster starts inherit them.
const codexEntry = `[mcp_servers.muster]
command = "muster"
args = ["mcp"]
env_vars = [
  "MUSTER_ENV", "MUSTER_PANE_ID", "MUSTER_SOCKET", "MUSTER_CONFINED", "MUSTER_RULES",
  "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR",
  "CODEX_HOME", "CLAUDE_CONFIG_DIR", "OPENAI_API_KEY", "ANTHROPIC_API_KEY",
]
`

func agents() map[string]agent {
	return map[string]agent{
		"claude":   {[]string{".mcp.json"}, addToJSON("mcpServers", `{"command": "muster", "args": ["mcp"]}`)},
		"codex":    {[]string{".codex/config.toml"}, addToTOML},
		"opencode": {[]string{"opencode.json", "opencode.jsonc"}, addToJSON("mcp", `{"type": "local", "command": ["muster", "mcp"]}`)},
	}
}

// In adds the server for the named agents, or for all. If any file cannot be added to, none is changed.
func In(root string, names []string) ([]Change, error) {
	if len(names) == 0 {
		names = []string{"claude", "codex", "opencode"}
	}
	var changes []Change
	texts := map[string][]byte{}
	for _, name := range names {
		a, known := agents()[name]
		if !known {
			return nil, fault.New(fault.Usage, "unknown agent %q", name).WithHint("use claude, codex or opencode")
		}
		path, before, err := a.read(root)
		if err == nil {
			text, _ := bytes.CutPrefix(before, []byte("\uFEFF"))
			text, err = a.add(text)
			if bytes.HasPrefix(before, []byte("\uFEFF")) {
				text = append([]byte("\uFEFF"), text...)
			}
			texts[path] = text
		}
		if err != nil {
			return nil, fault.New(Unreadable, "cannot add to %s: %w", path, err).WithHint("nothing was changed; mend the file, or name only the other agents")
		}
		changes = append(changes, Change{name, path, !bytes.Equal(before, texts[path])})
	}
	for _, change := range changes {
		if change.Added {
			if err := write(change.Path, texts[change.Path]); err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

func (a agent) read(root string) (path string, text []byte, err error) {
	for _, file := range slices.Backward(a.files) {
		path = filepath.Join(root, file)
		if text, err = os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
			return path, text, err
		}
	}
	return path, nil, nil
}

// write keeps the file's mode, and a link to it.
func write(path string, text []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(path, text, 0o644)
}

// insert puts text at an offset, with the file's own line ends.
func insert(settings []byte, at int, text string) []byte {
	added := []byte(text)
	if bytes.Contains(settings, []byte("\r\n")) {
		added = bytes.ReplaceAll(added, []byte("\n"), []byte("\r\n"))
	}
	return slices.Concat(settings[:at], added, settings[at:])
}

func addToJSON(key, entry string) func([]byte) ([]byte, error) {
	return func(settings []byte) ([]byte, error) {
		if len(bytes.TrimSpace(settings)) == 0 {
			settings = []byte("{}\n")
		}
		// Comments and trailing commas become spaces, so offsets hold for the original.
		plain := pretty.Spec(settings)
		if err := json.Unmarshal(plain, new(map[string]json.RawMessage)); err != nil {
			return nil, err
		}
		var servers gjson.Result
		for name, value := range gjson.ParseBytes(plain).ForEach {
			if name.Str == key {
				servers = value // of a key that is given twice, the agents take the last
			}
		}
		switch {
		case servers.IsObject() && servers.Get("muster").Exists():
			return settings, nil
		case servers.IsObject():
			return addMember(settings, plain, servers.Index, "    ", `"muster": `+entry), nil
		case servers.Exists() || !gjson.ParseBytes(plain).IsObject():
			return nil, fmt.Errorf("%q is not an object", key)
		}
		return addMember(settings, plain, bytes.IndexByte(plain, '{'), "  ", fmt.Sprintf("%q: {\n    \"muster\": %s\n  }", key, entry)), nil
	}
}

// addMember makes a member the first of the object that opens at an offset.
func addMember(settings, plain []byte, brace int, indent, member string) []byte {
	end := ","
	if bytes.TrimSpace(plain[brace+1:])[0] == '}' {
		end = "\n" + indent[2:]
	}
	return insert(settings, brace+1, "\n"+indent+member+end)
}

func addToTOML(settings []byte) ([]byte, error) {
	var parsed map[string]any // a struct would match keys in any case, which codex does not
	err := toml.Unmarshal(settings, &parsed)
	if servers, _ := parsed["mcp_servers"].(map[string]any); err != nil || servers["muster"] != nil {
		return settings, err
	}
	gap := "\n"
	if len(settings) == 0 {
		gap = ""
	} else if !bytes.HasSuffix(settings, []byte("\n")) {
		gap = "\n\n"
	}
	if _, isList := parsed["mcp_servers"].([]any); isList {
		return nil, errors.New(`"mcp_servers" is a list, and not a table`)
	}
	// An inline mcp_servers cannot be extended by a table, which shows here.
	settings = insert(settings, len(settings), gap+codexEntry)
	return settings, toml.Unmarshal(settings, new(map[string]any))
}
