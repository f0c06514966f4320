// Package board shows the tasks by column and epic, and a plan's progress by wave.
package board

import (
	"cmp"
	"slices"

	tea "charm.land/bubbletea/v2"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/ui/tui/composer"
	"muster/internal/ui/tui/review"
	"muster/internal/ui/tui/ui"
)

type view struct {
	host    *ui.Host
	drafts  *composer.Drafts
	loading ui.Reload

	list  api.Tasks
	byID  map[string]*task.Task
	epics []task.Epic
	// epic narrows the board, unless it is empty.
	epic    string
	columns []column

	// chosen is followed from column to column; column and row are where it last was.
	chosen      string
	column, row int
	firstColumn int
	tops        map[task.Status]int
	targets     []target
}

type column struct {
	status task.Status
	tasks  []*task.Task
}

// Open shows the board.
func Open(h *ui.Host, drafts *composer.Drafts) {
	h.Open(&view{host: h, drafts: drafts, tops: map[task.Status]int{}})
}

func (v *view) load(done func()) {
	ui.Try(v.host, api.TaskList, api.TaskListRequest{All: true}, func(list api.Tasks, err error) {
		if err != nil {
			v.host.Fail(err)
			v.host.Close(v)
			return
		}
		ui.Try(v.host, api.EpicList, api.TaskListRequest{All: true}, func(epics api.Epics, err error) {
			v.host.Report(err)
			v.set(list, epics.Epics)
			done()
		})
	})
}

func (v *view) set(list api.Tasks, epics []task.Epic) {
	v.list, v.epics, v.byID = list, epics, map[string]*task.Task{}
	for i := range list.Tasks {
		v.byID[list.Tasks[i].ID] = &list.Tasks[i]
	}
	v.arrange()
}

// arrange sorts the tasks into columns. The main four are always there, and the others while they hold something.
func (v *view) arrange() {
	rank, archived := map[string]int{}, map[string]bool{}
	for i, epic := range v.epics {
		rank[epic.ID], archived[epic.ID] = i+1, epic.Archived
	}
	byStatus, statuses := map[task.Status][]*task.Task{}, slices.Clone(v.list.Statuses)
	for i, t := range v.list.Tasks {
		if archived[t.Epic] || v.epic != "" && t.Epic != v.epic {
			continue
		}
		if byStatus[t.Status] = append(byStatus[t.Status], &v.list.Tasks[i]); !slices.Contains(statuses, t.Status) {
			statuses = append(statuses, t.Status)
		}
	}
	v.columns = nil
	for _, status := range statuses {
		tasks := byStatus[status]
		if len(tasks) == 0 && !slices.Contains([]task.Status{task.Planned, task.Active, task.Ready, task.Done}, status) {
			continue
		}
		slices.SortStableFunc(tasks, func(a, b *task.Task) int { return cmp.Compare(rank[a.Epic], rank[b.Epic]) })
		if row := slices.IndexFunc(tasks, func(t *task.Task) bool { return t.ID == v.chosen }); row >= 0 {
			v.column, v.row = len(v.columns), row
		}
		v.columns = append(v.columns, column{status, tasks})
	}
	if v.chosen == "" {
		v.column = slices.IndexFunc(v.columns, func(c column) bool { return len(c.tasks) > 0 })
	}
	v.choose(v.column, v.row)
}

func (v *view) choose(column, row int) {
	v.column, v.chosen = ui.Within(column, len(v.columns)), ""
	if len(v.columns) == 0 {
		return
	}
	tasks := v.columns[v.column].tasks
	if v.row = ui.Within(row, len(tasks)); len(tasks) > 0 {
		v.chosen = tasks[v.row].ID
	}
}

// sidestep goes to the nearest column on one side that has a task.
func (v *view) sidestep(by int) {
	for at := v.column + by; at >= 0 && at < len(v.columns); at += by {
		if len(v.columns[at].tasks) > 0 {
			v.choose(at, v.row)
			return
		}
	}
}

func (v *view) nextEpic(by int) {
	ids := []string{""}
	for _, epic := range v.epics {
		if !epic.Archived {
			ids = append(ids, epic.ID)
		}
	}
	v.epic, v.chosen, v.row = ids[(slices.Index(ids, v.epic)+by+len(ids))%len(ids)], "", 0
	v.arrange()
}

func (v *view) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case ui.Changed:
		v.loading.Ask(v.load)
	case ui.Click:
		for _, at := range v.targets {
			if at.Contains(msg.X, msg.Y) {
				v.choose(at.column, at.row)
			}
		}
	default:
		v.choose(v.column, v.row+ui.Step(msg, 5))
		v.press(ui.KeyName(msg))
	}
}

func (v *view) press(key string) {
	switch key {
	case "esc", "q":
		v.host.Close(v)
	case "left", "h":
		v.sidestep(-1)
	case "right", "l":
		v.sidestep(1)
	case "tab":
		v.nextEpic(1)
	case "shift+tab":
		v.nextEpic(-1)
	case "a":
		v.add()
	case "D":
		v.dispatchAll()
	case "A":
		v.landAll()
	case "i":
		v.importPlan()
	}
	t := v.byID[v.chosen]
	switch {
	case t == nil:
	case key == "enter", key == "r":
		review.Open(v.host, v.drafts, t.ID)
	case key == "e":
		v.withDetail(t.ID, v.edit)
	case key == "m":
		v.withDetail(t.ID, v.move)
	default:
		review.Act(v.host, v.drafts, key, v.work(t))
	}
}

func (v *view) work(t *task.Task) api.Work {
	if e, ok := v.host.OfTask(t.ID); ok {
		return e.Work
	}
	return api.Work{Task: t.ID, Title: t.Title, Status: t.Status, Hold: t.Hold, Phase: api.Parked}
}

func (v *view) Hints() []ui.Hint {
	hints := []ui.Hint{{Key: "a", Does: "add"}}
	if t := v.byID[v.chosen]; t != nil {
		hints = slices.Concat([]ui.Hint{{Key: "enter", Does: "open"}}, review.Keys(v.host, v.work(t)), hints, []ui.Hint{{Key: "e", Does: "edit"}, {Key: "m", Does: "move"}})
	}
	if len(v.stopped(task.Planned)) > 0 {
		hints = append(hints, ui.Hint{Key: "D", Does: "dispatch all"})
	}
	if len(v.stopped(task.Ready)) > 0 {
		hints = append(hints, ui.Hint{Key: "A", Does: "land all"})
	}
	hints = append(hints, ui.Hint{Key: "i", Does: "import"})
	if len(v.epics) > 0 {
		hints = append(hints, ui.Hint{Key: "tab", Does: "epic"})
	}
	return append(hints, ui.Hint{Key: "esc", Does: "back"})
}
