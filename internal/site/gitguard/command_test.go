package gitguard

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestParseFindsTheVerbAndTheRepository(t *testing.T) {
	for line, want := range map[string][3]string{
		"stash pop":                            {"stash", "/here", ""},
		"-C sub -C ../b -c a.b=commit status":  {"status", "/here/b", ""},
		"--no-pager --git-dir x -C /abs push":  {"push", "/abs", "/abs/x"},
		"--git-dir=/g --work-tree /w checkout": {"checkout", "/here", "/g"},
		"--version":                            {"", "/here", ""},
		"-C":                                   {"", "/here", ""},
	} {
		if c := parse(strings.Fields(line), "/here", ""); [3]string{c.verb, c.dir, c.gitDir} != want {
			t.Errorf("%s: got %+v", line, c)
		}
	}
}

func TestWhatAnAgentIsRefused(t *testing.T) {
	for line, want := range map[string][2]bool{ // in its own worktree, and in another
		"push":              {true, true},
		"push --help":       {false, false},
		"worktree add ../x": {true, true},
		"worktree list":     {false, false},
		"reflog expire":     {true, true},
		"reflog":            {false, false},
		"branch -M main":    {true, true},
		"reset --hard":      {false, true},
		"log -p":            {false, false},
	} {
		if c := parse(strings.Fields(line), "/", ""); [2]bool{c.refusal(true) != "", c.refusal(false) != ""} != want {
			t.Errorf("%s: %q and %q", line, c.refusal(true), c.refusal(false))
		}
	}
}

func TestSettingsReadBackThroughGit(t *testing.T) {
	want := settings{
		{"command", "alias.x", "!f() { echo \"a\\b\" # c;\n}; f "}, {"command", `url.https://a.b/"c\.insteadof`, ""}, {"command", "core.x", "\ty"},
	}
	file := t.TempDir() + "/config"
	if err := os.WriteFile(file, []byte(want.text()), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("git", "config", "--file", file, "-z", "--list", "--show-scope").Output()
	if got := readSettings(strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v)", got, err)
	}
}
