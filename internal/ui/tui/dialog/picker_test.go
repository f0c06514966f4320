package dialog

import (
	"fmt"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"muster/internal/ui/tui/ui"
)

func typeIn(p *Picker, text string) {
	for _, r := range text {
		p.Update(tea.KeyPressMsg{Code: r, Text: string(r)})
	}
}

func TestEnterInABurstOfKeysChoosesTheBestMatch(t *testing.T) {
	for query, want := range map[string]string{"": "Renew window frames", "tab": "New tab", "new-w": "New tab", "zoom": "Fill the screen", "zoo": "Feed the zoo", "qq": ""} {
		var got string
		items := []Item{{Label: "Renew window frames"}, {Label: "Drop new-wave zoom"}, {Label: "Feed the zoo"}, {Label: "New tab", Alias: "new-window"}, {Label: "Fill the screen", Alias: "zoom"}}
		for i, item := range items {
			items[i].Choose = func() { got = item.Label }
		}
		p := Pick(&ui.Host{Theme: ui.NewTheme(colorprofile.ASCII, nil)}, "Find", "", items)
		typeIn(p, query)
		if p.Update(tea.KeyPressMsg{Code: tea.KeyEnter}); got != want {
			t.Errorf("%q chose %q", query, got)
		}
	}
}

// BenchmarkPicker types a word, and draws after each key.
func BenchmarkPicker(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		items := make([]Item, count)
		for i := range items {
			items[i] = Item{Kind: "task", Label: fmt.Sprintf("t%d Rewrite the exporter so that part %d keeps its order", i, i*7)}
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				p := Pick(&ui.Host{Theme: ui.NewTheme(colorprofile.ASCII, nil)}, "Find", "", items)
				for _, r := range "exporter" {
					typeIn(p, string(r))
					p.Render(120, 40)
				}
			}
		})
	}
}
