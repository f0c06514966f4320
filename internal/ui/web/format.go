package web

import (
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"muster/internal/base/duration"
	"muster/internal/store/record"
)

// formats are the functions that templates may call.
func formats() template.FuncMap {
	return template.FuncMap{
		"when": when, "lasted": lasted, "tone": tone, "words": words, "link": link, "plural": plural, "phrases": phrases,
		"dollars": record.Dollars,
		"join":    strings.Join,
		"short":   func(commit string) string { return commit[:min(len(commit), 8)] },
		"comma":   func(n int) string { return humanize.Comma(int64(n)) },
		"tokens":  tokens,
		"hours":   func(h float64) string { return duration.Elapsed(time.Duration(h * float64(time.Hour))) },
		"list":    func(items ...string) []string { return items },
	}
}

// when is a time of day, with the date unless that is today.
func when(t time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format("15:04")
	}
	return t.Format("Jan 2, 15:04")
}

func lasted(run record.Run) string {
	if run.Ended.IsZero() {
		return ""
	}
	return duration.Elapsed(run.Ended.Sub(run.Started))
}

func plural(n int, noun string) string { return english.Plural(n, noun, "") }

type phrase struct {
	Text   string
	Quoted bool
}

// phrases splits a message at its backticks, unless they do not pair up.
func phrases(message string) (list []phrase) {
	parts := strings.Split(message, "`")
	if len(parts)%2 == 0 {
		return []phrase{{Text: message}}
	}
	for i, text := range parts {
		list = append(list, phrase{text, i%2 == 1})
	}
	return list
}

// words spells out a code of any of the API's string types.
func words(code any) string { return strings.ReplaceAll(fmt.Sprint(code), "_", " ") }

// tone is the colour that goes with a state's word.
func tone(state any) string {
	switch fmt.Sprint(state) {
	case "working", "running", "starting", "active", "testing", "review", "requeued", "run_started":
		return "busy"
	case "done", "ready", "pass", "approve", "resolved", "landed", "nothing":
		return "good"
	case "blocked", "question", "refused", "needs-review", "needs-replan", "paused", "draining", "unknown", "open", "warning", "held", "needs_person", "unchecked":
		return "warn"
	case "error", "failed", "failing", "fail", "reject", "incomplete", "timeout":
		return "bad"
	}
	return "calm"
}

// link is a path with a query of names and values, less those that are empty.
func link(path string, pairs ...any) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if value := fmt.Sprint(pairs[i+1]); value != "" {
			query.Set(fmt.Sprint(pairs[i]), value)
		}
	}
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

func tokens(n int64) string {
	return strings.ReplaceAll(humanize.SIWithDigits(float64(n), 1, ""), " ", "")
}
