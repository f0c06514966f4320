package duration_test

import (
	"testing"
	"time"

	"muster/internal/duration"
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
	for _, text := range []string{"", "0", "-1s", "soon", "d", "1dd", "366d", "999999d", "99999999999999999999"} {
		if got, err := duration.Parse(text); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}
