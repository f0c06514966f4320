// Package hours reads times of day as people write them, and places them on the
// calendar. They are wall-clock times in the zone of the instant that they are compared with.
package hours

import (
	"fmt"
	"strings"
	"time"

	"muster/internal/duration"
)

const clock = "15:04"

// Span is a part of every day, such as 22:00-07:00. The zero Span is empty.
type Span struct {
	from, to int // minutes after midnight
}

func minuteOf(t time.Time) int { return t.Hour()*60 + t.Minute() }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Span) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*s = Span{}
		return nil
	}
	first, last, _ := strings.Cut(strings.Replace(string(text), "24:00", "00:00", 1), "-")
	from, fromErr := time.Parse(clock, strings.TrimSpace(first))
	to, toErr := time.Parse(clock, strings.TrimSpace(last))
	if fromErr != nil || toErr != nil || from.Equal(to) {
		return fmt.Errorf("%q is not a part of the day; write it as 22:00-07:00", text)
	}
	*s = Span{minuteOf(from), minuteOf(to)}
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (s Span) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s Span) String() string {
	if s == (Span{}) {
		return ""
	}
	return fmt.Sprintf("%02d:%02d-%02d:%02d", s.from/60, s.from%60, s.to/60, s.to%60)
}

// Has reports whether an instant is in the span.
func (s Span) Has(t time.Time) bool {
	minute := minuteOf(t)
	if s.from <= s.to {
		return s.from <= minute && minute < s.to
	}
	return s.from <= minute || minute < s.to
}

// End is the first minute after t that is outside the span. It goes by minutes, as
// a change of the clocks can skip the span's end, or repeat it.
func (s Span) End(t time.Time) time.Time {
	end := t.Truncate(time.Minute).Add(time.Minute)
	for s.Has(end) {
		end = end.Add(time.Minute)
	}
	return end
}

// next is when the clocks next reach a minute of the day, or skip it.
func next(minute int, now time.Time) time.Time {
	const day = 24 * 60
	before := Span{(minute + day/2) % day, minute} // the twelve hours that lead up to it
	for !before.Has(now) {
		now = now.Add(time.Minute)
	}
	return before.End(now)
}

// When reads a moment that is to come: a delay (2h), the next time of day (07:30), or a date and time.
func When(text string, now time.Time) (time.Time, error) {
	// A bare number would be milliseconds, where 9 may have meant nine o'clock.
	if delay, err := duration.Parse(text); err == nil && strings.Trim(text, "0123456789 ") != "" {
		return now.Add(time.Duration(delay)), nil
	}
	if at, err := time.Parse(clock, text); err == nil {
		return next(minuteOf(at), now), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04", "2006-01-02T15:04", time.DateTime} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil && at.Before(now) {
			return at, fmt.Errorf("%q has passed", text)
		} else if err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time", text)
}

// Brief shows a moment as shortly as now allows.
func Brief(t, now time.Time) string {
	if t = t.In(now.Location()); t.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return t.Format(clock)
	}
	return t.Format("Mon Jan 2 15:04")
}

// Midnight is when the next day begins.
func Midnight(now time.Time) time.Time {
	midnight := time.Date(now.Year(), now.Month(), now.Day()+1, 0, 0, 0, 0, now.Location())
	if midnight.Day() == now.Day() {
		return midnight.Add(time.Hour) // the clocks skip it
	}
	return midnight
}
