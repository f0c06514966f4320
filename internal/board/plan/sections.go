package plan

import (
	"slices"
	"strconv"
	"strings"
)

// contextTitle is a heading over what is said about the work, rather than a piece of it.
var contextTitle = pattern(`^\PL*(?:overview|summary|intro(?:duction)?|background|context|motivation|(?:non.?)?goals?|notes?|references|` +
	`assumptions|constraints|requirements|risks|(?:open )?questions|(?:in |out of )?scope|(?:table of )?contents)\PL*$`)

// readSections reads a plan whose tasks are plain headings. Where every heading
// has a list under it, the headings only group the tasks, and it declines.
func (d *draft) readSections(doc *document) bool {
	starts := doc.sections()
	if !slices.ContainsFunc(starts, func(i int) bool { return !doc.hasItems(i, doc.end(i)) }) {
		return false
	}
	rest := newLeftovers(doc)
	var spans []span
	for _, i := range starts {
		m := markOf(doc.lines[i].text)
		e := &entry{where: doc.where(i)}
		e.Status = m.status
		if e.setTitle(m.text); e.Title != "" {
			spans = append(spans, span{e, i, doc.end(i)})
			rest.take(i, doc.end(i))
		}
	}
	d.warnf("found no numbered tasks or checkboxes, so each heading is a task")
	d.nameTaskless(rest)
	d.inOrder = true
	d.addSections(doc, spans)
	return true
}

// sections returns the headings of the outermost level that has several. If one
// heading says "Tasks", only those under it count.
func (doc *document) sections() []int {
	from, to := 0, len(doc.lines)
	if i := slices.IndexFunc(doc.lines, func(l line) bool { return l.kind == heading && tasksTitle().MatchString(l.text) }); i >= 0 {
		from, to = i+1, doc.end(i)
	}
	var byLevel [len(outline{})][]int
	for i := from; i < to; i++ {
		switch l := doc.lines[i]; {
		case l.kind != heading:
		case l.level > 1 && contextTitle().MatchString(l.text):
			i = doc.end(i) - 1
		case l.level > 1 && isStatusSection(l.text):
			return nil
		default:
			byLevel[l.level] = append(byLevel[l.level], i)
		}
	}
	for _, starts := range byLevel {
		if len(starts) > 1 {
			return starts
		}
	}
	return nil
}

func (doc *document) hasItems(from, to int) bool {
	return slices.ContainsFunc(doc.lines[from:to], func(l line) bool { return l.kind == item && !l.quoted })
}

// nameTaskless warns of the sections that gave no task.
func (d *draft) nameTaskless(rest leftovers) {
	var titles []string
	for i := 0; i < len(rest.lines); i++ {
		l := rest.lines[i]
		if l.kind != heading {
			continue
		}
		end := rest.end(i)
		// A title stands over the whole plan, and a column may be empty.
		if slices.Contains(rest.taken[i:end], true) || l.level == 1 && i == 0 || end == i+1 && isStatusSection(l.text) {
			continue
		}
		titles, i = append(titles, strconv.Quote(plainTitle(l.text))), end-1
	}
	if len(titles) > 0 {
		d.warnf("these sections gave no task: %s", strings.Join(titles, ", "))
	}
}
