package board

import (
	"maps"
	"path"
	"slices"

	"muster/fault"
	"muster/internal/board/task"
)

// validate checks what a batch does to references and order. What a hand edit
// has already broken does not stop unrelated changes.
func (tx *Tx) validate() error {
	removed, reordered := map[string]bool{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(tx.staged)) {
		if path.Dir(name) != tasksDir {
			continue
		}
		if tx.staged[name] == nil {
			removed[idOf(name)] = true
			continue
		}
		old, t := &task.Task{}, tx.staged[name].task
		if f := tx.seen[name]; f != nil && f.task != nil {
			old = f.task
		}
		for _, id := range t.After {
			if !slices.Contains(old.After, id) && (!task.ValidID(id) || tx.file(taskName(id)) == nil) {
				return fault.New(task.NotFound, "%q cannot come after %q: there is no such task", t.Title, id).WithHint("see `muster task list --all`")
			}
		}
		if mayCloseCycle(old, t) {
			reordered[t.ID] = true
		}
	}
	if len(removed)+len(reordered) == 0 {
		return nil
	}
	tasks := tasksIn(tx.view())
	for _, t := range tasks {
		if i := slices.IndexFunc(t.After, func(id string) bool { return removed[id] }); i >= 0 {
			return fault.New(InUse, "task %s comes after %s", t.ID, t.After[i]).WithHint("remove both, or first edit the prerequisites of %s", t.ID)
		}
	}
	cycle := task.NewGraph(tasks).Cycle()
	if cycle == nil || slices.ContainsFunc(cycle, func(t task.Task) bool { return reordered[t.ID] }) ||
		task.NewGraph(tasksIn(tx.board.files)).Cycle() == nil {
		return cycle.Err()
	}
	return nil
}

func mayCloseCycle(old, t *task.Task) bool {
	if slices.ContainsFunc(t.After, func(id string) bool { return !slices.Contains(old.After, id) }) {
		return true
	}
	thawed := old.Status == task.Icebox && t.Status != task.Icebox
	return t.Wave > 0 && (thawed || t.Wave != old.Wave || t.Epic != old.Epic || t.Source.Plan != old.Source.Plan)
}
