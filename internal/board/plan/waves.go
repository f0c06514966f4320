package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// atoi reads digits that a pattern has matched. Too many give the largest int.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// waveNumber gives entry.wave for a stated wave.
func waveNumber(digits string) int { return atoi(digits) + 1 }

// readWaveTable takes waves from a table with the columns "Wave" and "Tasks",
// and prerequisites from one with "Task" and "Depends on". A task's own wave wins.
func (d *draft) readWaveTable(doc *document) {
	x := newIndex(d.entries)
	tasks, wave, after, budget := -1, -1, -1, maxEdges
	for _, l := range doc.lines {
		if l.kind != prose || !strings.Contains(l.text, "|") {
			tasks = -1
			continue
		}
		cells := strings.Split(strings.Trim(l.text, "|"), "|")
		if tasks < 0 || !l.continues {
			tasks = slices.IndexFunc(cells, func(cell string) bool { return fold(cell) == "task" || fold(cell) == "tasks" })
			wave = slices.IndexFunc(cells, func(cell string) bool { return kindOf(cell) == waveField })
			after = slices.IndexFunc(cells, func(cell string) bool { return kindOf(cell) == afterField })
			continue
		}
		if max(wave, after) < 0 || max(tasks, wave, after) >= len(cells) || budget < 0 {
			continue
		}
		found, _ := x.resolve(strings.TrimSpace(cells[tasks]), -1)
		budget -= len(found)
		for _, i := range found {
			e := d.entries[i]
			if wave >= 0 {
				if match := firstInt().FindStringSubmatch(cells[wave]); match != nil {
					e.wave = cmp.Or(e.wave, waveNumber(match[1]))
				}
			}
			if after >= 0 {
				e.after = append(e.after, strings.TrimSpace(cells[after]))
			}
		}
	}
}

// assignWaves sets each task's wave, from the first of these that the plan
// gives: waves; its own order, if it says nothing of order; phases.
func (d *draft) assignWaves() {
	lowest, statesOrder := 0, false
	for _, e := range d.entries {
		if e.wave > 0 && (lowest == 0 || e.wave < lowest) {
			lowest = e.wave
		}
		statesOrder = statesOrder || len(e.After) > 0
	}
	// "Blocked by: none" on every task says that they are independent.
	statesOrder = statesOrder || !slices.ContainsFunc(d.entries, (*entry).saysNothingOfOrder)
	previous := lowest
	for i, e := range d.entries {
		switch {
		case lowest > 0:
			previous = cmp.Or(e.wave, previous)
			e.Wave = previous - min(lowest-1, 1)
		case d.inOrder && !statesOrder:
			e.Wave = i + 1
		default:
			e.Wave = e.phase
		}
	}
	d.raiseWaves()
}

func (e *entry) saysNothingOfOrder() bool {
	return len(e.after) == 0 && !e.sayAfter || slices.ContainsFunc(e.after, func(text string) bool { return !nothing().MatchString(text) })
}

// raiseWaves moves a task to the wave of a later prerequisite, as it could otherwise never start.
func (d *draft) raiseWaves() {
	byID, done := map[string]*entry{}, map[*entry]bool{}
	for _, e := range d.entries {
		byID[e.ID] = e
	}
	var raise func(*entry)
	raise = func(e *entry) {
		if done[e] {
			return
		}
		done[e] = true
		for _, id := range e.After {
			before := byID[id]
			if raise(before); e.Wave > 0 && before.Wave > e.Wave && before.Epic == e.Epic {
				d.warnf("%s: %s comes after %s, and so moves from wave %d to wave %d", e.where, e.ID, before.ID, e.Wave, before.Wave)
				e.Wave = before.Wave
			}
		}
	}
	for _, e := range d.entries {
		raise(e)
	}
}
