package web

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"

	"muster/internal/api"
	"muster/internal/board/task"
)

// A page has a bounded number of cards, however large the board.
const (
	cardsInColumn = 40
	cardsOnPage   = 200 // of one column shown alone
	shownEpics    = 12
)

type boardView struct {
	boardFilter
	Columns  []column
	Statuses []task.Status
	Total    int
	Next     api.NextResult
	Epics    []task.Epic
	// Featured are the epics whose progress is shown.
	Featured []task.Epic
	// Earlier and Later are the numbers of the pages beside this one, or 0.
	Earlier, Later int
}

type boardFilter struct {
	Query, Epic string
	// Status shows one column alone, a page at a time.
	Status task.Status
	Page   int
}

type column struct {
	Status task.Status
	Count  int
	Cards  []card
}

type card struct {
	task.Task
	Work      api.Work
	EpicTitle string
}

func (s *site) boardPage(r *http.Request) (page, error) {
	ctx, query := r.Context(), r.URL.Query()
	view := boardView{boardFilter: boardFilter{Query: query.Get("q"), Epic: query.Get("epic"), Status: task.Status(query.Get("status"))}}
	var err error
	if view.Page, err = count(r, "page", 1, math.MaxInt32); err != nil {
		return page{}, err
	}
	var list api.Tasks
	var epics api.Epics
	var overview api.Overview
	var errs [4]error
	// On a large board each of these walks every task.
	var calls sync.WaitGroup
	calls.Go(func() {
		list, errs[0] = api.TaskList.Call(ctx, s.Client, api.TaskListRequest{All: true, Epic: view.Epic})
	})
	calls.Go(func() { epics, errs[1] = api.EpicList.Call(ctx, s.Client, api.TaskListRequest{All: true}) })
	calls.Go(func() { overview, errs[2] = api.Watch.Call(ctx, s.Client, api.WatchRequest{}) })
	calls.Go(func() { view.Next, errs[3] = api.TaskNext.Call(ctx, s.Client, api.None{}) })
	calls.Wait()
	if err := cmp.Or(errs[:]...); err != nil {
		return page{}, err
	}
	if view.Status != "" && !slices.Contains(list.Statuses, view.Status) {
		return page{}, badValue("status", string(view.Status), "choose a column on the board")
	}
	view.arrange(list, epics.Epics, workByTask(overview))
	return page{Template: "board", Title: "Board", Section: "/board", View: view}, nil
}

func (v *boardView) arrange(list api.Tasks, epics []task.Epic, work map[string]api.Work) {
	titles := map[string]string{}
	for _, epic := range epics {
		titles[epic.ID] = epic.Title
		if !epic.Archived || epic.ID == v.Epic {
			v.Epics = append(v.Epics, epic)
		}
		if epic.ID == v.Epic || !epic.Archived && !epic.Status.Closed() && len(v.Featured) < shownEpics {
			v.Featured = append(v.Featured, epic)
		}
	}
	v.Statuses = slices.Clone(list.Statuses)
	byStatus, query := map[task.Status][]*task.Task{}, strings.ToLower(strings.TrimSpace(v.Query))
	for i := range list.Tasks {
		t := &list.Tasks[i]
		if query == "" || strings.Contains(strings.ToLower(t.ID+" "+t.Title), query) {
			byStatus[t.Status] = append(byStatus[t.Status], t)
			v.Total++
		}
		if !slices.Contains(v.Statuses, t.Status) {
			v.Statuses = append(v.Statuses, t.Status) // a gate that the settings no longer have
		}
	}
	for _, status := range v.Statuses {
		if v.Status != "" && v.Status != status {
			continue
		}
		c := column{Status: status, Count: len(byStatus[status])}
		for _, t := range v.window(status, byStatus[status]) {
			c.Cards = append(c.Cards, card{*t, work[t.ID], cmp.Or(titles[t.Epic], t.Epic)})
		}
		v.Columns = append(v.Columns, c)
	}
}

// window picks a column's cards: the newest of what is closed, and else the most urgent.
func (v *boardView) window(status task.Status, tasks []*task.Task) []*task.Task {
	if status.Closed() {
		slices.Reverse(tasks)
	} else {
		slices.SortStableFunc(tasks, func(a, b *task.Task) int { return cmp.Compare(b.Priority, a.Priority) })
	}
	if v.Status == "" {
		return tasks[:min(len(tasks), cardsInColumn)]
	}
	from, to := min(len(tasks), (v.Page-1)*cardsOnPage), min(len(tasks), v.Page*cardsOnPage)
	if v.Earlier = v.Page - 1; to < len(tasks) {
		v.Later = v.Page + 1
	}
	return tasks[from:to]
}

// moves lists where a card may be dropped.
func (s *site) moves(w http.ResponseWriter, r *http.Request) {
	detail, err := api.TaskShow.Call(r.Context(), s.Client, api.ID{ID: r.PathValue("id")})
	if err != nil {
		s.refuse(w, r, s.Name, err)
		return
	}
	writeJSON(w, http.StatusOK, struct {
		Result []task.Status `json:"result"`
	}{append([]task.Status{}, detail.Moves...)})
}

func (s *site) addEpic(f form) (outcome, error) {
	added, err := api.EpicAdd.Call(f.ctx, s.Client, task.Epic{Title: f.text("title"), Description: f.text("description")})
	return told("Added the epic %s.", added.Epic.ID), err
}

func (s *site) addTask(f form) (outcome, error) {
	added, err := api.TaskAdd.Call(f.ctx, s.Client, task.Task{
		Title: f.text("title"), Description: f.text("description"), Epic: f.text("epic"), After: idsOf(f.text("after")),
	})
	return told("Added %s.", added.Task.ID), err
}

func (s *site) moveTask(f form) (outcome, error) {
	moved, err := api.TaskMove.Call(f.ctx, s.Client, api.TaskMoveRequest{ID: f.id, Status: task.Status(f.text("status"))})
	return told("Moved %s to %s.", moved.Task.ID, moved.Task.Status), err
}
