package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"muster/internal/board/task"
)

// given is what a plan gave a task or an epic: by field, a digest of the value, or of each item
// of a list. Whatever differs from it on the board is a person's edit. It is nil for a task that was
// imported before muster kept it.
type given map[string][]string

// parseGiven reads the form "checks=1f0c22ab,9e4d07c1 title=5b2a90de".
func parseGiven(text string) given {
	if text == "" {
		return nil
	}
	g := given{}
	for field := range strings.FieldsSeq(text) {
		name, digests, _ := strings.Cut(field, "=")
		g[name] = strings.Split(digests, ",")
	}
	return g
}

func (g given) String() string {
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(g)) {
		if len(g[name]) > 0 {
			fields = append(fields, name+"="+strings.Join(g[name], ","))
		}
	}
	return strings.Join(fields, " ")
}

// digest ignores white space, which the board tidies as it stores text.
func digest(value any) string {
	words := strings.FieldsFunc(fmt.Sprint(value), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || r == unicode.ReplacementChar
	})
	sum := sha256.Sum256([]byte(strings.Join(words, " ")))
	return hex.EncodeToString(sum[:4])
}

// digestOf is the record of one value. An empty value has none.
func digestOf[T comparable](value T) []string {
	if value == *new(T) {
		return nil
	}
	return []string{digest(value)}
}

// digests is the record of a list. Equal items, such as a step that is repeated, are told apart.
func digests[T any](items []T) []string {
	all, seen := make([]string, len(items)), map[string]int{}
	for i, item := range items {
		first := digest(item)
		if all[i] = first; seen[first] > 0 {
			all[i] = digest(fmt.Sprint(first, seen[first]))
		}
		seen[first]++
	}
	return all
}

// merger is a three-way merge of one task or epic: what the plan gave last time, what it gives now,
// and what the board has. Where both have changed, the board wins.
type merger struct {
	before, now given
	// overruled are the fields in which the board won.
	overruled []string
}

func newMerger(source task.Source) *merger {
	return &merger{before: parseGiven(source.Given), now: given{}}
}

func mergeValue[T comparable](m *merger, name string, stored *T, planned T) {
	before, now, has := m.before[name], digestOf(planned), digestOf(*stored)
	switch m.now[name] = now; {
	case slices.Equal(has, before), slices.Equal(has, now):
		*stored = planned
	case m.before == nil || !slices.Equal(now, before):
		m.overruled = append(m.overruled, name)
	}
}

// mergeStated is mergeValue for a field that stays as it is where the plan is silent.
func mergeStated[T comparable](m *merger, name string, stored *T, planned T) {
	if m.now[name] = m.before[name]; planned != *new(T) {
		mergeValue(m, name, stored, planned)
	}
}

