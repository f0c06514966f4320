package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/api"
	"muster/internal/base/hours"
	"muster/internal/board/task"
	"muster/internal/spend/budget"
	"muster/internal/store/record"
	"muster/internal/ui/tui/ui"
)

const (
	gaugeCells = 10
	// nearCap is the share of a cap at which its gauge warns.
	nearCap    = 0.8
	detailRows = 2
	maxNotes   = 4
	nameWidth  = 12
	stateWidth = 9
	// maxListWidth keeps the two ends of a row within one glance.
	maxListWidth = 120
)

func (v *view) Render(width, height int) ui.Picture {
	t := v.host.Theme
	if v.fleet.State == "" {
		return ui.Page(width, height, []ui.Line{{t.Bold.Say(" Fleet")}, {t.Rule(width)}})
	}
	head := slices.Concat([]ui.Line{ui.Spread(v.stateLine(), v.gauge(v.spend.Daily), width-1)}, v.notes(width), []ui.Line{{t.Rule(width)}})
	foot := slices.Concat([]ui.Line{{t.Rule(width)}}, v.detail(width), []ui.Line{
		{t.Rule(width)}, {t.Plain.Say(" Press "), t.Key.Say("m"), t.Plain.Say(" to tell the director what you want.")},
	})
	body := make([]ui.Line, max(height-len(head)-len(foot), 1))
	lines, owners := v.list(min(width, maxListWidth))
	at := max(slices.Index(owners, v.at), 0)
	v.top = ui.Reveal(v.top, at-1, at, len(body), len(lines))
	shown := copy(body, lines[v.top:])
	v.rows, v.promptRow = append(slices.Repeat([]int{-1}, len(head)), owners[v.top:][:shown]...), len(head)+len(body)+len(foot)-1
	if below := len(lines) - v.top - shown; below > 0 {
		foot[0] = ui.Line{t.Rule(width - 9), t.Key.Say(" ↓ more "), t.Rule(1)}
	}
	return ui.Page(width, height, slices.Concat(head, body, foot))
}

func (v *view) clock(at time.Time) string { return hours.Brief(at, v.host.Now()) }

func (v *view) stateLine() ui.Line {
	t, fleet := v.host.Theme, v.fleet
	ink := map[api.FleetState]ui.Ink{api.FleetRunning: t.Good, api.FleetPaused: t.Warn, api.FleetDraining: t.Warn}[fleet.State]
	line := ui.Line{t.Bold.Say(" Fleet  "), cmp.Or(ink, t.Plain).Badge(string(fleet.State))}
	if fleet.State == api.FleetOff {
		return line
	}
	if !fleet.Until.IsZero() {
		line = append(line, t.Plain.Say(" until "+v.clock(fleet.Until)))
	}
	lands := map[task.LandMode]string{task.LandMerge: "merges", task.LandPR: "opens pull requests", task.LandAsk: "leaves branches"}
	return append(line, t.Dim.Say("  "+lands[fleet.Land]))
}

func (v *view) gauge(g budget.Gauge) ui.Line {
	t := v.host.Theme
	if g.Kind == "" {
		return nil
	}
	line := ui.Line{t.Dim.Say("today "), t.Plain.Say(g.Spent.Cost())}
	if g.Cap <= 0 {
		return line
	}
	ink, full := t.Accent, min(int(g.Share*gaugeCells+0.5), gaugeCells)
	if g.Share >= 1 {
		ink = t.Bad
	} else if g.Share >= nearCap {
		ink = t.Warn
	}
	return append(line, t.Dim.Say(" of "+record.Dollars(g.Cap)+" "), ink.Say(strings.Repeat("█", full)), t.Dim.Say(strings.Repeat("░", gaugeCells-full)))
}

// notes say what keeps the whole fleet from working.
func (v *view) notes(width int) (lines []ui.Line) {
	t := v.host.Theme
	say := func(ink ui.Ink, text string) { lines = append(lines, indented(ink.Wrap(text, width-2))...) }
	switch summary := v.fleet.Summary; {
	case v.fleet.State != api.FleetOff:
		say(t.Warn, v.fleet.Note)
	case summary == nil:
		say(t.Plain, "Once started, it plans, builds, reviews and lands work with nobody watching.")
	default:
		say(t.Plain, fmt.Sprintf("Off since %s, as %s.", v.clock(summary.Ended), summary.Reason))
	}
	if v.problem != nil {
		say(t.Bad, ui.Explain(v.problem))
	}
	for _, outage := range v.spend.Outages {
		say(t.Warn, fmt.Sprintf("%s is not used until %s: %s", strings.TrimSpace(outage.Agent+" "+outage.Model), v.clock(outage.Until), outage.Detail))
	}
	for _, warning := range v.fleet.Warnings {
		say(t.Warn, warning)
	}
	return lines[:min(len(lines), maxNotes)]
}

func indented(lines []ui.Line) []ui.Line {
	for i, line := range lines {
		lines[i] = append(ui.Line{ui.Gap(1)}, line...)
	}
	return lines
}

