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
	for text, want := range map[string]time.Duration{"2h": 2 * time.Hour, "2027-03-13": 23 * time.Hour, "2027-03-13 22:00": time.Hour, "9": 0, "soon": 0} {
		if at, ok := Since(text, eve); ok != (want > 0) || ok && eve.Sub(at) != want {
			t.Errorf("since %s is since %v (%v)", text, at, ok)
		}
	}
	for _, text := range []string{"9", "soon", "2020-01-01 09:00"} {
		if at, err := When(text, eve); err == nil {
			t.Errorf("%s is taken as %v", text, at)
		}
	}
}

func TestDaysTileTheYearInAnyZone(t *testing.T) {
	// Santiago and Havana change their clocks at midnight, and Lord Howe by half an hour.
	for _, name := range []string{"UTC", "Europe/Oslo", "America/Santiago", "America/Havana", "Asia/Beirut", "Australia/Lord_Howe"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for now := time.Date(2026, 1, 1, 0, 0, 0, 0, zone); now.Year() == 2026; now = now.Add(30 * time.Minute) {
			start, end := Day(now)
			sameDay := func(at time.Time) bool { return at.YearDay() == now.YearDay() }
			if start.After(now) || !end.After(now) || !sameDay(start) || sameDay(start.Add(-time.Second)) || sameDay(end) || !sameDay(end.Add(-time.Second)) {
				t.Fatalf("the day of %v runs from %v to %v", now, start, end)
			}
		}
	}
}

// A span reads back and ends within a day, and a moment is never in the past, whatever the clocks do.
func FuzzRead(f *testing.F) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		f.Fatal(err)
	}
	year := time.Date(2027, 1, 1, 0, 0, 0, 0, zone)
	beforeSkip, inRepeat := time.Date(2027, 3, 14, 6, 45, 0, 0, time.UTC), time.Date(2027, 11, 7, 6, 15, 0, 0, time.UTC)
	for _, seed := range []string{"22:00-07:00", "9:00 - 24:00", "2h", "02:30", "01:30", "01:45", "13:30", "2027-12-14 00:10", "2027-12-14T00:10:00Z"} {
		f.Add(seed, uint32(beforeSkip.Sub(year).Seconds()))
		f.Add(seed, uint32(inRepeat.Sub(year).Seconds()))
		f.Add(seed, uint32(inRepeat.Add(-time.Hour).Sub(year).Seconds()))
	}
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		now := year.Add(time.Duration(seconds) * time.Second)
		var span, again Span
		if span.UnmarshalText([]byte(text)) == nil {
			if err := again.UnmarshalText([]byte(span.String())); err != nil || again != span {
				t.Fatalf("%q is shown as %v, which reads as %v (%v)", text, span, again, err)
			}
			// A gap of under an hour may be skipped on one day.
			if end := span.End(now); !end.After(now) || span.Has(end) || end.Sub(now) > 48*time.Hour {
				t.Fatalf("at %v, %v ends at %v", now, span, end)
			}
		}
		at, err := When(text, now)
		if err == nil && at.Before(now) {
			t.Fatalf("at %v, %q is %v", now, text, at)
		}
		if since, ok := Since(text, now); ok && err == nil && !since.Equal(at) && now.Sub(since) != at.Sub(now) {
			t.Fatalf("at %v, %q is %v looking ahead, and %v looking back", now, text, at, since)
		}
		if wanted, err := time.Parse(clock, text); err == nil {
			skipped := at.IsDST() && !at.Add(-time.Minute).IsDST()
			if at.Sub(now) > 25*time.Hour || minuteOf(at) != minuteOf(wanted) && !skipped {
				t.Fatalf("at %v, %q is %v", now, text, at)
			}
		}
	})
}
