package plan

import (
	"strings"

	"muster/internal/task"
)

var (
	aRemark    = pattern(`\s[*_]?\(((?:[^()]|\([^()]*\))*)\)[.*_]*`)
	dateClause = pattern(`^(?:(planned|found|filed|asked|added|opened|reported|refined|updated|done|fixed|answered|landed|completed?)(?:\s+(?:on\s+)?\d[\d/.T:Z -]*)?[,\s]*)+$`)
	needClause = pattern(`^(?:(?:` + needsWords + `)\b:?\s*(.+)|(?:after|needs):?\s+((?:tasks? |t|#|parts? )\d.*|` + "`.*" + `))$`)
	needSuffix = pattern(`(?:\s+[—–-]+|[;,.—])\s*[_*]*(?:depends (?:up)?on|blocked by)\b:?[_*]*\s*(.+)$|\s+[—–-]+\s*requires\b:?\s*(.+)$`)
	waveClause = pattern(`^wave\s*(\d{1,6})$`)
)

// setTitle takes a title from a heading or an item, less the remarks that give
// its dates, status, wave or prerequisites.
func (e *entry) setTitle(text string) {
	text = aRemark().ReplaceAllStringFunc(plainTitle(text), func(remark string) string {
		if e.readRemark(aRemark().FindStringSubmatch(remark)[1]) {
			return ""
		}
		return remark
	})
	if match := needSuffix().FindStringSubmatch(text); match != nil && match[0] != text {
		e.after, text = append(e.after, match[1]+match[2]), strings.TrimSuffix(text, match[0])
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
		}
	}
	return understood
}
