package board

import (
	"cmp"
	"slices"

	"muster/internal/board/task"
	"muster/internal/ui/tui/ui"
)

func (v *view) epicLine(width int) ui.Line {
	t := v.host.Theme
	line := ui.Line{ui.Gap(1), t.Bold.Say("Board"), ui.Gap(2)}
	if len(v.epics) == 0 {
		return line
	}
	for _, epic := range slices.Concat([]task.Epic{{Title: "Everything"}}, v.epics) {
		if epic.Archived {
			continue
		}
		label := t.Dim.Say(" " + epic.Title + " ")
		if epic.ID == v.epic {
			if label = t.Accent.Badge(epic.Title); append(line, label).Width() > width {
				line = append(line[:3], t.Dim.Say("… "))
			}
		}
		line = append(line, label)
	}
	return line
}

// waves groups an epic's tasks: as its plan did, or else by how many rounds of prerequisites each has.
func (v *view) waves(epic string) (waves [][]*task.Task) {
	depths := map[string]int{}
	var depth func(*task.Task) int
	depth = func(t *task.Task) int {
		if _, known := depths[t.ID]; !known {
			depths[t.ID] = max(t.Wave, 1)
			for _, id := range t.After {
				if before := v.byID[id]; before != nil && before.Epic == epic && t.Wave == 0 {
					depths[t.ID] = max(depths[t.ID], depth(before)+1)
				}
			}
		}
		return depths[t.ID]
	}
	byDepth := map[int][]*task.Task{}
	for i, t := range v.list.Tasks {
		if t.Epic == epic && t.Status != task.Cancelled {
			byDepth[depth(&t)] = append(byDepth[depth(&t)], &v.list.Tasks[i])
		}
	}
	for _, wave := range byDepth {
		waves = append(waves, wave)
	}
	slices.SortFunc(waves, func(a, b []*task.Task) int { return cmp.Compare(depths[a[0].ID], depths[b[0].ID]) })
	return waves
}

// waveLine is the progress of the epic in view, or else of the chosen task's, or else of the first that is unfinished.
func (v *view) waveLine(width int) ui.Line {
	t, id := v.host.Theme, v.epic
	if chosen := v.byID[v.chosen]; chosen != nil {
		id = chosen.Epic
	}
	at := slices.IndexFunc(v.epics, func(epic task.Epic) bool {
		return epic.ID == id || id == "" && !epic.Archived && epic.Done < epic.Tasks
	})
	if at < 0 {
		return nil
	}
	line := ui.Line{ui.Gap(1)}
	if v.epic == "" && len(v.epics) > 1 {
		line = append(ui.Line{ui.Gap(1), t.Accent.Say(v.epics[at].Title)}.Clip(width/4), ui.Gap(2))
	}
	for i, wave := range v.waves(v.epics[at].ID) {
		line = append(line, t.Dim.Sayf("wave %d ", i+1))
		finished := 0
		for _, member := range wave {
			if member.Status.Satisfied() {
				finished++
			}
			if len(wave) <= maxDots {
				line = append(line, v.glyph(member))
			}
		}
		if len(wave) > maxDots {
			line = append(line, t.Plain.Sayf("%d/%d", finished, len(wave)))
		}
		line = append(line, ui.Gap(3))
	}
	return ui.Spread(line, ui.Line{t.Dim.Sayf("%d of %d landed ", v.epics[at].Done, v.epics[at].Tasks)}, width)
}
