package config

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLastGoodSettingsOutlastABadEditButNotTheirTrust(t *testing.T) {
	var cache LastGood
	from := Sources{User: filepath.Join(t.TempDir(), "config.toml")}
	trusted, stranger := from, Sources{User: from.User + ".other"}
	trusted.Trusted = true
	load := func(from Sources, text string, good bool) {
		t.Helper()
		if err := os.WriteFile(from.User, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := cache.Load(from); (err == nil) != good {
			t.Fatalf("%q: %v", text, err)
		}
	}
	want := func(when string, from Sources, parallel int) {
		t.Helper()
		if got, found := cache.Get(from); got.Parallel != parallel || found != (parallel > 0) {
			t.Errorf("%s: parallel is %d (found: %t), not %d", when, got.Parallel, found, parallel)
		}
	}
	want("before any load", from, 0)
	load(from, "parallel = 2", true)
	load(from, "parallax = 3", false)
	want("after a bad edit", from, 2)
	want("once trust is given", trusted, 2)
	want("for another user's file", stranger, 0)
	load(trusted, "parallel = 3", true)
	want("after a good edit", trusted, 3)
	want("once trust is taken back", from, 0)
}
