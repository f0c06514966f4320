package web

import (
	"fmt"
	"net/http"
	"time"

	"muster/internal/api"
	"muster/internal/spend/audit"
)

const (
	defaultDays = 14
	maxDays     = 366
)

type auditView struct {
	api.Audit
	// Window is the number of days, today included.
	Window int
	Charts []chart
	// Most is the hours lost to the worst failure, which fill a bar.
	Most float64
}

type chart struct {
	Title string
	// Peak labels the top of the scale, and is empty if every value is 0.
	Peak     string
	From, To string
	Bars     []bar
}

// bar is placed in percent, so that the chart takes any width.
type bar struct {
	X, Y, Width, Height float64
	Label               string
}

func (s *site) audit(r *http.Request) (view auditView, first time.Time, err error) {
	if view.Window, err = count(r, "days", defaultDays, maxDays); err != nil {
		return view, first, err
	}
	year, month, day := time.Now().Date()
	first = time.Date(year, month, day+1-view.Window, 0, 0, 0, 0, time.Local)
	view.Audit, err = api.AuditReport.Call(r.Context(), s.Client, api.AuditRequest{Since: first})
	return view, first, err
}

func (s *site) usagePage(r *http.Request) (page, error) {
	view, first, err := s.audit(r)
	if err != nil {
		return page{}, err
	}
	days := everyDay(view.Days, first, view.Window)
	view.Charts = []chart{
		chartOf("Cost", days, func(l audit.Line) (float64, string) { return l.Usage.USD, l.Usage.Cost() }),
		chartOf("Tokens", days, func(l audit.Line) (float64, string) { return float64(l.Usage.Tokens()), tokens(l.Usage.Tokens()) }),
		chartOf("Runs", days, func(l audit.Line) (float64, string) { return float64(l.Runs), plural(l.Runs, "run") }),
		chartOf("Landings", days, func(l audit.Line) (float64, string) { return float64(l.Landings), plural(l.Landings, "landing") }),
	}
	return page{Template: "usage", Title: "Usage", Section: "/usage", View: view}, nil
}

func (s *site) failuresPage(r *http.Request) (page, error) {
	view, _, err := s.audit(r)
	for _, failure := range view.Failures {
		view.Most = max(view.Most, failure.Hours)
	}
	return page{Template: "failures", Title: "Failures", Section: "/failures", View: view}, err
}

// everyDay fills in the days on which nothing ran, and names each as a person would.
func everyDay(busy []audit.Line, first time.Time, n int) []audit.Line {
	byDay := map[string]audit.Line{}
	for _, line := range busy {
		byDay[line.Day] = line
	}
	days := make([]audit.Line, n)
	for i := range days {
		date := first.AddDate(0, 0, i)
		days[i] = byDay[date.Format(time.DateOnly)]
		days[i].Day = date.Format("Jan 2")
	}
	return days
}

func chartOf(title string, days []audit.Line, measure func(audit.Line) (value float64, label string)) chart {
	c, peak := chart{Title: title, From: days[0].Day, To: days[len(days)-1].Day}, 0.0
	for _, day := range days {
		if value, label := measure(day); value > peak {
			peak, c.Peak = value, label
		}
	}
	slot := 100 / float64(len(days))
	for i, day := range days {
		if value, label := measure(day); value > 0 {
			height := max(1, 100*value/peak)
			c.Bars = append(c.Bars, bar{(float64(i) + 0.15) * slot, 100 - height, 0.7 * slot, height, fmt.Sprintf("%s: %s", day.Day, label)})
		}
	}
	return c
}
