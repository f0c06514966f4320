package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"muster/internal/api"
	"muster/internal/base/duration"
	"muster/internal/store/record"
)

const spinnerStep = 120 * time.Millisecond

// progress prints a run's events on stderr. On a terminal it also keeps a live
// line for each task below them.
type progress struct {
	*cli
	live  bool
	began time.Time
	done  chan struct{}

	mu     sync.Mutex
	latest api.Progress
	since  map[string]time.Time
	drawn  int
}

func (c *cli) newProgress() *progress {
	p := &progress{cli: c, live: isTerminal(c.err) && c.env.Get("TERM") != "dumb", began: time.Now(), done: make(chan struct{}), since: map[string]time.Time{}}
	if p.live {
		go p.animate()
	}
	return p
}

func (p *progress) animate() {
	for ticker := time.NewTicker(spinnerStep); ; {
		select {
		case <-ticker.C:
			p.mu.Lock()
			p.redraw(nil)
			p.mu.Unlock()
		case <-p.done:
			return
		}
	}
}

func (p *progress) update(now api.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest = now
	p.redraw(now.Events)
}

func (p *progress) close() {
	close(p.done)
	p.update(api.Progress{})
}

// redraw replaces the live lines, with any events above them, in one write.
func (p *progress) redraw(events []record.Event) {
	var frame strings.Builder
	if p.drawn > 0 {
		frame.WriteString("\r" + ansi.CursorUp(p.drawn) + ansi.EraseScreenBelow)
	}
	for _, e := range events {
		fmt.Fprintf(&frame, "%s %s  %s\n", e.At.Format(time.TimeOnly), e.Task, harmless(e.Message))
	}
	if p.live {
		lines := p.lines()
		for _, line := range lines {
			frame.WriteString(line + "\n")
		}
		p.drawn = len(lines)
	}
	if frame.Len() > 0 {
		fmt.Fprint(p.err, frame.String())
	}
}

func (p *progress) lines() (lines []string) {
	width, height, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || width == 0 {
		width, height = 80, 24
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	shown := p.latest.Active[:min(len(p.latest.Active), max(1, height-3))]
	for _, work := range shown {
		if p.since[work.Task].IsZero() {
			p.since[work.Task] = time.Now()
		}
		glyph, note := spinner[int(time.Since(p.began)/spinnerStep)%len(spinner)], work.Note
		if work.Run != nil && work.Run.Outcome == record.Blocked && work.Run.Until.IsZero() {
			glyph, note = '!', "needs you: muster attach "+work.Run.Name
		}
		lines = append(lines, fmt.Sprintf("%c %s %s · %s · %s", glyph, work.Task, duration.Elapsed(time.Since(p.since[work.Task])), note, work.Title))
	}
	if more := p.latest.Queued + len(p.latest.Active) - len(shown); more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	for i, line := range lines {
		lines[i] = ansi.Truncate(harmless(strings.ReplaceAll(line, "\n", " ")), width-1, "…")
	}
	return lines
}
