package plan

import (
	"cmp"
	"slices"
)

// link turns references into prerequisites: the union of both directions.
func (d *draft) link() error {
	type edge struct{ before, after int }
	const byAfter, byBlocks = 1, 2
	x, stated, count := newIndex(d.entries), map[edge]int{}, 0
	var edges []edge
	for i, e := range d.entries {
		for _, title := range e.maybeAfter {
			if j, ok := x.named(title, i); ok && j != i {
				e.after = append(e.after, title)
			}
		}
		for n, text := range slices.Concat(e.after, e.blocks) {
			found, unknown := x.resolve(text, i)
			for _, name := range unknown {
				d.warnf("%s: %s refers to %q, which is not in the plan", e.where, e.ID, name)
			}
			if count += len(found); count > maxEdges {
				return d.tooLarge(maxEdges, "prerequisites")
			}
			for _, j := range found {
				link, how := edge{j, i}, byAfter
				if n >= len(e.after) {
					link, how = edge{i, j}, byBlocks
				}
				if stated[link] == 0 {
					edges = append(edges, link)
				}
				stated[link] |= how
			}
		}
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Or(a.after-b.after, a.before-b.before) })
	for _, link := range edges {
		before, after := d.entries[link.before], d.entries[link.after]
		after.After = append(after.After, before.ID)
		switch {
		case stated[link] == byBlocks && after.sayAfter:
			d.warnf("%s and %s disagree: only the first says that it blocks the second; the prerequisite is kept", before.ID, after.ID)
		case stated[link] == byAfter && before.sayBlocks:
			d.warnf("%s and %s disagree: only the second says that it is blocked by the first; the prerequisite is kept", before.ID, after.ID)
		}
	}
	return nil
}
