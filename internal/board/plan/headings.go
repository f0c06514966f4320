package plan

import (
	"cmp"
	"strings"

	"muster/internal/board/task"
)

// numbering is how a heading numbers a task.
type numbering struct {
	label, key, title string
	firm              bool // punctuation follows the number, unlike in "Task 1 notes"
}

const afterNumber = `\b\]?\**(\s*[:.)—–|-]+\**|\s*$)?\s*(.*)$`

var (
	taskHeadingPattern = pattern(`^[\PL]*?(task[\s#-]*(?:t|[a-z]\.?)?|t-?)(` + taskNumber + `)` + afterNumber)
	stepHeadingPattern = pattern(`^[^\pL\pN]*((?:step|phase|stage|milestone|part)\s*|)(` + taskNumber + `)` + afterNumber)
	taskPrefix         = pattern(`^(?:task[\s#-]*t?|t-?)`)
	waveHeading        = pattern(`^[\PL]*wave\s*(\d{1,6})\b`)
	phaseHeading       = pattern(`^[\PL]*(?:(?:phase|wave|stage|step)\s*(?:\d|(?:[a-z]|[ivx]+)\s*[:.—–-])|\d+[.)]\s)`)
)

// taskHeading reads "Task 4b: Title" and "T004 Title".
func taskHeading(text string) (numbering, bool) {
	match := taskHeadingPattern().FindStringSubmatch(text)
	if match == nil {
		return numbering{}, false
	}
	label := match[1] + match[2]
	return numbering{label, labelKey(label), match[4], match[3] != "" || match[4] == ""}, true
}

// labelKey is the same for "Task 4", "T004" and "4".
func labelKey(label string) string {
	bare := strings.ToLower(taskPrefix().ReplaceAllString(strings.TrimLeft(label, "#"), ""))
	if bare != "" && '0' <= bare[0] && bare[0] <= '9' {
		return numberKey(bare)
	}
	return bare
}

// numberedHeading reads "Step 2: Title" and "2. Title", for plans with no other sign of their tasks.
func numberedHeading(text string) (numbering, bool) {
	match := stepHeadingPattern().FindStringSubmatch(text)
	if match == nil || match[1] == "" && !strings.HasPrefix(match[3], ".") && !strings.HasPrefix(match[3], ")") {
		return numbering{}, false
	}
	return numbering{cmp.Or(match[1], "Task ") + match[2], numberKey(match[2]), match[4], true}, true
}

// span is an entry's lines: its heading, and its text up to end.
type span struct {
	*entry
	start, end int
}

// readHeadings reads a plan whose tasks are numbered headings, at any level.
func (d *draft) readHeadings(doc *document, number func(string) (numbering, bool)) bool {
	var spans []span
	var above outline
	phases, seen := map[int]int{}, map[string]bool{}
	boldOnly := !doc.hasHeading(number)
	for i, l := range doc.lines {
		above.enter(i, l)
		if l.kind != heading && (!boldOnly || !isBoldLine(l)) {
			continue
		}
		m := markOf(l.text)
		n, ok := number(m.text)
		if !ok || seen[n.key] && !n.firm {
			continue
		}
		if len(spans) > 0 && i < spans[len(spans)-1].end {
			outer := &spans[len(spans)-1]
			if l.level > doc.lines[outer.start].level && outer.holds(n) {
				continue
			}
			outer.end = i
		}
		seen[n.key] = true
		e := &entry{key: n.key, where: doc.where(i)}
		e.ID, e.Status = n.label, m.status
		e.setTitle(n.title)
		e.Title = cmp.Or(e.Title, n.label)
		parents := above
		parents[l.level] = 0
		e.place(doc, parents, phases)
		spans = append(spans, span{e, i, doc.sectionEnd(i)})
	}
	if len(spans) == 0 || len(spans) == 1 && doc.lines[spans[0].start].level == 1 && doc.hasNumberedItems() {
		return false
	}
	d.inOrder, d.numbered = true, true
	d.addSections(doc, spans)
	d.readWaveTable(doc)
	return true
}

// holds reports whether a heading inside the entry's section is a part of it:
// "Task 2.1" in "Task 2", or "Step 1" in "Phase 2".
func (e *entry) holds(n numbering) bool {
	_, isTask := taskHeading(n.label)
	return n.key == e.key || strings.HasPrefix(n.key, e.key+".") || !isTask
}

