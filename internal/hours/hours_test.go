package hours

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestTimesFollowTheWallClock(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	eve := time.Date(2027, 3, 13, 23, 0, 0, 0, zone) // the clocks then skip from 02:00 to 03:00
	var night Span
	if err := night.UnmarshalText([]byte("22:00 - 2:30")); err != nil || !night.Has(eve) || night.End(eve).Sub(eve) != 3*time.Hour {
		t.Errorf("%v ends at %v (%v)", night, night.End(eve), err)
	}
	for text, want := range map[string]time.Duration{"2h": 2 * time.Hour, "23:30": 30 * time.Minute, "07:00": 7 * time.Hour, "2027-03-14 00:10": 70 * time.Minute} {
		if at, err := When(text, eve); err != nil || at.Sub(eve) != want {
			t.Errorf("%s is %v (%v)", text, at, err)
		}
	}
	for _, text := range []string{"9", "soon", "2020-01-01 09:00"} {
		if at, err := When(text, eve); err == nil {
			t.Errorf("%s is taken as %v", text, at)
		}
	}
}
