package detect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Reading is what a kind's rules make of a View.
type Reading struct {
	Composer bool   `json:"composer"`        // it is on screen
	Draft    string `json:"draft,omitempty"` // the text in it
	Rule     string `json:"rule,omitempty"`  // the pattern that matched
	State    State  `json:"state,omitzero"`  // what that rule says

	backdrop string // everything outside the composer, which changes while an agent works
}

// reader is a kind's patterns, compiled. An absent pattern is nil.
type reader struct {
	kind                             Kind
	top, prompt, bottom, menu, noise *regexp.Regexp
	rules                            []*regexp.Regexp
}

func compile(k Kind) (*reader, error) {
	var first error
	pattern := func(key, source string) *regexp.Regexp {
		if source == "" {
			return nil
		}
		re, err := regexp.Compile(source)
		if err != nil && first == nil {
			first = fmt.Errorf("%s: %w", key, err)
		}
		return re
	}
	r := &reader{
		kind:   k,
		top:    pattern("composer.top", k.Composer.Top),
		prompt: pattern("composer.prompt", k.Composer.Prompt),
		bottom: pattern("composer.bottom", k.Composer.Bottom),
		menu:   pattern("composer.menu", k.Composer.Menu),
		noise:  pattern("composer.noise", k.Composer.Noise),
	}
	for i, rule := range k.Rules {
		r.rules = append(r.rules, pattern(fmt.Sprintf("rules[%d].match", i), rule.Match))
	}
	return r, first
}

func (r *reader) read(v View) Reading {
	v.Rows, v.Solid = r.withoutNoise(v.Rows), r.withoutNoise(v.Solid)
	var reading Reading
	regions := map[Region]string{}
	if first, end, ok := r.findComposer(v); ok {
		above := first
		if r.top != nil {
			above--
		}
		regions[Footer] = strings.Join(slices.Concat(v.Rows[above:first], v.Rows[end:]), "\n")
		regions[LastBlock] = lastBlock(v.Rows[:above], v.Width)
		reading.Composer = true
		reading.Draft = r.draft(v.Solid[first:end])
		reading.backdrop = strings.Join(v.Rows[:above], "\n") + regions[Footer]
	} else {
		regions[WholeScreen] = strings.Join(v.Rows, "\n")
		reading.backdrop = regions[WholeScreen]
	}
	for i, rule := range r.kind.Rules {
		text, shown := regions[rule.Region]
		if !shown || r.rules[i] == nil {
			continue
		}
		if match := r.rules[i].FindStringSubmatch(text); match != nil {
			reading.Rule = rule.Match
			reading.State = State{Status: rule.Status, Reason: rule.Reason, Detail: brief(match[min(1, len(match)-1)])}
			break
		}
	}
	return reading
}

func (r *reader) withoutNoise(rows []string) []string {
	if r.noise == nil {
		return rows
	}
	clean := make([]string, len(rows))
	for i, row := range rows {
		clean[i] = strings.TrimRight(r.noise.ReplaceAllLiteralString(row, " "), " ")
	}
	return clean
}

// findComposer returns the rows [first, end) of the lowest composer.
func (r *reader) findComposer(v View) (first, end int, ok bool) {
	if r.bottom == nil {
		return 0, 0, false
	}
	for first = len(v.Rows) - 2; first >= 0; first-- {
		if r.prompt != nil && !r.prompt.MatchString(v.Rows[first]) ||
			r.top != nil && (first == 0 || !r.top.MatchString(v.Rows[first-1])) {
			continue
		}
		last := first
		if r.kind.Composer.Cursor {
			if v.Cursor < first {
				return 0, 0, false
			}
			last = v.Cursor // a blank line in the draft is not its end
		}
		if n := slices.IndexFunc(v.Rows[last+1:], r.bottom.MatchString); n >= 0 {
			end = last + 1 + n
			return first, end, r.menu == nil || !slices.ContainsFunc(v.Rows[first:end], r.menu.MatchString)
		}
	}
	return 0, 0, false
}

func (r *reader) draft(rows []string) string {
	first := rows[0]
	if r.prompt != nil {
		first = r.prompt.ReplaceAllString(first, "$1")
	}
	return strings.TrimSpace(first + "\n" + strings.Join(rows[1:], "\n"))
}

// lastBlock returns the last paragraph, passing over right-aligned notices.
func lastBlock(rows []string, width int) string {
	margin := strings.Repeat(" ", max(1, width/3))
	end := len(rows)
	for end > 0 && (rows[end-1] == "" || strings.HasPrefix(rows[end-1], margin)) {
		end--
	}
	start := end
	for start > 0 && rows[start-1] != "" {
		start--
	}
	return strings.Join(rows[start:end], "\n")
}
