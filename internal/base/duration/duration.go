// Package duration reads and shows lengths of time as muster's users write
// them: 90s, 1h30m, 1d, or bare milliseconds.
package duration

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2/unstable"
)

const (
	day = 24 * time.Hour
	// Max keeps every wait finite.
	Max = 365 * day
)

// Duration serves as a flag, a setting and an API field. Zero means unset.
type Duration time.Duration

// Parse reads a positive duration of at most a year.
func Parse(text string) (Duration, error) {
	length, ok := parse(strings.TrimSpace(text))
	switch {
	case !ok:
		return 0, fmt.Errorf("%q is not a duration; write it as 90s, 1h30m, 1d or milliseconds", text)
	case length <= 0 || length > Max:
		return 0, fmt.Errorf("%q is out of range; a duration is above zero and at most 365d", text)
	}
	return Duration(length), nil
}

func parse(text string) (time.Duration, bool) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "ms"
	}
	days, rest, found := strings.Cut(text, "d")
	if !found {
		length, err := time.ParseDuration(text)
		return length, err == nil
	}
	if strings.Trim(days, "0123456789.") != "" || strings.ContainsAny(rest, "+-") {
		return 0, false
	}
	hours, dayErr := time.ParseDuration(days + "h")
	length, restErr := time.ParseDuration(cmp.Or(rest, "0"))
	return min(hours, Max)*24 + length, dayErr == nil && restErr == nil
}

// Or returns the duration, or fallback if it is unset.
func (d Duration) Or(fallback time.Duration) time.Duration {
	return cmp.Or(time.Duration(d), fallback)
}

// String drops the zero units that time.Duration prints: 1h, not 1h0m0s.
func (d Duration) String() string {
	if d == 0 {
		return ""
	}
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Set implements the flag interface.
func (d *Duration) Set(text string) (err error) {
	*d, err = Parse(text)
	return err
}

// Type implements the flag interface.
func (*Duration) Type() string { return "duration" }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*d = 0
		return nil
	}
	return d.Set(string(text))
}

// UnmarshalTOML takes a string or a number, which the decoder would store as nanoseconds.
func (d *Duration) UnmarshalTOML(value []byte) error {
	if err := d.Set(strings.Trim(string(value), `"'`)); err != nil {
		return unstable.NewParserError(value, "%v", err)
	}
	return nil
}

// Elapsed shows time spent in at most two units: 45s, 3m05s, 2h10m.
func Elapsed(d time.Duration) string {
	seconds := int(max(d, 0).Seconds())
	switch {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
}

// Clock is Elapsed for a live view, and says how long the text stays right.
// After a minute it leaves out the seconds, so that the view is seldom drawn again.
func Clock(d time.Duration) (text string, lasts time.Duration) {
	d = max(d, 0)
	if minutes, _, found := strings.Cut(Elapsed(d), "m"); found {
		return minutes + "m", time.Minute - d%time.Minute
	}
	return Elapsed(d), time.Second - d%time.Second
}
