package plan

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"muster/internal/board/task"
)

// pattern compiles a case-insensitive expression on first use.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + expression) })
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// fold reduces a name to its lower-case words, for comparing.
func fold(name string) string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFKC.String(name)), func(r rune) bool { return !isWordRune(r) && r != '+' && r != '#' })
	if len(words) == 0 {
		return strings.TrimSpace(name)
	}
	return strings.Join(words, " ")
}

// plainTitle drops emphasis and the pictures around a title. Code spans stay as written.
func plainTitle(text string) string {
	spans := strings.Split(text, "`")
	for i := 0; i < len(spans); i += 2 {
		if strings.ContainsAny(spans[i], "*~") {
			spans[i] = emphasis().ReplaceAllString(spans[i], "$1$2")
		}
	}
	return strings.TrimFunc(strings.Join(spans, "`"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || isPicture(r) || strings.ContainsRune(":;,—–\u200d", r)
	})
}

func isPicture(r rune) bool {
	return unicode.Is(unicode.So, r) && (0x2300 <= r && r < 0x2c00 || r >= 0x1f000)
}

var emphasis = pattern(`(^|[^/])\*\*([^/]|$)|~~`)

// statusOf reads a word that trackers use for a column. Work that is under way
// elsewhere is task.Active.
func statusOf(text string) (task.Status, bool) {
	switch fold(text) {
	case "planned", "open", "todo", "to do", "backlog", "pending", "ready", "next", "up next", "now", "new", "not started", "blocked", "proposed":
		return task.Planned, true
	case "active", "in progress", "doing", "wip", "started", "testing", "review", "in review":
		return task.Active, true
	case "done", "fixed", "answered", "complete", "completed", "closed", "finished", "shipped", "landed", "resolved", "merged":
		return task.Done, true
	case "icebox", "draft", "drafts", "deferred", "someday", "later", "on hold", "parked":
		return task.Icebox, true
	case "cancelled", "canceled", "won t do", "wont do", "won t fix", "wontfix", "dropped", "rejected", "abandoned", "skipped":
		return task.Cancelled, true
	}
	return "", false
}

// sectionStatus reads a heading such as "Done" or "Open (3)". Of the words for
// work under way, only the plainest count: "Testing" is as likely a topic.
func sectionStatus(heading string) (task.Status, bool) {
	name := fold(withoutRemarks(heading))
	if name == "testing" || name == "review" || name == "new" {
		return "", false
	}
	return statusOf(name)
}

func isStatusSection(heading string) bool {
	_, ok := sectionStatus(heading)
	return ok
}

// mark is a checkbox, or a picture that stands for one, and the text after it.
type mark struct {
	found  bool
	status task.Status // empty if open
	text   string
}

var markPattern = pattern(`^(?:\[( *| *[x✓✔] *|[-~/>])\]\*?(?:\s+|$)|([✅☑✔✓☒⬜☐🔲◻□⏳🚧🔄❌])\s*)`)

func markOf(text string) mark {
	m := mark{text: text}
	if match := markPattern().FindStringSubmatch(text); match != nil {
		m.found, m.text = true, text[len(match[0]):]
		if strings.ContainsAny(match[1]+match[2], "xX✅☑✔✓☒") {
			m.status = task.Done
		}
	}
	if m.status == "" && strings.HasSuffix(m.text, "✅") {
		m.status = task.Done
	} else if m.status == "" && strings.HasPrefix(m.text, "~~") && strings.HasSuffix(m.text, "~~") {
		m.status = task.Cancelled
	}
	return m
}

// withoutRemarks drops what is in parentheses, outside code spans.
func withoutRemarks(text string) string {
	var kept strings.Builder
	depth, inCode := 0, false
	for _, r := range text {
		switch {
		case r == '(' && !inCode:
			depth++
		case r == ')' && !inCode && depth > 0:
			depth--
		case depth == 0:
			inCode = inCode != (r == '`')
			kept.WriteRune(r)
		}
	}
	return strings.TrimSpace(kept.String())
}

// codeSpans returns the text of each code span.
func codeSpans(text string) []string {
	var spans []string
	for _, match := range codeSpan().FindAllStringSubmatch(text, -1) {
		spans = append(spans, strings.TrimSpace(match[1]+match[2]))
	}
	return spans
}

var codeSpan = pattern("``(.+?)``|`([^`]+)`")

const (
	// taskNumber is as in "4", "4b" and "2.10".
	taskNumber = `\d+(?:\.\d+)*[a-z]?`
	needsWords = `depends (?:up)?on|dependent on|blocked by|requires|deps|prerequisites?|prereqs?`
	// orderWords also have everyday senses, as in "after 30 seconds", so what follows them must be plainly tasks.
	orderWords = `(?:comes |runs )?after|needs|waits (?:for|on)`
)

// numberKey is the same for "003a" and "3A".
func numberKey(number string) string {
	key := strings.TrimLeft(strings.ToLower(number), "0")
	if key == "" || key[0] < '0' || key[0] > '9' {
		return "0" + key
	}
	return key
}
