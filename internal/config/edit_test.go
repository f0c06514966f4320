package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/fault"
	"muster/roles"
)

func userFile(t *testing.T, text string) Sources {
	t.Helper()
	from := Sources{User: filepath.Join(t.TempDir(), "config.toml")}
	if err := os.WriteFile(from.User, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return from
}

func TestSetChangesOnlyItsKey(t *testing.T) {
	for _, c := range []struct{ name, before, key, value, after, got string }{
		{"comments", "# top\ncheck = \"a # b\"  # why\n", "check", "make test", "# top\ncheck = \"make test\"  # why\n", "make test"},
		{"text that looks like TOML", "", "check", "true", "check = \"true\"\n", "true"},
		{"quotes", "", "check", `sh -c "x"`, "check = 'sh -c \"x\"'\n", `sh -c "x"`},
		{"a list over lines", "allow = [\n  \"a\", # one\n] # end\nparallel = 2", "allow", `["b", "c"]`, "allow = [\"b\", \"c\"] # end\nparallel = 2\n", "[b c]"},
		{"one item", "", "allow", "make *", "allow = [\"make *\"]\n", "[make *]"},
		{"above tables", "# file\n\n# limits\n[limits]\nchecks = 1\n", "parallel", "4", "# file\n\nparallel = 4\n\n# limits\n[limits]\nchecks = 1\n", "4"},
		{"in its table", "[fleet] # f\n\n[limits]\n", "fleet.upkeep", "true", "[fleet] # f\nupkeep = true\n\n[limits]\n", "true"},
		{"beside dotted keys", "fleet.upkeep = true\r\n", "fleet.quiet_hours", "22:00-07:00", "fleet.upkeep = true\r\nfleet.quiet_hours = \"22:00-07:00\"\r\n", "22:00-07:00"},
		{"a new table", "\ufeffparallel = 2\n", "roles.feature.instances", "3", "parallel = 2\n\n[roles.feature]\ninstances = 3\n", "3"},
		{"one tier of three", "", "seats.coder.low.agent", "pi", "[seats.coder.low]\nagent = \"pi\"\n", "pi"},
		{"mending a bad value", "parallel = 0\n", "parallel", "1", "parallel = 1\n", "1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			from := userFile(t, c.before)
			if err := Set(from, c.key, c.value); err != nil {
				t.Fatal(err)
			}
			if after, _ := os.ReadFile(from.User); string(after) != c.after {
				t.Errorf("the file is %q, want %q", after, c.after)
			}
			settings, _ := Load(from)
			if got, err := settings.Get(c.key); err != nil || fmt.Sprint(got) != c.got {
				t.Errorf("Get gives %v, %v", got, err)
			}
		})
	}
}

func TestSetRefusesWhatWouldNotLoad(t *testing.T) {
	const before = "parallel = 2 # mine\n"
	for _, c := range [][3]string{
		{"parallax", "3", `the nearest is "parallel"`},
		{"parallel", "0", "not between 1 and"},
		{"parallel", "3\ncheck = \"x\"", "does not take"},
		{"land", "sometimes", "not one of ask"},
		{"roles.feature.instances", "9", "not between 1 and 8"},
		{"roles.plan.instances", "2", "only feature and bugfix"},
		{"fleet.quiet_hours", "night", "22:00-07:00"},
		{"parallel", "many", "type string; it takes a whole number"},
		{"seats.reviewer.agent", "codx", `"codx" is not one of`},
		{"seats.reviwer.agent", "codex", "no such seat"},
		{"presets.cheap.coder.low.agent", "codx", `"codx" is not one of`},
		{"budget.roles.qaa", "3", `no role "qaa"`},
		{"roles.qaa.enabled", "true", `no role "qaa"`},
		{"a..b", "1", "not a key"},
	} {
		from := userFile(t, before)
		if err := Set(from, c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s = %s: %v", c[0], c[1], err)
		}
		if after, _ := os.ReadFile(from.User); string(after) != before {
			t.Errorf("%s = %s left %q", c[0], c[1], after)
		}
	}
}

func TestUnsetRemovesOnlyItsLines(t *testing.T) {
	from := userFile(t, "# top\nallow = [\n  'a',\n] # why\nparallel = 2\n[roles.qa]\nenabled = true\n[limits]\nchecks = 1")
	for _, key := range []string{"allow", "roles.qa", "limits.checks"} {
		if err := Unset(from, key); err != nil {
			t.Fatal(err)
		}
	}
	if after, _ := os.ReadFile(from.User); string(after) != "# top\nparallel = 2\n[limits]\n" || Unset(from, "allow") == nil {
		t.Errorf("the file is %q, or a key that is not there was unset", after)
	}
}

func TestOnlyWhatTheUserTypedNeedsNoTrust(t *testing.T) {
	from := userFile(t, "")
	from.Root, from.Typed = t.TempDir(), filepath.Join(t.TempDir(), "typed")
	if err := errors.Join(Set(from, "check", "true"), Set(from, "land", "merge")); err != nil {
		t.Fatal(err)
	}
	if s, err := Load(from); err != nil || s.Check != "true" {
		t.Fatalf("what was typed gives %q, %v", s.Check, err)
	}
	typed, _ := os.ReadFile(from.File())
	for _, pulled := range []string{"setup = 'theirs'", "SETUP = 'theirs'", "CHECK = 'theirs'"} {
		if err := errors.Join(os.WriteFile(from.File(), append(typed, pulled...), 0o600), Set(from, "notify", "mine")); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(from); !fault.Is(err, Untrusted) {
			t.Errorf("with %s: %v", pulled, err)
		}
	}
}

func TestDefaultsThatFollowFromOthersAreInForce(t *testing.T) {
	settings, _ := Load(userFile(t, "land = 'merge'"))
	catalog, _ := roles.Load(t.TempDir())
	for key, want := range map[string]string{"review": "true", "roles.feature.instances": "1", "roles.qa.enabled": "false"} {
		if got, err := settings.InForce(catalog.Fleet()).Get(key); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s is %v, %v", key, got, err)
		}
	}
}
