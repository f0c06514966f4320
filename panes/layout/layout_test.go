package layout

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var screen = Rect{Width: 121, Height: 41}

// quad is a | b over c | d, split by columns first.
func quad() *Tree {
	tree := New("a")
	tree.Split("a", "b", Right)
	tree.Split("a", "c", Down)
	tree.Split("b", "d", Down)
	return tree
}

func wantRects(t *testing.T, tree *Tree, area Rect, want map[string]Rect) {
	t.Helper()
	if got := tree.Rects(area); !maps.Equal(got, want) {
		t.Errorf("rects = %v, want %v", got, want)
	}
}

func TestSplitSwapAndRemove(t *testing.T) {
	tree := quad()
	wantRects(t, tree, screen, map[string]Rect{"a": {0, 0, 60, 20}, "b": {61, 0, 60, 20}, "c": {0, 21, 60, 20}, "d": {61, 21, 60, 20}})
	if tree.Split("x", "y", Right) || tree.Split("a", "b", Right) || tree.Remove("x") || tree.Swap("a", "x") {
		t.Error("an operation on a missing or repeated pane succeeded")
	}
	tree.Swap("a", "d")
	tree.Remove("b")
	tree.Remove("c")
	wantRects(t, tree, screen, map[string]Rect{"d": {0, 0, 60, 41}, "a": {61, 0, 60, 41}})
	tree.Remove("a")
	tree.Remove("d")
	wantRects(t, tree, screen, nil)
}

func TestResizeAndDragMoveOneBorder(t *testing.T) {
	area := Rect{Width: 32, Height: 5}
	tree := New("a")
	tree.Split("a", "c", Right)
	tree.Split("c", "b", Left)
	if err := tree.Arrange(Even); err != nil {
		t.Fatal(err)
	}
	tree.Resize(area, "a", Right, 3)
	tree.Resize(area, "c", Left, 2)
	wantRects(t, tree, area, map[string]Rect{"a": {0, 0, 13, 5}, "b": {14, 0, 5, 5}, "c": {20, 0, 12, 5}})
	tree.Drag(area, "c", 0, 0)
	wantRects(t, tree, area, map[string]Rect{"a": {0, 0, 13, 5}, "b": {14, 0, 1, 5}, "c": {16, 0, 16, 5}})
	if tree.Resize(area, "a", Down, 1) || tree.Drag(area, "a", 5, 5) {
		t.Error("moved a border that is not there")
	}
}

func TestNeighbours(t *testing.T) {
	for _, c := range []struct {
		from string
		side Direction
		want string
	}{{"a", Right, "b"}, {"a", Down, "c"}, {"d", Left, "c"}, {"d", Up, "b"}, {"a", Left, ""}, {"d", Down, ""}, {"x", Right, ""}} {
		if got, _ := quad().Neighbour(screen, c.from, c.side); got != c.want {
			t.Errorf("%s of %s = %q, want %q", c.side, c.from, got, c.want)
		}
	}
}

func TestWideSplitsRightAndTallDown(t *testing.T) {
	if wide, tall := Auto(Rect{Width: 120, Height: 40}), Auto(Rect{Width: 60, Height: 40}); wide != Right || tall != Down {
		t.Errorf("wide splits %s and tall %s", wide, tall)
	}
}

func TestPresets(t *testing.T) {
	for preset, want := range map[Preset]Rect{
		Columns: {92, 0, 29, 41}, Rows: {0, 32, 121, 9}, Tiled: {61, 21, 60, 20}, MainLeft: {61, 28, 60, 13}, MainTop: {81, 21, 40, 20},
	} {
		tree := quad()
		if err := tree.Arrange(preset); err != nil || tree.Rects(screen)["d"] != want {
			t.Errorf("%s puts the last pane at %v (%v), want %v", preset, tree.Rects(screen)["d"], err, want)
		}
	}
	if quad().Arrange("spiral") == nil {
		t.Error("accepted an unknown preset")
	}
}

func TestMalformedTreesAreRefused(t *testing.T) {
	for _, text := range []string{
		`{"version":2}`,
		`{"version":1,"root":{"weight":1}}`,
		`{"version":1,"root":{"pane":"a","weight":0}}`,
		`{"version":1,"root":{"axis":"down","weight":1,"children":[null,null]}}`,
		`{"version":1,"root":{"axis":"down","weight":1,"children":[{"pane":"a","weight":1},{"pane":"a","weight":1}]}}`,
	} {
		if json.Unmarshal([]byte(text), new(Tree)) == nil {
			t.Errorf("accepted %s", text)
		}
	}
}

func TestPaneThatIsHalvedForEverCanStillBeStored(t *testing.T) {
	tree := New("first")
	tree.Split("first", "0", Right)
	for i := range 1100 {
		tree.Split(fmt.Sprint(i), fmt.Sprint(i+1), Right)
		tree.Remove(fmt.Sprint(i))
	}
	if data, _ := json.Marshal(tree); json.Unmarshal(data, new(Tree)) != nil {
		t.Errorf("%s is refused", data)
	}
}

func TestAnyLayoutTilesAnyArea(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		tree, panes := New("0"), []string{"0"}
		pane := func() string { return rapid.SampledFrom(panes).Draw(t, "pane") }
		side := rapid.SampledFrom([]Direction{Left, Right, Up, Down})
		for step := range rapid.IntRange(1, 40).Draw(t, "steps") {
			area := Rect{3, 2, rapid.IntRange(1, 60).Draw(t, "width"), rapid.IntRange(1, 30).Draw(t, "height")}
			switch op := rapid.IntRange(0, 6).Draw(t, "op"); {
			case op == 0 && len(panes) > 1:
				gone := pane()
				tree.Remove(gone)
				panes = slices.DeleteFunc(panes, func(id string) bool { return id == gone })
			case op == 1:
				tree.Resize(area, pane(), side.Draw(t, "side"), rapid.IntRange(-99, 99).Draw(t, "cells"))
			case op == 2:
				_ = tree.Arrange(rapid.SampledFrom(Presets()).Draw(t, "preset"))
			default:
				tree.Split(pane(), fmt.Sprint(step+1), side.Draw(t, "side"))
				panes = append(panes, fmt.Sprint(step+1))
			}
			checkTiling(t, tree, area, len(panes))
		}
		data, _ := json.Marshal(tree)
		var back Tree
		if err := json.Unmarshal(data, &back); err != nil || !maps.Equal(back.Rects(screen), tree.Rects(screen)) {
			t.Fatalf("%s did not survive JSON: %v", data, err)
		}
	})
}

func checkTiling(t rapid.TB, tree *Tree, area Rect, panes int) {
	rects := slices.Collect(maps.Values(tree.Rects(area)))
	fits := area.Width >= tree.root.least(across) && area.Height >= tree.root.least(down)
	if len(rects) != panes || fits && slices.ContainsFunc(rects, Rect.Empty) {
		t.Fatalf("%d panes in %v got %v", panes, area, rects)
	}
	for _, border := range tree.Borders(area) {
		rects = append(rects, border.Rect)
	}
	covered := map[[2]int]bool{}
	for _, r := range rects {
		for i := range r.Width * r.Height {
			cell := [2]int{r.X + i%r.Width, r.Y + i/r.Width}
			if covered[cell] || !area.Contains(cell[0], cell[1]) {
				t.Fatalf("cell %v is covered twice, or is outside %v", cell, area)
			}
			covered[cell] = true
		}
	}
	if len(covered) != area.Width*area.Height {
		t.Fatalf("%v leave gaps in %v", rects, area)
	}
}
