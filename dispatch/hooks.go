package dispatch

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"muster/detect"
)

//go:embed pi-extension.js
var piExtension string

// hookSeconds bounds a hook, so that a stuck server cannot hold up an agent. It
// is the most that codex allows for Interrupt.
const hookSeconds = 3

// hookArgs returns the arguments that make the CLI call `muster hook`.
func (l Launch) hookArgs() ([]string, error) {
	if l.Muster == "" {
		return nil, nil
	}
	command := shellquote.Join(l.Muster, "hook")
	events := slices.Sorted(maps.Keys(l.Kind.Hooks.Events))
	if l.ToolHooks {
		events = append(events, slices.DeleteFunc(slices.Clone(l.Kind.Hooks.Tools), func(event string) bool { return slices.Contains(events, event) })...)
	}
	switch l.Kind.Hooks.Style {
	case detect.ClaudeHooks:
		return claudeHooks(command, events), nil
	case detect.CodexHooks:
		return codexHooks(command, events), nil
	case detect.PiHooks:
		return l.piHooks()
	}
	return nil, nil
}

// claudeHooks passes the settings inline, where the agent cannot edit them.
func claudeHooks(command string, events []string) []string {
	entries := make([]string, len(events))
	for i, event := range events {
		entries[i] = fmt.Sprintf(`%s:[{"hooks":[{"type":"command","command":%s,"timeout":%d}]}]`, encode(event), encode(command), hookSeconds)
	}
	return []string{"--settings", `{"hooks":{` + strings.Join(entries, ",") + `}}`}
}

// codexHooks vouches for each hook by the hash that codex would save had the user
// reviewed it: that of its normal form, as JSON with sorted keys. Any other hook
// still needs its review.
func codexHooks(command string, events []string) []string {
	var args, trusted []string
	wordStart := regexp.MustCompile(`\B[A-Z]`)
	for _, event := range events {
		args = append(args, "-c", fmt.Sprintf(`hooks.%s=[{hooks=[{type="command",command=%s,timeout=%d}]}]`, event, encode(command), hookSeconds))
		label := strings.ToLower(wordStart.ReplaceAllString(event, "_$0"))
		normal := fmt.Sprintf(`{"event_name":%s,"hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]}`, encode(label), encode(command), hookSeconds)
		trusted = append(trusted, fmt.Sprintf(`"/<session-flags>/config.toml:%s:0:0"={trusted_hash="sha256:%x"}`, label, sha256.Sum256([]byte(normal))))
	}
	return append(args, "-c", "hooks.state={"+strings.Join(trusted, ",")+"}")
}

func (l Launch) piHooks() ([]string, error) {
	if l.TempDir == "" {
		return nil, fmt.Errorf("agent %s needs a temporary directory for its extension", l.Kind.Name)
	}
	if err := os.MkdirAll(l.TempDir, 0o700); err != nil {
		return nil, err
	}
	trustedDir := ""
	if l.TrustedRoot != "" {
		var err error
		if trustedDir, err = filepath.EvalSymlinks(l.Dir); err != nil {
			return nil, err
		}
	}
	file := filepath.Join(l.TempDir, "muster.js")
	source := fmt.Sprintf("const muster = %s, trustedDir = %s, timeout = %d, toolHooks = %t;\n%s",
		encode(l.Muster), encode(trustedDir), hookSeconds*1000, l.ToolHooks && len(l.Kind.Hooks.Tools) > 0, piExtension)
	return []string{"-e", file}, os.WriteFile(file, []byte(source), 0o600)
}
