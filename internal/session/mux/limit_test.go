package mux

import (
	"strconv"
	"testing"

	"muster/fault"
)

func TestPanePastTheLimitIsRefused(t *testing.T) {
	m := &Mux{tree: tree{Panes: map[string]*pane{}}}
	for i := range MaxPanes {
		m.tree.Panes[strconv.Itoa(i)] = new(pane)
	}
	if _, err := m.Open(Place{}, Program{}); !fault.Is(err, TooManyPanes) || len(m.tree.Panes) != MaxPanes {
		t.Errorf("one more gave %v", err)
	}
}
