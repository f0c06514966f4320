package detect

import (
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"muster/fault"
)

func overlay(t *testing.T, settings string) (Kinds, error) {
	t.Helper()
	var user map[string]Kind
	if err := toml.Unmarshal([]byte(settings), &user); err != nil {
		t.Fatal(err)
	}
	return Builtin().Overlay(user)
}

func TestBuiltinKindsAreValid(t *testing.T) {
	for name, kind := range Builtin() {
		if err := kind.validate(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOverlay(t *testing.T) {
	kinds, err := overlay(t, `
mine.command = ["my-agent"]
claude.composer.prompt = ">"
claude.effort = []
work = { like = "claude", command = ["claude-at-work"] }`)
	if err != nil {
		t.Fatal(err)
	}
	claude, original := kinds["claude"], Builtin()["claude"]
	if claude.Composer.Prompt != ">" || claude.Composer.Top != original.Composer.Top || len(claude.Effort) != 0 {
		t.Errorf("claude is %+v", claude)
	}
	if original.Composer.Prompt == ">" || len(original.Effort) == 0 {
		t.Error("the built-in kind changed")
	}
	if work := kinds["work"]; work.Name != "work" || work.Command[0] != "claude-at-work" || !slices.Equal(work.Rules, original.Rules) {
		t.Errorf("work is %+v", work)
	}
	_, err = kinds.Get("nosuch")
	if !fault.Is(err, UnknownKind) || !strings.Contains(err.Error(), "claude, codex, mine, pi, work") {
		t.Errorf("got %v", err)
	}
}

func TestOverlayNamesTheBadKey(t *testing.T) {
	for settings, key := range map[string]string{
		`x.model = ["-m"]`:        "agents.x.command:",
		`x.like = "y"`:            "agents.x.like:",
		`pi.hooks.style = "y"`:    "agents.pi.hooks.style:",
		`pi.hooks.events.E = "y"`: "agents.pi.hooks.events.E:",
		`pi.composer.top = "("`:   "agents.pi.composer.top:",
		`x = { command = ["x"], composer = { top = "-" } }`:  "agents.x.composer:",
		`pi.rules = [{ status = "done", match = "x" }]`:      "agents.pi.rules[0].status:",
		`pi.rules = [{ status = "working", match = "[" }]`:   "agents.pi.rules[0].match:",
		`pi.rules = [{ status = "working", region = "up" }]`: "agents.pi.rules[0].region:",
	} {
		if _, err := overlay(t, settings); !fault.Is(err, InvalidKind) || !strings.HasPrefix(err.Error(), key) {
			t.Errorf("%s: got %v, want %s", settings, err, key)
		}
	}
}

func TestRecognise(t *testing.T) {
	kinds, err := overlay(t, `mine.command = ["tool", "chat"]`)
	if err != nil {
		t.Fatal(err)
	}
	for argv, want := range map[string]string{
		"claude --resume x": "claude",
		"/lib/node_modules/@anthropic-ai/claude-code/bin/claude.exe": "claude",
		"/home/u/.local/share/claude/versions/2.1.358":               "claude",
		"node /usr/local/bin/codex":                                  "codex",
		"node --no-warnings /lib/@openai/codex/bin/codex.js":         "codex",
		"node /lib/@mariozechner/pi-coding-agent/dist/cli.js":        "pi",
		"pi":                      "pi",
		"/opt/tool --fast chat":   "mine",
		"tool build":              "",
		"vim claude":              "",
		"bash -c claude":          "",
		"node /home/pi/server.js": "",
		"":                        "",
	} {
		if kind, ok := kinds.Recognise(strings.Fields(argv)); kind.Name != want || ok != (want != "") {
			t.Errorf("%q: got %q, want %q", argv, kind.Name, want)
		}
	}
}