// mergeList gives the plan's items, less those that a person removed. Each that a person added
// follows the item that it followed on the board.
func mergeList[S ~[]T, T any](m *merger, name string, stored *S, planned S) {
	before, now, has := m.before[name], digests(planned), digests(*stored)
	if m.now[name] = now; m.before != nil && slices.Equal(before, now) {
		return
	}
	wasGiven, isGiven, isStored := setOf(before), setOf(now), setOf(has)
	added, previous := map[string]S{}, ""
	for i, item := range *stored {
		if isGiven[has[i]] {
			previous = has[i]
		} else if !wasGiven[has[i]] {
			added[previous] = append(added[previous], item)
		}
	}
	if m.before == nil && len(added) > 0 {
		m.overruled = append(m.overruled, name) // they may as well be items that the plan has dropped
	}
	merged := added[""]
	for i, item := range planned {
		if isStored[now[i]] || !wasGiven[now[i]] {
			merged = append(append(merged, item), added[now[i]]...)
		}
	}
	*stored = merged
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// task merges all that a plan can say of a task but its status and hold. The planned task
// names its epic and prerequisites by their ids on the board.
func (m *merger) task(t *task.Task, planned task.Task) {
	mergeValue(m, "title", &t.Title, planned.Title)
	mergeValue(m, "wave", &t.Wave, planned.Wave)
	mergeStated(m, "epic", &t.Epic, planned.Epic)
	mergeStated(m, "description", &t.Description, planned.Description)
	mergeStated(m, "specs", &t.Specs, planned.Specs)
	mergeStated(m, "notes", &t.Notes, planned.Notes)
	mergeStated(m, "priority", &t.Priority, planned.Priority)
	mergeStated(m, "role", &t.Role, planned.Role)
	mergeStated(m, "tier", &t.Tier, planned.Tier)
	mergeList(m, "in_scope", &t.InScope, planned.InScope)
	mergeList(m, "out_of_scope", &t.OutOfScope, planned.OutOfScope)
	mergeList(m, "criteria", &t.Criteria, planned.Criteria)
	mergeList(m, "checks", &t.Checks, planned.Checks)
	mergeList(m, "files", &t.Files, planned.Files)
	mergeList(m, "after", &t.After, planned.After)
	m.steps(t, planned.Steps)
}

// steps merges the steps and their ticks apart, so that ticking one does not make it a person's own.
func (m *merger) steps(t *task.Task, planned []task.Step) {
	texts, ticks := textsAndTicks(t.Steps)
	plannedTexts, plannedTicks := textsAndTicks(planned)
	mergeList(m, "steps", &texts, plannedTexts)
	overruled := m.overruled
	mergeList(m, "ticks", &ticks, plannedTicks)
	m.overruled = overruled // a tick is progress, and no disagreement with the plan

	ticked := setOf(ticks)
	t.Steps = nil
	for i, step := range digests(texts) {
		t.Steps = append(t.Steps, task.Step{Text: texts[i], Done: ticked[step]})
	}
}

// textsAndTicks returns the steps' texts, and the digests of those that are done.
func textsAndTicks(steps []task.Step) (texts, ticks []string) {
	for _, step := range steps {
		texts = append(texts, step.Text)
	}
	for i, step := range digests(texts) {
		if steps[i].Done {
			ticks = append(ticks, step)
		}
	}
	return texts, ticks
}

func (m *merger) epic(e *task.Epic, planned task.Epic) {
	mergeValue(m, "title", &e.Title, planned.Title)
	mergeStated(m, "description", &e.Description, planned.Description)
}

// mergeState applies the plan's status and hold to work that has not started, each only if it has
// changed in the plan since that said what it did. A hold that the plan did not give stays on an open task.
func mergeState(t *task.Task, planned task.Task, said string) {
	status, hold := task.Planned, task.Hold("")
	for word := range strings.FieldsSeq(said) {
		if slices.Contains(task.Holds(), task.Hold(word)) {
			hold = task.Hold(word)
		} else {
			status = task.Status(word)
		}
	}
	if planned.Status != status {
		t.Status = planned.Status
	}
	if t.Status.Closed() || planned.Hold != hold && (t.Hold == hold || t.Hold == "") {
		t.Hold, t.HoldReason = planned.Hold, planned.HoldReason
	}
}

// leaveWave takes a task that has left the plan out of the plan's wave, where it would hold the later ones.
func leaveWave(t *task.Task) {
	g := parseGiven(t.Source.Given)
	if g == nil || slices.Equal(g["wave"], digestOf(t.Wave)) {
		delete(g, "wave")
		t.Wave, t.Source.Given = 0, g.String()
	}
}

// underPlannedTitles returns tasks from the board, each under the title that it has in the plan if
// that is as it was, so that one which a person has retitled is still recognised.
func underPlannedTitles(stored, planned []task.Task) []task.Task {
	titles := map[string]string{}
	for _, t := range planned {
		titles[digest(t.Title)] = t.Title
	}
	stored = slices.Clone(stored)
	for i, t := range stored {
		if was := parseGiven(t.Source.Given)["title"]; len(was) == 1 && titles[was[0]] != "" {
			stored[i].Title = titles[was[0]]
		}
	}
	return stored
}
