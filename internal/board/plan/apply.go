package plan

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"muster/internal/board"
	"muster/internal/board/task"
)

// Result is a plan as the board has it.
type Result struct {
	Tasks    []task.Task // in the plan's order, done ones too
	Warnings []string
}

// Apply puts a plan on the board in one batch. Tasks that an earlier import
// made are updated, never duplicated; a person's edits, and the status, hold and
// run state of started work, stay as they are, and tasks that left the plan stay
// too, with a warning. A dry run returns the same result and writes nothing.
func Apply(b *board.Board, p Plan, dryRun bool) (Result, error) {
	var result Result
	run := b.Batch
	if dryRun {
		run = b.Try
	}
	err := run(func(tx *board.Tx) error {
		a := &application{tx: tx, plan: p, root: b.Root(), source: identity(b.Root(), p.Path), ids: map[string]string{}}
		a.result.Warnings = append([]string{}, p.Warnings...)
		err := a.run()
		result = a.result
		return err
	})
	if err != nil {
		return Result{}, err
	}
	return result, nil
}

// identity names a plan in a way that every clone shares, if it can.
func identity(root, path string) string {
	if relative, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

type application struct {
	tx           *board.Tx
	plan         Plan
	root, source string
	ids          map[string]string // from the plan's names for tasks to the board's
	result       Result
}

func (a *application) run() error {
	tasks, err := a.tx.Tasks()
	if err != nil {
		return err
	}
	epics, err := a.tx.Epics()
	if err != nil {
		return err
	}
	earlier := a.earlierImport(tasks, epics)
	if isReplaced(earlier, a.plan) {
		if err := a.retire(earlier); err != nil {
			return err
		}
		earlier = imported{}
	}
	matched := match(earlier.tasks, a.plan.Tasks)
	epicIDs, err := a.applyEpics(earlier.epics, matched)
	if err != nil {
		return err
	}

	// Every task needs its id before any can name it.
	inPlan := map[string]bool{}
	for i, t := range a.plan.Tasks {
		if a.ids[t.ID] = matched[i].ID; matched[i].ID == "" {
			a.ids[t.ID] = a.tx.Reserve()
		}
		inPlan[a.ids[t.ID]] = true
	}
	for _, t := range earlier.tasks {
		if !inPlan[t.ID] && !t.Status.Closed() {
			a.warnf("%s (%s) is no longer in the plan, and stays on the board", t.ID, t.Title)
			if _, err := a.tx.Update(t.ID, func(t *task.Task) error { leaveWave(t); return nil }); err != nil {
				return err
			}
		}
	}
	for i, t := range a.plan.Tasks {
		t.Epic = epicIDs[t.Epic]
		if err := a.store(t, matched[i].ID == ""); err != nil {
			return fmt.Errorf("%s: %w", t.ID, err)
		}
	}
	return nil
}

// store writes one of the plan's tasks under the id that it was given.
func (a *application) store(planned task.Task, isNew bool) (err error) {
	stored := task.Task{Status: task.Planned}
	if isNew {
		a.merge(&stored, planned)
		stored, err = a.tx.AddAs(a.ids[planned.ID], stored)
	} else {
		stored, err = a.tx.Update(a.ids[planned.ID], func(t *task.Task) error {
			a.merge(t, planned)
			return nil
		})
	}
	a.result.Tasks = append(a.result.Tasks, stored)
	return err
}

func (a *application) warnf(format string, args ...any) {
	a.result.Warnings = append(a.result.Warnings, fmt.Sprintf(format, args...))
}

// merge lays what the plan says of a task over what the board has.
func (a *application) merge(t *task.Task, planned task.Task) {
	names := planned.After
	planned.After = nil
	for _, name := range names {
		planned.After = append(planned.After, a.ids[name])
	}
	m := newMerger(t.Source)
	m.task(t, planned)
	if !t.Status.Closed() {
		a.warnOverruled(t.ID, m)
	}

	said := t.Source.State
	t.Source = task.Source{Plan: a.source, Key: planned.Source.Key, State: stateOf(planned), Given: m.now.String()}
	switch {
	case said == t.Source.State:
	case t.Status.Unstarted() && t.Branch == "":
		mergeState(t, planned, said)
	case t.Status != planned.Status:
		a.warnf("%s is %s in the plan, but stays %s: it has been started or closed here", t.ID, cmp.Or(t.Source.State, "open"), t.Status)
	}
	if !t.Status.Closed() {
		t.Base = cmp.Or(t.Base, a.plan.Base)
	}
}

func (a *application) mergeEpic(e *task.Epic, planned task.Epic) {
	m := newMerger(e.Source)
	m.epic(e, planned)
	a.warnOverruled("the epic "+e.ID, m)
	e.Source = task.Source{Plan: a.source, Key: planned.Source.Key, Given: m.now.String()}
}

func (a *application) warnOverruled(name string, m *merger) {
	if len(m.overruled) > 0 {
		a.warnf("%s keeps what the board has, which differs from the plan: %s", name, strings.Join(m.overruled, ", "))
	}
}

// stateOf is empty for the usual case: planned, with no hold.
func stateOf(t task.Task) string {
	return strings.TrimSpace(strings.TrimPrefix(string(t.Status), string(task.Planned)) + " " + string(t.Hold))
}

// applyEpics returns the board's id for each of the plan's epics. One that was
// renamed is known by its tasks.
func (a *application) applyEpics(earlier []task.Epic, matched []task.Task) (map[string]string, error) {
	byKey, unclaimed, ids := map[string]string{}, map[string]bool{}, map[string]string{}
	for _, e := range earlier {
		byKey[e.Source.Key], unclaimed[e.ID] = e.ID, true
	}
	for _, e := range a.plan.Epics {
		ids[e.ID] = byKey[e.Source.Key]
		delete(unclaimed, ids[e.ID])
	}
	for i, t := range a.plan.Tasks {
		if was := matched[i].Epic; t.Epic != "" && ids[t.Epic] == "" && unclaimed[was] {
			ids[t.Epic] = was
			delete(unclaimed, was)
		}
	}
	for _, e := range a.plan.Epics {
		var err error
		if id := ids[e.ID]; id != "" {
			err = a.tx.UpdateEpic(id, func(stored *task.Epic) { a.mergeEpic(stored, e) })
		} else {
			added := e
			a.mergeEpic(&added, e)
			added, err = a.tx.AddEpic(added)
			ids[e.ID] = added.ID
		}
		if err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// retire unties an earlier plan's tasks from the file that now holds another plan.
func (a *application) retire(earlier imported) error {
	name, open := a.source+" (replaced)", 0
	for _, t := range earlier.tasks {
		if !t.Status.Closed() {
			open++
		}
		if _, err := a.tx.Update(t.ID, func(t *task.Task) error { t.Source.Plan = name; return nil }); err != nil {
			return err
		}
	}
	for _, e := range earlier.epics {
		if err := a.tx.UpdateEpic(e.ID, func(e *task.Epic) { e.Source.Plan = name }); err != nil {
			return err
		}
	}
	if open > 0 {
		a.warnf("%s now holds a different plan; the earlier one's open tasks (%d) stay on the board", a.source, open)
	}
	return nil
}
