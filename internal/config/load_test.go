package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"muster/fault"
	"muster/internal/config"
)

func load(t *testing.T, user, project string, trusted bool) (config.Settings, error) {
	t.Helper()
	root := t.TempDir()
	from := config.Sources{User: filepath.Join(root, "user.toml"), Root: root, Trusted: trusted}
	for path, text := range map[string]string{from.User: user, filepath.Join(root, config.ProjectFile): project} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return config.Load(from)
}

func TestProjectOverlaysUser(t *testing.T) {
	s, err := load(t,
		"parallel = 5\ncheck = 'mine'\nallow = ['a']\n[limits]\nrun = '1d'\n[agents.mine]\ncommand = ['x']\n[seats.reviewer]\nagent = 'mine'",
		"check = 'theirs'\nallow = ['b']\n[limits]\ngrace = 250\n[agents.theirs]\ncommand = ['y']\n[seats.coder]\nagent = 'theirs'", true)
	if err != nil {
		t.Fatal(err)
	}
	if s.Parallel != 5 || s.Check != "theirs" || strings.Join(s.Allow, ",") != "b" || s.Limits.Run.Or(0) != 24*time.Hour || s.Limits.Grace.Or(0) != 250*time.Millisecond {
		t.Errorf("got %d, %q, %q and %+v", s.Parallel, s.Check, s.Allow, s.Limits)
	}
	if got := strings.Join(s.Kinds.Names(), " "); got != "claude codex mine pi theirs" || len(s.Seats) != 2 {
		t.Errorf("the kinds are %s, and the seats %v", got, s.Seats)
	}
}

func TestUntrustedProjectSetsNothingThatRuns(t *testing.T) {
	for _, text := range []string{
		"check = 'x'", "setup = 'x'", "land = 'merge'", "permissions = 'full'", "allow = ['*']", "writable = ['/']", "review = false",
		"[agents.claude]\ncommand = ['x']", "[[gates]]\nname = 'x'\ncommand = 'x'",
		"agent = 'pi'", "parallel = 99", "notify = 'x'", "preset = 'x'", "limits.run = '9d'", "[seats.coder]\nmodel = 'x'", "[presets.x.coder]\nmodel = 'x'",
		"fleet.upkeep = true", "[roles.feature]\ninstances = 8", "providers = {errors = 9}", "questions.probes = true", "budget.daily = 900",
		"check = ''", "permissions = ''", "gates = []", "budget.daily = 0", "CHECK = 'x'", `"\u0063heck" = 'x'`,
	} {
		s, err := load(t, "check = 'mine'", "scrollback = 9\n"+text, false)
		if !fault.Is(err, config.Untrusted) || s.Check != "mine" || s.Scrollback == 9 || s.Kinds["claude"].Command[0] != "claude" {
			t.Errorf("%q gave %v", text, err)
		}
	}
	if s, err := load(t, "", "scrollback = 9", false); err != nil || s.Scrollback != 9 {
		t.Errorf("a harmless key gave %v", err)
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nchek = 'x'":                     `user.toml:2: unknown key "chek"; the nearest is "check"`,
		"[limits]\n\nsilense = '1m'":       `user.toml:3: unknown key "limits.silense"; the nearest is "limits.silence"`,
		"[agents.mine]\ncomand = ['x']":    `the nearest is "agents.mine.command"`,
		"[seats.coder]\nmodell = 'x'":      `the nearest is "seats.coder.model"`,
		"\n\ncheck = go test":              "user.toml:3:",
		"\nparallel = 'three'":             "user.toml:2: parallel: this key does not take",
		"\nparallel = 0":                   "user.toml:2: parallel: 0 is not between 1 and",
		"\nland = 'sometimes'":             "user.toml:2:",
		"\npermissions = 'all'":            "user.toml:2:",
		"\nagent = 'clod'":                 `user.toml:2: agent: "clod" is not one of claude, codex, pi`,
		"[limits]\nrun = 'for ever'":       "user.toml:2:",
		"[limits]\nrun = -5":               "user.toml:2:",
		"\n[agents.mine]\nargs = ['--go']": "user.toml:2: agents.mine.command",
	} {
		_, err := load(t, text, "", true)
		if !fault.Is(err, config.Invalid) || !strings.Contains(err.Error(), want) || fault.From(err).Hint == "" {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const text = "# réglages\r\ncheck = 'make'\r\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{text, "\ufeff" + text, wide} {
		if s, err := load(t, saved, "", true); err != nil || s.Check != "make" {
			t.Errorf("%q gave %q, %v", saved, s.Check, err)
		}
	}
}