// place notes the wave, phase and status that the headings above give.
func (e *entry) place(doc *document, above outline, phases map[int]int) {
	_, e.scope = doc.nearest(above, func(string) bool { return true })
	if text, at := doc.nearest(above, waveHeading().MatchString); at >= 0 && e.wave == 0 {
		e.wave = waveNumber(waveHeading().FindStringSubmatch(text)[1])
	}
	if text, at := doc.nearest(above, phaseHeading().MatchString); at >= 0 {
		phases[at] = cmp.Or(phases[at], len(phases)+1)
		e.phase, e.phaseName = phases[at], phaseName(text)
	}
	e.inheritStatus(doc, above)
}

func (e *entry) inheritStatus(doc *document, above outline) {
	above[1] = 0 // A title such as "Draft" is not a column.
	if text, at := doc.nearest(above, isStatusSection); at >= 0 && e.Status == "" {
		e.Status, _ = sectionStatus(text)
	}
}

func isBoldLine(l line) bool {
	return l.kind == prose && l.depth == 0 && !l.quoted && !l.continues && strings.HasPrefix(l.text, "**")
}

func (doc *document) hasHeading(number func(string) (numbering, bool)) bool {
	for _, l := range doc.lines {
		if l.kind == heading {
			if _, ok := number(markOf(l.text).text); ok {
				return true
			}
		}
	}
	return false
}

// sectionEnd is end, but also for a bold line, which lasts until the next heading or bold task.
func (doc *document) sectionEnd(i int) int {
	if doc.lines[i].kind == heading {
		return doc.end(i)
	}
	for i++; i < len(doc.lines) && doc.lines[i].kind != heading; i++ {
		if l := doc.lines[i]; isBoldLine(l) {
			if n, ok := taskHeading(l.text); ok && n.firm {
				break
			}
		}
	}
	return i
}

func (d *draft) addSections(doc *document, spans []span) {
	rest := newLeftovers(doc)
	for _, s := range spans {
		s.Description = doc.text(s.start+1, s.end)
		d.readBody(s.entry, doc, s.start+1, s.end, false)
		rest.take(s.start, s.end)
		d.add(s.entry)
	}
	d.planEpic(rest)
}

func (d *draft) add(e *entry) {
	if e.Status == task.Active {
		d.warnf("%s: %q was under way elsewhere, and is imported as planned", e.where, e.Title)
		e.Status = task.Planned
	}
	open := false
	for _, step := range e.Steps {
		open = open || !step.Done
	}
	if len(e.Steps) > 0 && !open && !e.Status.Closed() {
		d.warnf("%s: every step of %q is ticked, but it is not marked done", e.where, e.Title)
	}
	d.entries = append(d.entries, e)
}

// readEntries reads a plan whose tasks are the headings under "Planned", "Done" and the like.
func (d *draft) readEntries(doc *document) bool {
	var spans []span
	var above outline
	looseItems := 0
	for i := 0; i < len(doc.lines); i++ {
		l := doc.lines[i]
		above.enter(i, l)
		if l.kind == item && l.depth == 1 && markOf(l.text).found {
			looseItems++
		}
		if l.kind != heading || isStatusSection(l.text) {
			continue
		}
		section, at := doc.nearest(above, isStatusSection)
		// Under the title "Backlog" or "TODO", headings over checklists are epics.
		if at < 0 || doc.lines[at].level == 1 && doc.hasMarkedItems(i, doc.end(i)) {
			continue
		}
		m := markOf(l.text)
		e := &entry{where: doc.where(i)}
		e.Status = m.status
		if e.setTitle(m.text); e.Title == "" {
			continue
		}
		if status, _ := sectionStatus(section); status != task.Planned || e.Status == "" {
			e.Status = status
		}
		spans = append(spans, span{e, i, doc.end(i)})
		i = spans[len(spans)-1].end - 1
	}
	if len(spans) <= looseItems {
		return false
	}
	d.addSections(doc, spans)
	return true
}

func (doc *document) hasMarkedItems(from, to int) bool {
	for _, l := range doc.lines[from:to] {
		if l.kind == item && markOf(l.text).found {
			return true
		}
	}
	return false
}
