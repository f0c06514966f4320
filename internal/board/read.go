package board

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"muster/fault"
	"muster/internal/board/task"
	"muster/worktree"
)

// Tasks returns every task, hidden ones too, in the order of their ids. It
// fails while any file is corrupt.
func (b *Board) Tasks() ([]task.Task, error) { return b.each(task.Task.Clone) }

// Outlines is Tasks, without their long text.
func (b *Board) Outlines() ([]task.Task, error) { return b.each(task.Task.Outline) }

func (b *Board) each(copyOf func(task.Task) task.Task) ([]task.Task, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.corruption(); err != nil {
		return nil, err
	}
	names := b.taskNames()
	tasks := make([]task.Task, len(names))
	for i, name := range names {
		tasks[i] = copyOf(*b.files[name].task)
	}
	return tasks, nil
}

// Task returns one task. Other files' corruption does not affect it.
func (b *Board) Task(id string) (task.Task, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.taskIn(id, b.files[taskName(id)])
}

// Deleted reports whether a task's file is gone from a board that is otherwise in order. A file
// that is missing along with the whole checkout, or part way through a merge, may well come back.
func (b *Board) Deleted(id string) bool {
	b.writing.Lock()
	defer b.writing.Unlock()
	c := b.checkout
	return b.watcher != nil && !exists(b.Path(id)) && c.intact() && !c.merging() && !b.orphaned()
}

// MadeBy returns the task that an API call made, if there is one.
func (b *Board) MadeBy(call string) (task.Task, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, f := range b.files {
		if call != "" && f.task != nil && f.task.Call == call {
			return f.task.Clone(), true
		}
	}
	return task.Task{}, false
}

func (b *Board) taskIn(id string, f *file) (task.Task, error) {
	switch {
	case f == nil:
		return task.Task{}, fault.New(task.NotFound, "there is no task %q", id).WithHint("see `muster task list --all`")
	case f.err != nil:
		return task.Task{}, b.corrupt(taskName(id), f)
	}
	return f.task.Clone(), nil
}

// Epics returns every epic, archived ones too, oldest first, each with the
// status that its tasks give it.
func (b *Board) Epics() ([]task.Epic, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.corruption(); err != nil {
		return nil, err
	}
	return epicsIn(b.files), nil
}

// Epic returns the epic with that id or, failing that, title.
func (b *Board) Epic(name string) (task.Epic, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if f := b.files[epicName(name)]; f != nil && f.err != nil {
		return task.Epic{}, b.corrupt(epicName(name), f)
	}
	return findEpic(epicsIn(b.files), name)
}

func epicsIn(files map[string]*file) []task.Epic {
	epics, statuses := []task.Epic{}, map[string][]task.Status{}
	for _, f := range files {
		if f.epic != nil {
			epics = append(epics, *f.epic)
		} else if t := f.task; t != nil && t.Epic != "" && !t.Hidden {
			statuses[t.Epic] = append(statuses[t.Epic], t.Status)
		}
	}
	for i, e := range epics {
		epics[i] = e.Derive(statuses[e.ID])
	}
	slices.SortFunc(epics, func(a, b task.Epic) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) })
	return epics
}

func findEpic(epics []task.Epic, name string) (task.Epic, error) {
	i := slices.IndexFunc(epics, func(e task.Epic) bool { return e.ID == name })
	if i < 0 {
		i = slices.IndexFunc(epics, func(e task.Epic) bool { return strings.EqualFold(e.Title, name) })
	}
	if i < 0 {
		return task.Epic{}, fault.New(task.EpicNotFound, "there is no epic %q", name).WithHint("see `muster epic list`, or make it with `muster epic add`")
	}
	return epics[i], nil
}

func (b *Board) corruption() error {
	if len(b.broken) == 0 {
		return nil
	}
	name := slices.Min(slices.Collect(maps.Keys(b.broken)))
	return b.corrupt(name, b.files[name])
}

func (b *Board) corrupt(name string, f *file) error {
	return fault.New(Corrupt, "%s:%w", path.Join(worktree.BoardDir, name), f.err).
		WithHint("mend or delete the file; `git -C %s log -p -- %s` shows its earlier versions", b.Dir(), name)
}

func (b *Board) taskNames() []string {
	if b.sorted == nil {
		b.sorted = sortedTaskNames(b.files)
	}
	return b.sorted
}

// sortedTaskNames puts t2 before t10, and both before the ids that people chose.
func sortedTaskNames(files map[string]*file) []string {
	var numbered, named []string
	for name, f := range files {
		if f.task != nil && serial(f.task.ID) > 0 {
			numbered = append(numbered, name)
		} else if f.task != nil {
			named = append(named, name)
		}
	}
	slices.SortFunc(numbered, shortFirst)
	slices.Sort(named)
	return append(numbered, named...)
}

func shortFirst(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

// serial returns 12 for t12, and 0 for an id of another form. T12 counts, as
// it is the same file on macOS.
func serial(id string) int {
	if id == "" || id[0] != 't' && id[0] != 'T' {
		return 0
	}
	n, err := strconv.ParseUint(id[1:], 10, 30)
	if err != nil {
		return 0
	}
	return int(n)
}
