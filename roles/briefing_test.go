package roles

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func briefed(t *testing.T, role Role, limits Limits) string {
	t.Helper()
	text, err := Briefing{
		Role: role.Name, Instructions: role.Instructions, Advises: role.Advises, NeedsVerdict: role.Name == Reviewer,
		Muster: "/bin/muster", Check: "make test", Limits: limits,
	}.Text()
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestOnlyARoleThatChangesCodeIsToldToCommit(t *testing.T) {
	for name, role := range builtin() {
		text := briefed(t, role, Confined)
		changes := !role.Advises && name != Reviewer && !strings.HasPrefix(name, "probe-")
		for _, words := range []string{"Commit what belongs", "Commit unsigned", "what you commit"} {
			if strings.Contains(text, words) != changes {
				t.Errorf("%s changes code: %v, and is told %q: %v", name, changes, words, !changes)
			}
		}
		if regexp.MustCompile(`--(summary|note|denied) "`).MatchString(text) {
			t.Errorf("%s is shown double quotes, in which backticks run", name)
		}
	}
}

func TestABriefingDescribesOnlyTheLimitsInForce(t *testing.T) {
	for limits, want := range map[Limits][3]bool{Unlimited: {}, Confined: {true, true, false}, Listed: {true, false, true}} {
		text := briefed(t, builtin()[Coder], limits)
		for i, words := range []string{"--denied", "Run any command", "CLI's own rules"} {
			if strings.Contains(text, words) != want[i] {
				t.Errorf("under limits %d, %q is there: %v", limits, words, !want[i])
			}
		}
	}
}

func TestAPromptOpensWithTheRequestAndStaysOneShortLine(t *testing.T) {
	for asked, want := range map[string]string{
		"":                             "Read your briefing",
		"Fix it.\r\n\n\tNow\x1b":       "Fix it. Now — Read",
		"It prints:\n```\npanic\n```":  "It prints: … — Read",
		strings.Repeat("word ", 999):   "word word",
		"a" + strings.Repeat("語", 999): "a語語",
	} {
		got := Prompt("/w/r1.md", 1, asked, func(string) bool { return true })
		if !strings.HasPrefix(got, want) || !strings.Contains(got, "/w/r1.md") || len(got) > 300 || strings.Contains(got, "\n") || !utf8.ValidString(got) {
			t.Errorf("%.20q gives %q", asked, got)
		}
	}
}

func TestAPromptGivesUpTheRequestsWordsToFit(t *testing.T) {
	for room, want := range map[int]string{100: "word word word word word word … — Read your", 10: "Read your briefing in /w/r1.md and carry it out."} {
		got := Prompt("/w/r1.md", 1, strings.Repeat("word ", 99), func(prompt string) bool { return len(prompt) <= room })
		if !strings.HasPrefix(got, want) {
			t.Errorf("with room for %d: %q", room, got)
		}
	}
}
