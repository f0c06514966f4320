package web

import (
	"cmp"
	"net/http"
	"slices"

	"muster/internal/api"
	"muster/internal/store/record"
	"muster/roles"
)

type downgradesView struct {
	Downgrades []record.Downgrade
	// Scope is plan, all, or empty for this project.
	Scope string
	Plan  string
	// Plans are those of this project that have any.
	Plans  []string
	Status record.DowngradeStatus
}

func (s *site) downgradesPage(r *http.Request) (page, error) {
	query := r.URL.Query()
	view := downgradesView{Scope: query.Get("scope")}
	if !slices.Contains([]string{"", "plan", "all"}, view.Scope) {
		return page{}, badValue("scope", view.Scope, "use plan or all, or leave it out")
	}
	var err error
	if view.Status, err = downgradeStatus(query.Get("status")); err != nil {
		return page{}, err
	}
	filter := api.DowngradeFilter{AllProjects: view.Scope == "all", Status: view.Status}
	list, err := api.DowngradeList.Call(r.Context(), s.Client, filter)
	if err == nil && view.Scope == "plan" {
		for _, d := range list.Downgrades {
			if d.Plan != "" && !slices.Contains(view.Plans, d.Plan) {
				view.Plans = append(view.Plans, d.Plan)
				view.Plan = cmp.Or(view.Plan, query.Get("plan"), d.Plan)
			}
		}
		if list.Downgrades, filter.Plan = nil, view.Plan; view.Plan != "" {
			list, err = api.DowngradeList.Call(r.Context(), s.Client, filter)
		}
	}
	view.Downgrades = list.Downgrades
	return page{Template: "downgrades", Title: "Downgrades", Section: "/downgrades", View: view}, err
}

func downgradeStatus(text string) (status record.DowngradeStatus, _ error) {
	if status.UnmarshalText([]byte(text)) != nil {
		return "", badValue("status", text, "use open, requeued, resolved or dismissed")
	}
	return status, nil
}

func (s *site) setDowngrade(f form) (_ outcome, err error) {
	change := api.DowngradeChange{ID: f.id}
	if change.Status, err = downgradeStatus(f.text("status")); err != nil {
		return outcome{}, err
	}
	if f.values.Has("priority") {
		priority, err := number("priority", f.text("priority"))
		if err != nil {
			return outcome{}, err
		}
		change.Priority = &priority
	}
	set, err := api.DowngradeSet.Call(f.ctx, s.Client, change)
	return told("%s is %s, at priority %d.", f.id, set.Downgrade.Status, set.Downgrade.Priority), err
}

func (s *site) rerun(f form) (outcome, error) {
	req := api.RerunRequest{ID: f.id, Options: api.Options{Tier: roles.Tier(f.text("tier"))}}
	_, err := api.DowngradeRerun.Call(f.ctx, s.Client, req)
	return told("Doing the work of %s again.", f.id), err
}
