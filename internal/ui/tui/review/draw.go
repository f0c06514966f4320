package review

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"muster/internal/api"
	"muster/internal/base/patch"
	"muster/internal/store/record"
	"muster/internal/ui/tui/ui"
)

const (
	headRows = 3
	// proseWidth keeps paragraphs readable in a wide terminal.
	proseWidth = 100
	// outputRows is how much of a gate's output is shown; a pass gets less.
	outputRows, passRows = 40, 3
)

// document is everything about the task as one long page. Lines of the patch are drawn only when seen.
type document struct {
	width    int
	rows     []row
	contents []heading
}

type row struct {
	line  ui.Line
	patch *patchLine
}

// heading is a line of the table of contents. One with no row of its own has -1.
type heading struct {
	left, right ui.Line
	row         int
}

func (d *document) starts() (rows []int) {
	for _, h := range d.contents {
		if h.row >= 0 {
			rows = append(rows, h.row)
		}
	}
	return rows
}

func (d *document) add(lines ...ui.Line) {
	for _, line := range lines {
		d.rows = append(d.rows, row{line: append(ui.Line{ui.Gap(1)}, line...)})
	}
}

func (d *document) group(t ui.Theme, title string) {
	d.contents = append(d.contents, heading{row: -1}, heading{left: ui.Line{t.Dim.Say(strings.ToUpper(title))}, row: -1})
}

// section starts a part, under a short name in the contents.
func (d *document) section(t ui.Theme, short, title, right ui.Line) {
	if len(d.rows) > 0 {
		d.add(nil)
	}
	d.contents = append(d.contents, heading{short, right, len(d.rows)})
	d.rows = append(d.rows, row{line: append(ui.Spread(append(ui.Line{ui.Gap(1)}, title...), right, d.width-1), ui.Gap(1)).On(t.Selected)})
}

func (v *view) Render(width, height int) ui.Picture {
	t := v.host.Theme
	v.contentsWidth, v.page = min(max(width/5, 22), 40), max(height-headRows, 1)
	if width < 60 {
		v.contentsWidth = 0
	}
	if room := width - v.contentsWidth; v.document == nil || v.document.width != room {
		v.document = v.layOut(room)
	}
	d, starts := v.document, v.document.starts()
	v.top = max(min(v.top, max(len(d.rows)-v.page, slices.Max(append(starts, 0)))), 0)
	current := 0
	for i, h := range d.contents {
		if h.row >= 0 && h.row <= v.top {
			current = i
		}
	}
	v.contentsTop = ui.Reveal(v.contentsTop, current, current, v.page, len(d.contents))

	lines := v.head(width)
	for y := range v.page {
		var line ui.Line
		if at := v.contentsTop + y; at < len(d.contents) && v.contentsWidth > 0 {
			line = t.Row(ui.Spread(d.contents[at].left, d.contents[at].right, v.contentsWidth-3), v.contentsWidth-1, at == current)
		}
		if v.contentsWidth > 0 {
			line = append(line.Fit(v.contentsWidth-1), t.Dim.Say("│"))
		}
		if at := v.top + y; at < len(d.rows) && d.rows[at].patch != nil {
			line = append(line, d.rows[at].patch.draw(t, d.width, v.left)...)
		} else if at < len(d.rows) {
			line = append(line, d.rows[at].line...)
		}
		lines = append(lines, line)
	}
	return ui.Page(width, height, lines)
}

func (v *view) head(width int) []ui.Line {
	t, about := v.host.Theme, v.detail.Task
	title, state := ui.Line{ui.Gap(1), t.Bold.Say(about.Title)}, ui.Line{t.Dim.Say(string(about.Status) + " ")}
	facts := []string{"task " + v.task}
	if e, ok := v.host.OfTask(v.task); ok {
		title[1], state = t.Bold.Say(e.Title), ui.Line{t.Of(e).Say(e.Glyph + " " + e.Status()), ui.Gap(1)}.Clip(width/2)
		facts = append(facts, e.Kind())
	}
	if about.Branch != "" {
		facts = append(facts, about.Branch+" → "+about.Base)
	}
	facts = slices.DeleteFunc(append(facts, about.PR), func(fact string) bool { return fact == "" })
	var size ui.Line
	if len(v.diff.Files) > 0 {
		size = slices.Concat(ui.Line{t.Dim.Say(english.Plural(len(v.diff.Files), "file", "") + "  ")}, t.Stat(v.diff.Files...), ui.Line{ui.Gap(1)})
	}
	rule := ui.Line{t.Rule(width)}
	if v.contentsWidth > 0 {
		rule = ui.Line{t.Rule(v.contentsWidth - 1), t.Dim.Say("┬"), t.Rule(width - v.contentsWidth)}
	}
	return []ui.Line{ui.Spread(title, state, width), ui.Spread(ui.Line{ui.Gap(1), t.Dim.Say(strings.Join(facts, " · "))}, size, width), rule}
}

