package layout

import "math"

// Rect is an area in cells.
type Rect struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

// Empty reports whether r holds no cell.
func (r Rect) Empty() bool { return r.Width <= 0 || r.Height <= 0 }

// Contains reports whether the cell is in r.
func (r Rect) Contains(x, y int) bool {
	return x >= r.X && x < r.X+r.Width && y >= r.Y && y < r.Y+r.Height
}

func (r Rect) span(a axis) (start, length int) {
	if a == across {
		return r.X, r.Width
	}
	return r.Y, r.Height
}

func (r Rect) withSpan(a axis, start, length int) Rect {
	if a == across {
		return Rect{start, r.Y, length, r.Height}
	}
	return Rect{r.X, start, r.Width, length}
}

func (a axis) other() axis {
	if a == across {
		return down
	}
	return across
}

// Auto is the side on which to split r: right if it looks wide, else down. A cell
// is about twice as tall as it is wide.
func Auto(r Rect) Direction {
	if r.Width > 2*r.Height {
		return Right
	}
	return Down
}

// Border is the line between two children of a split.
type Border struct {
	Rect
	Vertical bool `json:"vertical"`
	// After is the first pane beyond the border. It names the border for Drag:
	// every pane but the first comes after exactly one.
	After string `json:"after"`
}

// least is the fewest cells along an axis that show all of n's panes.
func (n *node) least(a axis) int {
	if n.Axis == a {
		total := len(n.Children) - 1
		for _, child := range n.Children {
			total += child.least(a)
		}
		return total
	}
	most := 1
	for _, child := range n.Children {
		most = max(most, child.least(a))
	}
	return most
}

// lengths shares cells among a split's children. A child's weight covers the
// border after it, so that splitting one child moves no other.
func (n *node) lengths(cells int) []int {
	lengths := make([]int, len(n.Children))
	total, reserved := n.totalWeight(), n.least(n.Axis)
	start, weight := 0, 0.0
	for i, child := range n.Children {
		least := child.least(n.Axis)
		reserved -= least + 1
		weight += child.Weight
		const tieBreak = 1e-6 // rounds a half up, whatever the sum's rounding error
		end := int(math.Round(weight/total*float64(cells+1)+tieBreak)) - 1
		end = min(max(min(end, cells-reserved-1), start+least), cells)
		if end == cells-1 { // a border with nothing beyond it
			end = cells
		}
		lengths[i] = max(end-start, 0)
		start = end + 1
	}
	return lengths
}

// place gives every node its rectangle.
func (t *Tree) place(area Rect) map[*node]Rect {
	placed := map[*node]Rect{t.root: area}
	t.root.each(func(n *node) {
		whole := placed[n]
		if whole.Empty() {
			placed[n] = Rect{}
			return
		}
		start, cells := whole.span(n.Axis)
		for i, length := range n.lengths(cells) {
			placed[n.Children[i]] = whole.withSpan(n.Axis, start, length)
			start += length + 1
		}
	})
	return placed
}

// Rects gives every pane its rectangle within area.
func (t *Tree) Rects(area Rect) map[string]Rect {
	rects := map[string]Rect{}
	for n, rect := range t.place(area) {
		if n != nil && n.Pane != "" {
			rects[n.Pane] = rect
		}
	}
	return rects
}

// Borders lists the lines that, with Rects, fill area exactly.
func (t *Tree) Borders(area Rect) (borders []Border) {
	placed := t.place(area)
	t.root.each(func(n *node) {
		for i, child := range n.Children {
			if rect := placed[child]; i > 0 && !rect.Empty() {
				start, _ := rect.span(n.Axis)
				borders = append(borders, Border{rect.withSpan(n.Axis, start-1, 1), n.Axis == across, child.first()})
			}
		}
	})
	return borders
}

func (n *node) first() string {
	for n.Pane == "" {
		n = n.Children[0]
	}
	return n.Pane
}

// Neighbour returns the pane that shares the most of the given side of a pane.
func (t *Tree) Neighbour(area Rect, pane string, side Direction) (neighbour string, ok bool) {
	rects, a, most := t.Rects(area), side.axis(), -1
	start, length := rects[pane].span(a)
	from, breadth := rects[pane].span(a.other())
	for _, id := range t.Panes() {
		otherStart, otherLength := rects[id].span(a)
		otherFrom, otherBreadth := rects[id].span(a.other())
		gap := start - (otherStart + otherLength)
		if side.forward() {
			gap = otherStart - (start + length)
		}
		shared := min(from+breadth, otherFrom+otherBreadth) - max(from, otherFrom)
		if gap == 1 && shared > most && length > 0 && otherLength > 0 {
			neighbour, most = id, shared
		}
	}
	return neighbour, neighbour != ""
}
