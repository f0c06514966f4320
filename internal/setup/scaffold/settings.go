package scaffold

import (
	"fmt"
	"strings"

	"muster/internal/config"
)

// Settings are those that a new settings file starts with.
type Settings struct {
	Agent string      `json:"agent,omitempty"`
	Check string      `json:"check"`
	Setup string      `json:"setup"`
	Allow []string    `json:"allow,omitempty"`
	Land  config.Land `json:"land,omitempty"`
}

// file shows each unset key as a comment, with an example.
func (s Settings) file() []byte {
	var text strings.Builder
	text.WriteString("# muster's settings for this project. `muster config` prints all that are in force.\n")
	key := func(name, value, example, comment string) {
		line := name + " = " + config.Quote(value)
		if value == "" {
			line = "# " + name + " = " + config.Quote(example)
		}
		fmt.Fprintf(&text, "\n# %s\n%s\n", comment, line)
	}
	key("agent", s.Agent, "claude", "claude, codex or pi. The default is the first on PATH.")
	key("check", s.Check, "make test", "Must pass before a change lands. With none, nothing lands by itself.")
	key("setup", s.Setup, "npm ci", "Runs in each new worktree.")
	key("land", string(s.Land), "merge", "What happens to finished work: ask (it waits for you), merge or pr.")
	text.WriteString("\n# Commands that agents may propose as checks, and that claude may run where muster cannot confine it.\n")
	if len(s.Allow) == 0 {
		text.WriteString("# allow = [\"make *\"]\n")
		return []byte(text.String())
	}
	quoted := make([]string, len(s.Allow))
	for i, pattern := range s.Allow {
		quoted[i] = config.Quote(pattern)
	}
	return fmt.Appendf(nil, "%sallow = [%s]\n", text.String(), strings.Join(quoted, ", "))
}
