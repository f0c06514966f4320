package main

import (
	"testing"

	"muster/bench/rig"
)

func TestFindings(t *testing.T) {
	for _, c := range []struct {
		usual, large rig.Samples
		job          bool
		want         string
	}{
		{rig.Samples{9}, rig.Samples{90}, false, ""},
		{rig.Samples{0.1}, rig.Samples{5}, false, ""},
		{rig.Samples{20}, rig.Samples{101}, false, "over 100 ms"},
		{rig.Samples{20}, rig.Samples{300, 30, 30}, false, "over 100 ms at first"},
		{rig.Samples{5}, rig.Samples{500}, false, "over 100 ms; grows faster than its input"},
		{rig.Samples{500}, rig.Samples{5000}, true, ""},
		{rig.Samples{50}, rig.Samples{5000}, true, "grows faster than its input"},
		{rig.Samples{5}, nil, true, "failed"},
	} {
		row := compare(timing{wall: c.usual}, timing{feature: feature{job: c.job}, wall: c.large})
		if got := row[len(row)-1]; got != c.want {
			t.Errorf("%v then %v: got %q, want %q", c.usual, c.large, got, c.want)
		}
	}
}
