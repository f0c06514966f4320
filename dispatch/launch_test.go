package dispatch

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"muster/detect"
	"muster/fault"
)

const awkwardPath = `/a "b" {dir}/é&'c`

// stub returns a Launch whose PATH holds an empty program of that kind's name.
func stub(t *testing.T, kind string) Launch {
	bin := t.TempDir()
	must(t, os.WriteFile(filepath.Join(bin, kind), nil, 0o700))
	return Launch{
		Kind: detect.Builtin()[kind], Dir: t.TempDir(), TempDir: t.TempDir(), Env: []string{"PATH=" + bin},
		Muster: "/my bin/muster", Commands: []string{"npm ci && npm test"}, Allow: []string{"make *"},
		Writable: []string{"/data"}, ToolWritable: []string{"/repo/.git/objects"},
	}
}

func command(t *testing.T, l Launch) Command {
	t.Helper()
	c, err := l.Command()
	must(t, err)
	return c
}

func TestOnlyWorkGrantsAnything(t *testing.T) {
	for kind, grants := range map[string][]string{
		"claude": {"dontAsk", "Bash(npm ci)", "Bash(npm test *)", "Bash(make *)", "Bash('/my bin/muster' finish *)", "Edit(//data/**)"},
		"codex":  {"workspace-write", "--add-dir /data", "--add-dir /repo/.git/objects", "network_access=true"},
	} {
		for _, level := range []Permissions{"", Ask, Work, Full} {
			l := stub(t, kind)
			l.Permissions = level
			c := command(t, l)
			all := strings.Join(slices.Concat(c.Argv, c.Env), " ")
			for _, grant := range grants {
				if strings.Contains(all, grant) != (level == Work) {
					t.Errorf("%s at %q: wrong about %q in %s", kind, level, grant, all)
				}
			}
			if strings.Contains(all, "danger") != (level == Full) || strings.Contains(all, "trust_level") {
				t.Errorf("%s at %q: %s", kind, level, all)
			}
		}
	}
}

func TestAwkwardPathsStayText(t *testing.T) {
	l := stub(t, "codex")
	l.Muster, l.TrustedRoot = awkwardPath, awkwardPath
	var config struct {
		Projects map[string]struct {
			TrustLevel string `toml:"trust_level"`
		}
	}
	argv := command(t, l).Argv
	for i, arg := range argv {
		if arg == "-c" {
			must(t, toml.Unmarshal([]byte(argv[i+1]), &config))
		}
	}
	if config.Projects[awkwardPath].TrustLevel != "trusted" {
		t.Errorf("got %+v from %q", config, argv)
	}

	l = stub(t, "claude")
	l.Muster = awkwardPath
	argv = command(t, l).Argv
	if settings := argv[slices.Index(argv, "--settings")+1]; !json.Valid([]byte(settings)) {
		t.Errorf("the settings are not JSON: %s", settings)
	}
}

func TestSessionIsChosenResumedOrLeftToTheUser(t *testing.T) {
	l := stub(t, "claude")
	if c := command(t, l); c.SessionID == "" || !slices.Equal(c.Argv[1:3], []string{"--session-id", c.SessionID}) {
		t.Errorf("a new session: %+v", c)
	}
	l.Args = []string{"--continue"}
	if c := command(t, l); c.SessionID != "" || c.Argv[len(c.Argv)-1] != "--continue" {
		t.Errorf("the user's choice: %+v", c)
	}
	l = stub(t, "codex")
	l.Resume = "abc"
	if c := command(t, l); c.SessionID != "abc" || !slices.Equal(c.Argv[1:3], []string{"resume", "abc"}) {
		t.Errorf("a resumed session: %+v", c)
	}
}

func TestLaunchErrors(t *testing.T) {
	l := stub(t, "pi")
	l.Permissions = "root"
	_, err := l.Command()
	wantCode(t, err, fault.Usage)

	l.Env = []string{"PATH=" + t.TempDir()}
	_, err = l.Command()
	if wantCode(t, err, NotInstalled); !strings.Contains(fault.From(err).Hint, "npm install") {
		t.Errorf("the hint is %q", fault.From(err).Hint)
	}
}
