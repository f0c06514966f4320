package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"muster/fault"
)

// leaves flattens a file into the value of each full key, or gives nil if it is not TOML.
func leaves(text []byte) map[string]string {
	var root map[string]any
	if toml.Unmarshal(text, &root) != nil {
		return nil
	}
	found := map[string]string{}
	var walk func(key []string, table map[string]any)
	walk = func(key []string, table map[string]any) {
		for name, value := range table {
			if inner, ok := value.(map[string]any); ok {
				walk(append(slices.Clone(key), name), inner)
			} else {
				found[joinKey(append(slices.Clone(key), name))] = fmt.Sprint(value)
			}
		}
	}
	walk(nil, root)
	return found
}

// Any file loads or is refused with a hint. An edit that would be saved reads back, and changes no other key.
func FuzzEdit(f *testing.F) {
	const file = "# top\ncheck = \"a # b\" # why\nallow = [\n  'a', # one\n]\nfleet.upkeep = true\n\n[limits] # l\nrun = '2h'\n\n[[gates]]\nname = 'qa'\n"
	for _, key := range []string{"check", "allow", "base", "limits.start", "fleet.quiet_hours", "roles.feature.tier", `agents."my agent".command`, "gates.name"} {
		f.Add(file, key, `sh -c "x"`)
		f.Add(strings.ReplaceAll(file, "\n", "\r\n"), key, "90s")
	}
	f.Add("[[agents.pi.rules]]\nstate = 'idle'\n", "agents.pi.rules.state", "working")
	f.Add("[[limits]]\nrun = '1h'\n", "limits.run", "2h")
	f.Add("[[roles.qa]]\ntier = 'low'\n", "roles.qa.tier", "high")
	f.Add("[[seats.coder]]\nagent = 'pi'\n", "seats.coder.agent", "codex")
	f.Add("limits = {run = '1h'}\nsetup = \"\"\"\nmake # all\n\"\"\"", "setup", "two\nlines")
	f.Fuzz(func(t *testing.T, text, dotted, value string) {
		before, from := []byte(text), Sources{User: "config.toml"}
		if _, err := from.loadWith(before); err != nil && (!fault.Is(err, Invalid) || fault.From(err).Hint == "") {
			t.Fatal(err)
		}
		key, err := parseKey(dotted)
		was := leaves(before)
		if err != nil || was == nil || !utf8.ValidString(value) {
			return
		}
		name := joinKey(key)
		keepsTheRest := func(after []byte) {
			now := leaves(after)
			for _, side := range []map[string]string{was, now} {
				for other := range side {
					if now[other] != was[other] && !strings.HasPrefix(other+".", name+".") {
						t.Fatalf("%s changed with %s:\n%s", other, name, after)
					}
				}
			}
		}
		loads := func(text []byte) bool { _, err := from.loadWith(text); return err == nil }
		if after := remove(before, key); loads(after) {
			keepsTheRest(after)
		}
		if after := assign(before, key, Quote(value)); loads(after) {
			if keepsTheRest(after); leaves(after)[name] != value {
				t.Fatalf("%s does not read back as %q:\n%s", name, value, after)
			}
		}
	})
}
