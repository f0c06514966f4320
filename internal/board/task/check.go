package task

import (
	"regexp"
	"strings"
	"sync"
)

// Check is one acceptance check: a command, and what its author expects of it.
type Check struct {
	Run    string `json:"run,omitempty"`
	Expect string `json:"expect,omitempty"`
	Manual bool   `json:"manual,omitempty"`
}

// CheckKind says who judges a check.
type CheckKind string

// The kinds of check.
const (
	CheckExit        CheckKind = "exit"        // run it; exit status 0 passes
	CheckExpectation CheckKind = "expectation" // run it; a reviewer compares the output with Expect
	CheckPlaceholder CheckKind = "placeholder" // it cannot be run as written; a reviewer gets it
	CheckManual      CheckKind = "manual"      // a person's gate
)

var (
	// A shell's "<in >out" has a space before the '>', and "<<EOF" a second '<'.
	placeholder = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^|[^<])<\pL([\pL\pN _./:|-]*[\pL\pN])?>`)
	})
	// Angle brackets in a quoted search pattern are markup to look for.
	searchPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:[ef]?grep|rg)(?:\s+-\S+)*\s+(?:'[^']*'|"[^"]*")`)
	})
	plainPass = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:(?:it|all|the|tests?|checks?|build|should|must|still)\s+)*` +
			`(?:pass(?:es|ed|ing)?|succeeds?|success(?:ful)?|ok|green|exits?(?: with)?(?: code| status)?:? (?:0|zero))$`)
	})
)

// Kind classifies the check. Only a missing expectation or a plain "passes" is
// left to the exit status: "no matches" is a success that exits 1.
func (c Check) Kind() CheckKind {
	expect := strings.Trim(c.Expect, " \t\n.!*`✅")
	switch {
	case c.Manual || strings.TrimSpace(c.Run) == "":
		return CheckManual
	case placeholder().MatchString(searchPattern().ReplaceAllString(c.Run, "")):
		return CheckPlaceholder
	case expect == "" || plainPass().MatchString(expect):
		return CheckExit
	}
	return CheckExpectation
}
