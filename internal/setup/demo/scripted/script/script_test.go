package script

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func texts(steps []Step) []string {
	var all []string
	for _, step := range steps {
		all = append(all, strings.TrimSpace(step.Path+" "+step.Text))
	}
	return all
}

func TestTheMostSpecificBlockWins(t *testing.T) {
	const briefing = "```script\nsay any\n```\n```script turn=2\nsay second\n```\n" +
		"> ```script role=planner\n> say planner\n> ```\n```script role=reviewer turn=2\r\nsay again\r\n```\n"
	for _, tc := range []struct {
		role string
		turn int
		want string
	}{
		{"coder", 1, "any"},
		{"coder", 2, "second"},
		{"planner", 2, "planner"},
		{"reviewer", 2, "again"},
		{"reviewer", 1, "muster finish --status done --summary 'The scripted verdict is approve' --verdict approve"},
	} {
		steps, err := FromBriefing(briefing, tc.role, tc.turn)
		if got := texts(steps); err != nil || !slices.Equal(got, []string{tc.want}) {
			t.Errorf("%s, turn %d: got %q, %v; want %q", tc.role, tc.turn, got, err, tc.want)
		}
	}
}

func TestFinishesAsTheBriefingSays(t *testing.T) {
	for _, muster := range []string{"/opt/muster", "'/my apps/muster'", `/my\ apps/muster`} {
		steps, err := FromBriefing("# Don't $PANIC\n\nRun `"+muster+" finish --status done`.", "coder", 1)
		want := []string{
			"don-t-panic.txt Don't $PANIC (turn 1)", "git add -A", `git commit -m 'Don'"'"'t $PANIC'`,
			muster + " finish --status done --summary 'Wrote don-t-panic.txt'",
		}
		if got := texts(steps); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestStepsInAPrompt(t *testing.T) {
	for prompt, want := range map[string][]string{
		"[tag] ```script\nsay one\n``` [tag]":    {"one"},
		"[[say one]] [[wiki link]] [[sh ls -l]]": {"one", "ls -l"},
		"hello":                                  nil,
	} {
		if steps, err := FromPrompt(prompt); err != nil || !slices.Equal(texts(steps), want) {
			t.Errorf("%q: got %q, %v", prompt, texts(steps), err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for prompt, want := range map[string]string{
		"```script\njump\n```":     `unknown step "jump"`,
		"```script turn=x\n```":    `"turn=x"`,
		"[[edit a.txt old new]]":   "OLD => NEW",
		"[[error meteor]]":         "rate_limit",
		"[[sleep until tomorrow]]": "until tomorrow",
	} {
		if _, err := FromPrompt(prompt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", prompt, err, want)
		}
	}
}

func TestBriefingPath(t *testing.T) {
	spaced := filepath.Join(t.TempDir(), "my work/.muster/brief/r1.md")
	if err := os.MkdirAll(spaced, 0o777); err != nil {
		t.Fatal(err)
	}
	for prompt, want := range map[string]string{
		"Read and/or obey " + spaced + ". [tag]":  spaced,
		"Read `/gone/.muster/brief/r1.md` now":    "/gone/.muster/brief/r1.md",
		"Read /etc/notes.md":                      "",
		"See .muster/brief/a.md — Read " + spaced: spaced,
	} {
		if got := BriefingPath(prompt); got != want {
			t.Errorf("%q: got %q", prompt, got)
		}
	}
}

func TestKeepBoth(t *testing.T) {
	const conflict = "Title\n=======\n<<<<<<< HEAD\nours\n||||||| base\nold\n=======\ntheirs\n>>>>>>> main\nend\n"
	if got, want := keepBoth(conflict), "Title\n=======\nours\ntheirs\nend\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
