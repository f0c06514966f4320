package plan

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/board/task"
)

// imported is what one plan has put on the board.
type imported struct {
	tasks []task.Task
	epics []task.Epic
}

// earlierImport finds the plan's tasks, also under its old name if it was moved.
func (a *application) earlierImport(tasks []task.Task, epics []task.Epic) imported {
	bySource := map[string][]task.Task{}
	var sources []string
	for _, t := range underPlannedTitles(tasks, a.plan.Tasks) {
		if t.Source.Plan == "" {
			continue
		}
		if bySource[t.Source.Plan] == nil {
			sources = append(sources, t.Source.Plan)
		}
		bySource[t.Source.Plan] = append(bySource[t.Source.Plan], t)
	}
	source := a.source
	if bySource[source] == nil {
		if i := slices.IndexFunc(sources, func(old string) bool { return a.isGone(old) && mostlyShared(bySource[old], a.plan.Tasks) }); i >= 0 {
			source = sources[i]
		}
	}
	return imported{bySource[source], slices.DeleteFunc(epics, func(e task.Epic) bool { return e.Source.Plan != source })}
}

func (a *application) isGone(source string) bool {
	if !filepath.IsAbs(source) {
		source = filepath.Join(a.root, source)
	}
	_, err := os.Stat(source)
	return errors.Is(err, fs.ErrNotExist)
}

func sharedTitles(earlier, now []task.Task) int {
	titles, shared := map[string]bool{}, 0
	for _, t := range earlier {
		titles[fold(t.Title)] = true
	}
	for _, t := range now {
		if titles[fold(t.Title)] {
			shared++
		}
	}
	return shared
}

func mostlyShared(earlier, now []task.Task) bool {
	return sharedTitles(earlier, now)*2 > max(len(earlier), len(now))
}

// isReplaced reports whether the file now holds another plan altogether, as when
// plan.md is written anew for each feature. Its "Task 1", or its "Run the
// tests", must not be taken for the finished one.
func isReplaced(earlier imported, now Plan) bool {
	// Cards have lasting ids, and a roadmap's or a backlog's entries come and go.
	if len(earlier.epics) != 1 || len(now.Epics) != 1 || !now.numbered {
		return false
	}
	kept, retitled := 0, earlier.epics[0].Source.Key != now.Epics[0].Source.Key
	for i, old := range match(earlier.tasks, now.Tasks) {
		if old.ID != "" && isSameWork(old, now.Tasks[i]) {
			kept++
		}
	}
	size := min(len(earlier.tasks), len(now.Tasks))
	if retitled {
		return kept*2 <= size
	}
	return kept*2 < size && !slices.ContainsFunc(earlier.tasks, func(t task.Task) bool { return !t.Status.Closed() })
}

func isSameWork(old, t task.Task) bool {
	return similar(old.Title, t.Title) || old.Description != "" && old.Description == t.Description
}

// match returns, for each of the plan's tasks, the one on the board that it
// stands for, or a zero task. Titles go before numbers, which shift when a task
// is inserted.
func match(earlier, now []task.Task) []task.Task {
	matched, used := make([]task.Task, len(now)), map[string]bool{}
	pass := func(name func(task.Task) string, accept func(old, t task.Task) bool) {
		candidates := map[string][]task.Task{}
		for _, old := range earlier {
			if !used[old.ID] {
				candidates[name(old)] = append(candidates[name(old)], old)
			}
		}
		for i, t := range now {
			key := name(t)
			if queue := candidates[key]; matched[i].ID == "" && key != "" && len(queue) > 0 && accept(queue[0], t) {
				matched[i], used[queue[0].ID], candidates[key] = queue[0], true, queue[1:]
			}
		}
	}
	always := func(_, _ task.Task) bool { return true }
	pass(func(t task.Task) string { return t.Source.Key + "\n" + fold(t.Title) }, always)
	pass(func(t task.Task) string { return fold(t.Title) }, always)
	// A finished task must not lend its status to different work with the same number.
	pass(func(t task.Task) string { return t.Source.Key }, func(old, t task.Task) bool {
		return old.Status.Unstarted() || isSameWork(old, t)
	})
	// What is left has no number, or a new one: a task reworded in its place.
	next := 0
	place := map[string]int{}
	for i, old := range earlier {
		place[old.ID] = i
	}
	for i, t := range now {
		if matched[i].ID == "" && next < len(earlier) {
			if old := earlier[next]; !used[old.ID] && old.Status.Unstarted() && similar(old.Title, t.Title) {
				matched[i], used[old.ID] = old, true
			}
		}
		if matched[i].ID != "" {
			next = place[matched[i].ID] + 1
		}
	}
	return matched
}

// similar reports whether most words of the shorter title are in the other.
func similar(a, b string) bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(fold(a)) {
		words[word] = true
	}
	others, shared := distinct(strings.Fields(fold(b))), 0
	for _, word := range others {
		if words[word] {
			shared++
		}
	}
	return shared*10 > min(len(words), len(others))*7
}
