package plan

import (
	"regexp"
	"strings"

	"muster/internal/board/task"
)

var (
	aRemark    = pattern(`\s[*_]?\(((?:[^()]|\([^()]*\))*)\)[.*_]*`)
	dateClause = pattern(`^(?:(planned|found|filed|asked|added|opened|reported|refined|updated|done|fixed|answered|landed|completed?)(?:\s+(?:on\s+)?\d[\d/.T:Z -]*)?[,\s]*)+$`)
	needClause = pattern(`^(?:(?:` + needsWords + `)\b:?\s*(.+)|(?:` + orderWords + `):?\s+((?:tasks? |t|#|parts? )\d.*|` + "`.*|" + numbers(taskNumber) + `))$`)
	// With no punctuation before it, "after 3.8" is more likely a version.
	needNumbers = pattern(`(?:\s+[—–-]+|[;,.—])\s*` + needing(taskNumber) + `|\s+` + needing(`\d{1,3}`))
	needTitle   = pattern(`^(?:` + orderWords + `):?\s+(.+)$`)
	needSuffix  = pattern(`(?:\s+[—–-]+|[;,.—])\s*[_*]*(?:depends (?:up)?on|blocked by)\b:?[_*]*\s*(.+)$|\s+[—–-]+\s*requires\b:?\s*(.+)$`)
	waveClause  = pattern(`^wave\s*(\d{1,6})$`)
)

// numbers matches a list of tasks and nothing else: "1, 2 and T4–T6".
func numbers(number string) string {
	one := reference + `?` + number
	return one + `(?:(?:\s*[,&+]\s*|,? and |` + dash + `)` + one + `)*`
}

// needing matches "depends on 1 and 2" at the end of a text, and captures the list.
func needing(number string) string {
	return `[_*]*(?:` + needsWords + `|` + orderWords + `)[_*:]*\s+(` + numbers(number) + `)[._*]*$`
}

// setTitle takes a title from a heading or an item, less the remarks that give
// its dates, status, wave or prerequisites.
func (e *entry) setTitle(text string) {
	text = aRemark().ReplaceAllStringFunc(plainTitle(text), func(remark string) string {
		if e.readRemark(aRemark().FindStringSubmatch(remark)[1]) {
			return ""
		}
		return remark
	})
	for _, suffix := range []*regexp.Regexp{needSuffix(), needNumbers()} {
		if match := suffix.FindStringSubmatch(text); match != nil && match[0] != text {
			e.after, text = append(e.after, match[1]+match[2]), strings.TrimSuffix(text, match[0])
		}
	}
	e.Title = plainTitle(text)
}

// readRemark reports whether it understood any clause of a remark.
func (e *entry) readRemark(remark string) (understood bool) {
	for clause := range strings.SplitSeq(remark, ";") {
		clause = strings.TrimSpace(clause)
		if match := needSuffix().FindStringSubmatch(clause); match != nil {
			e.after, clause, understood = append(e.after, match[1]+match[2]), strings.TrimSuffix(clause, match[0]), true
		}
		if match := needClause().FindStringSubmatch(clause); match != nil {
			e.after, understood = append(e.after, match[1]+match[2]), true
		} else if match := waveClause().FindStringSubmatch(clause); match != nil {
			e.wave, understood = waveNumber(match[1]), true
		} else if match := dateClause().FindStringSubmatch(clause); match != nil {
			if status, _ := statusOf(match[1]); status == task.Done && e.Status == "" {
				e.Status = status
			}
			understood = true
		} else if match := needTitle().FindStringSubmatch(clause); match != nil {
			e.maybeAfter = append(e.maybeAfter, match[1])
		}
	}
	return understood
}
