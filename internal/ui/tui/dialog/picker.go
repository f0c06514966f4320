package dialog

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/sahilm/fuzzy"

	"muster/internal/ui/tui/ui"
)

const (
	pickerWidth = 76
	pickerRows  = 14
	// pickerHead is the rows above the list: the frame, the query and a rule.
	pickerHead = 3
)

// Item is something to pick.
type Item struct {
	Kind, Label, Detail string
	// Note follows the label faintly, and is searched with it.
	Note string
	// Alias is another name, not shown, whose start finds it.
	Alias string
	// Urgent makes the detail stand out.
	Urgent bool
	Choose func()
}

// Picker is a list that typing narrows.
type Picker struct {
	host  *ui.Host
	title string
	field *ui.Field
	items []Item
	// texts has what is searched of each item.
	texts []string
	// matches is worked out only when it is needed, so a burst of keys costs one search.
	matches fuzzy.Matches
	current bool
	at, top int
}

// Pick opens a picker.
func Pick(h *ui.Host, title, placeholder string, items []Item) *Picker {
	p := &Picker{host: h, title: title, field: ui.NewField(h.Theme, "", placeholder)}
	p.Add(items)
	h.Open(p)
	return p
}

// Add appends items that took longer to find.
func (p *Picker) Add(items []Item) {
	for _, item := range items {
		p.texts = append(p.texts, item.Label+" "+item.Note+" "+item.Kind)
	}
	p.items, p.current = append(p.items, items...), false
}

func (p *Picker) match() {
	if p.current {
		return
	}
	query := p.field.Value()
	p.matches, p.current = fuzzy.FindNoSort(query, p.texts), true
	slices.SortFunc(p.matches, func(a, b fuzzy.Match) int { return cmp.Or(b.Score-a.Score, a.Index-b.Index) })
	var named fuzzy.Matches
	for i, item := range p.items {
		if strings.HasPrefix(item.Alias, query) {
			named = append(named, fuzzy.Match{Index: i})
		}
	}
	// A whole alias, or one with its dash, is meant. A shorter start may be chance.
	first, rest := p.matches, named
	if strings.Contains(query, "-") || slices.ContainsFunc(named, func(m fuzzy.Match) bool { return p.items[m.Index].Alias == query }) {
		first, rest = rest, first
	}
	listed := make([]bool, len(p.items))
	p.matches = slices.DeleteFunc(slices.Concat(first, rest), func(m fuzzy.Match) (again bool) {
		again, listed[m.Index] = listed[m.Index], true
		return again
	})
	p.at = ui.Within(p.at, len(p.matches))
}

func (p *Picker) move(by int) {
	p.match()
	p.at = ui.Within(p.at+by, len(p.matches))
}

// Update implements ui.View.
func (p *Picker) Update(msg tea.Msg) {
	if wheel, ok := msg.(ui.Wheel); ok {
		p.move(wheel.By)
	}
	if click, ok := msg.(ui.Click); ok && click.Y >= pickerHead {
		p.choose(p.top + click.Y - pickerHead)
	}
	switch ui.KeyName(msg) {
	case "esc":
		p.host.Close(p)
	case "enter":
		p.choose(p.at)
	case "up", "down", "ctrl+p", "ctrl+n", "pgup", "pgdown":
		p.move(ui.Step(msg, pickerRows))
	default:
		before := p.field.Value()
		if p.field.Update(msg); p.field.Value() != before {
			p.at, p.current = 0, false
		}
	}
}

func (p *Picker) choose(at int) {
	if p.match(); at < len(p.matches) {
		p.host.Close(p)
		p.items[p.matches[at].Index].Choose()
	}
}

// Render implements ui.View.
func (p *Picker) Render(width, height int) ui.Picture {
	p.match()
	t, width := p.host.Theme, min(width, pickerWidth)
	inner, rows := width-2*ui.DialogInset, max(min(pickerRows, height-pickerHead-1, len(p.items)), 1)
	query, cursor := p.field.Render(ui.Line{t.Key.Say("› ")}, inner)
	p.top = ui.Reveal(p.top, p.at, p.at, rows, len(p.matches))
	lines := make([]ui.Line, rows)
	if len(p.items) > 0 {
		lines[0] = ui.Line{t.Dim.Say(" Nothing matches.")}
	}
	kindWidth := 0
	if slices.ContainsFunc(p.items, func(item Item) bool { return item.Kind != "" }) {
		kindWidth = len("command") + 1
	}
	for i, match := range p.matches[p.top:min(p.top+rows, len(p.matches))] {
		item := p.items[match.Index]
		label, ink := ui.Line{t.Dim.Say(item.Kind)}.Fit(kindWidth), t.Dim
		if item.Urgent {
			ink = t.Warn
		}
		label = append(label, underlined(t, item.Label, match.MatchedIndexes)...)
		if item.Note != "" {
			label = append(label, t.Dim.Say("  "+item.Note))
		}
		lines[i] = t.Row(ui.Spread(label, ui.Line{ink.Say(item.Detail)}.Clip(inner*2/5), inner-2), inner, p.top+i == p.at)
	}
	return t.Dialog(p.title, width, append([]string{query, ui.Line{t.Rule(inner)}.String()}, ui.Strings(lines)...), cursor)
}

// underlined picks out the characters that matched, which are given as offsets in bytes.
func underlined(t ui.Theme, text string, matched []int) (line ui.Line) {
	start, inside := 0, false
	flush := func(end int) {
		ink := t.Plain
		if inside {
			ink = t.Key
		}
		line, start = append(line, ink.Say(text[start:end])), end
	}
	for i := range text {
		if now := slices.Contains(matched, i); now != inside {
			flush(i)
			inside = now
		}
	}
	flush(len(text))
	return line
}

// Hints implements ui.View.
func (p *Picker) Hints() []ui.Hint {
	return []ui.Hint{{Key: "enter", Does: "choose"}, {Key: "↑↓", Does: "move"}, {Key: "esc", Does: "close"}}
}
