// Package audit turns the ledger into reports. It is pure.
package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/internal/store/record"
	"muster/roles"
)

// Line is what was done on one day, by one role, or both; what it is not split by is empty.
type Line struct {
	// Day is as in 2027-01-31.
	Day      string       `json:"day,omitempty"`
	Role     string       `json:"role,omitempty"`
	Runs     int          `json:"runs"`
	Landings int          `json:"landings"`
	Hours    float64      `json:"hours"`
	Usage    record.Usage `json:"usage"`
}

func (l *Line) add(s record.Slice) {
	l.Runs, l.Landings, l.Hours, l.Usage = l.Runs+s.Runs, l.Landings+s.Landings, l.Hours+s.Worked.Hours(), l.Usage.Plus(s.Usage)
}

// Totals is the same work, added up in several ways.
type Totals struct {
	Total Line `json:"total"`
	// Work and Upkeep go by the task's role, so a review counts with what it reviewed.
	Work   Line   `json:"work"`
	Upkeep Line   `json:"upkeep"`
	Days   []Line `json:"days"`
	Roles  []Line `json:"roles"`
	// Lines are by day and role.
	Lines []Line `json:"lines"`
}

// Tally adds up slices by the days of a time zone.
func Tally(done []record.Slice, zone *time.Location, isUpkeep func(role string) bool) (t Totals) {
	type key struct{ day, role string }
	days, byRole, both := map[key]Line{}, map[key]Line{}, map[key]Line{}
	for _, s := range done {
		add := func(lines map[key]Line, k key) {
			line := lines[k]
			line.add(s)
			line.Day, line.Role = k.day, k.role
			lines[k] = line
		}
		day := s.At.In(zone).Format(time.DateOnly)
		add(days, key{day: day})
		add(byRole, key{role: s.Role})
		add(both, key{day, s.Role})
		if t.Total.add(s); isUpkeep(s.Owner) {
			t.Upkeep.add(s)
		} else {
			t.Work.add(s)
		}
	}
	sorted := func(lines map[key]Line) []Line {
		list := slices.AppendSeq([]Line{}, maps.Values(lines))
		slices.SortFunc(list, func(a, b Line) int { return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Role, b.Role)) })
		return list
	}
	t.Days, t.Roles, t.Lines = sorted(days), sorted(byRole), sorted(both)
	return t
}

// maxDigest is how many kinds of failure a briefing has room for.
const maxDigest = 15

// Digest is the costliest failures as Markdown for an agent, or "" if there are none.
func Digest(failures []record.Failure) string {
	var text strings.Builder
	for _, f := range failures[:min(len(failures), maxDigest)] {
		fmt.Fprintf(&text, "### %s: %s\n\n%d times, %.2f agent-hours lost. The latest was run %s, at %s:\n\n%s\n\n",
			f.Role, strings.TrimSpace(string(f.Outcome)+" "+f.Reason), f.Count, f.Hours, f.Run, f.Last.Format(time.DateTime), roles.Quote(f.Detail))
	}
	return strings.TrimSpace(text.String())
}
