// Package environ is a process environment as a value. The server acts for
// many clients, each with its own, so it cannot use the one it was born with.
package environ

import (
	"encoding/json"
	"slices"
	"strings"
)

// Env holds KEY=VALUE entries. The last entry for a key counts.
type Env []string

// Get returns a variable's value, or "".
func (e Env) Get(key string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, key+"="); ok {
			return value
		}
	}
	return ""
}

// With returns a copy in which the entries replace those of the same key.
func (e Env) With(entries ...string) Env {
	merged := slices.Clone(e)
	for _, entry := range entries {
		key, _, _ := strings.Cut(entry, "=")
		merged = slices.DeleteFunc(merged, func(old string) bool { return strings.HasPrefix(old, key+"=") })
		merged = append(merged, entry)
	}
	return merged
}

// Without returns a copy that lacks the named variables.
func (e Env) Without(keys ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return slices.Contains(keys, key)
	})
}

// The variables of a process that muster restrains.
const (
	// RulesVariable names the folder that holds its rules.
	RulesVariable = "MUSTER_RULES"
	// ConfinedVariable is 1 if the kernel enforces them.
	ConfinedVariable = "MUSTER_CONFINED"
)

// Confined reports whether this is the environment of a process that muster confines.
func (e Env) Confined() bool { return e.Get(ConfinedVariable) == "1" }

// MarshalJSON sends bytes, as JSON strings would mangle values that are not UTF-8.
func (e Env) MarshalJSON() ([]byte, error) {
	return json.Marshal([]byte(strings.Join(e, "\x00")))
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (e *Env) UnmarshalJSON(data []byte) error {
	var joined []byte
	if err := json.Unmarshal(data, &joined); err != nil {
		return err
	}
	*e = strings.FieldsFunc(string(joined), func(r rune) bool { return r == 0 })
	return nil
}
