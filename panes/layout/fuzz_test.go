package layout

import (
	"encoding/json"
	"maps"
	"testing"
)

// FuzzStoredTree shows that any tree that is accepted tiles its area, and can be changed and stored again.
func FuzzStoredTree(f *testing.F) {
	for i, preset := range Presets() {
		tree := quad()
		_ = tree.Arrange(preset)
		data, _ := json.Marshal(tree)
		f.Add(data, uint8(7*i), uint8(20-3*i))
	}
	for _, weight := range []string{"1e9", "1e-9", "5e-324"} {
		f.Add([]byte(`{"version":1,"root":{"axis":"down","weight":1,"children":[{"pane":"a","weight":1e9},{"pane":"b","weight":1e9},
			{"axis":"down","weight":1,"children":[{"pane":"c","weight":`+weight+`},{"pane":"d","weight":`+weight+`}]}]}}`), uint8(9), uint8(9))
	}
	f.Fuzz(func(t *testing.T, data []byte, width, height uint8) {
		var tree Tree
		if json.Unmarshal(data, &tree) != nil || tree.root == nil {
			return
		}
		area, panes := Rect{Width: 1 + int(width%40), Height: 1 + int(height%20)}, tree.Panes()
		checkTiling(t, &tree, area, len(panes))
		if !tree.Split(panes[0], "new", Auto(area)) {
			return // it has a pane of that name
		}
		tree.Remove(panes[len(panes)/2])
		checkTiling(t, &tree, area, len(panes))
		stored, err := json.Marshal(tree)
		var back Tree
		if err == nil {
			err = json.Unmarshal(stored, &back)
		}
		if err != nil || !maps.Equal(back.Rects(area), tree.Rects(area)) {
			t.Fatalf("%s did not survive storing: %v", stored, err)
		}
	})
}
