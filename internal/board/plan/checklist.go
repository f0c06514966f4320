package plan

import (
	"cmp"
	"strings"
)

var (
	itemNumber = pattern(`^(?:\[?(task[\s#-]*` + taskNumber + `|t-?` + taskNumber + `)\b\]?[:.)]?|(\d+(?:\.\d+)+\.?|\d+[.)]))\s+(?:[—–-]\s+)?`)
	itemTag    = pattern(`^\[(p|us\d+)\]\s*`)
	boldLead   = pattern(`^\*\*([^*]+)\*\*\s*[:—–-]\s|^\*\*([^*]+):\*\*\s`)
	tasksTitle = pattern(`^\PL*(?:implementation )?(?:tasks|task list|checklist|steps)\PL*$`)
)

// listed is an entry read from a list item.
type listed struct {
	span
	above    outline
	parallel bool // spec-kit's [P]
}

// readChecklist reads a plan whose tasks are list items: those with a checkbox
// if marked is set, and otherwise every outermost one.
func (d *draft) readChecklist(doc *document, marked bool) bool {
	var items []listed
	var above outline
	for i := 0; i < len(doc.lines); i++ {
		l := doc.lines[i]
		above.enter(i, l)
		if l.kind != item || l.quoted || marked && !markOf(l.text).found {
			continue
		}
		if it := readItem(doc, i); it.Title != "" {
			it.above = above
			items, i = append(items, it), it.end-1
		}
	}
	items, numbered := numberedSections(items)
	if len(items) == 0 {
		return false
	}
	if !marked {
		d.warnf("found no task headings or checkboxes, so each list item is a task")
	}
	rest := newLeftovers(doc)
	for _, it := range items {
		_, body := doc.paragraph(it.start)
		d.readBody(it.entry, doc, body, it.end, true)
		it.inheritStatus(doc, it.above)
		rest.take(it.start, it.end)
		d.add(it.entry)
	}
	if d.numbered = numbered; !numbered {
		d.readEpics(rest, items)
		d.nameTaskless(rest)
	}
	d.planEpic(rest)
	assignPhases(doc, items, numbered)
	return true
}

func readItem(doc *document, i int) listed {
	it := listed{span: span{&entry{where: doc.where(i), ordinal: doc.lines[i].ordinal, scope: doc.lines[i].list}, i, doc.end(i)}}
	text, body := doc.paragraph(i)
	m := markOf(text)
	it.Status, text = m.status, plainTitle(m.text)
	if match := itemNumber().FindStringSubmatch(text); match != nil {
		it.ID = cmp.Or(match[1], strings.TrimRight(match[2], ".)"))
		it.key, text = labelKey(it.ID), text[len(match[0]):]
	}
	for match := itemTag().FindStringSubmatch(text); match != nil; match = itemTag().FindStringSubmatch(text) {
		it.parallel, text = it.parallel || strings.EqualFold(match[1], "p"), text[len(match[0]):]
	}
	it.setTitle(text)
	whole := it.Title
	if lead := boldLead().FindStringSubmatch(m.text); lead != nil && it.key == "" && strings.Contains(lead[1]+lead[2], " ") {
		it.Title = plainTitle(lead[1] + lead[2])
	}
	if it.key != "" {
		it.Files = pathsIn(it.Title)
	}
	if body < it.end || it.Title != whole || len(it.after) > 0 {
		it.Description = doc.text(i, it.end)
	}
	return it
}

func (it listed) hasTaskID() bool { return it.key != "" && strings.EqualFold(it.ID[:1], "t") }

// numberedSections recognises spec-kit by its ids, and then leaves out the
// checklists in sections that have none, which are about the plan itself.
func numberedSections(items []listed) (kept []listed, numbered bool) {
	sections, count := map[int]bool{}, 0
	for _, it := range items {
		if it.hasTaskID() {
			sections[it.above[2]] = true
			count++
		}
	}
	if count*2 <= len(items) {
		return items, false
	}
	for _, it := range items {
		if sections[it.above[2]] {
			kept = append(kept, it)
		}
	}
	return kept, true
}

func (doc *document) hasNumberedItems() bool {
	for i, l := range doc.lines {
		if l.kind == item && l.depth == 1 && markOf(l.text).found && readItem(doc, i).hasTaskID() {
			return true
		}
	}
	return false
}

// maxPreamble bounds the text that is repeated in every epic.
const maxPreamble = 8 << 10

// readEpics makes an epic of each H2 over items, unless it names a phase or a status.
func (d *draft) readEpics(rest leftovers, items []listed) {
	ids := map[int]string{}
	preamble := ""
	for _, it := range items {
		at := it.above[2] - 1
		if at < 0 {
			continue
		}
		if id, ok := ids[at]; ok {
			it.Epic = id
			continue
		}
		text := rest.lines[at].text
		if isStatusSection(text) || phaseHeading().MatchString(text) || tasksTitle().MatchString(text) || plainTitle(text) == "" {
			continue
		}
		if len(ids) == 0 {
			preamble = d.preamble(rest, at)
		}
		end := rest.end(at)
		ids[at] = d.addEpic(plainTitle(text), strings.TrimSpace(preamble+"\n\n"+rest.context(at+1, end)))
		it.Epic = ids[at]
		rest.take(at, end)
	}
}

func (d *draft) preamble(rest leftovers, end int) string {
	text := rest.context(0, end)
	if len(text) > maxPreamble {
		d.warnf("the text before the first epic is cut to %d KiB in each epic's context", maxPreamble>>10)
		return strings.ToValidUTF8(text[:maxPreamble], "")
	}
	return text
}

// assignPhases numbers the phases of each epic. Where a plan marks tasks [P],
// only neighbours that are so marked run together, as spec-kit means them to.
func assignPhases(doc *document, items []listed, numbered bool) {
	type position struct {
		heading, phase int
		parallel       bool
	}
	marksParallel := false
	for _, it := range items {
		marksParallel = marksParallel || it.parallel
	}
	last := map[string]position{}
	for _, it := range items {
		at := it.above[3]
		if h2 := it.above[2]; h2 > 0 && (numbered && !tasksTitle().MatchString(doc.lines[h2-1].text) || phaseHeading().MatchString(doc.lines[h2-1].text)) {
			at = h2
		} else if h2 == 0 && at > 0 && !phaseHeading().MatchString(doc.lines[at-1].text) {
			at = 0
		}
		if at > 0 && isStatusSection(doc.lines[at-1].text) {
			at = 0
		}
		if at == 0 && !marksParallel {
			continue
		}
		if at > 0 {
			it.phaseName = phaseName(doc.lines[at-1].text)
		}
		p := last[it.Epic]
		if at != p.heading || marksParallel && (!it.parallel || !p.parallel) {
			p.phase++
		}
		it.phase, last[it.Epic] = p.phase, position{at, p.phase, it.parallel}
	}
}
