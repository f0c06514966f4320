package provider

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// maxReset is past any weekly limit. A later time is a misreading, or not worth waiting for.
	maxReset = 8 * 24 * time.Hour
	// minReset keeps a provider that says "try again in 20ms" from being asked in a loop.
	minReset = time.Second
	// lateness is how long after its stated time a limit may still be in force, as that time is rounded.
	lateness = 5 * time.Minute
)

var resetForms = sync.OnceValue(func() (p struct{ epoch, span, part, clock *regexp.Regexp }) {
	const lead, amount = `(?i)\b(?:resets?|try again|retry)`, `(\d+(?:\.\d+)?) ?(ms|d|h|m|s)[a-z]*`
	p.epoch = regexp.MustCompile(`limit reached\|(\d{10})\b`)
	p.span = regexp.MustCompile(lead + ` (?:in|after) ~?((?:` + amount + `(?:,| and)? ?)+)`)
	p.part = regexp.MustCompile(`(?i)` + amount)
	p.clock = regexp.MustCompile(lead + `(?: at| on)? (?:([a-z]{3})[a-z]* (\d\d?)(?:st|nd|rd|th)?,?(?: \d{4},?)?(?: at)? )?` +
		`(\d\d?)(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]+)\))?`)
	return p
})

// ResetTime reads when a limit lifts from the message of a rejected turn, as in
// "resets 3pm (Europe/Oslo)", "try again at Jan 5th, 2027 3:04 PM" or "Try again in ~42 min".
func ResetTime(message string, now time.Time) (reset time.Time, known bool) {
	forms := resetForms()
	if m := forms.epoch.FindStringSubmatch(message); m != nil {
		reset = time.Unix(int64(number(m[1])), 0).In(now.Location())
	} else if m := forms.span.FindStringSubmatch(message); m != nil {
		reset = now.Add(max(span(m[1]), minReset))
	} else if m := forms.clock.FindStringSubmatch(message); m != nil {
		reset = onClock(m[1], m[2], m[3], m[4], m[5], m[6], now).In(now.Location())
	}
	if ahead := reset.Sub(now); ahead < -lateness || ahead > maxReset {
		return time.Time{}, false
	} else if ahead <= 0 {
		reset = now.Add(time.Minute)
	}
	return reset, true
}

func span(text string) (total time.Duration) {
	units := map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
	for _, part := range resetForms().part.FindAllStringSubmatch(strings.ToLower(text), -1) {
		unit := units[part[2]]
		if strings.Contains(part[0], "month") {
			unit = 2 * maxReset
		}
		total = time.Duration(min(float64(total)+number(part[1])*float64(unit), float64(2*maxReset)))
	}
	return total
}

// onClock is the next time that a clock shows this, or the zero time if it makes no sense.
func onClock(month, day, hour, minute, half, zone string, now time.Time) time.Time {
	if zone != "" {
		place, err := time.LoadLocation(zone)
		if err != nil {
			return time.Time{}
		}
		now = now.In(place)
	}
	h, m := int(number(hour))%12, int(number(minute))
	if strings.EqualFold(half, "pm") {
		h += 12
	}
	date, years, days := now, 0, 1
	if month != "" {
		var err error
		if date, err = time.Parse("Jan 2", month+" "+day); err != nil {
			return time.Time{}
		}
		years, days = 1, 0
	}
	at := time.Date(now.Year(), date.Month(), date.Day(), h, m, 0, 0, now.Location())
	if now.Sub(at) > lateness {
		return at.AddDate(years, 0, days)
	}
	return at
}

// number reads digits that a pattern has matched. None are zero.
func number(digits string) float64 {
	n, _ := strconv.ParseFloat(digits, 64)
	return n
}
