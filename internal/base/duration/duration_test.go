package duration_test

import (
	"regexp"
	"strconv"
	"testing"
	"time"

	"muster/internal/base/duration"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "1h30m": 90 * time.Minute, "1d": 24 * time.Hour, "1.5d": 36 * time.Hour, "1d2h": 26 * time.Hour, "250": 250 * time.Millisecond,
	} {
		got, err := duration.Parse(text)
		again, _ := duration.Parse(got.String())
		if err != nil || time.Duration(got) != want || again != got {
			t.Errorf("%s gave %v, %v, and then %v", text, got, err, again)
		}
	}
	for _, text := range []string{"", "0", "-1s", "soon", "d", "1dd", "1h2d", "1d-23h", "-1d25h", "366d", "999999d", "99999999999999999999"} {
		if got, err := duration.Parse(text); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

// A duration is the sum of its parts, and reads back from how it is shown.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"90s", "1h30m", "1.5d", "1d2h", " 250 ", "1h2d", "1d-23h", "365d", "1µs"} {
		f.Add(seed)
	}
	part := regexp.MustCompile(`([\d.]+)([^\d.\s\pZ\x85\v]*)`)
	units := map[string]float64{"ns": 1, "us": 1e3, "µs": 1e3, "μs": 1e3, "": 1e6, "ms": 1e6, "s": 1e9, "m": 60e9, "h": 3600e9, "d": 86400e9}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := duration.Parse(text)
		if err != nil {
			return
		}
		var sum float64
		for _, match := range part.FindAllStringSubmatch(text, -1) {
			amount, _ := strconv.ParseFloat(match[1], 64)
			sum += amount * units[match[2]]
		}
		if off := time.Duration(sum) - time.Duration(got); got <= 0 || time.Duration(got) > duration.Max || off.Abs() > time.Duration(100*len(text)) {
			t.Fatalf("%q gave %v, and its parts add up to %v", text, got, time.Duration(sum))
		}
		if again, err := duration.Parse(got.String()); again != got {
			t.Fatalf("%q is shown as %v, which reads as %v (%v)", text, got, again, err)
		}
	})
}

func TestAClockSaysWhenItChanges(t *testing.T) {
	for _, c := range []struct {
		d, lasts time.Duration
		text     string
	}{
		{-time.Hour, time.Second, "0s"},
		{59*time.Second + 900*time.Millisecond, 100 * time.Millisecond, "59s"},
		{3*time.Minute + 5*time.Second, 55 * time.Second, "3m"},
		{65 * time.Minute, time.Minute, "1h05m"},
	} {
		if text, lasts := duration.Clock(c.d); text != c.text || lasts != c.lasts {
			t.Errorf("%v shows as %q for %v, not %q for %v", c.d, text, lasts, c.text, c.lasts)
		}
	}
}
