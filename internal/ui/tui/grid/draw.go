package grid

import (
	"math"
	"slices"

	"muster/internal/ui/tui/listing"
	"muster/internal/ui/tui/ui"
	"muster/panes/layout"
)

func (v *view) Render(width, height int) ui.Picture {
	t := v.host.Theme
	if len(v.tiles) == 0 {
		v.screens.follow(nil)
		return ui.Page(width, height, []ui.Line{nil, {t.Bold.Say("  No agent is running.")}, nil, {t.Key.Say("  a"), t.Plain.Say(" starts one on a task.")}})
	}
	// Agents write long lines, so tiles are stacked before they are set side by side.
	room := max(height/minHeight, 1)
	v.columns = min(max(int(math.Sqrt(float64(len(v.tiles)))), (len(v.tiles)+room-1)/room), max(width/minWidth, 1))
	all := (len(v.tiles) + v.columns - 1) / v.columns
	rows := min(all, room)
	v.top, v.places = ui.Reveal(v.top, v.at/v.columns, v.at/v.columns, rows, all), nil
	first := v.top * v.columns
	shown := v.tiles[first:min(first+rows*v.columns, len(v.tiles))]
	v.screens.follow(shown)

	lines := make([]ui.Line, height)
	for i, e := range shown {
		column, row := i%v.columns, i/v.columns
		place := layout.Rect{X: column * width / v.columns, Y: row * height / rows}
		place.Width, place.Height = (column+1)*width/v.columns-place.X, (row+1)*height/rows-place.Y
		v.places = append(v.places, place)
		for y, line := range v.tile(e, place, first+i == v.at) {
			lines[place.Y+y] = append(lines[place.Y+y], line...)
		}
	}
	if len(shown) < len(v.tiles) {
		lines[height-1] = ui.Spread(lines[height-1], ui.Line{t.Key.Sayf("%d-%d of %d ", first+1, first+len(shown), len(v.tiles))}, width)
	}
	return ui.Page(width, height, lines)
}

// tile fills its place exactly.
func (v *view) tile(e listing.Entry, place layout.Rect, chosen bool) []ui.Line {
	t := v.host.Theme
	rule, edge, name := t.Dim, "│", t.Plain
	if chosen {
		rule, edge, name = t.Accent, "▌", t.Bold
	}
	state := ui.Line{t.Of(e).Say("  " + e.Status()), t.Dim.Say(" · " + e.Kind() + " ")}.Clip(place.Width / 2)
	title := append(ui.Line{rule.Say("┌ "), t.Of(e).Say(e.Glyph + " "), name.Say(e.Title)}.Clip(place.Width-state.Width()), state...)
	lines, text := []ui.Line{append(title, t.Rule(place.Width-title.Width()))}, make([]ui.Line, max(place.Height-1, 0))
	copy(text, v.screens.last(e.Agent.PaneID, len(text)))
	for _, line := range text {
		lines = append(lines, slices.Concat(ui.Line{rule.Say(edge)}, line).Fit(place.Width))
	}
	return lines[:place.Height]
}
