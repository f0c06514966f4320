package plan

import (
	"strings"
)

type fieldKind uint8

const (
	unknownField fieldKind = iota
	waveField
	afterField
	blocksField
	filesField
	acceptanceField
	runField
	expectField
	manualField
	inScopeField
	outOfScopeField
	stepsField
	statusField
	priorityField
	roleField
	tierField
)

func kindOf(label string) fieldKind {
	if manualSection().MatchString(label) {
		return manualField
	}
	switch fold(withoutRemarks(label)) {
	case "wave":
		return waveField
	case "blocked by", "blockedby", "depends on", "dependson", "depends", "dependencies", "dependency", "deps", "prerequisites", "prerequisite", "requires",
		"after", "comes after", "runs after", "needs", "depends upon", "dependent on", "prereqs", "prereq", "waits for", "waits on":
		return afterField
	case "blocks", "unblocks":
		return blocksField
	case "files", "file", "files touched", "files changed", "files to modify", "files to change", "files to create", "affected files", "touches":
		return filesField
	case "acceptance", "acceptance criteria", "acceptance checks", "acceptance tests", "success criteria", "done when", "definition of done",
		"verify", "verification", "validation", "automated verification":
		return acceptanceField
	case "run", "command":
		return runField
	case "expected", "expect", "expected output", "expected result":
		return expectField
	case "manual", "manually", "manual check", "manual test", "manual verification":
		return manualField
	case "in scope", "scope":
		return inScopeField
	case "out of scope", "non goals":
		return outOfScopeField
	case "steps", "subtasks":
		return stepsField
	case "status":
		return statusField
	case "priority":
		return priorityField
	case "role":
		return roleField
	case "tier":
		return tierField
	}
	return unknownField
}

type field struct {
	kind  fieldKind
	value string
}

var (
	firstLabel    = pattern(`^[*_]{0,2}(\pL[\pL ()_-]{0,40}?)(?:[*_]{0,2} ?:(?:[*_]{1,2}(?:\s|$)|\*\*)?|[*_]{2}$)\s*`)
	laterLabel    = pattern(`\*\*(\pL[\pL -]{0,30})(?::\*\*|\*\*:)|\s(expected|expect):`)
	holdNote      = pattern(`^[*_]*(refused|needs[ -]replan|needs[ -]review)\b[\s(]*(?:\d[\d/.-]*[^:*]{0,40})?\)?[*_]*:[*_]*\s*(.*)`)
	stepLine      = pattern(`^[*_]*(?:step\s*\d|task\s*\d+\.\d)`)
	manualSection = pattern(`^\W*(?:acceptance|verif)[\pL ]*\(manual`)
	firstInt      = pattern(`^\W*(?:wave\s*|w)?(\d{1,6})\b`)
)

// fieldsOf reads the fields on a line that starts with a label:
// "**Wave:** 2 | **Blocks:** T5". A bold label counts even if it is not known,
// as it ends the field before it.
func fieldsOf(text string) []field {
	if !strings.Contains(text, ":") && !strings.HasPrefix(text, "**") {
		return nil
	}
	match := firstLabel().FindStringSubmatch(text)
	if match == nil || kindOf(match[1]) == unknownField && !strings.HasPrefix(text, "**") {
		return nil
	}
	text = text[len(match[0]):]
	fields, from := []field{{kind: kindOf(match[1])}}, 0
	ticks, counted := 0, 0
	for _, at := range laterLabel().FindAllStringIndex(text, -1) {
		if ticks, counted = ticks+strings.Count(text[counted:at[0]], "`"), at[0]; ticks%2 == 0 {
			fields[len(fields)-1].value = strings.Trim(text[from:at[0]], " |·•,;")
			fields, from = append(fields, field{kind: kindOf(text[at[0]:at[1]])}), at[1]
		}
	}
	fields[len(fields)-1].value = strings.TrimSpace(text[from:])
	return fields
}
