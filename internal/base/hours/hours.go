// Package hours reads times of day as people write them, and places them on the
// calendar. They are wall-clock times in the zone of the instant that they are compared with.
package hours

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"muster/internal/base/duration"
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

// When reads a moment that is to come: a delay (2h), the next time of day (07:30), or a date and time.
func When(text string, now time.Time) (time.Time, error) {
	if delay, ok := length(text); ok {
		return now.Add(delay), nil
	}
	if at, err := time.Parse(clock, text); err == nil {
		return next(minuteOf(at), now), nil
	}
	at, ok := dateAndTime(text, now.Location())
	switch {
	case !ok:
		return at, fmt.Errorf("%q is not a time", text)
	case at.Before(now):
		return at, fmt.Errorf("%q has passed", text)
	}
	return at, nil
}

// Since reads where a search starts: so long ago (8h), or at a date with or without a time.
func Since(text string, now time.Time) (time.Time, bool) {
	if ago, ok := length(text); ok {
		return now.Add(-ago), true
	}
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return midnight(date.Year(), date.Month(), date.Day(), now.Location()), true
	}
	return dateAndTime(text, now.Location())
}

// length refuses a bare number. That would be milliseconds, where 9 may have meant nine o'clock or nine days.
func length(text string) (time.Duration, bool) {
	d, err := duration.Parse(text)
	return time.Duration(d), err == nil && strings.ContainsFunc(text, unicode.IsLetter)
}

func dateAndTime(text string, zone *time.Location) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04", "2006-01-02T15:04", time.DateTime} {
		if at, err := time.ParseInLocation(layout, text, zone); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

// next is when the clocks next reach a minute of the day, or skip it.
func next(minute int, now time.Time) time.Time {
	const day = 24 * 60
	for at := now.Truncate(time.Minute); ; {
		last := minuteOf(at)
		at = at.Add(time.Minute)
		step, ahead := (minuteOf(at)-last+day)%day, (minute-last+day)%day
		if ahead == step || 0 < ahead && ahead < step && step < day/2 {
			return at
		}
	}
}

// Brief shows a moment as shortly as now allows.
func Brief(t, now time.Time) string {
	if t = t.In(now.Location()); t.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return t.Format(clock)
	}
	return t.Format("Mon Jan 2 15:04")
}

// Day returns the start of now's day and of the next, in now's zone.
func Day(now time.Time) (start, end time.Time) {
	year, month, day := now.Date()
	return midnight(year, month, day, now.Location()), midnight(year, month, day+1, now.Location())
}

// midnight is a day's first instant. Where the clocks skip 00:00, time.Date may give one of the day before.
func midnight(year int, month time.Month, day int, zone *time.Location) time.Time {
	t := time.Date(year, month, day, 0, 0, 0, 0, zone)
	if t.Hour() > 12 {
		_, t = t.ZoneBounds()
	}
	return t
}