func (v *view) layOut(width int) *document {
	t, d := v.host.Theme, &document{width: width}
	prose := func(ink ui.Ink, text string) { d.add(ink.Wrap(text, min(width-2, proseWidth))...) }
	part := func(title string) { d.section(t, ui.Line{t.Plain.Say(title)}, ui.Line{t.Bold.Say(title)}, nil) }
	if v.problem != nil {
		part("Problem")
		prose(t.Bad, ui.Explain(v.problem))
	}
	work := v.detail.Work
	if run := work.Run; run != nil && run.Outcome.Final() {
		part("Summary")
		summary := cmp.Or(run.Summary, run.Detail, work.Note)
		prose(t.Plain, summary+"\n\n"+run.Body)
		if work.Hold != "" && !strings.Contains(summary, work.Note) {
			prose(t.Warn, work.Note)
		}
		for _, denied := range run.Denied {
			prose(t.Warn, "Denied: "+denied)
		}
	} else if about := v.detail.Task; about.ID != "" {
		part("Task")
		prose(t.Plain, cmp.Or(strings.TrimSpace(about.Description+"\n\n"+about.Specs), about.Title))
		for _, criterion := range about.Criteria {
			prose(t.Plain, "• "+criterion)
		}
		if about.HoldReason != "" {
			prose(t.Warn, about.HoldReason)
		}
	}
	for i, found := range latest(v.detail.Evidence) {
		if i == 0 {
			d.group(t, "Gates")
		}
		d.evidence(t, found)
	}
	for i, file := range v.diff.Files {
		if i == 0 {
			d.group(t, "Files")
		}
		d.file(t, file, v.patches[i])
	}
	if v.diff.Truncated {
		prose(t.Warn, "The change is too large to show whole. Read the rest with git, on "+v.detail.Task.Branch+".")
	}
	return d
}

// latest keeps the last finding of each gate and command.
func latest(all []record.Evidence) (kept []record.Evidence) {
	for _, found := range all {
		kept = append(slices.DeleteFunc(kept, func(old record.Evidence) bool { return old.Gate == found.Gate && old.Command == found.Command }), found)
	}
	return kept
}

func (d *document) evidence(t ui.Theme, found record.Evidence) {
	ink, glyph, most := t.Warn, "? ", outputRows
	switch found.Verdict {
	case record.Pass:
		ink, glyph, most = t.Good, "✓ ", passRows
	case record.Fail:
		ink, glyph = t.Bad, "✗ "
	}
	name, note := cmp.Or(found.Command, found.Gate), fmt.Sprintf("  %s at %.7s", found.Gate, found.Commit)
	if found.Exit != 0 {
		note += fmt.Sprintf(", exit status %d", found.Exit)
	}
	d.section(t, ui.Line{ink.Say(glyph), t.Plain.Say(name)}, ui.Line{ink.Say(glyph), t.Bold.Say(name), t.Dim.Say(note)}, ui.Line{ink.Say(string(found.Verdict))})
	d.contents[len(d.contents)-1].right = nil
	if found.Expect != "" {
		d.add(t.Plain.Wrap("Expected: "+found.Expect, d.width-2)...)
	}
	output := t.Dim.Wrap(found.Output, d.width-2)
	if found.Command != "" {
		output = output[max(len(output)-most, 0):]
	}
	d.add(output...)
}

func (d *document) file(t ui.Theme, file api.FileStat, change patch.File) {
	title := ui.Line{t.Bold.Say(file.Path)}
	switch {
	case file.OldPath != "":
		title = append(title, t.Dim.Say("  was "+file.OldPath))
	case file.Status == "A":
		title = append(title, t.Dim.Say("  new"))
	case file.Status == "D":
		title = append(title, t.Dim.Say("  deleted"))
	}
	d.section(t, ui.Line{t.Plain.Say(path.Base(file.Path))}, title, t.Stat(file))
	if file.Binary {
		d.add(ui.Line{t.Dim.Say("A binary file.")})
	}
	if len(change.Modes) > 0 {
		d.add(ui.Line{t.Dim.Say(strings.Join(change.Modes, ", "))})
	}
	lines := linesOf(change)
	for i := range lines {
		d.rows = append(d.rows, row{patch: &lines[i]})
	}
}
