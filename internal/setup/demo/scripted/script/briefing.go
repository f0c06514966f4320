package script

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"unicode"
)

const (
	reviewer = "reviewer"
	fixer    = "fixer"

	briefDir = ".muster/brief/"
)

// BriefingPath returns the path of the briefing that a prompt names, or "".
// It is the last, as the user's words come first and may name an attachment.
func BriefingPath(prompt string) string {
	if !strings.Contains(prompt, briefDir) {
		return ""
	}
	all := regexp.MustCompile(regexp.QuoteMeta(briefDir)+`\S+?\.md\b`).FindAllStringIndex(prompt, -1)
	if all == nil {
		return ""
	}
	at := all[len(all)-1]
	// An absolute path may hold spaces, so the file system says where it starts.
	for start := strings.LastIndexByte(prompt[:at[0]], '\n') + 1; start < at[0]; start++ {
		if prompt[start] != '/' {
			continue
		}
		if _, err := os.Stat(prompt[start:at[1]]); err == nil {
			return prompt[start:at[1]]
		}
	}
	return prompt[strings.LastIndexAny(prompt[:at[0]], " \n`'\"(")+1 : at[1]]
}

// FromBriefing returns what a role does on the given delivery of a briefing, counted from 1.
func FromBriefing(briefing, role string, turn int) ([]Step, error) {
	body, found, err := choose(briefing, role, turn)
	if err != nil {
		return nil, err
	}
	if !found {
		body = fallback(briefing, role, turn)
	}
	muster := "muster"
	if match := regexp.MustCompile("('/[^'\n]+'|\"/[^\"\n]+\"|/(?:\\\\.|[^\\s`])+) finish ").FindStringSubmatch(briefing); match != nil {
		muster = match[1]
	}
	return parse(body, muster)
}

func fallback(briefing, role string, turn int) string {
	title, first := title(briefing), ""
	if strings.Contains(briefing, "Then rewrite `check.sh`") {
		first = "write check.sh test -f .muster/config.toml\n"
	}
	switch role {
	case "director", "triage":
		quoted, _ := json.Marshal("Do this: " + title) // a string always can be
		return `propose {"tasks": [{"title": ` + string(quoted) + `}]}`
	case "plan":
		if !strings.Contains(briefing, "] Build the core") {
			return `propose {"tasks": [{"key": "a", "title": "Build the core"}, {"title": "Build on the core", "after": ["a"]}], "note": "Planned the core"}`
		}
		fallthrough
	case "qa", "steward", "telemetry":
		return "finish nothing Found nothing to propose"
	case reviewer:
		return "approve"
	case fixer:
		return "resolve\ncommit Keep both sides of each conflict\nfinish done Kept both sides of each conflict"
	}
	// The turn is in the text so that a correction has something to commit.
	return first + fmt.Sprintf("write %s %s (turn %d)\ncommit %[2]s\nfinish done Wrote %[1]s", fileName(title), title, turn)
}

func title(briefing string) string {
	for line := range strings.Lines(briefing) {
		if heading, ok := strings.CutPrefix(line, "# "); ok {
			return strings.TrimSpace(heading)
		}
	}
	return "Task"
}

// fileName turns "Add a --version flag" into "add-a-version-flag.txt".
func fileName(title string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	if len(words) == 0 {
		return "task.txt"
	}
	return fmt.Sprintf("%.60s.txt", strings.Join(words, "-"))
}
