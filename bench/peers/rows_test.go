package main

import (
	"slices"
	"testing"
)

func TestVerdicts(t *testing.T) {
	all := readings{muster: {9, 1, 0.5}, tmux: {4}, zellij: {1}}
	for name, c := range map[string]struct {
		row  row
		want []string
	}{
		"the faster peer counts": {median("", all, of(0.5, tmux, zellij)), []string{"0.500 (0.5 × zellij)", "2.00 missed"}},
		"one peer is missing":    {median("", readings{muster: {1}, zellij: {4}}, of(0.5, tmux, zellij)), []string{"2.00 (0.5 × zellij)", "0.50 met"}},
		"no peer, no verdict":    {median("", readings{muster: {1}}, of(2, tmux)), []string{"", ""}},
		"the tail":               {row{"", all, 99, of(6)}, []string{"6.00 (fixed)", "1.50 missed"}},
		"no target":              {median("", all, target{}), []string{"", ""}},
	} {
		if got := c.row.verdict(); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
