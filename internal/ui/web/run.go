package web

import (
	"fmt"
	"net/http"

	"muster/internal/api"
	"muster/internal/store/record"
)

const (
	// haveHeader names the diff that a page already shows, so that a live update need not make it again.
	haveHeader = "Muster-Have"
	// shownEvents is how much of the end of a trail is shown.
	shownEvents = 500
)

type runView struct {
	api.Trail
	Work api.Work
	// Runs are all of the task's.
	Runs    []record.Run
	DiffKey string
	Diff    part[diffView]
}

func (s *site) runPage(r *http.Request) (page, error) {
	ctx := r.Context()
	trail, err := api.HistoryShow.Call(ctx, s.Client, api.ID{ID: r.PathValue("id")})
	if err != nil {
		return page{}, err
	}
	trail.Events = trail.Events[max(0, len(trail.Events)-shownEvents):]
	report, err := api.WorkReport.Call(ctx, s.Client, api.TaskIDs{Tasks: []string{trail.Run.Task}})
	if err != nil {
		return page{}, err
	}
	view := runView{Trail: trail, Runs: report.Runs}
	if len(report.Work) > 0 {
		view.Work = report.Work[0]
	}
	// A turn's end leaves an event, so a page that offers to land has that turn's diff.
	if view.DiffKey = "diff"; len(trail.Events) > 0 {
		view.DiffKey = fmt.Sprint("diff-", trail.Events[len(trail.Events)-1].ID)
	}
	if r.Header.Get(haveHeader) != view.DiffKey {
		diff, err := api.WorkDiff.Call(ctx, s.Client, api.DiffRequest{ID: trail.Run.Task})
		view.Diff = partOf(layOut(diff), err)
	}
	return page{Template: "run", Title: trail.Run.ID + " " + trail.Task.Title, Section: "/history", View: view}, nil
}

func (s *site) cancelRun(f form) (outcome, error) {
	_, err := api.RunCancel.Call(f.ctx, s.Client, api.ID{ID: f.id})
	return told("Stopped %s. Its work is kept.", f.id), err
}

func (s *site) flagRun(f form) (outcome, error) {
	_, err := api.DowngradeFlag.Call(f.ctx, s.Client, api.FlagRequest{Run: f.id, Note: f.text("note")})
	return outcome{Message: "Flagged " + f.id + ".", Location: "/downgrades"}, err
}
