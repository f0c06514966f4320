package web

import (
	"net/http"
	"slices"

	"muster/internal/api"
)

const (
	shownRuns = 100
	maxRuns   = 3_200
)

type historyView struct {
	api.Runs
	api.Search
	// More is the limit that shows older runs, or 0.
	More int
}

func (s *site) historyPage(r *http.Request) (page, error) {
	query := r.URL.Query()
	view := historyView{Search: api.Search{Task: query.Get("task"), Role: query.Get("role"), Grep: query.Get("q")}}
	var err error
	if view.Limit, err = count(r, "limit", shownRuns, maxRuns); err != nil {
		return page{}, err
	}
	view.Runs, err = api.History.Call(r.Context(), s.Client, view.Search)
	slices.Reverse(view.Runs.Runs)
	if len(view.Runs.Runs) == view.Limit && view.Limit < maxRuns {
		view.More = min(2*view.Limit, maxRuns)
	}
	return page{Template: "history", Title: "History", Section: "/history", View: view}, err
}