// list draws every item under its heading. owners has each line's item, or -1.
func (v *view) list(width int) (lines []ui.Line, owners []int) {
	var last string
	for i, it := range v.items {
		heading, left, right := v.describe(it)
		if kind, _, _ := strings.Cut(it.key, " "); kind != last {
			if last != "" {
				lines, owners = append(lines, nil), append(owners, -1)
			}
			lines, owners, last = append(lines, heading), append(owners, -1), kind
		}
		lines, owners = append(lines, v.host.Theme.Row(ui.Spread(left, right, width-2), width, i == v.at)), append(owners, i)
	}
	return lines, owners
}

func (v *view) describe(it item) (heading, left, right ui.Line) {
	t := v.host.Theme
	switch {
	case it.question != nil:
		q := it.question
		if right = (ui.Line{t.Dim.Say(cmp.Or(q.Task, q.Role))}); q.Holds {
			right = ui.Line{t.Warn.Say(q.Task + " waits")}
		}
		return ui.Line{t.Warn.Strong().Say(" QUESTIONS"), t.Dim.Sayf(" %d", len(v.questions))}, ui.Line{t.Warn.Say("◆ "), t.Bold.Say(q.Text)}, right
	case it.request != nil:
		request, glyph, state := it.request, t.Dim.Say("◌ "), "queued"
		if request.Task != "" {
			glyph, state = t.Accent.Say("● "), "under way"
		} else if request.At.After(v.host.Now()) {
			state = "at " + v.clock(request.At)
		}
		return ui.Line{t.Dim.Sayf(" REQUESTS %d", len(v.fleet.Requests))}, ui.Line{glyph, t.Dim.Say(request.ID + " "), t.Plain.Say(firstLine(request.Text))},
			ui.Line{t.Dim.Say(cmp.Or(request.Role, "director") + " · " + state)}
	case it.role != nil:
		if at := slices.IndexFunc(v.spend.Roles, func(g budget.Gauge) bool { return g.Role == it.role.Name }); at >= 0 {
			right = v.gauge(v.spend.Roles[at])
		}
		return ui.Line{t.Dim.Say(" ROLES")}, v.roleLine(*it.role), right
	}
	summary := v.fleet.Summary
	return ui.Line{t.Dim.Sayf(" LANDED %d since %s", len(summary.Landed), v.clock(summary.Started))},
		ui.Line{t.Good.Say("✓ "), t.Dim.Say(it.landing.Task + " "), t.Plain.Say(it.landing.Title)}, ui.Line{t.Dim.Sayf("%s · %.7s", it.landing.Role, it.landing.Commit)}
}

func (v *view) roleLine(role api.Role) ui.Line {
	t := v.host.Theme
	ink, glyph := t.Dim, "○ "
	switch role.State {
	case api.RoleWorking:
		ink, glyph = t.Accent, "● "
	case api.RoleWaiting:
		glyph = "◌ "
	case api.RoleFailing:
		ink, glyph = t.Bad, "✗ "
	case api.RoleBlocked:
		ink, glyph = t.Warn, "◆ "
	case api.RolePaused:
		ink, glyph = t.Warn, "‖ "
	}
	line := slices.Concat(ui.Line{ink.Say(glyph)}, ui.Line{t.Plain.Say(role.Name)}.Fit(nameWidth), ui.Line{ink.Say(string(role.State))}.Fit(stateWidth))
	for _, id := range role.Tasks {
		e, _ := v.host.OfTask(id)
		if line = append(line, t.Dim.Say(id+" "), t.Plain.Say(e.Title)); e.State != string(role.State) {
			line = append(line, t.Of(e).Say(" "+e.State))
		}
		line = append(line, ui.Gap(2))
	}
	if v.fleet.State == api.FleetOff {
		return append(line, t.Dim.Say(role.Purpose))
	}
	return append(line, t.Dim.Say(v.waitOf(role)))
}

func (v *view) waitOf(role api.Role) string {
	if role.Next.IsZero() || role.State == api.RolePaused {
		return role.Note
	}
	return strings.TrimSpace(role.Note + " (until " + v.clock(role.Next) + ")")
}

// detail is what did not fit on the chosen line.
func (v *view) detail(width int) []ui.Line {
	var parts []string
	switch it := v.chosen(); {
	case it.question != nil:
		parts = []string{it.question.Text, assumed(*it.question), it.question.Why}
	case it.request != nil:
		parts = []string{it.request.Text}
	case it.role != nil:
		if parts = []string{it.role.Purpose, v.waitOf(*it.role)}; it.role.Last != "" {
			parts = append(parts, "last tick: "+it.role.Last)
		}
	case it.landing != nil:
		parts = []string{it.landing.Title}
	}
	text := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
	lines := make([]ui.Line, detailRows)
	copy(lines, indented(v.host.Theme.Plain.Wrap(ui.Harmless(fmt.Sprintf("%.*s", (detailRows+1)*width, text)), width-2)))
	return lines
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
