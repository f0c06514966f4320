package plan

import (
	"cmp"
	"strings"

	"muster/internal/board/task"
)

// body reads the fields in a task's text. The text itself stays whole, as the description.
type body struct {
	*draft
	e      *entry
	nested bool // the task is a list item, so any item in it is a step
	checks checkList

	open       fieldKind // the field whose list is being read
	openDepth  int       // items deeper than this belong to it
	heading    bool      // a heading opened it, so prose does not close it
	contrasts  bool      // it has said "Before:", so "After:" is the other half and no order
	plainItems bool      // its list has items without a checkbox
}

func (d *draft) readBody(e *entry, doc *document, from, to int, nested bool) {
	b := &body{draft: d, e: e, nested: nested}
	for i := from; i < to; {
		l, next := doc.lines[i], i+1
		switch l.kind {
		case heading:
			if b.open, b.openDepth, b.heading = kindOf(l.text), 0, true; b.isContrast(l.text) {
				b.open = unknownField
			}
			if stepLine().MatchString(markOf(l.text).text) {
				b.step(markOf(l.text))
			}
		case code:
			b.checks.code(l, b.open == acceptanceField)
		case prose, item:
			l.text, next = doc.paragraph(i)
			b.line(l)
		}
		i = next
	}
	e.Checks = append(e.Checks, b.checks.final()...)
	e.Files = distinct(e.Files)
}

func (b *body) line(l line) {
	m := markOf(l.text)
	fields := fieldsOf(m.text)
	if b.isContrast(m.text) {
		fields = []field{{}}
	}
	if match := needSentence().FindStringSubmatch(m.text); match != nil && len(fields) == 0 && !m.found && (l.kind == prose || match[0] == m.text) {
		if b.e.after = append(b.e.after, match[1]); match[0] == m.text {
			return
		}
	}
	inList := l.depth > b.openDepth && b.open != unknownField
	switch note := holdNote().FindStringSubmatch(l.text); {
	case note != nil:
		b.e.Hold, b.e.HoldReason = task.Hold(strings.ReplaceAll(fold(note[1]), " ", "-")), note[2]
	case stepLine().MatchString(m.text) && (!inList || b.open != afterField && b.open != blocksField):
		b.open = unknownField
		b.step(m)
	case len(fields) > 0 && (fields[0].kind != unknownField || !inList && !m.found):
		if m.found && b.open != acceptanceField && (fields[0].kind == acceptanceField || fields[0].kind == runField) {
			b.step(m)
		}
		for _, f := range fields {
			b.field(f, l)
		}
	// Steps often follow a field's list with nothing in between.
	case inList && m.found && b.open != stepsField && b.open != manualField && (b.open != acceptanceField || b.plainItems):
		b.open = unknownField
		b.step(m)
	case inList && b.open != stepsField:
		b.plainItems = b.plainItems || !m.found
		b.value(b.open, m.text)
	case l.kind == item && (m.found || b.nested || inList):
		b.step(m)
	case !b.heading:
		b.open = unknownField
	case b.open == acceptanceField, b.open == afterField && startsWithKey().MatchString(l.text):
		b.value(b.open, l.text)
	}
}

var (
	needSentence  = pattern(`(?:^|[.;]\s+)` + needing(taskNumber))
	beforeOrAfter = pattern(`^[*_]*(?:(before)|after)[*_]*(?::|$)`)
)

// isContrast reports whether a line is the "After:" of a "Before:".
func (b *body) isContrast(text string) bool {
	match := beforeOrAfter().FindStringSubmatch(text)
	if match != nil && match[1] != "" {
		b.contrasts = true
		return false
	}
	return match != nil && b.contrasts
}

func (b *body) step(m mark) {
	if text := plainTitle(m.text); text != "" {
		b.e.Steps = append(b.e.Steps, task.Step{Text: text, Done: m.status == task.Done})
		b.checks.step(text)
	}
}

func (b *body) field(f field, l line) {
	switch f.kind {
	case runField:
		b.plainItems = b.plainItems || l.kind == item && !markOf(l.text).found
		b.checks.run(f.value, b.open == acceptanceField)
		return
	case expectField:
		b.checks.expect(f.value)
		return
	case filesField, manualField:
		if b.open != unknownField && l.depth > b.openDepth && f.value != "" {
			b.value(f.kind, f.value)
			return
		}
	case afterField:
		b.e.sayAfter = true
	case blocksField:
		b.e.sayBlocks = true
	}
	b.open, b.openDepth, b.heading, b.plainItems = f.kind, l.depth, false, false
	if f.value != "" {
		b.value(f.kind, f.value)
		b.open = unknownField
	}
}

func (b *body) value(kind fieldKind, text string) {
	e := b.e
	switch kind {
	case waveField:
		if match := firstInt().FindStringSubmatch(text); match != nil {
			e.wave = waveNumber(match[1])
		} else if !nothing().MatchString(text) {
			b.warnf("%s: wave %q is not a number", e.where, text)
		}
	case afterField:
		e.after = append(e.after, text)
	case blocksField:
		e.blocks = append(e.blocks, text)
	case filesField:
		e.Files = append(e.Files, filesIn(text)...)
	case acceptanceField:
		if !b.checks.criterion(text) {
			e.Criteria = append(e.Criteria, criterionNumber().ReplaceAllString(text, ""))
		}
	case manualField:
		b.checks.manual(text)
	case inScopeField:
		e.InScope = append(e.InScope, text)
	case outOfScopeField:
		e.OutOfScope = append(e.OutOfScope, text)
	case statusField:
		status, _ := sectionStatus(strings.TrimRight(withoutRemarks(text), "0123456789-/. "))
		e.Status = cmp.Or(status, e.Status)
	case priorityField:
		b.setPriority(e, plainTitle(withoutRemarks(text)))
	// Prose under these labels is not the name of one of the project's roles or tiers.
	case roleField:
		if name := strings.Trim(text, "`"); task.ValidID(name) {
			e.Role = strings.ToLower(name)
		}
	case tierField:
		if name := fold(text); name == "low" || name == "medium" || name == "high" {
			e.Tier = name
		}
	}
}

// setPriority takes a bare number as trackers mean it: 1 is the most urgent.
func (d *draft) setPriority(e *entry, text string) {
	if len(text) == 1 && text >= "0" && text <= "9" {
		text = "p" + min(text, "3")
	}
	var err error
	if e.Priority, err = task.ParsePriority(text); err != nil {
		d.warnf("%s: %v", e.where, err)
	}
}

var criterionNumber = pattern(`^#\d+\s+`)
