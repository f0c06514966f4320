package plan

import (
	"cmp"
	"path/filepath"
	"strings"

	"muster/internal/board/task"
	"muster/markdown"
)

// leftovers tracks which lines of a document no task took. They become the
// description of an epic, which each of its agents is given.
type leftovers struct {
	*document
	taken []bool
}

func newLeftovers(doc *document) leftovers { return leftovers{doc, make([]bool, len(doc.lines))} }

func (l leftovers) take(from, to int) {
	for i := from; i < to; i++ {
		l.taken[i] = true
	}
}

// context returns what is left of lines [from, to), less rules and the headings left with nothing under them.
func (l leftovers) context(from, to int) string {
	var kept strings.Builder
	var above outline
	for i := from; i < to; i++ {
		above.enter(i, l.lines[i])
		if l.taken[i] || l.lines[i].kind == heading || l.isRule(i) {
			continue
		}
		for _, h := range above {
			if h > 0 && !l.taken[h-1] {
				kept.WriteString(l.raw(h-1, h))
			}
		}
		above = outline{}
		kept.WriteString(l.raw(i, i+1))
	}
	return markdown.Trim(kept.String())
}

// planEpic puts the entries that have no epic into one named after the plan.
func (d *draft) planEpic(rest leftovers) {
	var members []*entry
	for _, e := range d.entries {
		if e.Epic == "" {
			members = append(members, e)
		}
	}
	if len(members) == 0 {
		return
	}
	title, stray := "", 0
	for i, l := range rest.lines {
		if rest.taken[i] {
			continue
		}
		if m := markOf(l.text); l.kind == item && m.found && !m.status.Closed() {
			stray++
		}
		if l.kind == heading && l.level == 1 && title == "" {
			title, rest.taken[i] = plainTitle(l.text), true
		}
	}
	if stray > 0 {
		d.warnf("checklist items outside any task (%d) are kept as context, not as tasks", stray)
	}
	title = cmp.Or(title, plainTitle(strings.TrimSuffix(filepath.Base(d.name), filepath.Ext(d.name))), "Plan")
	id := d.addEpic(title, rest.context(0, len(rest.lines)))
	for _, e := range members {
		e.Epic = id
	}
}

func (d *draft) addEpic(title, description string) string {
	if d.epicKeys == nil {
		d.epicKeys = names{}
	}
	key := d.epicKeys.unique(fold(title))
	d.epics = append(d.epics, task.Epic{ID: key, Title: title, Description: description, Source: task.Source{Key: key}})
	return key
}
