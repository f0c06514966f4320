package plan

import (
	"slices"
	"strings"

	"muster/internal/board/task"
)

// checkList gathers a task's commands and picks those that judge its result.
type checkList struct {
	found       []command
	currentStep string
	awaiting    awaited
}

// awaited is a value that the next code block gives.
type awaited uint8

const (
	awaitNothing awaited = iota
	awaitCommand
	awaitOutput
)

type command struct {
	task.Check
	acceptance bool   // it is in an acceptance section
	step       string // the step that it is in
	unlabelled bool   // it is a code block with no "Run:" before it
}

var (
	commandLine = pattern("^(?:run\\s+)?`([^`]+)`[.:,]?\\s*(?:(?:→|->|=>|[—–-]+)\\s*(?:expect(?:ed|s)?:?\\s*)?(.*)|" +
		`(\(?(?:should|must|pass|succeed|exit|print|output|return|show|report|fail|find|is (?:clean|green)).*))?$`)
	programName  = pattern(`(?-i)^(?:[A-Z_]+=\S*\s+)*(?:! )?(?:[a-z][\w.+-]*\s+[^\s=:(]|\.{0,2}/?[\w.-]+/[\w./-]+\s|\./|(?:make|pytest|true|false|tox|tsc)$)`)
	manualLead   = pattern(`^[*_(\[]*manual(?:ly)?\b`)
	manualRemark = pattern(`\bmanual(?:ly)?\b`)
	versionStep  = pattern(`^git (?:add|commit|push|checkout|switch|merge|rebase|stash|tag)\b`)
	verifyStep   = pattern(`\b(?:verif|confirm|check|tests?\b|validat|lint|build)`)
	failure      = pattern(`^\W*(?:\w+ ){0,3}(?:fail|red\b|error\b|compil\w+ (?:error|fail))`)
	noFailure    = pattern(`\b(?:no|0|zero|without|pass\w*)\b`)
	promptSymbol = pattern(`(?m)^\$ `)
)

func (c *checkList) step(text string) { c.currentStep, c.awaiting = text, awaitNothing }

func (c *checkList) add(check task.Check, acceptance bool) {
	c.found, c.awaiting = append(c.found, command{Check: check, acceptance: acceptance, step: c.currentStep}), awaitNothing
}

// run reads the value of "Run:". Only a code span or a line that looks like a command is one.
func (c *checkList) run(text string, acceptance bool) {
	spans := codeSpans(text)
	switch match := commandLine().FindStringSubmatch(text); {
	case text == "":
		c.add(task.Check{}, acceptance)
		c.awaiting = awaitCommand
	case manualLead().MatchString(text):
		c.manual(text)
	case len(spans) > 0 && manualRemark().MatchString(codeSpan().ReplaceAllString(text, "")):
		c.add(task.Check{Run: spans[0], Manual: true}, true)
	case match != nil && !strings.Contains(match[2], "`"):
		c.add(task.Check{Run: match[1], Expect: match[2] + match[3]}, acceptance)
	case len(spans) > 0:
		commands := slices.DeleteFunc(spans[1:], func(span string) bool { return !programName().MatchString(span) })
		c.add(task.Check{Run: strings.Join(append(spans[:1], commands...), " && ")}, acceptance)
	case programName().MatchString(text) && !strings.HasPrefix(text, "the ") || !strings.Contains(text, " "):
		c.add(task.Check{Run: text}, acceptance)
	default:
		// Prose for a command is a placeholder, which goes to a reviewer.
		c.add(task.Check{Run: "<command> # " + text}, acceptance)
	}
}

func (c *checkList) expect(text string) {
	if len(c.found) == 0 || c.found[len(c.found)-1].step != c.currentStep {
		return
	}
	if last := &c.found[len(c.found)-1]; last.Expect == "" {
		if last.Expect = text; text == "" {
			c.awaiting = awaitOutput
		}
		last.Manual = last.Manual || manualLead().MatchString(text)
	} else if last.Manual {
		last.Expect += ": " + text
	}
}

func (c *checkList) manual(text string) { c.add(task.Check{Expect: text, Manual: true}, true) }

// criterion takes an acceptance criterion if it is a command or a manual check.
func (c *checkList) criterion(text string) bool {
	if manualLead().MatchString(text) {
		c.manual(text)
		return true
	}
	match := commandLine().FindStringSubmatch(text)
	if match == nil || !programName().MatchString(match[1]) {
		return false
	}
	c.add(task.Check{Run: match[1], Expect: match[2] + match[3]}, true)
	return true
}

func (c *checkList) code(l line, acceptance bool) {
	script := promptSymbol().ReplaceAllString(l.text, "")
	if strings.Contains(script, "\n") {
		script = "set -e\n" + script // Or only the last line would count.
	}
	isShell := l.language == "sh" || l.language == "bash" || l.language == "shell" || l.language == "zsh"
	switch {
	case c.awaiting == awaitOutput:
		c.found[len(c.found)-1].Expect = l.text
	case c.awaiting == awaitCommand:
		c.found[len(c.found)-1].Run = script
	case isShell && (acceptance || c.currentStep != ""):
		c.add(task.Check{Run: script}, acceptance)
		c.found[len(c.found)-1].unlabelled = true
	}
	c.awaiting = awaitNothing
}

// final returns the checks of the acceptance section. With no commands there, it
// adds those of the steps that hold once the task is finished.
func (c *checkList) final() []task.Check {
	stated := slices.ContainsFunc(c.found, func(found command) bool { return found.acceptance && found.Run != "" })
	var checks []task.Check
	place := map[string]int{}
	for _, found := range c.found {
		if found.Run == "" && !found.Manual || !found.acceptance && (stated || !found.lasts()) {
			continue
		}
		if i, again := place[found.Run]; again && !found.acceptance {
			checks[i] = found.Check
			continue
		}
		place[found.Run], checks = len(checks), append(checks, found.Check)
	}
	return checks
}

// lasts tells a step's check from an action, and from the test-first run that is meant to fail.
func (c command) lasts() bool {
	switch {
	case versionStep().MatchString(strings.TrimPrefix(c.Run, "set -e\n")):
		return false
	case c.step == "":
		return true
	case c.Expect == "":
		return !c.unlabelled && verifyStep().MatchString(c.step) && !strings.Contains(strings.ToLower(c.step), "fail")
	}
	return !failure().MatchString(c.Expect) || strings.Contains(c.Expect, "until") || noFailure().MatchString(failure().FindString(c.Expect))
}
