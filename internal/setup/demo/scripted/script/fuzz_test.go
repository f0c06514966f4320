package script

import (
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
)

// FuzzScript takes its text as a briefing, as a prompt, as a file with conflicts, and as a step's argument.
func FuzzScript(f *testing.F) {
	for _, text := range []string{
		"# Add a flag\nRun `/my\\ bin/muster finish --status done`", "[[sleep 2s]] [[say Rested]]", "#1 isn't `it` \\n",
		"```script role=coder turn=1\r\nwrite a.txt A\\nb\r\nedit a.txt A => B\r\ncommit Say it\r\nerror auth 2\r\nfinish done Said\r\nexit 3\r\n```",
		"> ```script\n> propose {}\n> reject No\n> ```", "a\n<<<<<<< ours\nb\n||||||| base\nc\n=======\nd\n>>>>>>> theirs\n",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if path := BriefingPath(text); !strings.Contains(text, path) {
			t.Errorf("%q does not name %q", text, path)
		}
		if steps, _ := FromPrompt(text); len(steps) > len(text) {
			t.Errorf("%q has %d steps", text, len(steps))
		}
		for _, role := range []string{"coder", "director", fixer} {
			if steps, err := FromBriefing(text, role, 1); !strings.Contains(text, "```script") && (err != nil || len(steps) == 0) {
				t.Errorf("with no script, a %s does %v, %v", role, steps, err)
			}
		}
		if kept := keepBoth(text); keepBoth(kept) != kept || !strings.Contains(text, "<<<<<<< ") && kept != text {
			t.Errorf("%q is resolved as %q", text, kept)
		}

		line, _, _ := strings.Cut(text, "\n")
		line = strings.TrimSpace(line)
		escaped := strings.NewReplacer(`\`, `\\`, "\n", `\n`).Replace(text)
		steps, err := parse("write a.txt "+escaped+".\ncommit "+line, "muster")
		if err != nil || len(steps) != 3 || steps[0].Text != text+".\n" {
			t.Fatalf("writing and committing %q is %+v, %v", text, steps, err)
		}
		if words, err := shellquote.Split(steps[2].Text); err != nil || !slices.Equal(words, []string{"git", "commit", "-m", line}) {
			t.Errorf("committing %q runs %q, %v", line, words, err)
		}
	})
}
