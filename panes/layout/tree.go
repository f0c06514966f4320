// Package layout arranges a tab's panes as a tree of splits. It is pure: a tree
// holds ids and proportions, and cells appear only when it is given an area.
//
// Panes are parted by one-cell borders, with none around the outside. In an area
// too small for every pane, the last ones get empty rectangles.
package layout

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"muster/fault"
)

// Direction is a side of a pane.
type Direction string

// The four directions.
const (
	Left  Direction = "left"
	Right Direction = "right"
	Up    Direction = "up"
	Down  Direction = "down"
)

// ParseDirection checks a direction's name.
func ParseDirection(name string) (Direction, error) {
	if d := Direction(name); slices.Contains([]Direction{Left, Right, Up, Down}, d) {
		return d, nil
	}
	return "", fault.New(fault.Usage, "%q is not a direction", name).WithHint("use right, down, left or up")
}

func (d Direction) axis() axis {
	if d == Left || d == Right {
		return across
	}
	return down
}

func (d Direction) forward() bool { return d == Right || d == Down }

// axis is the way in which a split's children follow one another.
type axis string

const (
	across axis = "across"
	down   axis = "down"
)

// The bounds of a weight, so that no run of splits halves one to nothing, and sums stay finite.
const minWeight, maxWeight = 1e-9, 1e9

// node is a pane, or a split of two or more children.
type node struct {
	Pane     string  `json:"pane,omitempty"`
	Axis     axis    `json:"axis,omitempty"`
	Children []*node `json:"children,omitempty"`
	Weight   float64 `json:"weight"` // relative to its siblings
}

// Tree is one tab's layout. The zero value has no panes.
type Tree struct{ root *node }

// New returns a layout that one pane fills.
func New(pane string) *Tree { return &Tree{root: &node{Pane: pane, Weight: 1}} }

// Panes lists the panes from left to right and top to bottom within each split.
func (t *Tree) Panes() (panes []string) {
	t.root.each(func(n *node) {
		if n.Pane != "" {
			panes = append(panes, n.Pane)
		}
	})
	return panes
}

// Has reports whether the pane is in the layout.
func (t *Tree) Has(pane string) bool { return t.root.pathTo(pane) != nil }

func (n *node) each(visit func(*node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, child := range n.Children {
		child.each(visit)
	}
}

// pathTo returns the pane's node and then its ancestors, or nil.
func (n *node) pathTo(pane string) []*node {
	if n == nil || pane == "" {
		return nil
	}
	if n.Pane == pane {
		return []*node{n}
	}
	for _, child := range n.Children {
		if path := child.pathTo(pane); path != nil {
			return append(path, n)
		}
	}
	return nil
}

// Split gives half of target's space to a new pane on the given side. It reports
// false, and changes nothing, if target is missing or pane is already there.
func (t *Tree) Split(target, pane string, side Direction) bool {
	path := t.root.pathTo(target)
	if path == nil || pane == "" || t.Has(pane) {
		return false
	}
	halves := []*node{{Pane: target, Weight: 1}, {Pane: pane, Weight: 1}}
	if !side.forward() {
		slices.Reverse(halves)
	}
	*path[0] = node{Axis: side.axis(), Children: halves, Weight: path[0].Weight}
	t.root.flatten()
	return true
}

// Remove gives a pane's space to the sibling before it, or else the one after.
// It reports whether the pane was there.
func (t *Tree) Remove(pane string) bool {
	path := t.root.pathTo(pane)
	switch len(path) {
	case 0:
		return false
	case 1:
		t.root = nil
		return true
	}
	parent := path[1]
	i := slices.Index(parent.Children, path[0])
	parent.Children = slices.Delete(parent.Children, i, i+1)
	parent.Children[max(i-1, 0)].Weight += path[0].Weight
	t.root.flatten()
	return true
}

// flatten dissolves splits of one child, and splits inside one of the same axis,
// so that a border always parts just the two children beside it.
func (n *node) flatten() {
	var children []*node
	for _, child := range n.Children {
		child.flatten()
		if child.Axis != n.Axis {
			children = append(children, child)
			continue
		}
		total := child.totalWeight()
		for _, inner := range child.Children {
			inner.Weight = inner.Weight / total * child.Weight
			children = append(children, inner)
		}
	}
	for _, child := range children {
		child.Weight = min(max(child.Weight, minWeight), maxWeight)
	}
	n.Children = children
	if len(children) == 1 {
		children[0].Weight = n.Weight
		*n = *children[0]
	}
}

func (n *node) totalWeight() (total float64) {
	for _, child := range n.Children {
		total += child.Weight
	}
	return total
}

// Swap exchanges two panes' places, and reports whether both were there.
func (t *Tree) Swap(a, b string) bool {
	first, second := t.root.pathTo(a), t.root.pathTo(b)
	if first == nil || second == nil {
		return false
	}
	first[0].Pane, second[0].Pane = b, a
	return true
}

const formatVersion = 1

type stored struct {
	Version int   `json:"version"`
	Root    *node `json:"root"`
}

// MarshalJSON implements json.Marshaler.
func (t Tree) MarshalJSON() ([]byte, error) { return json.Marshal(stored{formatVersion, t.root}) }

// UnmarshalJSON implements json.Unmarshaler. It refuses a malformed tree.
func (t *Tree) UnmarshalJSON(data []byte) error {
	var in stored
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	if in.Version != formatVersion {
		return fmt.Errorf("the layout has version %d, not %d", in.Version, formatVersion)
	}
	if in.Root != nil && !in.Root.valid(map[string]bool{}) {
		return errors.New("the layout is not a tree of distinct panes")
	}
	t.root = in.Root
	return nil
}

func (n *node) valid(seen map[string]bool) bool {
	if n == nil || n.Weight <= 0 || n.Weight > maxWeight || seen[n.Pane] {
		return false
	}
	if n.Pane != "" {
		seen[n.Pane] = true
		return n.Axis == "" && len(n.Children) == 0
	}
	return (n.Axis == across || n.Axis == down) && len(n.Children) > 1 &&
		!slices.ContainsFunc(n.Children, func(child *node) bool { return !child.valid(seen) })
}
