package layout

import (
	"math"
	"slices"

	"muster/fault"
)

// Resize moves one of a pane's borders some cells in a direction, as tmux does:
// the border to its right or below it, or the opposite one if it has none there.
// No pane shrinks below one cell. Resize reports whether anything moved.
func (t *Tree) Resize(area Rect, pane string, toward Direction, cells int) bool {
	path := t.root.pathTo(pane)
	if !toward.forward() {
		cells = -cells
	}
	for i := 1; i < len(path); i++ {
		if split := path[i]; split.Axis == toward.axis() {
			before := min(slices.Index(split.Children, path[i-1]), len(split.Children)-2)
			return split.move(t.place(area)[split], before, cells)
		}
	}
	return false
}

// Drag moves the border whose After is given as near as it can go to a cell, and
// reports whether it moved.
func (t *Tree) Drag(area Rect, after string, x, y int) bool {
	path := t.root.pathTo(after)
	for i := 1; i < len(path); i++ {
		split := path[i]
		if index := slices.Index(split.Children, path[i-1]); index > 0 {
			placed := t.place(area)
			start, _ := placed[path[i-1]].span(split.Axis)
			to, _ := Rect{X: x, Y: y}.span(split.Axis)
			return split.move(placed[split], index-1, to-(start-1))
		}
	}
	return false
}

// move shifts the border after the child at index before.
func (n *node) move(whole Rect, before, by int) bool {
	_, cells := whole.span(n.Axis)
	if cells < n.least(n.Axis) {
		return false
	}
	lengths := n.lengths(cells)
	slack := func(i int) int { return lengths[i] - n.Children[i].least(n.Axis) }
	by = min(max(by, -slack(before)), slack(before+1))
	if by == 0 {
		return false
	}
	lengths[before] += by
	lengths[before+1] -= by
	for i, child := range n.Children {
		child.Weight = float64(lengths[i] + 1)
	}
	return true
}

// Preset is a ready-made arrangement.
type Preset string

// The presets. The main pane is the first.
const (
	Even     Preset = "even" // keeps the splits, and evens out their sizes
	Columns  Preset = "columns"
	Rows     Preset = "rows"
	Tiled    Preset = "tiled"
	MainLeft Preset = "main-left"
	MainTop  Preset = "main-top"
)

// Presets lists every preset.
func Presets() []Preset { return []Preset{Even, Columns, Rows, Tiled, MainLeft, MainTop} }

// Arrange lays the panes out afresh, in their present order.
func (t *Tree) Arrange(preset Preset) error {
	if !slices.Contains(Presets(), preset) {
		return fault.New(fault.Usage, "%q is not a layout", preset).WithHint("use one of %v", Presets())
	}
	var leaves []*node
	for _, pane := range t.Panes() {
		leaves = append(leaves, &node{Pane: pane, Weight: 1})
	}
	if len(leaves) < 2 {
		return nil
	}
	split := func(a axis, children ...*node) *node { return &node{Axis: a, Children: children, Weight: 1} }
	switch preset {
	case Even:
		t.root.each(func(n *node) {
			for _, child := range n.Children {
				child.Weight = float64(child.least(n.Axis) + 1) // grows with the panes abreast in it
			}
		})
	case Columns:
		t.root = split(across, leaves...)
	case Rows:
		t.root = split(down, leaves...)
	case MainLeft:
		t.root = split(across, leaves[0], split(down, leaves[1:]...))
	case MainTop:
		t.root = split(down, leaves[0], split(across, leaves[1:]...))
	case Tiled:
		t.root = split(down)
		for row := range slices.Chunk(leaves, int(math.Ceil(math.Sqrt(float64(len(leaves)))))) {
			t.root.Children = append(t.root.Children, split(across, row...))
		}
	}
	t.root.flatten()
	return nil
}
